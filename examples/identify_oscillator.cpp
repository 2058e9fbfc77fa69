// Learns a stiffening spring from noisy measurements of its position alone, then keeps the model up to date.

#include <iostream>

#include <costate/identify.hpp>
#include <costate/system/integrators.hpp>

#include "support/plot.hpp"

using namespace costate;

struct Oscillator {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {x[1], gain * u[0] - 0.4 * x[1] - x[0] - 0.5 * pow(x[0], 3)};
  }
  double gain = 1;
};

constexpr double period = 0.3;

identify::Recording experiment(Oscillator oscillator, int samples, double noise, Random random) {
  const auto plant = rk4(oscillator, period);
  identify::Recording run{.inputs = Eigen::MatrixXd(1, samples), .outputs = Eigen::MatrixXd(1, samples)};
  Vector<double, 2> x(0, 0);
  for (int k = 0; k < samples; ++k) {
    run.outputs(k) = x[0] + noise * random.normal();
    run.inputs(k) = k % 4 == 0 ? random.uniform(-1.5, 1.5) : run.inputs(k - 1);
    x = next_state(plant, x, Vector<double, 1>(run.inputs(k)));
  }
  return run;
}

int main() {
  const identify::Recording training = experiment({}, 1500, 0.05, Random(1));
  const identify::Recording test = experiment({}, 300, 0, Random(2));

  auto model = identify::narx<1, 1, identify::Lags{.outputs = 4, .inputs = 4}, 8>(period);
  const auto summary = identify::fit(model, training);
  std::cout << summary << identify::errors(model, test);
  if (!summary) return 1;

  auto unrefined = model;
  if (!identify::fit(unrefined, training, {.max_horizon = 0})) return 1;

  // The actuator has lost a third of its strength.
  const identify::Recording later = experiment({.gain = 0.67}, 1000, 0.002, Random(3));
  auto stream = identify::stream(
      model, [](const auto& network) { return hinf::gauss_newton(network, {.rate = 0.1, .forgetting = 0.995}); });
  for (Index k = 0; k < later.outputs.cols(); ++k) stream.update(later.outputs.col(k), later.inputs.col(k));
  const identify::Recording worn = experiment({.gain = 0.67}, 300, 0, Random(4));
  std::cout << "On the worn plant, the first model has " << identify::errors(model, worn) << "and the stream's has "
            << identify::errors(stream.model(), worn);

  plot::Figure figure(2);
  const Eigen::VectorXd time = plot::times(test.outputs.cols(), period);
  const auto show = [&](std::string_view title, const auto& learnt) {
    figure.panel(title, "time (s)", "position")
        .set("yrange [-2:2.5]")
        .line(time, test.outputs.row(0), "plant")
        .line(time, identify::free_run(learnt, test)->row(0), "model in free run", "lines lw 2 dt 2");
  };
  show("Trained on one-step errors", unrefined);
  show("Refined on simulation errors", model);
  return figure.save("identify_oscillator.png") ? 0 : 1;
}
