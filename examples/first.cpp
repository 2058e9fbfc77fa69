#include <iostream>

#include <costate/costate.hpp>
using namespace costate;

struct Pendulum {
  static constexpr int states = 2, controls = 1;
  template <Number T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {x[1], 9.81 * sin(x[0]) - 0.1 * x[1] + u[0]};
  }
};

int main() {
  const auto cost = [](const auto& x, const auto& u) { return 2 * (1 - cos(x[0])) + 0.01 * u.squaredNorm(); };
  const auto problem = Problem(rk4(Pendulum{}, 0.05), cost)
                           .horizon(100)
                           .starts({-pi, -2}, {pi, 2})
                           .control_limits({-4}, {4})
                           .goal({0, 0});
  auto policy = neural_policy<32, 32>(problem, angles<0>);
  const auto summary = ndo::train(problem, policy);   // no rate, batch size or iteration count to tune
  std::cout << summary << evaluate(problem, policy);  // gap to the optimum, poles, share of starts that settle
  std::cout << "u = " << policy({0.3, 0.0}) << '\n';  // real-time safe
  return summary ? 0 : 1;
}
