// LMS against RLS under each one's worst disturbance, and a neuron on which the paper's Theorem 1 fails.

#include <iostream>

#include <costate/hinf.hpp>

#include "support/plot.hpp"

using namespace costate;

/// The energy gain after each sample.
template <hinf::Trainer T>
Eigen::VectorXd gain_over_time(T trainer, const Eigen::MatrixXd& inputs, const hinf::Disturbance& truth) {
  hinf::EnergyMeter meter(*trainer.options().rate, (truth.weights - trainer.weights()).norm());
  Eigen::VectorXd gains(inputs.cols());
  for (Index i = 0; i < inputs.cols(); ++i) {
    const double noise = truth.noise(i);
    meter.add(trainer.update(inputs.col(i), truth.weights.dot(inputs.col(i)) + noise), noise);
    gains[i] = meter.gain();
  }
  return gains;
}

bool compare_linear_trainers() {
  Eigen::MatrixXd inputs(1, 50);  // a column for each sample
  for (int i = 0; i < 50; ++i) inputs(i) = i % 2 == 0 ? 1 : -1;
  const auto lms = hinf::lms<1>({.rate = 0.9, .guard = false});
  const auto rls = hinf::rls<1>({.rate = 0.9});
  const auto for_lms = hinf::worst_case(lms, inputs);
  const auto for_rls = hinf::worst_case(rls, inputs);
  std::cout << "H-infinity norms: LMS " << for_lms->norm() << ", RLS " << for_rls->norm() << '\n';

  plot::Figure figure(2);
  const Eigen::VectorXd samples = plot::times(inputs.cols());
  for (const auto& [name, worst] : {std::pair("LMS", for_lms->disturbance), std::pair("RLS", for_rls->disturbance)}) {
    figure.panel(std::string("The worst noise for ") + name, "sample", "v")
        .line(samples, worst.noise.row(0), "", "linespoints pt 7 ps 0.5");
    figure.panel("Energy gain under it", "sample", "gain")
        .set("yrange [0:3]")
        .line(samples, gain_over_time(lms, inputs, worst), "LMS")
        .line(samples, gain_over_time(rls, inputs, worst), "RLS");
  }
  return figure.save("hinf_worst_case.png");
}

void break_theorem_1() {
  const auto estimator = hinf::full_memory(tanh_neuron<1>({1.6}), {.rate = 0.9, .guard = false});
  const Eigen::MatrixXd ones = Eigen::MatrixXd::Ones(1, 4);
  const hinf::Disturbance truth{.weights = Vector<double, 1>(-0.4), .noise = Eigen::RowVector4d(0.78, 0.78, 0.78, 0)};
  std::cout << "Bound (10): " << *hinf::rate_bound(estimator.model(), ones) << '\n'
            << "Gain of (11): " << hinf::measure_gain(estimator, ones, truth)->gain() << '\n'
            << "Worst gain found: " << hinf::search_disturbance(estimator, ones)->gain << '\n';
}

bool certify_a_neuron() {
  auto trainer = hinf::backprop(tanh_neuron<1>({0}), {.rate = 0.02});
  hinf::Certificate certificate(trainer.model(), 0.02);
  for (int i = 0; i < 50; ++i) certificate.update(trainer, cos(i), tanh(0.8 * cos(i)) + 0.05);
  std::cout << "Certificate: " << certificate.status() << '\n';
  return certificate.certified();
}

int main() {
  const bool drawn = compare_linear_trainers();
  break_theorem_1();
  return certify_a_neuron() && drawn ? 0 : 1;
}
