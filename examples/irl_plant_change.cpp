// The online learner in a control loop. It finds the optimal controller of a power system knowing only B, notices that
// the plant has changed, and finds the new one.

#include <vector>

#include "critic/plants.hpp"
#include "support/plot.hpp"

using namespace costate;

int main() {
  const irl::Setup setup(Polynomial<4, 2>(),                                     // V is quadratic in four states
                         irl::constant_input(Eigen::Vector4d(0, 0, 13.736, 0)),  // g
                         QuadraticCost<4, 1>({1, 1, 1, 1}, {1}),                 // Q and R
                         Box<4>({-1, -1, -1, -1}, {1, 1, 1, 1}));                // where the policy must work
  auto learner = irl::make_learner(setup);  // from u = 0, or make_learner(setup, first_policy, options)
  if (!learner) {
    std::cerr << learner.status() << '\n';
    return 1;
  }

  constexpr double period = 0.01;
  constexpr int seconds = 160;
  constexpr int change = 70;
  const std::array versions{plants::nominal_power_system(), plants::power_system()};
  const std::array optima{irl::kleinman(versions[0], setup.cost)->back().P,
                          irl::kleinman(versions[1], setup.cost)->back().P};
  Random random;
  std::vector<double> errors;
  std::vector<int> phases;
  for (int run = 0; run < seconds; ++run) {
    const std::size_t version = run < change ? 0 : 1;
    const auto plant = rk4(versions[version], period);
    Eigen::Vector4d x = setup.region(random);

    learner->new_run();  // the plant was reset
    for (int k = 0; k < 100; ++k) {
      const double time = run + k * period;
      const Vector<double, 1> u = learner->control(time, x);
      if (const Status status = learner->observe(time, x, u); !status) std::cerr << status << '\n';
      x = plant.step(x, u);
    }

    const Vector<double, 10> optimum = irl::quadratic_weights(optima[version]);
    errors.push_back((learner->policy().actor.critic.weights - optimum).norm() / optimum.norm());
    phases.push_back(static_cast<int>(learner->progress().phase));
    if (run == change - 1 || run == seconds - 1) std::cout << learner->progress();
  }
  std::cout << "The weights are within " << errors.back() << " of the new optimum.\n";

  plot::Figure figure(2);
  figure.panel("The plant changes at 70 s", "time (s)", "error of the adopted weights")
      .set("logscale y")
      .set("yrange [1e-5:2]")
      .line(plot::times(seconds), errors, "", "steps lw 2");
  figure.panel("What the learner is doing", "time (s)", "")
      .set("ytics ('collecting' 0, 'trial' 1, 'watching' 2)")
      .set("yrange [-0.3:2.3]")
      .line(plot::times(seconds), phases, "", "steps lw 2");
  return figure.save("irl_plant_change.png") && errors.back() < 1e-3 ? 0 : 1;
}
