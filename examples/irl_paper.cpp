// The two examples of Vrabie and Lewis (2009), by the algorithm as printed: their Figures 3 and 4.

#include "critic/plants.hpp"
#include "support/plot.hpp"

using namespace costate;

/// Learns, draws the critic's weights against time, and says whether they reached the known optimum.
template <class Example>
bool reproduce(plot::Panel& panel) {
  constexpr int runs = 5;  // an iteration
  constexpr int iterations = 6;
  constexpr double period = 0.1;
  const auto setup = Example::setup();
  auto learner =
      *irl::make_learner(setup, Example::first_policy, irl::Options::paper(runs * Example::intervals_per_run));
  irl::Rig rig(Example(), setup.cost, {.period = period, .substeps = 20, .held_control = false});

  Eigen::VectorXd times(iterations);
  Eigen::MatrixXd weights(iterations, setup.basis.size);
  for (int i = 0; i < iterations; ++i) {
    for (int run = 0; run < runs; ++run) {
      if (!rig.run(learner, rig.draw(setup.region), period * Example::intervals_per_run)) return false;
    }
    times[i] = rig.time();
    weights.row(i) = learner.critic().weights;
  }
  for (int j = 0; j < weights.cols(); ++j)
    panel.line(times, weights.col(j), "w" + std::to_string(j + 1), "linespoints lw 2");
  const double error = (learner.critic().weights - Example::optimum()).norm();
  std::cout << learner.progress() << "The weights are within " << error << " of the optimum.\n";
  return error < 1e-6;
}

int main() {
  plot::Figure figure(2);
  const bool first =
      reproduce<plants::Example1>(figure.panel("Example 1", "time (s)", "critic weights").set("key outside"));
  const bool second =
      reproduce<plants::Example2>(figure.panel("Example 2", "time (s)", "critic weights").set("key outside"));
  return figure.save("irl_paper.png") && first && second ? 0 : 1;
}
