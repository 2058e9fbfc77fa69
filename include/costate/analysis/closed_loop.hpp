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

  [[nodiscard]] bool stable() const { return poles && poles->cwiseAbs().maxCoeff() < 1; }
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
  const State<P> spread = start_spread(problem, goal);
  const auto periodic = periodic_states(problem);
  const auto scenario = problem.nominal(goal);
  const auto at = problem.context(scenario, 0);
  const auto ask = [&](Object auto& asked, const State<P>& x, int step) {
    return control_from<P::controls>(
        asked, x, Context<double, P::reference_size>{step, step * problem.period(), at.reference, {}});
  };
  const auto control = [&](const State<P>& x) {
    auto fresh = shared(controller);
    return task.limits.clamp(ask(fresh, x, 0));
  };

  auto used = shared(controller);
  const State<P> nearby = goal + 1e-2 * spread;
  const Control<P> first = ask(used, nearby, 0);
  const bool memoryless =
      ask(used, nearby, problem.horizon() / 2) == first && ask(used, nearby, problem.horizon() - 1) == first;
  if (!memoryless) {
    const int steps = static_cast<int>(min(20.0 * problem.horizon(), task.max_horizon));
    const auto run = simulate(problem.horizon(steps).process_noise(State<P>::Zero()).sensor_noise(State<P>::Zero()),
                              shared(controller), scenario);
    if (!run) return run.status;
    const State<P> last = run.states.col(steps);
    const double movement =
        (spread.cwiseInverse().asDiagonal() * (run.states.rightCols(steps / 20 + 1).colwise() - last))
            .cwiseAbs()
            .maxCoeff();
    if (movement > 1e-4)
      return Status(Code::no_solution, "started at the goal, the loop is still moving after ", steps, " steps");
    return RestPoint<n>{last, deviation(last, goal, periodic), std::nullopt};
  }

  State<P> x = goal;
  for (int iteration = 0; iteration < 50 && x.allFinite(); ++iteration) {
    const Control<P> u = control(x);
    const auto plant = linearise(problem.plant(), x, u, at);
    // The step is wide enough for a controller that computes in float.
    const auto gain =
        finite_difference([&](const State<P>& e) { return control(x + e); }, State<P>(State<P>::Zero()), 3e-4, spread);
    const Matrix<double, n, n> loop = plant.A + plant.B.lazyProduct(gain);
    const State<P> drift = problem.next(x, u, at) - x;
    const State<P> step =
        drift.isZero(0) ? drift : solve_general(Matrix<double, n, n>(Matrix<double, n, n>::Identity() - loop), drift);
    const double size = step.cwiseQuotient(spread).cwiseAbs().maxCoeff();
    x += step / max(2 * size, 1.0);
    if (size < 1e-5 && x.allFinite()) return RestPoint<n>{x, deviation(x, goal, periodic), poles(loop)};
  }
  return Status(Code::no_solution, "no equilibrium was found near the goal");
}

}  // namespace costate
