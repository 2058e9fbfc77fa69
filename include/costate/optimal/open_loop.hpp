#pragma once

#include <atomic>
#include <functional>
#include <numeric>

#include <costate/core/parallel.hpp>
#include <costate/optimal/guesses.hpp>
#include <costate/optimal/plan_search.hpp>
#include <costate/policy/simulate.hpp>

// Feedforward optimal control: the best control sequence from each of many starts. Every solution is local, so each
// start is tried from several guesses.

namespace costate {

struct OpenLoopOptions {
  DescentOptions descent{};
  int max_rounds = 20;            ///< rounds of random and borrowed guesses; they end sooner once they stop helping
  double max_seconds = infinity;  ///< return the best so far after this long
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 asks for all

  Status validate() const {
    return first_failure(
        {require(descent.max_iterations >= 0, "max_iterations", descent.max_iterations, "at least 0"),
         require(descent.tolerance >= 0, "tolerance", descent.tolerance, "at least 0"),
         require(descent.rate >= 0 && descent.rate < infinity, "rate", descent.rate, "finite and not negative"),
         require(max_rounds >= 0, "max_rounds", max_rounds, "at least 0"),
         require(max_seconds > 0, "max_seconds", max_seconds, "positive"),
         require(threads >= 0, "threads", threads, "at least 0")});
  }
};

/// The best plan found from each start.
template <int States, int Controls>
struct [[nodiscard]] OpenLoopSolution {
  /// It is infinite if any start has no finite plan.
  [[nodiscard]] double mean_cost() const {
    double sum = plans.empty() ? infinity : 0;
    for (const auto& plan : plans) sum += plan.cost / static_cast<double>(plans.size());
    return sum;
  }
  explicit operator bool() const { return status.ok(); }

  Status status;
  std::vector<Plan<States, Controls>> plans;
};

/// Keeps the best plan from each of a set of scenarios, and improves on them with one kind of guess at a time.
/// A plan knows its scenario's parameters and process noise in advance, as no controller can.
template <ControlProblem P>
class OpenLoopSolver {
 public:
  using Scenarios = std::vector<typename P::ScenarioType>;
  using Guess = typename detail::PlanSearch<P>::Guess;

  OpenLoopSolver(const P& problem, const Scenarios& scenarios, const OpenLoopOptions& options = {})
      : problem_(problem.sensor_noise(State<P>::Zero())),
        options_(options),
        clock_(options.max_seconds),
        status_(first_failure({problem.validate_dynamics(), options.validate()})),
        threads_(problem.threads(options.threads)) {
    add(scenarios);
    if (!status_) return;
    periodic_ = periodic_states(problem_);
    if (const auto found = trim(problem_)) equilibrium_ = *found;
    rest_ = equilibrium_ ? equilibrium_->control : problem.task().limits.neutral();
  }

  /// Takes more scenarios. From now on only these are improved, and the earlier plans serve as guesses for them.
  void add(const Scenarios& more) {
    const double count = static_cast<double>(size() + std::ssize(more));
    const double plan_bytes = sizeof(double) * (P::states + 1.0) * (P::controls + 1.0);
    const double bytes = problem_.horizon() * (2 * count * plan_bytes + threads_ * Search::bytes_per_step);
    status_ = first_failure({status_, require(!more.empty(), "the number of starts", 0, "at least 1"),
                             require_memory(bytes, count, " plans with a horizon of ", problem_.horizon(), " steps")});
    for (const auto& scenario : more) {
      if (status_) status_ = scenario.validate();
    }
    if (!status_) return;
    first_ = size();
    scenarios_.insert(scenarios_.end(), more.begin(), more.end());
    plans_.resize(scenarios_.size());
  }

  [[nodiscard]] Index size() const { return std::ssize(scenarios_); }
  [[nodiscard]] const Scenarios& scenarios() const { return scenarios_; }
  [[nodiscard]] const std::vector<PlanOf<P>>& plans() const { return plans_; }

  /// Descends from `guess(i)` for every start i, and returns the share of the total cost that this saved.
  double improve(const Guess& guess) {
    if (!status_) return 0;
    const double before = total();
    std::atomic<Index> dissenters = 0;
    constexpr Index share = 4 * Search::L::width;
    parallel_for((size() - first_ + share - 1) / share, threads_, [&](Index task, int /*thread*/) {
      dissenters += std::make_unique<Search>(problem_, periodic_, options_.descent)
                        ->improve(first_ + task * share, min(first_ + (task + 1) * share, size()), scenarios_.data(),
                                  guess, plans_.data(), clock_);
    });
    dissent_ = static_cast<double>(dissenters) / static_cast<double>(size() - first_);
    const double after = total();
    return after < before ? (before - after) / abs(after) : after < infinity ? 0 : infinity;
  }

  /// Descends from what a controller does. It is called on one thread.
  template <Object C>
  double follow(const C& controller) {
    std::vector<PlanOf<P>> paths(plans_.size());
    for (auto i = static_cast<std::size_t>(first_); i < paths.size(); ++i) {
      auto run = simulate(problem_, shared(controller), scenarios_[i]);
      paths[i] = run ? PlanOf<P>{.cost = run.cost, .states = std::move(run.states), .controls = std::move(run.controls)}
                     : holding(scenarios_[i].start);
    }
    return improve([&](Index i) { return paths.data()[i]; });
  }

