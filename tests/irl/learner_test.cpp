// The online learner.

#include <thread>

#include <costate/irl/solver_thread.hpp>

#include "critic/judge.hpp"
#include "critic/plants.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"

using namespace costate;
using Eigen::Matrix2d;
using Eigen::Vector2d;
using Eigen::Vector3d;
using irl::Phase;
using judge::weight_error;
using Planar = ContinuousLinear<2, 1>;

namespace {

const Planar stable(Matrix2d{{-1, 1}, {0, -2}}, {0, 1});
const Vector3d stable_optimum(0.4890288263538025, 0.29625899002321776, 0.3013602477715691);
const plants::Gain<2, 1> idle{{0, 0}};

/// Runs from random starts until the learner rests, for at most `budget` seconds.
template <class Rig, class Learner, int States>
void settle(Rig& rig, Learner& learner, const Box<States>& region, double duration = 1, double budget = 400) {
  const double end = rig.time() + budget;
  while (rig.time() < end && learner.progress().phase != Phase::watching)
    (void)rig.run(learner, rig.draw(region), duration);
}

template <class Rig, class Learner, int States>
void run_for(Rig& rig, Learner& learner, const Box<States>& region, int runs, double duration = 1) {
  for (int run = 0; run < runs; ++run) REQUIRE(rig.run(learner, rig.draw(region), duration));
}

}  // namespace

TEST_CASE("the paper's protocol reproduces its second example") {
  using plants::Example2;
  const auto setup = Example2::setup();
  auto learner = *irl::make_learner(setup, Example2::first_policy, irl::Options::paper(40));
  irl::Rig rig(Example2(), setup.cost, {.period = 0.1, .substeps = 20, .held_control = false});
  run_for(rig, learner, setup.region, 30, 0.8);
  CHECK(learner.progress().converged);
  CHECK(weight_error(learner.critic().weights, Example2::optimum()) < 1e-6);
}

TEST_CASE("the paper's first three critics are Kleinman's") {
  const auto plant = plants::power_system();
  const auto setup = plants::unit_setup(plant);
  const std::array<Vector<double, 10>, 3> reference{
      {{3.11848164375, 7.65235689477, 0.599233462626, 8.51245992261, 17.800420858, 5.90621391414, 6.70621391414,
        0.573876484616, 0.0728013977868, 7.90730225538},
       {2.16877194798, 4.8986445679, 0.319309537842, 5.72523536186, 9.73426253202, 2.96865492299, 4.5738747287,
        0.28914647772, 0.060667831489, 5.70850308183},
       {1.29020746603, 2.97504501573, 0.189690904384, 3.13074753744, 5.45053629664, 1.51275119506, 2.66656465655,
        0.150504885359, 0.060310961892, 3.71804775013}}};
  auto learner = *irl::make_learner(setup, irl::Options::paper(40));
  irl::Rig rig(plant, setup.cost, {.period = 0.05, .substeps = 200, .held_control = false});
  for (const auto& critic : reference) {
    run_for(rig, learner, setup.region, 10, 0.2);
    CHECK(weight_error(learner.critic().weights, critic) < 1e-6);
  }
}

TEST_CASE("the learner converges under a held control, watches, and follows a change of plant") {
  const auto setup = plants::unit_setup(plants::power_system());
  const auto seed = GENERATE(std::uint64_t{0}, 3);
  auto learner = *irl::make_learner(setup);
  irl::Rig rig(plants::nominal_power_system(), setup.cost, {.substeps = 2, .seed = seed});
  settle(rig, learner, setup.region);
  run_for(rig, learner, setup.region, 43);
  CHECK(learner.progress().converged);
  CHECK(learner.progress().plant_changes == 0);
  rig.plant = plants::power_system();
  run_for(rig, learner, setup.region, 160);
  CHECK(learner.progress().converged);
  CHECK(learner.progress().plant_changes == 1);
  CHECK(weight_error(learner.policy().actor.critic.weights, plants::power_system_optimum()) < 1e-3);
}

