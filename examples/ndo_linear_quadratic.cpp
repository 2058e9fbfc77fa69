// On a linear-quadratic problem, neural dynamic optimization, feedforward optimal control and dynamic programming
// give one trajectory, and it is Riccati's (Seong and Widrow, Theorems 4 to 7).

#include <iostream>

#include <costate/costate.hpp>

#include "support/plot.hpp"

using namespace costate;

int main() {
  const ContinuousLinear<2, 1> mass(Eigen::Matrix2d{{0, 1}, {0, 0}}, {0, 1});
  const auto problem = Problem(zero_order_hold(mass, 0.2), QuadraticCost<2, 1>({1, 0.1}, {0.2}))
                           .horizon(50)
                           .starts({-1, -1}, {1, 1})
                           .control_limits({-8}, {8})
                           .goal({0, 0});
  const Vector<double, 2> start(1, 0);

  auto policy = linear_policy(problem);
  std::cout << ndo::train(problem, policy, {.target_gap = 1e-7});
  const auto plan = solve_open_loop(problem, start);
  const auto grid = solve_on_grid(problem, {-1.5, -1.5}, {1.5, 1.5});
  const auto regulator = lqr(problem);
  std::cout << "learnt gain " << policy.gain() << "\nRiccati gain " << regulator->gain << '\n';

  const auto learning = ndo::learning_operator(problem, policy, start);
  std::cout << "The learning operator has rank " << learning->rank << ".\n" << ndo::size_advice(problem, policy);

  const auto trained = simulate(problem, policy, start);
  const auto tabulated = simulate(problem, shared(*grid), start);
  std::cout << "cost: NDO " << trained.cost << ", FOC " << plan->cost << ", DP " << tabulated.cost << '\n';

  plot::Figure figure(2);
  const Eigen::VectorXd time = plot::times(26, problem.period());
  const auto compare = [&](std::string_view name, const auto& ndo, const auto& foc, const auto& dp) {
    figure.panel(name, "time (s)", "")
        .line(time, ndo, "NDO")
        .line(time, foc, "FOC", "points pt 6")
        .line(time, dp, "DP", "points pt 2");
  };
  compare("Position", trained.states.row(0), plan->states.row(0), tabulated.states.row(0));
  compare("Control", trained.controls, plan->controls, tabulated.controls);
  return figure.save("ndo_linear_quadratic.png") && max(trained.cost, tabulated.cost) < 1.001 * plan->cost ? 0 : 1;
}
