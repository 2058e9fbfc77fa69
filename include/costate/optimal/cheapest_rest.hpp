#pragma once

#include <costate/optimal/lqr.hpp>

namespace costate {

/// How far from an equilibrium the optimal controller comes to rest, on the linear plant and the quadratic cost there.
/// It is zero if the cost has no slope along the plant's equilibria. With λ the co-state, it is the e that solves
///
///     2Qe + 2Nv + (γA - I)ᵀλ = -∂L/∂x,    2Nᵀe + 2Rv + γBᵀλ = -∂L/∂u,    (A - I)e + Bv = 0.
template <ControlProblem P>
[[nodiscard]] State<P> cheapest_rest(const P& problem, const Equilibrium<P::states, P::controls>& point) {
  constexpr int n = P::states;
  constexpr int m = P::controls;
  const auto at = problem.context(problem.nominal(point.state), 0);
  const auto stage = [&](const Vector<double, n + m>& xu) {
    return problem.stage(slice<0, n>(xu), slice<n, m>(xu), at);
  };
  const auto sizes = stack(start_spread(problem, point.state), Control<P>(Control<P>::Ones()));
  const auto slope = finite_difference(stage, stack(point.state, point.control), 1e-6, sizes);
  const auto plant = linearise(problem.plant(), point.state, point.control, at);
  const auto weights = detail::expand_stage(problem, point, at);

  // A column an equation, and a row for each entry of (e, v, λ).
  detail::Dense<double> equations = detail::Dense<double>::Zero(2 * n + m, 2 * n + m);
  detail::Dense<double> sides = detail::Dense<double>::Zero(1, 2 * n + m);
  for (int j = 0; j < n + m; ++j) {
    sides(0, j) = -slope(0, j);
    for (int i = 0; i <= j; ++i) {
      equations(i, j) = equations(j, i) = 2 * (j < n   ? weights.Q(i, j)
                                               : i < n ? weights.N(i, j - n)
                                                       : weights.R(i - n, j - n));
    }
    for (int i = 0; i < n; ++i) {
      const double effect = j < n ? plant.A(i, j) : plant.B(i, j - n);
      equations(n + m + i, j) = problem.task().discount * effect - (i == j ? 1 : 0);
      equations(j, n + m + i) = effect - (i == j ? 1 : 0);
    }
  }
  const detail::Dense<double> solution = detail::quotient(sides, equations);
  const State<P> offset = make_vector<n>([&](int i) { return solution(0, i); });
  return is_finite(offset) ? offset : State<P>::Zero();  // no single point is cheapest
}

}  // namespace costate