TEST_CASE("one trajectory along an eigenvector is refused, and three starts are enough") {
  const auto setup = plants::unit_setup(stable);
  irl::Rig rig(stable, setup.cost, {.period = 0.1, .substeps = 20, .held_control = false});
  for (const irl::Options& options : {irl::Options::paper(15), irl::Options{.batch = 15}}) {
    auto learner = *irl::make_learner(setup, idle, options);
    REQUIRE(rig.run(learner, {1, 0}, 1.5));
    CHECK(learner.progress().status.code() == Code::insufficient_data);
    CHECK(fails_with(learner.progress().status, "too little excitation"));
    CHECK(fails_with(learner.progress().status, "rank 1"));
    CHECK(learner.control(2, {1, 1})[0] == 0);
  }
  auto learner = *irl::make_learner(setup, idle, irl::Options::paper(15));
  for (int iteration = 0; iteration < 6; ++iteration) {
    for (const Vector2d& start : {Vector2d(1, 0), Vector2d(0, 1), Vector2d(1, 1)})
      REQUIRE(rig.run(learner, start, 0.5));
    if (iteration == 0) CHECK(weight_error(learner.critic().weights, Vector3d(0.5, 1.0 / 3, 1.0 / 3)) < 1e-7);
  }
  CHECK(weight_error(learner.critic().weights, stable_optimum) < 1e-7);
  CHECK(learner.policy()({1, 0})[0] == Approx(-0.14812949501160888));
}

TEST_CASE("in float the learner needs no allocation, and bad samples change nothing") {
  const auto setup = plants::unit_setup(stable);
  const auto solver = GENERATE(irl::Solver::batch, irl::Solver::recursive);
  auto learner = *irl::make_learner<float>(setup, idle, {.batch = 500, .capacity = 1000, .solver = solver});
  irl::Rig rig(stable, setup.cost, {.jitter = 0.5});
  std::array<Status, 3> faults;
  const long allocations = allocations_in([&] {
    for (int run = 0; run < 40; ++run) {
      (void)rig.run(learner, rig.draw(setup.region), 1);
      faults[0] = learner.observe(rig.time() - 1, {5, 5}, {0});
      faults[1] = learner.observe(rig.time() + 9, {-5, 5}, {0});
      faults[2] = learner.step(rig.time() + 9.01, {not_a_number, 0}).isZero(0) ? learner.sample_status() : Status();
    }
  });
  CHECK(allocations == 0);
  CHECK(fails_with(faults[0], "time runs backwards"));
  CHECK(fails_with(faults[1], "gap"));
  CHECK(fails_with(faults[2], "not finite"));
  INFO(learner.progress());
  CHECK(learner.progress().converged);
  CHECK(weight_error(learner.policy().actor.critic.weights, stable_optimum) < 1e-3);
}

