#pragma once

#include "support/workload.hpp"

/// Terminal control of a wheeled vehicle. The policy reads the time, and no LQR exists at the dock.
namespace workloads::docking {

struct Unicycle {
  static constexpr int states = 3, controls = 2;

  template <Number T>
  Vector<T, 3> derivative(const Vector<T, 3>& x, const Vector<T, 2>& u) const {
    return {u[0] * cos(x[2]), u[0] * sin(x[2]), u[1]};
  }
};

inline auto problem() {
  return Problem(rk4(Unicycle{}, 0.1), [](const auto& /*x*/, const auto& u) { return u.squaredNorm(); })
      .terminal_cost([](const auto& x) { return 50 * x.squaredNorm(); })
      .horizon(40)
      .starts({-4, -2, -1}, {-2, 2, 1})
      .control_limits({-2, -2}, {2, 2});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem, with_time);
}

}  // namespace workloads::docking
