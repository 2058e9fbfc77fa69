// Swings a pole up on a cart, and holds it there.

#include <fstream>
#include <iostream>

#include <costate/analysis/evaluate.hpp>
#include <costate/ndo/train.hpp>

#include "support/plot.hpp"
#include "workloads/cartpole.hpp"

using namespace costate;

int main() {
  const auto problem = workloads::cartpole::problem();
  auto policy = neural_policy<32, 32>(problem, angles<1>);
  const auto summary = ndo::train(problem, policy);
  const auto report = evaluate(problem, policy);
  std::cout << summary << report;

  const auto run = simulate(problem, policy, {0, pi - 0.1, 0, 0});
  std::ofstream file("ndo_cartpole.csv");
  if (const Status written = run.write_csv(file); !written) std::cerr << written << '\n';

  plot::Figure figure(2);
  const Eigen::VectorXd time = plot::times(run.states.cols(), problem.period());
  figure.panel("Swing-up", "time (s)", "")
      .line(time, run.states.row(0), "cart (m)")
      .line(time, run.states.row(1), "pole (rad)");
  figure.panel("Force", "time (s)", "N").line(time, run.controls, "", "steps lw 2");
  return figure.save("ndo_cartpole.png") && report.open_loop_gap < 0.02 ? 0 : 1;
}