TEST_CASE("the recursive critic follows a change by forgetting or by a window") {
  const auto setup = plants::unit_setup(stable);
  const auto error_after_change = [&](double forgetting, Index window) {
    auto learner = *irl::make_learner(
        setup, idle, {.batch = 30'000, .solver = irl::Solver::recursive, .forgetting = forgetting, .window = window});
    irl::Rig rig(Planar(stable.A / 2, stable.B), setup.cost);
    run_for(rig, learner, setup.region, 20);
    rig.plant = stable;
    run_for(rig, learner, setup.region, 20);
    return weight_error(learner.critic().weights, Vector3d(0.5, 1.0 / 3, 1.0 / 3));
  };
  CHECK(error_after_change(1, 0) > 0.1);
  CHECK(error_after_change(0.95, 0) < 1e-3);
  CHECK(error_after_change(1, 150) < 1e-3);
}

TEST_CASE("the solve can run on another thread") {
  const auto setup = plants::unit_setup(stable);
  auto learner = *irl::make_learner(setup, idle, {.solve_in_tick = false});
  irl::Rig rig(stable, setup.cost);
  run_for(rig, learner, setup.region, 50);
  CHECK(learner.ready());
  CHECK(learner.progress().phase == Phase::collecting);
  for (int batch = 0; batch < 2; ++batch) {
    std::thread solver([&] { learner.solve(); });
    run_for(rig, learner, setup.region, 2);
    solver.join();
    run_for(rig, learner, setup.region, 21);
  }
  CHECK(learner.progress().converged);
  CHECK(weight_error(learner.critic().weights, stable_optimum) < 1e-3);
}

TEST_CASE("a solver thread takes the solves out of the tick for as long as it lives") {
  const auto setup = plants::unit_setup(stable);
  auto learner = *irl::make_learner(setup, idle);
  irl::Rig rig(stable, setup.cost);
  {
    const irl::SolverThread solver(learner);
    CHECK_FALSE(learner.set_solve_in_tick(false));
    for (int run = 0; run < 400 && !learner.progress().converged; ++run) {
      run_for(rig, learner, setup.region, 1);
      while (learner.ready()) std::this_thread::yield();
    }
  }
  CHECK(learner.progress().converged);
  CHECK(weight_error(learner.critic().weights, stable_optimum) < 1e-3);
  run_for(rig, learner, setup.region, 30);
  CHECK_FALSE(learner.ready());
}

TEST_CASE("the fallback control does not wait for a solve") {
  const auto setup = plants::unit_setup(stable);
  auto learner = *irl::make_learner(setup, idle);
  irl::Rig rig(stable, setup.cost);
  run_for(rig, learner, setup.region, 20);
  REQUIRE(learner.progress().phase == Phase::trial);
  const auto u = learner.control(rig.time(), {1, 2.1});
  CHECK(u[0] == 0);
  CHECK(learner.ready());
  CHECK(learner.observe(rig.time(), {1, 2.1}, u));
  CHECK_FALSE(learner.ready());
  CHECK(learner.progress().rollbacks == 1);
}

TEST_CASE("under noise the learner stops at the noise floor and stays there") {
  const auto setup = plants::unit_setup(stable);
  auto learner = *irl::make_learner(setup, idle);
  irl::Rig rig(stable, setup.cost, {.noise = {0.01, 0.01}});
  run_for(rig, learner, setup.region, 300);
  CHECK(learner.progress().converged);
  CHECK(learner.progress().updates <= 2);
  CHECK(learner.progress().plant_changes == 0);
  CHECK(weight_error(learner.policy().actor.critic.weights, stable_optimum) < 0.03);
}

TEST_CASE("one run with a probe is enough, and one without is not") {
  const auto setup = plants::unit_setup(stable);
  auto probed = *irl::make_learner(setup, idle);
  REQUIRE(irl::Rig(stable, setup.cost, {.probe = {{2}, 0.5, 10}}).run(probed, {0, 0}, 100));
  CHECK(weight_error(probed.policy().actor.critic.weights, stable_optimum) < 1e-3);

  auto decayed = *irl::make_learner(setup, idle, {.capacity = 3000});
  REQUIRE(irl::Rig(stable, setup.cost).run(decayed, {1, -1}, 200));
  CHECK(fails_with(decayed.progress().status, "too little excitation"));
  CHECK(decayed.policy().share == 0);
}

TEST_CASE("a first policy that does not stabilise is named, and replaced only by discounting") {
  const auto plant = plants::Pendulum::linearised();
  const auto setup = plants::unit_setup(plant);
  const bool search = GENERATE(false, true);
  auto learner = *irl::make_learner(setup, idle, {.search_discount = search});
  irl::Rig rig(plant, setup.cost);
  run_for(rig, learner, setup.region, 41, 0.5);
  CHECK(fails_with(learner.progress().status, "does not stabilise"));
  CHECK(learner.policy().share == 0);
  run_for(rig, learner, setup.region, 100, 0.5);
  CHECK(learner.progress().converged == search);
  if (search) CHECK(weight_error(learner.critic().weights, plants::pendulum_optimum()) < 1e-3);
}

TEST_CASE("a trial that leaves the envelope is rolled back in the same tick") {
  auto setup = plants::unit_setup(stable);
  setup.envelope = Vector2d(2, 2);
  auto learner = *irl::make_learner(setup, idle, {.solve_in_tick = GENERATE(true, false)});
  irl::Rig rig(stable, setup.cost);
  run_for(rig, learner, setup.region, 20);
  learner.solve();
  const double full = learner.control(0, {1, 1})[0];
  REQUIRE(learner.progress().phase == Phase::trial);
  CHECK(full < 0);
  CHECK(learner.control(0, {1, 2.1})[0] == 0);
  learner.solve();
  CHECK(learner.control(0, {1, 2.2})[0] == 0);
  CHECK(learner.progress().rollbacks == 1);
  CHECK(fails_with(learner.progress().status, "left the envelope"));
  CHECK(learner.control(0, {1, 1})[0] == Approx(full / 2));
}

TEST_CASE("a policy that is found from a wrong g fails its trial") {
  auto setup = plants::unit_setup(stable);
  setup.input.B *= -1;
  auto learner = *irl::make_learner(setup, idle);
  irl::Rig rig(stable, setup.cost);
  run_for(rig, learner, setup.region, 400);
  INFO(learner.progress());
  CHECK(learner.progress().rollbacks > 0);
  CHECK(learner.progress().updates == 0);
}

TEST_CASE("the step is bounded by the sample period") {
  auto setup = plants::unit_setup(stable);
  setup.cost.R(0, 0) = 1e-5;
  auto learner = *irl::make_learner(setup, idle);
  irl::Rig rig(stable, setup.cost);
  settle(rig, learner, setup.region);
  CHECK(fails_with(learner.progress().status, "too fast for the sample period"));
  CHECK(learner.progress().updates > 0);
  CHECK(-0.01 * learner.policy()({0, 1})[0] <= 1.001);
}

TEST_CASE("on a poor basis, every adopted policy is stable and cheaper than the one before") {
  const auto setup = plants::unit_setup(plants::Pendulum::linearised(), GENERATE(2, 3));
  const auto first = plants::Pendulum::first_policy();
  auto learner = *irl::make_learner(setup, first);
  irl::Rig rig(plants::Pendulum(), setup.cost);
  double cost = judge::simulate(plants::Pendulum(), setup, first).cost;
  while (rig.time() < 1000 && learner.progress().phase != Phase::watching) {
    const int updates = learner.progress().updates;
    run_for(rig, learner, setup.region, 1);
    if (learner.progress().updates == updates) continue;
    const double before = std::exchange(cost, judge::simulate(plants::Pendulum(), setup, learner.policy()).cost);
    CHECK(cost < before);
  }
  CHECK(learner.progress().updates > 0);
  CHECK(learner.progress().phase == Phase::watching);
  CHECK_FALSE(learner.progress().converged);
}

TEST_CASE("a policy on probation is dropped outside its envelope, whatever the learner is doing") {
  enum Doing : std::uint8_t { recovering, solving };
  const Doing doing = GENERATE(recovering, solving);
  auto setup = plants::unit_setup(plants::Pendulum::linearised(), 2);
  setup.envelope = Vector2d(10, 10);
  auto first = plants::Pendulum::first_policy();
  auto learner = *irl::make_learner(setup, first);
  irl::Rig rig(plants::Pendulum(), setup.cost);
  while (rig.time() < 1000 && (learner.progress().updates == 0 || learner.progress().phase != Phase::trial)) {
    run_for(rig, learner, setup.region, 1);
  }
  REQUIRE(learner.progress().updates == 1);
  CHECK(fails_with(learner.actor().status(), "of the adopted policy"));
  learner.set_solve_in_tick(false);
  const int rollbacks = learner.progress().rollbacks;

  const Vector2d outside_trial(0, 15);
  const Vector2d outside_probation(0, 25);
  CHECK(learner.control(0, outside_trial) == learner.policy()(outside_trial));
  if (doing == recovering) learner.solve();
  CHECK(learner.control(0, outside_trial) != first(outside_trial));
  CHECK(learner.control(0, outside_probation) == first(outside_probation));
  for (int tick = 0; tick < 3; ++tick) {
    learner.solve();
    CHECK(learner.control(0, {1, 1}) == first(Vector2d(1, 1)));
  }
  CHECK(learner.policy().share == 0);
  CHECK(learner.progress().rollbacks == rollbacks + 2);
}

TEST_CASE("the first policy is called during a trial, and not once it can never return") {
  const auto setup = plants::unit_setup(stable);
  int calls = 0;
  auto learner = *irl::make_learner(setup, [&calls](const Vector2d&) { return 0.0 * ++calls; });
  irl::Rig rig(stable, setup.cost);
  const auto is_called = [&] {
    const int before = calls;
    learner.control(0, {1, 1});
    return calls > before;
  };
  run_for(rig, learner, setup.region, 21);
  REQUIRE(learner.progress().phase == Phase::trial);
  CHECK(is_called());
  settle(rig, learner, setup.region);
  CHECK_FALSE(is_called());
  CHECK(weight_error(learner.actor()->critic.weights, stable_optimum) < 1e-3);
}

TEST_CASE("a first policy whose own value is outside the basis is replaced in one step") {
  const auto setup = plants::unit_setup(stable);
  auto learner =
      *irl::make_learner(setup, [push = 3.0](const Vector2d& x) { return -push * tanh(5 * x[0]) * x[0] * x[0]; });
  irl::Rig rig(stable, setup.cost);
  settle(rig, learner, setup.region);
  CHECK(learner.progress().converged);
  CHECK(learner.progress().updates == 1);
  CHECK(weight_error(learner.policy().actor.critic.weights, stable_optimum) < 1e-3);
}

TEST_CASE("bad options and bases are refused by name") {
  const auto setup = plants::unit_setup(stable);
  CHECK(fails_with(irl::make_learner(setup, idle, {.capacity = 10}).status(), "capacity"));
  CHECK(fails_with(irl::make_learner(setup, idle, {.capacity = 1'000'000'000'000}).status(), "capacity"));
  CHECK(fails_with(irl::make_learner(setup, idle, {.forgetting = 0}).status(), "forgetting"));
  const auto twice =
      feature_basis<2>([]<class T>(const Vector<T, 2>& x) { return Vector<T, 2>(x[0] * x[0], 2 * x[0] * x[0]); });
  CHECK(fails_with(irl::detail::RegionNorm<double>(twice, setup.region).validate(), "not independent"));
}
