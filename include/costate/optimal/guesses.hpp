#pragma once

#include <span>

#include <costate/optimal/plan.hpp>

// Guesses that lead an open-loop search out of a poor local optimum.

namespace costate::detail {

/// Controls that join random points about `rest`, a random number of steps apart, at the size of the best plan's.
template <ControlProblem P>
[[nodiscard]] PlanOf<P> wandering(const P& problem, const Control<P>& rest, const PlanOf<P>& best, Random& random) {
  const int horizon = problem.horizon();
  PlanOf<P> guess{.controls = repeated(rest, horizon)};
  const double spacing = max(horizon * std::pow(0.1, random.uniform(0.5, 1.5)), 1.0);
  for (int i = 0; i < P::controls; ++i) {
    double used = 0;
    for (Index k = 0; k < best.controls.cols(); ++k) used = max(used, abs(best.controls(i, k) - rest[i]));
    const double size = (used > 0 ? used : 1) * std::pow(10, random.uniform(-0.7, 0.7));
    double from = 0;
    double to = random.normal();
    for (int k = 0, knot = 0; k < horizon; ++k) {
      for (; knot * spacing <= k; ++knot) from = std::exchange(to, random.normal());
      guess.controls(i, k) += size * (to + (from - to) * (knot - k / spacing));
    }
  }
  return guess;
}

/// The plans found so far, as roads that another start may join part of the way along. The tail of an optimal plan
/// is optimal, so one start's luck spreads to the rest.
template <ControlProblem P>
class Roadmap {
 public:
  using Scenarios = std::span<const typename P::ScenarioType>;

  Roadmap(const P& problem, Scenarios scenarios, std::vector<PlanOf<P>> plans, const Vector<bool, P::states>& periodic,
          const Control<P>& rest)
      : problem_(problem),
        scenarios_(scenarios),
        plans_(std::move(plans)),
        periodic_(periodic),
        rest_(rest),
        to_go_(problem.horizon() + 1, std::ssize(plans_)) {
    const int horizon = problem.horizon();
    for (Index j = 0; j < to_go_.cols(); ++j) {
      const PlanOf<P>& plan = plans_.data()[j];

      if (plan.cost == infinity) continue;
      const auto& scenario = scenarios.data()[j];
      to_go_(0, j) = plan.cost;
      for (int k = 0; k < horizon; ++k) {
        const State<P> x = column_of(plan.states, k);
        to_go_(k + 1, j) = to_go_(k, j) - problem.stage(x, column_of(plan.controls, k), problem.context(scenario, k));
        widen(spread_, deviation(x, scenarios[0].start, periodic));
      }
      widen(reference_spread_, plus(scenario.reference, scenarios[0].reference, -1));
      typical_cost_ += abs(plan.cost - to_go_(horizon / 2, j)) / static_cast<double>(to_go_.cols());
    }
  }

  [[nodiscard]] const PlanOf<P>& plan(Index i) const { return plans_.data()[i]; }

  /// A path for start `i`: the most promising of several random detours, or none, and then the road that it meets.
  [[nodiscard]] PlanOf<P> splice(Index i, Random& random, int detours, bool on_time) const {
    const int horizon = problem_.horizon();
    const auto& scenario = scenarios_.data()[i];
    const double toll = typical_cost_ * std::pow(10, random.uniform(0.5, 2));
    PlanOf<P> path{.states = repeated(scenario.start, horizon + 1), .controls = repeated(rest_, horizon)};
    Junction best;
    Index length = 0;
    if (detours == 0) best = meet(i, scenario.start, 0, on_time, toll, random);
    for (int detour = 0; detour < detours; ++detour) {
      PlanOf<P> trial = wandering(problem_, rest_, plan(i), random);
      trial.states = path.states;
      const auto steps = static_cast<int>(std::pow(horizon / 2.0, random.uniform(0.4, 1)));
      double spent = 0;
      State<P> x = scenario.start;
      for (int k = 0; k < steps; ++k) {
        const Control<P> u = problem_.task().limits.clamp(column_of(trial.controls, k));
        const auto at = problem_.context(scenario, k);
        spent += problem_.stage(x, u, at);
        x = problem_.next(x, u, at);
        set_column(trial.states, k + 1, x);
      }
      Junction junction = meet(i, x, steps, on_time, toll, random);
      junction.score += spent;
      if (junction.score < best.score) std::tie(best, length, path) = std::tuple(junction, steps, std::move(trial));
    }
    if (best.score == infinity) return path;
    for (Index k = length; k <= horizon; ++k) {
      const Index along = k - length + best.step;
      set_column(path.states, k, column_of(plan(best.road).states, min(along, horizon)));
      if (k < horizon) set_column(path.controls, k, column_of(plan(best.road).controls, min(along, horizon - 1)));
    }
    return path;
  }

