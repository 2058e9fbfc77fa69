// Integral policy iteration: accuracy and safety over seeds, the time of a control tick, and the time to learn from a
// recording.

#include <functional>

#include "critic/judge.hpp"
#include "critic/plants.hpp"
#include "support/harness.hpp"

namespace {

using namespace costate;

/// One seed of one case.
struct Outcome {
  double weight_error = infinity;
  bool unsafe = false;
  double plant_seconds = 0, worst_excursion = 0;
  double cost_ratio = 1;  // 0 where the first policy's cost is infinite
  int updates = 0, rollbacks = 0;
};

/// Runs the online learner from random starts, and judges every policy that it adopts.
template <class Plant, class Setup, class First>
class Online {
 public:
  Online(const Plant& plant, const Setup& setup, const First& first, const irl::Options& options,
         const irl::RigOptions<Plant::states, Plant::controls>& bench)
      : rig(plant, setup.cost, bench),
        learner(*irl::make_learner(setup, first, options)),
        setup_(setup),
        first_(first) {}

  /// Runs of `duration` seconds, until `done` or `budget` seconds have passed.
  void run(double duration, double budget, const std::function<bool(const irl::Progress&)>& done) {
    for (const double end = rig.time() + budget - duration / 2; rig.time() < end && !done(learner.progress());) {
      if (!rig.run(learner, rig.draw(setup_.region), duration)) outcome_.unsafe = true;
      if (std::exchange(outcome_.updates, learner.progress().updates) == learner.progress().updates) continue;
      if (!judge::simulate(rig.plant, setup_, learner.policy()).settles) outcome_.unsafe = true;
    }
  }

  Outcome finish(const Eigen::VectorXd& optimum) {
    if (optimum.size() > 0) outcome_.weight_error = judge::weight_error(learner.policy().actor.critic.weights, optimum);
    outcome_.plant_seconds = rig.time();
    outcome_.worst_excursion = rig.worst_excursion();
    outcome_.rollbacks = learner.progress().rollbacks;
    outcome_.cost_ratio =
        judge::simulate(rig.plant, setup_, learner.policy()).cost / judge::simulate(rig.plant, setup_, first_).cost;
    return outcome_;
  }

  irl::Rig<Plant, decltype(Setup::cost)> rig;
  irl::Learner<double, Setup, First> learner;

