// Every trainer on one network, with default options, under noise, a bias and bursts. Then a model of the user's own.

#include <iomanip>
#include <iostream>

#include <costate/hinf.hpp>

#include "support/plot.hpp"

using namespace costate;

constexpr int samples = 600, block = 20;
const std::array<std::string, 3> disturbances{"Noise", "A bias from sample 200 to 300", "Bursts"};

double disturbance(std::size_t kind, int i, Random& random) {
  if (kind == 1 && i >= 200 && i < 300) return 1;
  return (kind == 2 && i % 200 >= 100 && i % 200 < 103 ? 5 : 0.05) * random.normal();
}

/// The RMS error of the predictions against the undisturbed function, over each block of samples.
template <hinf::Trainer T>
Eigen::VectorXd learning_curve(T trainer, std::size_t kind) {
  Random random(1);
  Eigen::VectorXd squares = Eigen::VectorXd::Zero(samples / block);
  for (int i = 0; i < samples; ++i) {
    const Eigen::Vector2d x{random.uniform(-2, 2), random.uniform(-2, 2)};
    const double noise = disturbance(kind, i, random);
    const double d = sin(x[0]) + 0.5 * tanh(x[0] - x[1]) + noise;
    const auto update = trainer.update(x, d);
    if (!update) std::cerr << update.status << '\n';
    squares[i / block] += square(update.error[0] - noise) / block;
  }
  return squares.cwiseSqrt();
}

void fit_a_decay() {
  const auto decay = [](const auto& w, const auto& x) { return w[0] * exp(-w[1] * x[0]); };
  auto trainer = hinf::gauss_newton(function_model<2, 1>(decay, {1, 1}), {.forgetting = 0.95});
  for (int i = 0; i < 200; ++i) trainer.update(0.1 * (i % 20), 3 * exp(-0.05 * (i % 20)));
  std::cout << "Amplitude and rate of 3 exp(-0.5 t): " << trainer.weights().transpose() << '\n';
}

int main() {
  Random random(2);
  Mlp<double, Layers<2, 6, 1>> network;
  network.randomise(random);

  plot::Figure figure(3);
  for (std::size_t kind = 0; kind < disturbances.size(); ++kind) {
    plot::Panel& panel = figure.panel(disturbances[kind], "sample", "RMS prediction error");
    panel.set("logscale y").set("yrange [0.005:10]").set("key font ',7' maxrows 4");
    std::cout << disturbances[kind] << ": RMS prediction error\n";
    const auto show = [&](const auto& trainer) {
      const Eigen::VectorXd curve = learning_curve(trainer, kind);
      panel.line(plot::times(curve.size(), block), curve, trainer.rule().name);
      std::cout << std::setw(22) << trainer.rule().name << "  " << curve.norm() / sqrt(curve.size()) << '\n';
    };
    show(hinf::backprop(network));
    show(hinf::second_order(network));
    show(hinf::accumulated_newton(network));
    show(hinf::newton(network));
    show(hinf::finite_memory(network));
    show(hinf::full_memory(network));
    show(hinf::gauss_newton(network));
  }
  fit_a_decay();
  return figure.save("hinf_network.png") ? 0 : 1;
}
