#pragma once

#include <costate/identify.hpp>
#include <costate/system/integrators.hpp>

#include "support/catch.hpp"

/// Runs a plant from `x` under a random input that is held for three steps, and measures its first `Outputs` states.
template <int Outputs, costate::Plant P>
costate::identify::Recording record(const P& plant, costate::State<P> x, int samples, double push, double noise,
                                    costate::Random& random) {
  costate::identify::Recording run{Eigen::MatrixXd(P::controls, samples), Eigen::MatrixXd(Outputs, samples)};
  costate::Control<P> u;
  for (int k = 0; k < samples; ++k) {
    if (k % 3 == 0) u = costate::make_vector<P::controls>([&](int) { return random.uniform(-push, push); });
    for (int i = 0; i < Outputs; ++i) run.outputs(i, k) = x[i] + noise * random.normal();
    run.inputs.col(k) = u;
    x = costate::next_state(plant, x, u);
  }
  return run;
}