  /// The mirror image of a plan, since where one way round is good the other often is too. With a `goal`, it is the
  /// path, reflected through the goal, that then starts nearest to start `i`. Without, one of its controls is reversed.
  [[nodiscard]] PlanOf<P> mirror(Index i, const std::optional<State<P>>& goal, Random& random) const {
    if (plan(i).cost == infinity) return wandering(problem_, rest_, plan(i), random);
    if (!goal) {
      PlanOf<P> guess{.controls = plan(i).controls};
      const Index control = random.index(P::controls);
      for (Index k = 0; k < guess.controls.cols(); ++k)
        guess.controls(control, k) = 2 * rest_[control] - guess.controls(control, k);
      return guess;
    }
    const auto distance = [&](Index j) {
      const State<P> image = plus(*goal, plus(*goal, scenarios_.data()[j].start, -1), 1);
      return squared_size(deviation(image, scenarios_.data()[i].start, periodic_), spread_);
    };
    Index nearest = i;
    for (int draw = 0; draw < 64; ++draw) {
      const Index j = random.index(to_go_.cols());
      if (plan(j).cost < infinity && distance(j) < distance(nearest)) nearest = j;
    }
    PlanOf<P> guess{.states = plan(nearest).states, .controls = plan(nearest).controls};
    for (Index e = 0; e < guess.states.size(); ++e) guess.states(e) = 2 * (*goal)[e % P::states] - guess.states(e);
    for (Index e = 0; e < guess.controls.size(); ++e)
      guess.controls(e) = 2 * rest_[e % P::controls] - guess.controls(e);
    return guess;
  }

 private:
  struct Junction {
    double score = infinity;
    Index road = 0, step = 0;
  };

  template <int Size>
  static void widen(Vector<double, Size>& spread, const Vector<double, Size>& offset) {
    for (int i = 0; i < Size; ++i) spread.data()[i] = max(spread.data()[i], abs(offset.data()[i]));
  }

  template <int Size>
  [[nodiscard]] static double squared_size(const Vector<double, Size>& offset, const Vector<double, Size>& spread) {
    double sum = 0;
    for (int i = 0; i < Size; ++i) sum += square(offset.data()[i] / spread.data()[i]);
    return sum;
  }

  /// The point of a few other plans with the least cost to go plus `toll` times its distance from `x`.
  [[nodiscard]] Junction meet(Index i, const State<P>& x, Index now, bool on_time, double toll, Random& random) const {
    Junction best;
    const Index stride = on_time ? 1 : problem_.horizon() / 100 + 1;
    const Index roads = min(to_go_.cols() / 2, on_time ? 256 : 32);
    for (Index draw = 0; draw < roads; ++draw) {
      const Index j = random.index(to_go_.cols());
      if (j == i || plan(j).cost == infinity) continue;
      const double apart =
          squared_size(plus(scenarios_.data()[j].reference, scenarios_.data()[i].reference, -1), reference_spread_);
      for (Index k = on_time ? now : 0; k <= (on_time ? now : problem_.horizon() / 2); k += stride) {
        const State<P> error = deviation(column_of(plan(j).states, k), x, periodic_);
        const double score = to_go_(k, j) + toll * sqrt(apart + squared_size(error, spread_));
        if (score < best.score) best = {score, j, k};
      }
    }
    return best;
  }

  const P& problem_;
  Scenarios scenarios_;
  std::vector<PlanOf<P>> plans_;
  Vector<bool, P::states> periodic_;
  Control<P> rest_;
  Eigen::MatrixXd to_go_;  // a column a plan
  State<P> spread_ = State<P>::Constant(1e-150);
  Vector<double, P::reference_size> reference_spread_ = Vector<double, P::reference_size>::Constant(1e-150);
  double typical_cost_ = 0;
};

}  // namespace costate::detail
