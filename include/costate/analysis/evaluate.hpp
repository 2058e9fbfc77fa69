#pragma once

#include <costate/analysis/report.hpp>
#include <costate/analysis/statistics.hpp>
#include <costate/optimal/lqr.hpp>
#include <costate/optimal/open_loop.hpp>
#include <costate/policy/knowledge.hpp>

namespace costate {

struct EvaluateOptions {
  int starts = 1000;
  int open_loop_starts = 64;  ///< how many of them are also solved open-loop, which takes most of the time
  double settle_band = 0.05;  ///< near the goal means within this share of each state's spread at the start
  std::uint64_t seed = 0;     ///< no seed gives the starts that training saw
  int threads = 0;            ///< for the open-loop solutions; 0 asks for all

  Status validate() const {
    constexpr int most = 10'000'000;
    return first_failure({require(starts >= 1 && starts <= most, "starts", starts, "from 1 to ", most),
                          require(open_loop_starts >= 0, "open_loop_starts", open_loop_starts, "at least 0"),
                          require(settle_band > 0, "settle_band", settle_band, "positive"),
                          require(threads >= 0, "threads", threads, "at least 0")});
  }
};

namespace detail {

/// What one rollout shows, besides its cost.
template <ControlProblem P>
class RolloutInspector {
 public:
  RolloutInspector(const P& problem, double settle_band)
      : problem_(problem),
        goal_(problem.task().goal.value_or(State<P>::Zero())),
        spread_(start_spread(problem, goal_)),
        band_(settle_band),
        periodic_(periodic_states(problem)) {}

  /// Whether the last twentieth of the run is near the goal.
  [[nodiscard]] bool settles(const TrajectoryOf<P>& run) const {
    bool near = run.status.ok();
    for (Index k = problem_.horizon() - problem_.horizon() / 20; near && k <= problem_.horizon(); ++k) {
      near = largest_ratio(deviation(column_of(run.states, k), goal_, periodic_), spread_) <= band_;
    }
    return near;
  }

  /// The last state less the goal, or infinity after a blow-up.
  [[nodiscard]] State<P> final_error(const TrajectoryOf<P>& run) const {
    return run ? deviation(column_of(run.states, problem_.horizon()), goal_, periodic_) : State<P>::Constant(infinity);
  }

  /// A float policy's limit is within rounding of the problem's.
  [[nodiscard]] Index steps_at_limits(const TrajectoryOf<P>& run) const {
    const auto inner = problem_.task().limits.template as<float>();
    Index count = 0;
    for (Index k = 0; k < run.controls.cols(); ++k) {
      bool limited = false;
      for (int i = 0; i < P::controls; ++i)
        limited = limited || run.controls(i, k) <= inner.low[i] || run.controls(i, k) >= inner.high[i];
      count += limited ? 1 : 0;
    }
    return count;
  }

  [[nodiscard]] double violation([[maybe_unused]] const TrajectoryOf<P>& run,
                                 [[maybe_unused]] const typename P::ScenarioType& scenario) const {
    double worst = 0;
    if constexpr (P::constrained) {
      for (int k = 0; k < run.states.cols(); ++k) {
        worst = max(worst,
                    problem_.constraints().values(column_of(run.states, k), problem_.context(scenario, k)).maxCoeff());
      }
    }
    return worst;
  }

 private:
  const P& problem_;
  State<P> goal_, spread_;
  double band_;
  Vector<bool, P::states> periodic_;
};

}  // namespace detail

/// Runs any controller from fresh starts, in double, and reports on it. Each rollout gets its own copy.
template <ControlProblem P, Object C>
Report<P::states> evaluate(const P& problem, const C& controller, const EvaluateOptions& options = {}) {
  Report<P::states> report;
  report.status = first_failure({problem.validate(), options.validate()});
  if (!report.status) return report;

  const auto& task = problem.task();
  const auto draws = problem.draws(Random(options.seed).fork(~0ULL));
  const detail::RolloutInspector<P> inspector(problem, options.settle_band);
  const auto regulator = lqr(problem);
  const int solved = min(options.open_loop_starts, options.starts);
  std::vector<typename P::ScenarioType> scenarios;
  std::vector<double> costs;
  double regulator_sum = 0;
  double worst = -infinity;
  double worst_violation = 0;
  State<P> final_squares = State<P>::Zero();
  Index settled = 0;
  Index violating = 0;
  for (int i = 0; i < options.starts; ++i) {
    const auto scenario = draws(i);
    const auto run = simulate(problem, shared(controller), scenario);
    if (report.status) report.status = run.status;
    if (!run && run.status.code() != Code::diverged) return {.status = run.status};
    if (i < solved) scenarios.push_back(scenario);
    if (regulator) regulator_sum += simulate(problem, *regulator, scenario).cost;
    if (run.cost > worst) std::tie(worst, report.worst_start) = std::pair(run.cost, scenario.start);
    costs.push_back(run.cost);
    const double violation = inspector.violation(run, scenario);
    worst_violation = max(worst_violation, violation);
    violating += violation > 0 ? 1 : 0;
    settled += inspector.settles(run) ? 1 : 0;
    const State<P> error = inspector.final_error(run);
    for (int j = 0; j < P::states; ++j) final_squares[j] += square(error[j]) / options.starts;
    report.blown_up += run ? 0 : 1;
    report.at_limits += static_cast<double>(inspector.steps_at_limits(run)) / task.horizon / options.starts;
  }

  const auto mean_of = [&](int count) { return std::accumulate(costs.begin(), costs.begin() + count, 0.0) / count; };
  report.starts = options.starts;
  report.mean_cost = mean_of(options.starts);
  report.clairvoyant = is_clairvoyant<C>(problem);
  if (solved > 0) {
    OpenLoopSolver<P> solver(problem, scenarios,
                             {.descent = {.tolerance = 1e-5}, .seed = options.seed, .threads = options.threads});
    solver.follow(controller);
    solver.try_everything();
    const auto best = solver.solution();
    if (best) report.open_loop_gap = relative_gap(mean_of(solved), best.mean_cost());
    report.no_gap = best.status;
  }
  if (regulator) report.lqr_gap = relative_gap(report.mean_cost, regulator_sum / options.starts);
  if (task.goal) {
    const auto rest = rest_point(problem, controller);
    if (rest) report.rest = *rest;
    report.no_rest = rest.status();
    report.final_error = make_vector<P::states>([&](int j) { return sqrt(final_squares[j]); });
    report.settled = static_cast<double>(settled) / options.starts;
    report.settled_bound = lower_confidence_bound(settled, options.starts);
  }
  if (P::constrained)
    std::tie(report.violating, report.worst_violation) =
        std::pair(static_cast<double>(violating) / options.starts, worst_violation);

  std::ranges::sort(costs);
  const auto quantile = [&](double share) { return costs[static_cast<std::size_t>(ceil(share * options.starts)) - 1]; };
  report.median_cost = quantile(0.5);
  report.quantile_95_cost = quantile(0.95);
  report.worst_cost = worst;
  return report;
}

}  // namespace costate
