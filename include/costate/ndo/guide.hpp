#pragma once

#include <costate/core/report.hpp>
#include <costate/ndo/diagnosis.hpp>
#include <costate/ndo/fit.hpp>
#include <costate/ndo/options.hpp>
#include <costate/ndo/set_point.hpp>
#include <costate/optimal/cheapest_rest.hpp>
#include <costate/optimal/dynamic_programming.hpp>
#include <costate/optimal/open_loop.hpp>

namespace costate::ndo {

/// Puts a policy where gradient steps can finish the job. Those steps only go downhill, and which valley a policy is
/// in is far easier to settle for single trajectories, or on a grid. So the guide solves those and fits the policy.
template <ControlProblem P, TrainablePolicy Policy>
class Guide {
 public:
  using S = typename Policy::Scalar;

  /// `clock` holds the time budget.
  Guide(const P& problem, const Options& options, Random random, const Stopwatch& clock)
      : problem_(problem), options_(options), random_(random), clock_(clock), periodic_(periodic_states(problem)) {}

  /// Solves a few starts, cheaply. That shows how large states and controls get, and whether the problem has an answer.
  Status survey() {
    OpenLoopSolver<P> solver = solver_for(fresh_starts(32), 1e-4);
    solver.try_holding();
    if (!solver.status()) solver.try_resting();
    if (!solver.status()) solver.explore(2);
    learn_from(solver, {});
    spread_ = state_spread(examples_, periodic_);
    surveyed_ = solver.plans();
    survey_starts_ = solver.scenarios();
    const Status status = solver.status();
    return status.code() == Code::diverged && !examples_.empty() ? Status() : status;
  }

  [[nodiscard]] const State<P>& spread() const { return spread_; }

  /// Gives a fresh policy its scaling and first weights, from the survey.
  void initialise(Policy& policy) {
    scale_to(policy, examples_);
    randomise(policy, Random(random_.bits()));
  }

  /// Fits the policy to the survey.
  void imitate_survey(Policy& policy) {
    learn_from(survey_starts_, surveyed_, {0.2, 0.2});
    refit(policy, 100);
  }

  /// Anchors the policy, on an ellipsoid small enough that handing over to LQR adds almost nothing to the cost of the
  /// surveyed plans. A deadline, for one, can make LQR a poor choice even near the goal.
  Status anchor(Policy& policy) const {
    if (Status status = hold_set_point(problem_, policy, 0.02); !status) return status;
    auto& anchor = *policy.anchor;
    // Where it is cheapest to rest must lie well inside, or the network would hold the plant there, short of the goal.
    const State<P> offset = cheapest_rest(problem_, *trim(problem_));
    const auto reaches = [&](double margin) {
      const auto shaped = times<P::states>(anchor.shape.data(), convert<S>(offset));
      return square(margin) * dot(shaped, shaped) < 1;
    };
    if (!reaches(3)) {
      policy.anchor.reset();
      return Status(Code::no_solution, "it is cheaper to rest about ", offset,
                    " from the goal; centre the cost on the goal and on the control that holds it");
    }
    for (int attempt = 0;
         attempt < 8 && !is_clairvoyant<Policy>(problem_) && reaches(6) && handover_loss(anchor) > 1e-3; ++attempt) {
      for (Index i = 0; i < anchor.shape.size(); ++i) anchor.shape(i) *= 2;
    }
    return {};
  }

  /// The `attempt`th try, from 1, at a better valley than the one that `policy` is in.
  template <SweepEngine Engine>
  void escalate(Policy& policy, int attempt, Engine& sweep) {
    if constexpr (P::states <= 2 && P::controls <= 2 && P::reference_size == 0) {
      if (attempt == 1 && imitate_grid(policy)) return;
    }
    imitate_plans(policy, attempt, sweep);
  }

 private:
  using Scenarios = typename OpenLoopSolver<P>::Scenarios;

  [[nodiscard]] Scenarios fresh_starts(int count) {
    Scenarios scenarios;
    for (int i = 0; i < count; ++i) scenarios.push_back(problem_.draw(Random(random_.bits())));
    return scenarios;
  }

  [[nodiscard]] double seconds_left() const { return max(clock_.remaining(), 1e-9); }

  /// Plans that know the noise in advance would teach the policy nothing that it can use.
  [[nodiscard]] OpenLoopSolver<P> solver_for(const Scenarios& scenarios, double tolerance) {
    return {problem_.process_noise(State<P>::Zero()),
            scenarios,
            {.descent = {.max_iterations = 100, .tolerance = tolerance},
             .max_seconds = seconds_left(),
             .seed = random_.bits(),
             .threads = options_.threads}};
  }

