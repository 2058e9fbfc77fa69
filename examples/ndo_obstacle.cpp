// A vehicle steers round an obstacle, on whichever side is shorter, to reach the origin at a set time.

#include <iostream>

#include <costate/costate.hpp>

#include "support/plot.hpp"
#include "workloads/docking.hpp"

using namespace costate;

int main() {
  const Obstacle<2> keep_out({-3, 0}, 1.1);  // the obstacle's radius is 1; a soft constraint needs a margin
  const auto effort = [](const auto& /*x*/, const auto& u) { return u.squaredNorm(); };
  const auto problem = Problem(rk4(workloads::docking::Unicycle{}, 0.1), effort)
                           .terminal_cost(QuadraticStateCost<3>({50, 50, 0}))
                           .constraints(keep_out, 500)
                           .horizon(50)
                           .starts({-7, -1.5, -0.5}, {-6, 1.5, 0.5})
                           .control_limits({0, -2}, {2.5, 2});
  auto policy = neural_policy<32, 32>(problem, with_time);
  std::cout << ndo::train(problem, policy);
  const auto report = evaluate(problem, policy);
  std::cout << report;

  plot::Figure figure;
  auto& map = figure.panel("Paths", "x (m)", "y (m)")
                  .set("size ratio -1")
                  .set("object circle at -3,0 size 1 fc 'gray' fs solid");
  for (int i = 0; i < 30; ++i) {
    const auto run = simulate(problem, shared(policy), problem.draws(Random(1))(i));
    map.line(run.states.row(0), run.states.row(1), "", "lines lc 1");
  }
  return figure.save("ndo_obstacle.png") && report.open_loop_gap < 0.02 ? 0 : 1;
}
