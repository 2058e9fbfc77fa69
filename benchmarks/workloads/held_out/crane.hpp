#pragma once

#include "support/workload.hpp"

/// Underactuated and lightly damped: a gantry crane that moves a swinging load to a drawn position.
namespace workloads::crane {

struct Crane {
  static constexpr int states = 4, controls = 1;

  template <Number T>
  Vector<T, 4> derivative(const Vector<T, 4>& x, const Vector<T, 1>& u) const {
    const T s = sin(x[1]);
    const T c = cos(x[1]);
    const T a = (u[0] + 800 * s * (5 * square(x[3]) + gravity * c)) / (1200 + 800 * square(s));
    return {x[2], x[3], a, -(gravity * s + a * c) / 5};
  }
};

inline auto problem() {
  const auto cost = [](const auto& x, const auto& u, const auto& at) {
    return square(x[0] + 5 * sin(x[1]) - at.reference[0]) + 20 * square(x[1]) + 0.2 * square(x[2]) +
           1e-7 * square(u[0]);
  };
  return Problem(rk4(Crane{}, 0.1), cost)
      .horizon(150)
      .starts({-5, -0.2, -0.5, -0.1}, {5, 0.2, 0.5, 0.1})
      .references(Box<1>({-5}, {5}))
      .control_limits({-3000}, {3000});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem);
}

}  // namespace workloads::crane
