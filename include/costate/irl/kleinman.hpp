#pragma once

#include <vector>

#include <costate/cost/quadratic.hpp>
#include <costate/linalg/solve.hpp>
#include <costate/optimal/lyapunov.hpp>
#include <costate/system/linear.hpp>

// Policy iteration with the model in hand: what the learners reproduce from data on a linear plant.

namespace costate::irl {

template <int States, int Controls>
struct KleinmanIterate {
  Matrix<double, Controls, States> K;  ///< the policy u = -K x
  Matrix<double, States, States> P;    ///< its cost to go, xᵀP x
};

/// The weights of xᵀP x on `Polynomial<States, 2>`.
template <int States>
[[nodiscard]] Vector<double, States*(States + 1) / 2> quadratic_weights(const Matrix<double, States, States>& p) {
  Vector<double, States*(States + 1) / 2> weights;
  for (int i = 0, k = 0; i < States; ++i) {
    for (int j = i; j < States; ++j) weights[k++] = i == j ? p(i, i) : p(i, j) + p(j, i);
  }
  return weights;
}

/// Solves (A - BK)ᵀP + P(A - BK) + Q + KᵀRK = 0 and sets K = R⁻¹BᵀP, from a stabilising `gain`, until P changes by
/// less than the fraction `tolerance`. It gives every iterate.
template <int States, int Controls>
Result<std::vector<KleinmanIterate<States, Controls>>> kleinman(
    const ContinuousLinear<States, Controls>& plant, const QuadraticCost<States, Controls>& cost,
    std::type_identity_t<Matrix<double, Controls, States>> gain = Matrix<double, Controls, States>::Zero(),
    double tolerance = 1e-9) {
  using Square = Matrix<double, States, States>;
  constexpr int max_iterations = 200;
  if (Status status = first_failure({plant.validate(), cost.validate(), require_finite("the gain", gain),
                                     require(tolerance > 0, "the tolerance", tolerance, "positive")});
      !status) {
    return status;
  }
  std::vector<KleinmanIterate<States, Controls>> iterates;
  for (int i = 0; i < max_iterations; ++i) {
    const Square effort = gain.transpose().lazyProduct(cost.R.lazyProduct(gain).eval());
    const auto p = continuous_lyapunov(Square(plant.A - plant.B.lazyProduct(gain)),
                                       Square(cost.state_weight() + (effort + effort.transpose()) / 2));
    if (!p) return Status(p.status().code(), "gain ", i, " does not stabilise the plant: ", p.status().message());
    const bool settled = i > 0 && (*p - iterates.back().P).norm() <= tolerance * p->norm();
    iterates.push_back({gain, *p});
    if (settled) return iterates;
    gain = solve_positive_definite(cost.R, Matrix<double, Controls, States>(plant.B.transpose().lazyProduct(*p)));
  }
  return Status(Code::diverged, "P still changes after ", max_iterations, " iterations");
}

}  // namespace costate::irl
