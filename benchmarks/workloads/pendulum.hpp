#pragma once

#include "support/workload.hpp"

/// A torque-limited swing-up. The optimal policy is discontinuous.
namespace workloads::pendulum {

struct Pendulum {
  static constexpr int states = 2, controls = 1;

  template <Number T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {x[1], gravity * sin(x[0]) - 0.1 * x[1] + u[0]};
  }
};

inline auto problem() {
  const auto cost = [](const auto& x, const auto& u) {
    return 2 * (1 - cos(x[0])) + 0.02 * square(x[1]) + 0.01 * square(u[0]);
  };
  return Problem(rk4(Pendulum{}, 0.05), cost)
      .horizon(100)
      .starts({-pi, -2}, {pi, 2})
      .control_limits({-4}, {4})
      .goal({0, 0});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem, angles<0>);
}

}  // namespace workloads::pendulum
