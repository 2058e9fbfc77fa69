#pragma once

#include <costate/policy/controller.hpp>
#include <costate/policy/problem.hpp>
#include <costate/policy/trajectory.hpp>

namespace costate {

template <ControlProblem P>
using TrajectoryOf = Trajectory<P::states, P::controls, P::reference_size>;

/// The status of a rollout that left the finite numbers.
template <int States>
Status blow_up(const Vector<double, States>& start, int step) {
  return Status(Code::diverged, "the rollout from ", start, " blew up at step ", step);
}

/// Runs any controller in closed loop, in double, with the scenario's noise. As on a real actuator, a control beyond
/// the problem's limits is clipped.
template <ControlProblem P, Object C, std::same_as<typename P::ScenarioType> S>
TrajectoryOf<P> simulate(const P& problem, C controller, const S& scenario) {
  TrajectoryOf<P> run;
  run.status = first_failure({problem.validate_dynamics(), scenario.validate()});
  if (!run.status) return run;

  const auto& task = problem.task();
  run.period = problem.period();
  run.states.resize(P::states, task.horizon + 1);
  run.controls.resize(P::controls, task.horizon);
  run.references.resize(P::reference_size, task.horizon + 1);
  State<P> x = scenario.start;
  auto at = problem.context(scenario, 0);
  double cost = 0;
  int k = 0;
  for (;; ++k) {
    set_column(run.states, k, x);
    set_column(run.references, k, at.reference);
    if (k == task.horizon) {
      cost += problem.terminal(x, at);
      break;
    }
    const auto ahead = problem.context(scenario, k + 1);
    const State<P> measured = task.has_sensor_noise() ? plus(x, task.sensor_error(scenario.random, k), 1) : x;
    const Context<double, P::reference_size> seen{k, at.time, ahead.reference, {}};
    const Control<P> u = task.limits.clamp(control_from<P::controls>(controller, measured, seen));
    set_column(run.controls, k, u);
    cost += problem.stage(x, u, at);
    x = problem.next(x, u, at);
    if (task.has_process_noise()) x = plus(x, task.disturbance(scenario.random, k), 1);
    if (!is_finite(x) || !std::isfinite(cost)) break;
    at = ahead;
  }
  if (k == task.horizon && std::isfinite(cost)) {
    run.cost = cost;
  } else {
    run.status = blow_up(scenario.start, k);
    const auto cut = []<int Rows>(Matrix<double, Rows, Dynamic>& whole, Index columns) {
      Matrix<double, Rows, Dynamic> part(Rows, columns);
      std::copy_n(whole.data(), part.size(), part.data());
      whole = std::move(part);
    };
    cut(run.states, k + 1);
    cut(run.references, k + 1);
    cut(run.controls, k);
  }
  return run;
}

/// From `start`, with the mean reference and parameters.
template <ControlProblem P, Object C>
TrajectoryOf<P> simulate(const P& problem, C controller, const Values<P::states>& start) {
  return simulate(problem, std::move(controller), problem.nominal(start));
}

}  // namespace costate
