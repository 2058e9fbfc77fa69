#pragma once

#include <costate/policy/neural_policy.hpp>

/// A policy of the size that swings a pendulum up, with seeded weights.
using PendulumPolicy = costate::NeuralPolicy<
    costate::Mlp<float, costate::Layers<3, 32, 32, 1>, costate::Tanh, costate::Wiring{.skip = true}>,
    costate::StandardFeatures<2, 0, costate::Inputs<costate::Indices<0>>, costate::AngleForm::sine_and_cosine>, 2>;

inline void fill_in(PendulumPolicy& policy) {
  costate::Random random(1);
  for (float& weight : policy.model.weights()) weight = static_cast<float>(random.uniform(-0.3, 0.3));
  policy.input.unit[2] = 2;
  policy.output.unit[0] = 4;
  policy.limits.low[0] = -4;
  policy.limits.high[0] = 4;
  policy.anchor = {{0, 0}, {true, false}, Eigen::Vector<float, 1>(0), {15, 4}, Eigen::Matrix2f::Identity()};
}
