#pragma once

#include <costate/autodiff/finite_difference.hpp>
#include <costate/linalg/solve.hpp>
#include <costate/policy/angles.hpp>

namespace costate {

template <int States, int Controls>
struct Equilibrium {
  Vector<double, States> state;
  Vector<double, Controls> control;
};

/// How far each state typically starts from `centre`; for a state that always starts there, |centre| or 1.
template <ControlProblem P>
[[nodiscard]] State<P> start_spread(const P& problem, const State<P>& centre) {
  constexpr int count = 256;
  State<P> squares = State<P>::Zero();
  for (int sample = 0; sample < count; ++sample) {
    const State<P> start = problem.draws(Random())(sample).start;
    for (int i = 0; i < P::states; ++i) squares[i] += square(start[i] - centre[i]) / count;
  }
  return make_vector<P::states>([&](int i) { return squares[i] > 0 ? sqrt(squares[i]) : max(abs(centre[i]), 1.0); });
}

/// The goal and the control that holds it, under the mean parameters. If that control was not given, Gauss-Newton
/// steps find it. It fails if no control within the limits holds the goal.
template <ControlProblem P>
Result<Equilibrium<P::states, P::controls>> trim(const P& problem) {
  constexpr int m = P::controls;
  const auto& task = problem.task();
  if (Status status = problem.validate_dynamics(); !status) return status;
  if (!task.goal) return Status(Code::invalid_argument, "the problem has no goal: give one with .goal(state)");

  const State<P> goal = *task.goal;
  const State<P> spread = start_spread(problem, goal);
  const auto at = problem.context(problem.nominal(goal), 0);
  const auto drift = [&](const State<P>& x, const Control<P>& u) -> State<P> {
    const State<P> next = problem.next(x, u, at);
    return make_vector<P::states>([&](int i) { return (next[i] - x[i]) / spread[i]; });
  };
  const auto goal_drift = [&](const Control<P>& u) { return drift(goal, u); };

  Control<P> u = task.goal_control.value_or(task.limits.neutral());
  for (int iteration = 0; !task.goal_control && iteration < 100; ++iteration) {
    const State<P> residual = goal_drift(u);
    const Matrix<double, P::states, m> slopes = finite_difference(goal_drift, u);
    Matrix<double, m, m> normal;
    for (int j = 0; j < m; ++j) {
      for (int i = 0; i < m; ++i) normal(i, j) = dot<P::states>(&slopes(0, i), &slopes(0, j));
      normal(j, j) = normal(j, j) * (1 + 1e-9) + 1e-300;
    }
    if (for_all<m>([&](int i) { return normal(i, i) < 1e-28; }) && dot(residual, residual) > 0) {
      u = task.limits.clamp(
          make_vector<m>([&](int i) { return 2 * u[i] + 1; }));  // flat here, as thrust is at zero speed
      continue;
    }
    const Control<P> step = SymmetricFactor<double, m>(normal).solve(transpose_times<m>(slopes.data(), residual));
    const Control<P> before = u;
    for (int halving = 0; halving < 40 && u == before; ++halving) {
      const Control<P> trial = task.limits.clamp(plus(u, step, -std::ldexp(1, -halving)));
      if (const State<P> left = goal_drift(trial); dot(left, left) < dot(residual, residual)) u = trial;
    }
    if (u == before) break;
  }

  // A goal typed to four digits is accepted: its drift is small beside that of a typical start.
  const State<P> residual = goal_drift(u);
  const Matrix<double, P::states, m> slopes = finite_difference(goal_drift, u);
  State<P> typical = State<P>::Zero();
  for (int j = 0; j < P::states; ++j) {
    State<P> x = goal;
    x[j] += spread[j];
    const State<P> change = plus(drift(x, u), residual, -1);
    for (int i = 0; i < P::states && is_finite(change); ++i) typical[i] += abs(change[i]);
  }
  for (int i = 0; i < P::states; ++i) {
    for (int j = 0; j < m; ++j) typical[i] += abs(slopes(i, j) * u[j]);
    if (abs(residual[i]) <= 1e-3 * typical[i] + 1e-12) continue;
    return Status(Code::no_solution, "the goal ", goal, " is not an equilibrium",
                  P::parameter_size > 0 ? " at the mean parameters" : "", ": under ",
                  task.goal_control ? "the given control " : "the best control within the limits, ", u, ", state ", i,
                  " moves by ", residual[i] * spread[i], " a step");
  }
  if (task.limits.clamp(u) != u) {
    return Status(Code::invalid_argument, "the goal's control ", u, " is outside the control limits");
  }
  return Equilibrium<P::states, m>{goal, u};
}

}  // namespace costate