  void learn_from(const OpenLoopSolver<P>& solver, Jitter jitter) {
    learn_from(solver.scenarios(), solver.plans(), jitter);
  }

  /// A policy that cannot tell the time should not learn how plans let go as the horizon nears.
  void learn_from(const Scenarios& scenarios, const std::vector<PlanOf<P>>& plans, Jitter jitter) {
    examples_.clear();
    const int steps = reads_time<Policy> ? problem_.horizon() : (3 * problem_.horizon() + 3) / 4;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      add_examples(examples_, problem_, scenarios[i], plans[i], 128, steps, reads_time<Policy>, jitter, spread_,
                   random_);
    }
  }

  void refit(Policy& policy, int iterations, S slack = 1) {
    if (examples_.empty()) return;
    detail::fit_network<S, typename Policy::ModelType::ActivationType>(
        Policy::ModelType::layers, policy.model.weights().data(), detail::scaled_examples(policy, examples_, slack),
        {.iterations = iterations, .max_seconds = seconds_left(), .seed = random_.bits()});
  }

  [[nodiscard]] double handover_loss(const Anchor<S, P::states, P::controls>& anchor) const {
    double planned = 0;
    double loss = 0;
    for (std::size_t i = 0; i < surveyed_.size(); ++i) {
      const PlanOf<P>& plan = surveyed_[i];
      if (plan.cost == infinity) continue;
      const auto blended = [&](const State<P>& x, const Context<double, P::reference_size>& at) {
        const Control<P> u = plan.control(x, at.step);
        return convert<double>(anchor.blend(convert<S>(x), convert<S>(u)));
      };
      planned += abs(plan.cost);
      loss += min(simulate(problem_, blended, survey_starts_[i]).cost - plan.cost, abs(plan.cost));
    }
    return loss / planned;
  }

  using Table = GridPolicy<P::states, P::controls>;

  /// Dynamic programming over the region that the examples cover, and `margin` times its size beyond.
  [[nodiscard]] Result<Table> solve_grid(int points, double margin) const {
    constexpr int n = P::states;
    constexpr int m = P::controls;
    Vector<double, n + m> low = stack(examples_[0].situation.state, examples_[0].control);
    Vector<double, n + m> high = low;
    for (const auto& example : examples_) {
      const Vector<double, n + m> point = stack(example.situation.state, example.control);
      for (int i = 0; i < n + m; ++i)
        std::tie(low[i], high[i]) = std::pair(min(low[i], point[i]), max(high[i], point[i]));
    }
    for (int i = 0; i < n + m; ++i) {
      const double beyond = (i < n ? margin : 1) * (high[i] - low[i]);
      low[i] -= beyond;
      high[i] += beyond;
    }
    const auto& limits = problem_.task().limits;
    const P narrowed = problem_.control_limits(limits.clamp(slice<n, m>(low)), limits.clamp(slice<n, m>(high)));
    return solve_on_grid(narrowed, slice<0, n>(low), slice<0, n>(high),
                         {.points = points,
                          .stationary = !reads_time<Policy>,
                          .max_seconds = seconds_left(),
                          .threads = options_.threads});
  }

  /// Adds what the grid would do near `count` states of a rollout.
  void learn_from(const Table& grid, const typename P::ScenarioType& scenario, const TrajectoryOf<P>& run, int count) {
    const int horizon = problem_.horizon();
    for (int i = 0; i < count && run; ++i) {
      const int k = reads_time<Policy> ? static_cast<int>(random_.index(horizon))
                                       : early_step(early_step(horizon, random_) + 1, random_);
      const State<P> x =
          make_vector<P::states>([&](int j) { return run.states(j, k) + 0.03 * spread_[j] * random_.normal(); });
      examples_.push_back({{x, seen_at(problem_, scenario, k)}, grid(x, k)});
    }
  }

