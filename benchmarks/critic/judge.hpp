#pragma once

#include <costate/irl.hpp>

// Judges a policy by simulation on the true plant, independently of the learner.

namespace judge {

using namespace costate;

struct Verdict {
  double cost = 0;      ///< the mean over the starts
  bool settles = true;  ///< from every start
};

/// Holds the control for `period` from the region's corners and 32 points inside it. A run has settled once |x| is a
/// thousandth of the region's size.
template <Plant P, irl::SetupType Setup, Controller<P::states> C>
Verdict simulate(const P& plant, const Setup& setup, C policy, double period = 0.01, double longest = 600) {
  constexpr int n = P::states;
  constexpr int corners = 1 << n;
  constexpr int starts = corners + 32;
  const auto sampled = rk4(plant, period);
  const Vector<double, n> reach = setup.reach();
  Random random(1);
  Verdict verdict;
  for (int start = 0; start < starts; ++start) {
    State<P> x = setup.region(random);
    for (int i = 0; i < n && start < corners; ++i)
      x[i] = (start >> i & 1) != 0 ? setup.region.high[i] : setup.region.low[i];
    for (double time = 0; time < longest && x.cwiseQuotient(reach).norm() > 1e-3; time += period) {
      const Control<P> u = control_from<P::controls>(policy, x, Context<double>());
      const State<P> next = sampled.step(x, u);
      verdict.cost += (stage_cost(setup.cost, x, u) + stage_cost(setup.cost, next, u)) * period / (2 * starts);
      x = next;
    }
    if (!(x.cwiseQuotient(reach).norm() <= 1e-3)) return {infinity, false};
  }
  return verdict;
}

/// |w - w*| ÷ |w*|.
double weight_error(const MatrixLike auto& weights, const MatrixLike auto& optimum) {
  return (weights.template cast<double>() - optimum).norm() / optimum.norm();
}

}  // namespace judge
