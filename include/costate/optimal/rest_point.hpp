#pragma once

#include <costate/optimal/poles.hpp>
#include <costate/policy/equilibrium.hpp>
#include <costate/policy/simulate.hpp>

namespace costate {

/// Where a closed loop comes to rest near the goal, under the mean parameters and no noise.
template <int States>
struct RestPoint {
  Vector<double, States> state;
  Vector<double, States> offset;       ///< state - goal
  std::optional<Poles<States>> poles;  ///< of one step; none if the controller has memory or reads the time

  [[nodiscard]] bool stable() const { return poles && all_stable(*poles, TimeDomain::discrete); }
};

/// The closed loop's equilibrium near the goal. Newton's method finds it for a controller that depends on the state
/// alone, stable or not. Any other is run from the goal for twenty horizons, and must have stopped moving by then.
template <ControlProblem P, Object C>
Result<RestPoint<P::states>> rest_point(const P& problem, const C& controller) {
  constexpr int n = P::states;
  const auto& task = problem.task();
  if (Status status = problem.validate(); !status) return status;
  if (!task.goal) return Status(Code::invalid_argument, "the problem has no goal");
  const State<P> goal = *task.goal;
  const State<P> zero = State<P>::Zero();
  const State<P> spread = start_spread(problem, goal);
  const auto periodic = periodic_states(problem);
  const auto scenario = problem.nominal(goal);
  const auto at = problem.context(scenario, 0);
  const auto ask = [&](Object auto& law, const State<P>& x, int step) {
    return control_from<P::controls>(
        law, x, Context<double, P::reference_size>{step, step * problem.period(), at.reference, {}});
  };
  const auto control = [&](const State<P>& x) {
    auto fresh = shared(controller);
    return task.limits.clamp(ask(fresh, x, 0));
  };

  // One with memory answers otherwise than a fresh copy does, once it has seen other states and steps.
  auto used = shared(controller);
  bool memoryless = true;
  int asked = 0;
  for (const double away : {1e-2, -1e-2, 1e-5, -1e-5, 1e-2}) {
    auto fresh = shared(controller);
    const State<P> x = plus(goal, spread, away);
    memoryless = memoryless && ask(used, x, asked++ * (problem.horizon() - 1) / 4) == ask(fresh, x, 0);
  }
  const int steps = static_cast<int>(min(20.0 * problem.horizon(), task.max_horizon));
  const auto run_from_goal = [&] {
    return simulate(problem.horizon(steps).process_noise(zero).sensor_noise(zero), shared(controller), scenario);
  };
  if (!memoryless) {
    const auto run = run_from_goal();

    if (!run) return run.status;
    const State<P> last = column_of(run.states, steps);
    double movement = 0;
    for (int k = steps - steps / 20 - 1; k < steps; ++k)
      movement = max(movement, largest_ratio(plus(column_of(run.states, k), last, -1), spread));
    if (movement > 1e-4)
      return Status(Code::no_solution, "started at the goal, the loop is still moving after ", steps, " steps");
    return RestPoint<n>{last, deviation(last, goal, periodic), std::nullopt};
  }

  State<P> x = goal;
  for (int iteration = 0; iteration < 100; ++iteration) {
    if (iteration == 50) {  // a limit can hide the way, so begin again from where the loop goes
      const auto run = run_from_goal();
      if (!run) break;
      x = column_of(run.states, steps);
    }
    if (!is_finite(x)) continue;
    const Control<P> u = control(x);
    const auto plant = linearise(problem.plant(), x, u, at);
    // The step is wide enough for a controller that computes in float.
    const auto slopes =
        finite_difference([&](const State<P>& e) { return control(plus(x, e, 1)); }, zero, 3e-4, spread);
    Matrix<double, n, n> loop = plant.A;
    Matrix<double, n, n> resistance;  // I - loop
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) {
        for (int k = 0; k < P::controls; ++k) loop(i, j) += plant.B(i, k) * slopes(k, j);
        resistance(i, j) = (i == j ? 1 : 0) - loop(i, j);
      }
    }
    const State<P> drift = plus(problem.next(x, u, at), x, -1);
    const State<P> step = drift == zero ? zero : solve_general(resistance, drift);
    const double size = largest_ratio(step, spread);
    x = plus(x, step, 1 / max(2 * size, 1.0));
    if (size < 1e-5) return RestPoint<n>{x, deviation(x, goal, periodic), poles(loop)};
  }
  return Status(Code::no_solution, "no equilibrium was found near the goal");
}

}  // namespace costate
