#pragma once

#include "support/workload.hpp"

/// One-sided limits: a rocket that can only push, and must arrive at rest at a set time. The state is position, tilt
/// and their rates.
namespace workloads::lander {

struct Lander {
  static constexpr int states = 6, controls = 2;

  template <Number T>
  Vector<T, 6> derivative(const Vector<T, 6>& x, const Vector<T, 2>& u) const {
    const T thrust = (u[0] + u[1]) / 500;  // newtons on 500 kg
    return {x[3], x[4], x[5], -thrust * sin(x[2]), thrust * cos(x[2]) - 1.62, (u[1] - u[0]) / 1500};
  }
};

inline auto problem() {
  const auto cost = [](const auto& x, const auto& u) {
    return 1e-3 * (u[0] + u[1]) + 1e-6 * u.squaredNorm() + square(x[2]);
  };
  return Problem(rk4(Lander{}, 0.25), cost)
      .terminal_cost(QuadraticStateCost<6>({2, 2, 100, 10, 10, 100}))
      .horizon(60)
      .starts({-15, 40, -0.2, -2, -6, -0.05}, {15, 60, 0.2, 2, -2, 0.05})
      .control_limits({0, 0}, {infinity, infinity});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem, with_time);
}

}  // namespace workloads::lander
