#pragma once

#include "support/workload.hpp"

/// A two-link arm under gravity, sent to joint angles that are drawn for each trajectory.
namespace workloads::arm {

struct Arm {
  static constexpr int states = 4, controls = 2;

  template <Number T>
  Vector<T, 4> derivative(const Vector<T, 4>& x, const Vector<T, 2>& u) const {
    const T s = sin(x[1]);
    const T c = cos(x[1]);
    const T m11 = 1.5 + 0.6 * c;
    const T m12 = 0.35 + 0.3 * c;
    const double m22 = 0.35;
    const T g2 = 0.3 * gravity * cos(x[0] + x[1]);
    const T t1 = u[0] + 0.3 * s * x[3] * (2 * x[2] + x[3]) - 0.9 * gravity * cos(x[0]) - g2 - 0.1 * x[2];
    const T t2 = u[1] - 0.3 * s * square(x[2]) - g2 - 0.1 * x[3];
    const T det = m11 * m22 - square(m12);
    return {x[2], x[3], (m22 * t1 - m12 * t2) / det, (m11 * t2 - m12 * t1) / det};
  }
};

inline auto problem() {
  return Problem(rk4(Arm{}, 0.02), TrackingCost<4, 2>({10, 10, 0.1, 0.1}, {0.002, 0.002}))
      .horizon(100)
      .starts({-1.5, -1.5, -1, -1}, {1.5, 1.5, 1, 1})
      .references(Box<2>({-1.5, -1.5}, {1.5, 1.5}))
      .control_limits({-25, -10}, {25, 10});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem);
}

}  // namespace workloads::arm
