// Tracks a plant y[k + 1] = a y[k] + b u[k] whose gain b drifts, and whose input pauses for a while.

#include <iostream>

#include <costate/hinf.hpp>

#include "support/plot.hpp"

using namespace costate;

constexpr int samples = 3000;

double true_gain(int k) { return 1 + 0.5 * sin(k / 400.0); }

/// The estimate of b after each sample.
template <hinf::Trainer T>
Eigen::VectorXd track(T trainer) {
  Random random(1);
  Eigen::VectorXd estimates(samples);
  double y = 0;
  for (int k = 0; k < samples; ++k) {
    const double u = k >= 1200 && k < 2200 ? 1e-4 * random.normal() : random.normal();
    const double next = 0.8 * y + true_gain(k) * u + 0.05 * random.normal();
    const auto update = trainer.update({y, u}, next);
    if (!update) std::cerr << update.status << '\n';
    estimates[k] = trainer.weights()[1];
    y = next;
  }
  return estimates;
}

int main() {
  const auto lms = hinf::lms<2>();
  const auto rls = hinf::rls<2>({.rate = 1, .forgetting = 0.97});

  plot::Figure figure(2);
  const Eigen::VectorXd time = plot::times(samples);
  const Eigen::VectorXd truth =
      Eigen::VectorXd::NullaryExpr(samples, [](Index k) { return true_gain(static_cast<int>(k)); });
  const auto show = [&](std::string_view name, const Eigen::VectorXd& estimates) {
    figure.panel(name, "sample", "b").set("yrange [0:2]").line(time, estimates, "estimate").line(time, truth, "true");
    std::cout << name << ": RMS error in b " << (estimates - truth).norm() / sqrt(samples) << '\n';
  };
  show("LMS", track(lms));
  show("RLS without forgetting", track(hinf::rls<2>()));
  show("RLS with forgetting", track(rls));
  show("The same with no guard", track(hinf::rls<2>({.rate = 1, .guard = false, .forgetting = 0.97})));
  return figure.save("hinf_tracking.png") ? 0 : 1;
}
