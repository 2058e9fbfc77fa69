#pragma once

#include <costate/optimal/stabilising_solution.hpp>

// xᵀ P x is the integral or sum of xᵀ Q x along the motion from x. A must be stable and Q symmetric, of any sign.
// For a covariance or a controllability Gramian, pass Aᵀ.

namespace costate {

namespace detail {

template <MatrixArgument A, MatrixArgument Q>
Result<Matrix<double, A::RowsAtCompileTime, A::RowsAtCompileTime>> solve_lyapunov(TimeDomain domain, const A& a,
                                                                                  const Q& q) {
  const Dense<double> none(a.rows(), 0);
  const LinearQuadratic<double> problem{domain, to_dense(a), none, to_dense(q), {}, none};
  if (Status status = problem.validate_shapes(); !status) return status;
  Dense<double> skew = transposed(problem.Q);
  skew -= problem.Q;
  if (largest(skew) > weight_rounding<typename Q::Scalar> * largest(problem.Q)) {
    return Status(Code::invalid_argument, "Q is not symmetric");
  }
  const auto solution = stabilising_solution(problem);
  if (!solution) return solution.status();
  return from_dense<Matrix<double, A::RowsAtCompileTime, A::RowsAtCompileTime>>(solution->first);
}

}  // namespace detail

/// Solves AᵀP + PA + Q = 0.
template <MatrixArgument A, MatrixArgument Q>
auto continuous_lyapunov(const A& a, const Q& q) {
  return detail::solve_lyapunov(TimeDomain::continuous, a, q);
}

/// Solves AᵀPA - P + Q = 0.
template <MatrixArgument A, MatrixArgument Q>
auto discrete_lyapunov(const A& a, const Q& q) {
  return detail::solve_lyapunov(TimeDomain::discrete, a, q);
}

}  // namespace costate
