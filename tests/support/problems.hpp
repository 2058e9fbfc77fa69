#pragma once

#include <costate/cost/quadratic.hpp>
#include <costate/policy/make_policy.hpp>
#include <costate/system/linear.hpp>

// Linear-quadratic problems, whose answers are known.

namespace problems {

using namespace costate;

/// x⁺ = a x + b u, at a cost of x² + u².
inline auto scalar(double a, int horizon, double b = 1) {
  const DiscreteLinear<1, 1> plant{Vector<double, 1>(a), Vector<double, 1>(b)};
  return Problem(plant, QuadraticCost<1, 1>({1}, {1})).horizon(horizon).starts({-1}, {1});
}

inline auto planar(const Eigen::Matrix2d& a, const Eigen::Vector2d& b) {
  return Problem(DiscreteLinear<2, 1>(a, b), QuadraticCost<2, 1>({1, 0.5}, {0.2})).horizon(60).starts({-1, -1}, {1, 1});
}

/// A double integrator, sampled every 0.3 s.
inline auto cart() { return planar(Eigen::Matrix2d{{1, 0.3}, {0, 1}}, {0.045, 0.3}); }

template <class Policy>
Policy randomised(Policy policy, double gain = 0.3) {
  Random random(7);
  policy.model.randomise(random, gain);
  for (auto& weight : policy.model.weights()) weight += static_cast<typename Policy::Scalar>(0.05 * random.normal());
  return policy;
}

}  // namespace problems
