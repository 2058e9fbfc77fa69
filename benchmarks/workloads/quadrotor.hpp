#pragma once

#include "support/workload.hpp"

/// An unstable plant. The state is position, Euler angles, velocity and body rates; a control is a rotor's thrust
/// above hover, as a share of it.
namespace workloads::quadrotor {

struct Quadrotor {
  static constexpr int states = 12, controls = 4;

  template <Number T>
  Vector<T, 12> derivative(const Vector<T, 12>& x, const Vector<T, 4>& u) const {
    const T sr = sin(x[3]), cr = cos(x[3]), sp = sin(x[4]), cp = cos(x[4]), sy = sin(x[5]), cy = cos(x[5]);
    const T &p = x[9], &q = x[10], &r = x[11];
    const T thrust = gravity * (1 + 0.25 * (u[0] + u[1] + u[2] + u[3]));
    const T w = (q * sr + r * cr) / cp;
    return {x[6],
            x[7],
            x[8],
            p + w * sp,
            q * cr - r * sr,
            w,
            thrust * (cr * sp * cy + sr * sy),
            thrust * (cr * sp * sy - sr * cy),
            thrust * cr * cp - gravity,
            30 * (u[1] - u[3]) - q * r,
            30 * (u[2] - u[0]) + p * r,
            4 * (u[0] - u[1] + u[2] - u[3])};
  }
};

inline auto problem() {
  const Vector<double, 12> corner{2, 2, 2, 0.5, 0.5, 0.5, 1, 1, 1, 1, 1, 1};
  const QuadraticCost<12, 4> cost({1, 1, 1, 1, 1, 1, 0.1, 0.1, 0.1, 0.02, 0.02, 0.02}, {0.2, 0.2, 0.2, 0.2});
  return Problem(rk4(Quadrotor{}, 0.03), cost)
      .horizon(100)
      .starts(-corner, corner)
      .control_limits({-1, -1, -1, -1}, {1, 1, 1, 1})
      .goal(Vector<double, 12>::Zero());
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 64, 64>(problem);
}

}  // namespace workloads::quadrotor
