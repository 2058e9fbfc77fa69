#pragma once

#include <costate/ndo/checkpoint.hpp>
#include <costate/optimal/open_loop.hpp>

namespace costate::ndo {

/// Measures a run's best policy against open-loop solutions from the validation starts, with no more work than the
/// question needs. What it finds goes in the checkpoint.
template <ControlProblem P, TrainablePolicy Policy>
class Yardstick {
 public:
  /// `starts` draws the validation starts, and `clock` holds the time budget.
  Yardstick(const P& problem, const Options& options, Random starts, const Stopwatch& clock, Checkpoint<Policy>& state)
      : problem_(problem), options_(options), starts_(starts), clock_(clock), state_(state) {}

  /// To the solutions so far; NaN if there are none.
  [[nodiscard]] double gap() const { return relative_gap(state_.summary.cost, mean_cost(options_.validation_starts)); }

  /// Of the solutions' mean cost: how far luck in the draw of the starts moves a mean. NaN if there are none.
  [[nodiscard]] double standard_error() const {
    const double mean = mean_cost(options_.validation_starts);
    double squares = square(rounding * mean * options_.validation_starts);
    for (Index i = 0; i < state_.open_loop_costs.size(); ++i) squares += square(state_.open_loop_costs[i] - mean);
    return sqrt(squares) / options_.validation_starts;
  }

  /// Puts the gap in the summary. A policy that beats the solutions shows only that they are out of date.
  void publish() {
    const bool known = gap() > -rounding;
    state_.summary.open_loop_cost = known ? mean_cost(options_.validation_starts) : not_a_number;
    state_.summary.gap = known ? gap() : not_a_number;
  }

  /// Finds the local optima nearest to what the policy does.
  void follow() { solve(options_.validation_starts, 0); }

  /// Tries other guesses on a few starts. If they do better, and the gap is still within `share`, it tries them on all.
  void explore(double share) {
    if (state_.explored || state_.open_loop_costs.size() == 0) return;
    const int few = min(options_.validation_starts, 32);
    if (!state_.many_valleys) {
      const double before = mean_cost(few);
      solve(few, 4);
      state_.many_valleys = relative_gap(before, mean_cost(few)) > 1e-3;
    }
    if (state_.many_valleys && gap() > share) return;
    if (state_.many_valleys) solve(options_.validation_starts, 1);
    state_.explored = !clock_.expired();
  }

  /// Whether the gap is within `share`, once every kind of guess has been tried.
  [[nodiscard]] bool confirms(double share) {
    const bool stale = relative_gap(state_.followed_cost, state_.summary.cost) > 0.03 || gap() < -rounding;
    if (gap() <= share && stale && state_.followed_cost != state_.summary.cost) follow();
    if (gap() <= share) explore(share);
    return gap() <= share && state_.explored && !clock_.expired();
  }

 private:
  static constexpr double rounding = 1e-4;  // of a cost that was summed in float

  /// Over the first `count` starts; NaN if one has no finite solution yet.
  [[nodiscard]] double mean_cost(Index count) const {
    const Eigen::VectorXd& costs = state_.open_loop_costs;
    const double sum = costs.size() > 0 ? std::accumulate(costs.data(), costs.data() + count, 0.0) : infinity;
    return sum < infinity ? sum / static_cast<double>(count) : not_a_number;
  }

  /// Solves the first `count` starts: from what the best policy does, and then from `rounds` of other guesses.
  void solve(int count, int rounds) {
    typename OpenLoopSolver<P>::Scenarios scenarios;
    for (int i = 0; i < count; ++i) scenarios.push_back(problem_.draws(starts_)(i));
    OpenLoopSolver<P> solver(
        problem_, scenarios,
        {.descent = {.max_iterations = 100, .tolerance = clamp(options_.target_gap / 30, 1e-12, 1e-4)},
         .max_seconds = max(clock_.remaining(), 1e-9),
         .seed = options_.seed,
         .threads = options_.threads});
    solver.follow(state_.best);
    if (rounds > 1) solver.try_holding();
    if (rounds > 1) solver.try_resting();
    solver.explore(rounds);
    if (const Status status = solver.status(); !status && status.code() != Code::diverged) {
      state_.summary.status = status;
      state_.summary.stop = Stop::failed;
    }
    if (clock_.expired()) return;  // unfinished solutions would flatter the policy

    Eigen::VectorXd& costs = state_.open_loop_costs;
    if (costs.size() == 0) costs = Eigen::VectorXd::Constant(options_.validation_starts, infinity);
    if (count == costs.size()) state_.followed_cost = state_.summary.cost;
    for (int i = 0; i < std::ssize(solver.plans()); ++i) costs[i] = min(costs[i], solver.plans().data()[i].cost);
    publish();
  }

  const P& problem_;
  const Options& options_;
  Random starts_;
  const Stopwatch& clock_;
  Checkpoint<Policy>& state_;
};

}  // namespace costate::ndo
