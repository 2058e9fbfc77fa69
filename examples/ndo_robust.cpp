// One policy lifts a pendulum whose mass it does not know to ±30%, through a noisy sensor.

#include <iostream>

#include <costate/costate.hpp>

#include "support/plot.hpp"

using namespace costate;

struct Pendulum {
  static constexpr int states = 2, controls = 1;

  template <Number T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u, const auto& at) const {
    const T mass = at.parameters[0];
    return {x[1], 9.81 * sin(x[0]) + (u[0] - 0.1 * x[1]) / mass};
  }
};

int main() {
  const auto cost = [](const auto& x, const auto& u) {
    return 2 * (1 - cos(x[0])) + 0.02 * square(x[1]) + 0.01 * square(u[0]);
  };
  const auto known = Problem(rk4(Pendulum{}, 0.05), cost)
                         .horizon(100)
                         .starts({-pi, -1}, {pi, 1})
                         .control_limits({-6}, {6})
                         .goal({0, 0});
  const auto problem = known.parameters(Box<1>({0.7}, {1.3})).sensor_noise({0.005, 0.02});
  auto policy = neural_policy<32, 32>(problem, angles<0>);
  std::cout << ndo::train(problem, policy);
  const auto report = evaluate(problem, policy, {.settle_band = 0.1});  // wide enough for the noise
  std::cout << report;

  plot::Figure figure;
  auto& panel = figure.panel("One policy, three masses", "time (s)", "angle from upright (rad)");
  for (const double mass : {0.7, 1.0, 1.3}) {
    auto scenario = problem.nominal({3, 0});
    scenario.parameters[0] = mass;
    const auto run = simulate(problem, shared(policy), scenario);
    panel.line(plot::times(run.states.cols(), problem.period()), run.states.row(0),
               std::to_string(mass).substr(0, 3) + " kg");
  }
  return figure.save("ndo_robust.png") && report.settled > 0.98 ? 0 : 1;
}
