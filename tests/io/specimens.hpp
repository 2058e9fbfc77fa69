#pragma once

#include <costate/cost/quadratic.hpp>
#include <costate/irl/actor.hpp>
#include <costate/model/polynomial.hpp>
#include <costate/policy/make_policy.hpp>
#include <costate/system/integrators.hpp>

// Controllers with every field away from its default, for the tests of files, of export and on the microcontroller.

namespace specimens {

using namespace costate;

/// A pendulum whose motor is weaker away from upright.
struct Pendulum {
  static constexpr int states = 2, controls = 1;
  template <Number T>
  Vector<T, 2> drift(const Vector<T, 2>& x) const {
    return {x[1], 9.81 * sin(x[0]) - 0.1 * x[1]};
  }
  template <Number T>
  Vector<T, 2> input_matrix(const Vector<T, 2>& x) const {
    return {T(0), strength + 0.5 * cos(x[0])};
  }
  double strength = 1;
};

inline auto problem() {
  const auto cost = [](const auto& x, const auto& u) { return 2 * (1 - cos(x[0])) + 0.01 * u.squaredNorm(); };
  return Problem(rk4(Pendulum{}, 0.05), cost)
      .horizon(20)
      .starts({-1, -2}, {1, 2})
      .control_limits({-4.1}, {3.3})
      .goal({0, 0});
}

void scatter(auto&& values, std::uint64_t seed) {
  using S = std::remove_reference_t<decltype(*values.data())>;
  Random random(seed);
  for (Index i = 0; i < values.size(); ++i) values.data()[i] = static_cast<S>(random.uniform(-0.5, 0.5));
}

template <TrainablePolicy Policy>
Policy scattered(Policy policy, std::uint64_t seed = 1) {
  scatter(policy.model.weights(), seed);
  return policy;
}

template <Real S>
auto anchored_policy() {
  auto policy = scattered(neural_policy<S, 9, 5>(problem(), angles<0>));
  policy.anchor = {{0, 0}, {true, false}, Vector<S, 1>(0), {S{15}, S{4.25}}, Matrix<S, 2, 2>{{2, 0.5}, {0, 0.75}}};
  return policy;
}

template <Real S>
auto actor() {
  irl::Actor<S, Polynomial<2, 2, 4>, Pendulum> actor({}, {});
  scatter(actor.critic.weights, 2);
  actor.inverse_weight(0) = S{2.5};
  actor.limit[0] = 3;
  return actor;
}

}  // namespace specimens