  /// Descends from staying at the goal, or at the start if there is no goal.
  double try_holding() {
    return improve([&](Index i) { return holding(equilibrium_ ? equilibrium_->state : scenarios_.data()[i].start); });
  }

  /// Descends from the control that rests the plant.
  double try_resting() {
    return improve([&](Index /*i*/) { return PlanOf<P>{.controls = repeated(rest_, problem_.horizon())}; });
  }

  /// Descends from the best of `detours` random openings, or from none, each followed by the rest of another start's
  /// plan: from the same step if `on_time`, and otherwise from any.
  double try_splicing(int detours, bool on_time) {
    return try_random([&](const detail::Roadmap<P>& known, Index i, Random& random) {
      return known.splice(i, random, detours, on_time);
    });
  }

  /// Descends from mirror images of the plans so far.
  double try_mirroring() {
    return try_random([&](const detail::Roadmap<P>& known, Index i, Random& random) {
      return known.mirror(i, problem_.task().goal, random);
    });
  }

  /// Tries random controls, then detours onto other starts' plans, for up to `rounds` rounds. It stops after the first
  /// if the detours lead back to the same plans, and otherwise after four in a row that gain nothing. Returns the share
  /// that it saved.
  double explore(int rounds) {
    constexpr double nothing = 1e-4;
    double saved = 0;
    bool rugged = false;
    for (int round = 0, idle = 0; status_ && round < rounds && idle < (rugged ? 4 : 1) && !clock_.expired(); ++round) {
      double gain = tries_ > 0 ? try_splicing(0, true)
                               : try_random([&](const detail::Roadmap<P>& known, Index i, Random& random) {
                                   return detail::wandering(problem_, rest_, known.plan(i), random);
                                 });
      if (round % 2 == 1 || rounds == 1) gain += try_mirroring();
      gain += try_splicing(6, false);
      gain += try_splicing(6, true);
      idle = gain < nothing ? idle + 1 : 0;
      saved += gain;
      rugged = rugged || saved >= nothing || dissent_ > 0.2;
    }
    return saved;
  }

  void try_everything() {
    try_holding();
    try_resting();
    explore(options_.max_rounds);
  }

  OpenLoopSolution<P::states, P::controls> solution() const { return {status(), plans_}; }

  /// Bad input, a start with no finite plan, or a cost that falls without bound.
  Status status() const {
    for (std::size_t i = 0; status_ && i < plans_.size(); ++i) {
      if (plans_[i].cost == infinity) {
        return Status(Code::diverged, "every control sequence tried from ", scenarios_[i].start, " blew up");
      }
      if (plans_[i].cost < -1e30) {
        return Status(Code::no_solution, "the cost has no lower bound: from ", scenarios_[i].start, " it fell to ",
                      plans_[i].cost);
      }
    }
    return status_;
  }

 private:
  using Search = detail::PlanSearch<P>;

  [[nodiscard]] double total() const {
    return std::accumulate(plans_.begin() + first_, plans_.end(), 0.0,
                           [](double sum, const PlanOf<P>& plan) { return sum + plan.cost; });
  }

  [[nodiscard]] PlanOf<P> holding(const State<P>& x) const {
    return {.states = repeated(x, problem_.horizon() + 1), .controls = repeated(rest_, problem_.horizon())};
  }

  template <std::invocable<const detail::Roadmap<P>&, Index, Random&> Make>
  double try_random(const Make& make) {
    const Random random = Random(options_.seed).fork(tries_++);
    const detail::Roadmap<P> known(problem_, scenarios_, plans_, periodic_, rest_);
    return improve([&](Index i) {
      Random draws = random.fork(static_cast<std::uint64_t>(i));
      return make(known, i, draws);
    });
  }

  P problem_;
  Scenarios scenarios_;
  OpenLoopOptions options_;
  Stopwatch clock_;
  Status status_;
  int threads_;
  std::vector<PlanOf<P>> plans_;
  Vector<bool, P::states> periodic_;
  std::optional<Equilibrium<P::states, P::controls>> equilibrium_;
  Control<P> rest_;
  Index first_ = 0;
  double dissent_ = 0;  // the share of the last guesses that ended in another valley
  std::uint64_t tries_ = 0;
};

/// The best plans that several guesses lead to, one for each scenario.
template <ControlProblem P>
OpenLoopSolution<P::states, P::controls> solve_open_loop(const P& problem,
                                                         const std::vector<typename P::ScenarioType>& scenarios,
                                                         const OpenLoopOptions& options = {}) {
  OpenLoopSolver<P> solver(problem, scenarios, options);
  solver.try_everything();
  return solver.solution();
}

/// From one start, with the mean reference and parameters.
template <ControlProblem P>
Result<PlanOf<P>> solve_open_loop(const P& problem, const Values<P::states>& start,
                                  const OpenLoopOptions& options = {}) {
  // Copies of the start fill the lanes, and each draws its own guesses.
  auto solution = solve_open_loop(problem, std::vector(8, problem.nominal(start)), options);
  if (!solution) return solution.status;
  return *std::ranges::min_element(solution.plans, {}, &PlanOf<P>::cost);
}

}  // namespace costate
