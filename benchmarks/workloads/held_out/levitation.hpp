#pragma once

#include "support/workload.hpp"

/// Badly scaled units: a steel ball under an electromagnet, in metres, metres a second and milliamperes, driven in
/// volts.
namespace workloads::levitation {

struct Levitation {
  static constexpr int states = 3, controls = 1;

  template <Number T>
  Vector<T, 3> derivative(const Vector<T, 3>& x, const Vector<T, 1>& u) const {
    return {x[1], gravity * (1 - square(x[2] / x[0] * (0.009 / 800))), (1000 * u[0] - 10 * x[2]) / 0.2};
  }
};

inline auto problem() {
  const auto cost = [](const auto& x, const auto& u) {
    return 1e6 * square(x[0] - 0.009) + 50 * square(x[1]) + 0.02 * square(u[0] - 8);
  };
  return Problem(rk4(Levitation{}, 0.002), cost)
      .horizon(120)
      .starts({0.0075, -0.02, 750}, {0.0105, 0.02, 850})
      .control_limits({0}, {24})
      .goal({0.009, 0, 800});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem);
}

}  // namespace workloads::levitation
