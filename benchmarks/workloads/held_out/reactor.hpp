#pragma once

#include "support/workload.hpp"

/// Non-minimum phase: the van de Vusse reactor, whose product first falls when the feed rises. Time is in hours.
namespace workloads::reactor {

struct Reactor {
  static constexpr int states = 2, controls = 1;

  template <Number T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {u[0] * (10 - x[0]) - 50 * x[0] - 10 * square(x[0]), 50 * x[0] - (100 + u[0]) * x[1]};
  }
};

inline auto problem() {
  const auto cost = [](const auto& x, const auto& u) {
    return 1e3 * square(x[1] - 1.117) + 1e-3 * square(u[0] - 34.286);
  };
  return Problem(rk4(Reactor{}, 0.002), cost)
      .horizon(60)
      .starts({1.5, 0.6}, {4.5, 1.5})
      .control_limits({0}, {150})
      .goal({3, 1.117});
}

template <Real S>
auto policy(const ControlProblem auto& problem) {
  return neural_policy<S, 32, 32>(problem);
}

}  // namespace workloads::reactor
