#pragma once

#include <costate/policy/equilibrium.hpp>
#include <costate/sweep/rollout.hpp>

namespace costate {

/// A control sequence from one start, the states that it leads to, and the gains that correct small departures from
/// them: u[k] = controls[k] - K[k] (x - states[k]).
template <int States, int Controls>
struct Plan {
  /// K[k].
  [[nodiscard]] Eigen::Map<const Matrix<double, Controls, States>> gain(Index step) const {
    return Eigen::Map<const Matrix<double, Controls, States>>(&gains(0, step));
  }

  /// u[k] at any state, before the limits.
  [[nodiscard]] Vector<double, Controls> control(const Vector<double, States>& x, Index step) const {
    return plus(column_of(controls, step), times<Controls>(&gains(0, step), plus(x, column_of(states, step), -1)), -1);
  }

  double cost = infinity;                              ///< J; infinite if nothing that was tried stayed finite
  bool converged = false;                              ///< whether this is a local optimum, to the solver's tolerance
  Matrix<double, States, Dynamic> states{};            ///< x[0] to x[N]
  Matrix<double, Controls, Dynamic> controls{};        ///< u[0] to u[N - 1]
  Matrix<double, Controls * States, Dynamic> gains{};  ///< each K[k], column after column
};

template <Plant P>
using PlanOf = Plan<P::states, P::controls>;

namespace detail {

/// A plan in each lane, with a proposed change to its controls: the `ControlLaw` whose parameters are the controls.
///
///     u[k] = clamp(ū[k] + reach · change[k] - K[k] (x - x̄[k]))
template <ControlProblem P, LaneNumber L>
struct PlanLaw {
  static constexpr int n = P::states, m = P::controls;
  using Seen = Context<L, P::reference_size>;

  struct Step {
    State<P, L> state = State<P, L>::Zero();
    Control<P, L> control = Control<P, L>::Zero();
    Control<P, L> change = Control<P, L>::Zero();
    Vector<L, m * n> gain = Vector<L, m * n>::Zero();
  };

  PlanLaw(const P& problem, const Vector<bool, n>& angles)
      : steps(static_cast<std::size_t>(problem.horizon()) + 1), limits(problem.task().limits), periodic(angles) {}

  [[nodiscard]] Control<P, L> control(const State<P, L>& x, const Seen& at) const {
    const Step& step = steps.data()[at.step];
    Control<P, L> u = make_vector<m>([&](int i) { return multiply_add(reach, step.change[i], step.control[i]); });
    const State<P, L> error = deviation(x, step.state, periodic);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < m; ++i) u[i] -= step.gain[j * m + i] * error[j];
    }
    return limits.clamp(u);
  }

  /// Proposes steepest descent. With no gains the state has no part in the control, so λ is left alone.
  void pull_back(const State<P, L>& /*x*/, const Seen& at, const Control<P, L>& by_control, State<P, L>& /*by_state*/) {
    steps.data()[at.step].change = -by_control;
  }

  /// Takes a plan's controls, and its states if it has them, with no gains or change.
  [[gnu::noinline]] void load(int lane, const PlanOf<P>& plan) {
    for (Index k = 0; k < std::ssize(steps); ++k) {
      Step& step = steps.data()[k];
      if (k < plan.states.cols()) set_lane(step.state, lane, column_of(plan.states, k));
      if (k < plan.controls.cols()) set_lane(step.control, lane, limits.clamp(column_of(plan.controls, k)));
      set_lane(step.change, lane, Control<P>(Control<P>::Zero()));
      set_lane(step.gain, lane, Vector<double, m * n>(Vector<double, m * n>::Zero()));
    }
  }

  [[gnu::noinline]] void store(int lane, PlanOf<P>& plan) const {
    const Index horizon = std::ssize(steps) - 1;
    plan.states.resize(n, horizon + 1);
    plan.controls.resize(m, horizon);
    plan.gains.resize(m * n, horizon);
    for (Index k = 0; k <= horizon; ++k) set_column(plan.states, k, lane_of(steps.data()[k].state, lane));
    for (Index k = 0; k < horizon; ++k) {
      set_column(plan.controls, k, lane_of(steps.data()[k].control, lane));
      set_column(plan.gains, k, lane_of(steps.data()[k].gain, lane));
    }
  }

  /// Makes the last forward sweep the plan, in the chosen lanes.
  [[gnu::noinline]] void adopt(const Mask<L>& chosen, const Rollout<P, L>& rollout) {
    for (int k = 0; k < std::ssize(steps); ++k) {
      Step& step = steps.data()[k];
      step.state = select(chosen, rollout.state(k), step.state);
      step.control = select(chosen, rollout.control(k), step.control);
    }
  }

  L reach = 0;
  std::vector<Step> steps;
  Limits<double, m> limits;
  Vector<bool, n> periodic;
};

}  // namespace detail
}  // namespace costate
