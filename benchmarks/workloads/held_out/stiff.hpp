#pragma once

#include "support/workload.hpp"

/// A stiff plant with no limits: a motor whose current settles 200 times faster than its load, on a hardening spring.
namespace workloads::stiff {

struct Motor {
  static constexpr int states = 3, controls = 1;

  template <Number T>
  Vector<T, 3> derivative(const Vector<T, 3>& x, const Vector<T, 1>& u) const {
    return {x[1], 4 * x[2] - x[0] - 2 * pow(x[0], 3) - 0.2 * x[1], 400 * (0.1 * u[0] - x[2] - 0.05 * x[1])};
  }
};

inline auto problem() {
  return Problem(rk4(Motor{}, 0.04, 10), QuadraticCost<3, 1>({10, 0.1, 0}, {0.01}))
      .horizon(75)
      .starts({-2, -3, -1}, {2, 3, 1})
      .goal({0, 0, 0});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem);
}

}  // namespace workloads::stiff