  /// A coarse grid finds the region that matters, and a fine one solves it. The policy is fitted to that, and then
  /// again with more examples from the rollouts in which it falls short.
  bool imitate_grid(Policy& policy) {
    const auto learn = [&](const Result<Table>& grid, int runs) {
      if (!grid) return false;
      examples_.clear();
      for (const auto& scenario : fresh_starts(runs))
        learn_from(*grid, scenario, simulate(problem_, shared(*grid), scenario), 64);
      spread_ = state_spread(examples_, periodic_);
      return !examples_.empty();
    };
    if (!survey() || examples_.empty() || !learn(solve_grid(50, 0.5), 256)) return false;
    const Result<Table> grid = solve_grid(150, 0.05);
    if (!learn(grid, 1024)) return false;
    initialise(policy);
    constexpr S slack = 2;  // sharper switches: the grid leaves gradient steps little to mend
    refit(policy, 1200, slack);
    for (int round = 0; round < 3 && !clock_.expired(); ++round) {
      for (const auto& scenario : fresh_starts(2048)) {
        const auto run = simulate(problem_, shared(policy), scenario);
        if (relative_gap(run.cost, simulate(problem_, shared(*grid), scenario).cost) > 0.05)
          learn_from(*grid, scenario, run, 256);
      }
      refit(policy, 1200, slack);
    }
    return true;
  }

  /// Fits the policy to the best plans from many starts, and then also to plans from the states where it fails.
  template <SweepEngine Engine>
  void imitate_plans(Policy& policy, int attempt, Engine& sweep) {
    OpenLoopSolver<P> solver = solver_for(fresh_starts(32 * attempt), 1e-4);
    solver.follow(policy);
    solver.try_holding();
    solver.try_resting();
    solver.explore(4 + attempt);
    const auto splice = [&] {
      solver.try_splicing(0, true);
      solver.try_splicing(0, reads_time<Policy>);
      solver.try_splicing(6, true);
    };
    solver.add(fresh_starts(128 * attempt));
    splice();
    learn_from(solver, {});
    if (examples_.empty()) return;
    spread_ = state_spread(examples_, periodic_);
    initialise(policy);
    for (int round = 0; round <= 4 && !clock_.expired(); ++round) {
      if (round > 0) {
        solver.add(trouble_spots(policy, 48 * attempt, 4 << (2 * round), sweep, solver));
        solver.follow(policy);
        splice();
      }
      learn_from(solver, {0.015, 0.15});
      refit(policy, 1500 * attempt);
    }
  }

  /// What a start should cost, to judge by the plans from the nearest ones.
  [[nodiscard]] double par(const State<P>& start, const OpenLoopSolver<P>& solved) const {
    double sum = 0;
    double weights = 0;
    for (std::size_t j = 0; j < solved.plans().size(); ++j) {
      if (solved.plans()[j].cost == infinity) continue;
      const State<P> apart = deviation(solved.scenarios()[j].start, start, periodic_);
      double squares = 1e-9;
      for (int i = 0; i < P::states; ++i) squares += square(apart[i] / spread_[i]);
      const double weight = 1 / square(square(squares));
      sum += weight * solved.plans()[j].cost;
      weights += weight;
    }
    return weights > 0 ? sum / weights : 0;
  }

  /// Starts for `count` more plans: states early in the one in `odds` of the policy's rollouts that is furthest over
  /// par. Where time matters, only true starts will do.
  template <SweepEngine Engine>
  [[nodiscard]] Scenarios trouble_spots(const Policy& policy, int count, int odds, Engine& sweep,
                                        const OpenLoopSolver<P>& solved) {
    const auto draws = problem_.draws(Random(random_.bits()));
    std::vector<double> costs(static_cast<std::size_t>(count) * static_cast<std::size_t>(min(odds, 128)));
    static_cast<void>(sweep.cost(policy, std::ssize(costs), draws, costs));
    for (Index i = 0; i < std::ssize(costs); ++i) costs.data()[i] -= par(draws(i).start, solved);
    Scenarios spots;
    while (std::ssize(spots) < count) {
      const auto worst = std::ranges::max_element(costs);
      *worst = -infinity;
      auto& scenario = spots.emplace_back(draws(worst - costs.begin()));
      if (reads_time<Policy> || problem_.has_reference_signal()) continue;
      const auto run = simulate(problem_, shared(policy), scenario);
      if (run.states.cols() == 0) continue;  // the start is not finite
      scenario.start = column_of(run.states, early_step(static_cast<int>(run.states.cols() / 3), random_));
    }
    return spots;
  }

  const P& problem_;
  const Options& options_;
  Random random_;
  const Stopwatch& clock_;
  Vector<bool, P::states> periodic_;
  State<P> spread_ = State<P>::Ones();
  Scenarios survey_starts_;
  std::vector<PlanOf<P>> surveyed_;
  ExamplesFor<P> examples_;
};

}  // namespace costate::ndo
