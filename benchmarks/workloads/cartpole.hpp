#pragma once

#include "support/workload.hpp"

/// A swing-up with many local minima. The state is the cart's position, the pole's angle, and their rates.
namespace workloads::cartpole {

struct CartPole {
  static constexpr int states = 4, controls = 1;

  template <Number T>
  Vector<T, 4> derivative(const Vector<T, 4>& x, const Vector<T, 1>& u) const {
    const T s = sin(x[1]);
    const T c = cos(x[1]);
    const T a = (u[0] + 0.1 * s * (0.5 * square(x[3]) - gravity * c)) / (1 + 0.1 * square(s));
    return {x[2], x[3], a, 2 * (gravity * s - a * c)};
  }
};

inline auto problem() {
  const auto cost = [](const auto& x, const auto& u) {
    return square(x[0]) + 4 * (1 - cos(x[1])) + 0.1 * square(x[2]) + 0.02 * square(x[3]) + 0.005 * square(u[0]);
  };
  return Problem(rk4(CartPole{}, 0.04), cost)
      .horizon(100)
      .starts({-0.5, pi - 0.5, -0.5, -0.5}, {0.5, pi + 0.5, 0.5, 0.5})
      .control_limits({-10}, {10})
      .goal({0, 0, 0, 0});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem, angles<1>);
}

}  // namespace workloads::cartpole
