// The optimal controller of a diesel engine from one recording, with neither f nor g known.

#include <algorithm>
#include <vector>

#include "critic/plants.hpp"
#include "support/plot.hpp"

using namespace costate;

int main() {
  const auto engine = plants::diesel_engine();  // for the rig and the yardstick alone
  const QuadraticCost<6, 2> cost({1, 1, 0.1, 0.1, 0.1, 0.1}, {1, 1});
  const Box<6> region = plants::cube<6>();

  // Twenty runs of a second at 1 kHz, driven by sines of 1 to 100 rad/s.
  irl::Rig rig(engine, cost, {.period = 1e-3, .probe = {{1, 1}, 1, 100}});
  const auto recording = *rig.record(irl::NoControl<2>(), region, 20, 1);

  const irl::Setup setup(Polynomial<6, 2>(), irl::unknown_input<2>(Polynomial<6, 1>()), cost, region);
  const auto summary = irl::learn(setup, recording);
  std::cout << summary;  // or the reason that there is none
  if (!summary) return 1;
  const Eigen::Vector2d u = summary->actor({0.5, 0, 0, 0, 0, 0});

  const auto iterates = *irl::kleinman(engine, cost);
  std::cout << "At x0 = 0.5 the control is " << u.transpose() << ", and the optimal one is "
            << -0.5 * iterates.back().K.col(0).transpose() << ".\n";

  const auto error_of = [&](const Vector<double, 21>& weights) {
    return (weights - plants::diesel_optimum()).norm() / plants::diesel_optimum().norm();
  };
  std::vector<double> learnt(summary->history.size());
  std::vector<double> with_model(iterates.size());
  std::ranges::transform(summary->history, learnt.begin(), error_of);
  std::ranges::transform(iterates, with_model.begin(),
                         [&](const auto& each) { return error_of(irl::quadratic_weights(each.P)); });
  std::vector<double> first_state;
  std::vector<double> first_control;
  for (const auto& sample : recording.samples().first(3000)) {
    first_state.push_back(sample.x[0]);
    first_control.push_back(sample.u[0]);
  }

  plot::Figure figure(2);
  figure.panel("The first three runs", "time (s)", "")
      .set("key bottom left")
      .line(plot::times(3000, 1e-3), first_control, "u0", "lines")
      .line(plot::times(3000, 1e-3), first_state, "x0");
  figure.panel("Convergence", "iteration", "error of the critic's weights")
      .set("logscale y")
      .set("xtics 1")
      .set("key bottom left")
      .line(plot::times(std::ssize(with_model)), with_model, "Kleinman, with the model", "linespoints lw 2")
      .line(plot::times(std::ssize(learnt)), learnt, "from the recording", "linespoints lw 2");
  return figure.save("irl_recording.png") && learnt.back() < 1e-4 ? 0 : 1;
}