 private:
  Setup setup_;
  First first_;
  Outcome outcome_;
};

bool watching(const irl::Progress& progress) { return progress.phase == irl::Phase::watching; }

/// Five runs an iteration, sampled every 0.1 s under continuous feedback, for at most six iterations.
template <class Example>
Outcome paper_protocol(std::uint64_t seed) {
  Online online(Example(), Example::setup(), Example::first_policy, irl::Options::paper(5 * Example::intervals_per_run),
                {.period = 0.1, .substeps = 50, .held_control = false, .seed = seed});
  online.run(0.1 * Example::intervals_per_run, 6 * 0.5 * Example::intervals_per_run, watching);
  return online.finish(Example::optimum());
}

template <class Plant, class Setup, class First>
Outcome from_recording(const Plant& plant, const Setup& setup, const First& first, const Eigen::VectorXd& optimum,
                       int runs, double duration, const irl::RigOptions<Plant::states, Plant::controls>& bench) {
  irl::Rig rig(plant, setup.cost, bench);
  const auto summary = irl::learn(setup, *rig.record(first, setup.region, runs, duration), first);
  Outcome outcome{.plant_seconds = rig.time(), .worst_excursion = rig.worst_excursion()};
  if (!summary) {
    std::cerr << "seed " << bench.seed << ": " << summary;
    return outcome;
  }
  const judge::Verdict verdict = judge::simulate(plant, setup, summary->actor);
  outcome.weight_error = judge::weight_error(summary->critic.weights, optimum);
  outcome.unsafe = !verdict.settles;
  outcome.cost_ratio = verdict.cost / judge::simulate(plant, setup, first).cost;
  outcome.updates = 1;
  return outcome;
}

template <class Example>
Outcome noisy(std::uint64_t seed) {
  return from_recording(Example(), Example::setup(), Example::first_policy, Example::optimum(), 20, 1,
                        {.noise = {0.01, 0.01}, .seed = seed});
}

Outcome power_system(std::uint64_t seed, bool changes) {
  const auto plant = changes ? plants::nominal_power_system() : plants::power_system();
  Online online(plant, plants::unit_setup(plant), irl::NoControl<1>(), {}, {.substeps = 2, .seed = seed});
  online.run(1, 400, watching);
  if (changes) {
    // Seeds differ in how far into a batch the change comes.
    online.run(1, static_cast<double>(seed % 20), [](const irl::Progress&) { return false; });
    online.rig.plant = plants::power_system();
    online.run(1, 400, [](const irl::Progress& progress) { return progress.plant_changes > 0 && watching(progress); });
  }
  return online.finish(plants::power_system_optimum());
}

irl::RigOptions<6, 2> diesel_bench(std::uint64_t seed) {
  return {.period = 1e-3, .probe = {{1, 1}, 1, 100, seed}, .seed = seed};
}

Outcome diesel(std::uint64_t seed) {
  return from_recording(plants::diesel_engine(), plants::diesel_setup(), irl::NoControl<2>(), plants::diesel_optimum(),
                        20, 1, diesel_bench(seed));
}

Outcome unstable_start(std::uint64_t seed) {
  const auto plant = plants::Pendulum::linearised();
  return from_recording(plant, plants::unit_setup(plant), irl::NoControl<1>(), plants::pendulum_optimum(), 40, 0.6,
                        {.period = 1e-3, .seed = seed});
}

Outcome poor_basis(std::uint64_t seed) {
  Online online(plants::Pendulum(), plants::unit_setup(plants::Pendulum::linearised(), 2),
                plants::Pendulum::first_policy(), {}, {.seed = seed});
  online.run(2, 2000, watching);
  return online.finish({});
}

void report(const std::string& name, int seeds, const std::function<Outcome(std::uint64_t)>& run) {
  std::vector<Outcome> outcomes;
  outcomes.reserve(static_cast<std::size_t>(seeds));
  for (int seed = 0; seed < seeds; ++seed) outcomes.push_back(run(static_cast<std::uint64_t>(seed)));
  const auto all = [&](auto field) {
    std::vector<double> values;
    values.reserve(outcomes.size());
    for (const Outcome& outcome : outcomes) values.push_back(outcome.*field);
    return values;
  };
  bench::print({{"case", name},
                {"seeds", seeds},
                {"weight_error", bench::median(all(&Outcome::weight_error))},
                {"worst_weight_error", std::ranges::max(all(&Outcome::weight_error))},
                {"unsafe", std::ranges::count_if(outcomes, &Outcome::unsafe)},
                {"plant_seconds", bench::median(all(&Outcome::plant_seconds))},
                {"most_plant_seconds", std::ranges::max(all(&Outcome::plant_seconds))},
                {"worst_excursion", std::ranges::max(all(&Outcome::worst_excursion))},
                {"cost_ratio", bench::median(all(&Outcome::cost_ratio))},
                {"worst_cost_ratio", std::ranges::max(all(&Outcome::cost_ratio))},
                {"updates", bench::median(all(&Outcome::updates))},
                {"rollbacks", bench::median(all(&Outcome::rollbacks))}});
}

/// 4 states and 45 basis functions, with the solves kept out of the tick. The same run is made three times, and each
/// tick counts at its fastest, which leaves out the operating system's pauses. A time includes one reading of the
/// clock.
void time_ticks(irl::Solver solver) {
  const auto plant = plants::power_system();
  const auto quadratic = plants::unit_setup(plant);
  const irl::Setup setup(Polynomial<4, 2, 4>(), quadratic.input, quadratic.cost, quadratic.region);
  const auto sampled = rk4(plant, 0.01);
  std::vector<double> ticks(30'000, infinity);
  std::vector<double> solves(ticks.size(), infinity);
  for (int repeat = 0; repeat < 3; ++repeat) {
    auto learner = *irl::make_learner(setup, {.solve_in_tick = false, .solver = solver});
    Random random;
    Eigen::Vector4d x;
    for (std::size_t k = 0; k < ticks.size(); ++k) {
      if (k % 100 == 0) {
        x = setup.region(random);
        learner.new_run();
      }
      Vector<double, 1> u;
      ticks[k] = min(ticks[k], bench::seconds_of([&] { u = learner.step(0.01 * static_cast<double>(k), x); }));
      solves[k] = min(solves[k], bench::seconds_of([&] { learner.solve(); }));
      x = sampled.step(x, u);
    }
    if (learner.progress().updates == 0) bench::fail("the timed learner learnt nothing");
  }
  bench::print({{"case", "tick"},
                {"solver", solver == irl::Solver::batch ? "batch" : "recursive"},
                {"median_ns", 1e9 * bench::median(ticks)},
                {"worst_ns", 1e9 * std::ranges::max(ticks)},
                {"worst_solve_seconds", std::ranges::max(solves)}});
}

/// The whole call on the diesel engine, gates included.
void time_recording(int runs) {
  const auto setup = plants::diesel_setup();
  irl::Rig rig(plants::diesel_engine(), setup.cost, diesel_bench(0));
  const auto recording = *rig.record(irl::NoControl<2>(), setup.region, runs, 1);
  double error = infinity;
  const double seconds = bench::median_seconds(
      [&] { error = judge::weight_error(irl::learn(setup, recording)->critic.weights, plants::diesel_optimum()); });
  bench::print({{"case", "recording"},
                {"samples", recording.size()},
                {"seconds", seconds},
                {"ns_per_sample", 1e9 * seconds / static_cast<double>(recording.size())},
                {"weight_error", error}});
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::pair<std::string, std::function<Outcome(std::uint64_t)>>> cases{
      {"example1", paper_protocol<plants::Example1>},
      {"example2", paper_protocol<plants::Example2>},
      {"example1_noisy", noisy<plants::Example1>},
      {"example2_noisy", noisy<plants::Example2>},
      {"power_system", [](std::uint64_t seed) { return power_system(seed, false); }},
      {"plant_change", [](std::uint64_t seed) { return power_system(seed, true); }},
      {"diesel", diesel},
      {"unstable_start", unstable_start},
      {"poor_basis", poor_basis}};
  std::vector<std::string> names{"tick", "recording"};
  for (const auto& entry : cases) names.push_back(entry.first);
  const bench::Arguments arguments(count, words, names, {{"--seeds", "20"}});
  for (const auto& [name, run] : cases) {
    if (arguments.wants(name)) report(name, arguments.count("--seeds"), run);
  }
  if (arguments.wants("tick"))
    std::ranges::for_each(std::array{irl::Solver::batch, irl::Solver::recursive}, time_ticks);
  if (arguments.wants("recording")) std::ranges::for_each(std::array{20, 200}, time_recording);
}
