// Integral action, a rate limit and a delay, each as extra states of a discrete plant.

#include <iostream>

#include <costate/costate.hpp>

#include "support/plot.hpp"

using namespace costate;

constexpr double tick = 0.1;  // s

/// A mass whose speed is to be held at zero against a steady, unknown push.
struct Mass {
  static constexpr int states = 1, controls = 1;
  template <Number T>
  T step(const Vector<T, 1>& x, const Vector<T, 1>& u, const auto& at) const {
    return x[0] + tick * (u[0] + at.parameters[0] - 0.2 * x[0] * abs(x[0]));
  }
};

/// Adds the integral of state 0 as a last state.
template <Plant P>
struct WithIntegral {
  static constexpr int states = P::states + 1, controls = P::controls;
  template <Number T>
  Vector<T, states> step(const Vector<T, states>& x, const Vector<T, controls>& u, const auto& at) const {
    const Vector<T, 1> integral(x[P::states] + tick * x[0]);
    return stack(next_state(plant, slice<0, P::states>(x), u, at), integral);
  }
  Status validate() const { return costate::validate(plant); }
  P plant;
};

/// The control acts one step late. The last states hold it meanwhile.
template <Plant P>
struct Delayed {
  static constexpr int states = P::states + P::controls, controls = P::controls;
  template <Number T>
  Vector<T, states> step(const Vector<T, states>& x, const Vector<T, controls>& u, const auto& at) const {
    return stack(next_state(plant, slice<0, P::states>(x), slice<P::states, controls>(x), at), u);
  }
  Status validate() const { return costate::validate(plant); }
  P plant;
};

/// The last states are the actuator's position, and the control is its rate.
template <Plant P>
struct RateDriven {
  static constexpr int states = P::states + P::controls, controls = P::controls;
  template <Number T>
  Vector<T, states> step(const Vector<T, states>& x, const Vector<T, controls>& rate, const auto& at) const {
    const Vector<T, controls> u = slice<P::states, controls>(x) + tick * rate;
    return stack(next_state(plant, slice<0, P::states>(x), u, at), u);
  }
  Status validate() const { return costate::validate(plant); }
  P plant;
};

int main() {
  // The state is the speed, its integral, the delayed force and the actuator's position.
  const RateDriven<Delayed<WithIntegral<Mass>>> plant{};
  const auto problem = Problem(plant, QuadraticCost<4, 1>({1, 0.3, 0, 0}, {0.05}))
                           .parameters(Box<1>({-0.5}, {0.5}))
                           .horizon(120)
                           .starts({-1, 0, 0, 0}, {1, 0, 0, 0})
                           .control_limits({-1}, {1});
  auto policy = neural_policy<16, 16>(problem);
  std::cout << ndo::train(problem, policy);

  auto scenario = problem.nominal({0.5, 0, 0, 0});
  scenario.parameters[0] = 0.4;
  const auto run = simulate(problem.horizon(300), policy, scenario);
  std::cout << "The speed ends at " << run.states(0, 300) << ".\n";

  plot::Figure figure;
  const Eigen::VectorXd time = plot::times(121, tick);
  figure.panel("A steady push of 0.4", "time (s)", "")
      .line(time, run.states.row(0), "speed")
      .line(time, run.states.row(3), "force");
  return figure.save("recipes.png") && abs(run.states(0, 300)) < 1e-3 ? 0 : 1;
}
