// Trains a controller for a 12-state quadrotor, and compares it with LQR and with the optimum.

#include <iostream>

#include <costate/analysis/evaluate.hpp>
#include <costate/ndo/train.hpp>

#include "support/plot.hpp"
#include "workloads/quadrotor.hpp"

using namespace costate;

int main() {
  const auto problem = workloads::quadrotor::problem();
  auto policy = neural_policy<64, 64>(problem);
  std::vector<double> seconds;
  std::vector<double> costs;
  const auto summary = ndo::train(problem, policy, {}, [&](const ndo::Summary& now) {
    seconds.push_back(now.seconds);
    costs.push_back(now.cost);
  });
  std::cout << summary << '\n';
  const auto regulator = lqr(problem);
  if (!summary || !regulator) return 1;

  constexpr int count = 64;
  std::vector<Scenario<12>> starts;
  double trained = 0;
  double linear = 0;
  for (int i = 0; i < count; ++i) {
    starts.push_back(problem.draws(Random(1))(i));
    trained += simulate(problem, shared(policy), starts.back()).cost / count;
    linear += simulate(problem, *regulator, starts.back()).cost / count;
  }
  const auto optimal = solve_open_loop(problem, starts);
  const double optimum = optimal.mean_cost();
  std::cout << "Mean cost on " << count << " new starts\n";
  report_row(std::cout, "open-loop optimum", optimum);
  report_row(std::cout, "trained policy", trained, "  (+", percent(relative_gap(trained, optimum)), "%)");
  report_row(std::cout, "LQR", linear, "  (+", percent(relative_gap(linear, optimum)), "%)");

  for (double& cost : costs) cost = 100 * relative_gap(cost, summary.open_loop_cost);
  plot::Figure figure(2);
  figure.panel("Learning curve", "time (s)", "cost above the open-loop optimum (%)")
      .set("logscale y")
      .line(seconds, costs);
  auto& flight = figure.panel("One start: trained (solid) and optimal (dashed)", "time (s)", "position (m)");
  const auto run = simulate(problem, shared(policy), starts[0]);
  const Eigen::VectorXd time = plot::times(run.states.cols(), problem.period());
  for (int axis = 0; axis < 3; ++axis) {
    flight.line(time, run.states.row(axis), std::string(1, "xyz"[axis]), "lines lw 3 lc " + std::to_string(axis + 1));
    flight.line(time, optimal.plans[0].states.row(axis), "", "lines dt 2 lc 'black'");
  }
  return figure.save("demo.png") && relative_gap(trained, optimum) < 0.01 ? 0 : 1;
}
