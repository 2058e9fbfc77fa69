#pragma once

#include <costate/linalg/definite.hpp>
#include <costate/optimal/doubling.hpp>
#include <costate/optimal/poles.hpp>

namespace costate::detail {

/// Refuses a matrix of another shape, or one that is not finite.
template <Real S>
[[gnu::noinline]] Status require_matrix(std::string_view name, const Dense<S>& matrix, Index rows, Index columns) {
  if (matrix.rows() != rows || matrix.cols() != columns) {
    return Status(Code::invalid_argument, name, " is ", matrix.rows(), " by ", matrix.cols(), ", but must be ", rows,
                  " by ", columns);
  }
  return std::isinf(largest(matrix)) ? Status(Code::not_finite, name, " is not finite") : Status();
}

/// How far from symmetric or semidefinite a weight that was computed in this precision may be.
template <Object Scalar>
inline constexpr double weight_rounding = std::same_as<Scalar, float> ? 1e-5 : 1e-10;

/// The largest entry of a symmetric sum, relative to the magnitudes of its `terms` in the same row and column, so
/// that one costly state does not hide the errors of the others. Terms below `negligible` times the largest
/// count as that much.
template <Real S>
[[nodiscard]] S relative_size(const Dense<S>& sum, const Dense<S>& terms, double negligible) {
  const S floor = static_cast<S>(negligible) * largest(terms);
  if (floor == 0 || std::isinf(floor)) return floor;
  S most = 0;
  for (Index j = 0; j < sum.cols(); ++j) {
    for (Index i = 0; i <= j; ++i) {
      const S size = terms(i, j) + terms(j, i) + sqrt(terms(i, i)) * sqrt(terms(j, j));
      most = max(most, abs(sum(i, j)) / (size + floor));
    }
  }
  return most;
}

/// The best gain against a guess P of the cost-to-go, and the equation that is left for the correction to P.
template <Real S>
struct Improvement {
  Dense<S> K;
  StandardForm<S> remainder;  ///< A is the closed loop, and H is the residual of P
  Dense<S> earlier;           ///< in discrete time, the cost-to-go one step before P
  S error;                    ///< the residual, relative to the terms that it is the sum of
  S fine_error;               ///< the same for even the cheapest state, where a true zero shows as pure noise
};

/// The plant (A, B) with the stage cost xᵀ Q x + 2 xᵀ N u + uᵀ R u. With no controls it states a Lyapunov equation.
template <Real S>
struct LinearQuadratic {
  static constexpr Index max_size = 2000;

  /// Checks shapes and that all is finite.
  Status validate_shapes() const {
    const Index n = A.rows();
    const Index m = B.cols();
    if (max(n, m) > max_size) {
      return Status(Code::limit_exceeded, "the plant has ", n, " states and ", m, " controls, and the limit is ",
                    max_size, " of each");
    }
    if (n == 0) return Status(Code::invalid_argument, "A is empty");
    return first_failure({require_matrix("A", A, n, n), require_matrix("B", B, n, m), require_matrix("Q", Q, n, n),
                          require_matrix("R", R, m, m), require_matrix("N", N, n, m)});
  }

  /// Checks too that the cost is never negative, and that every control costs something.
  Status validate(double rounding) const {
    if (Status status = validate_shapes(); !status) return status;
    if (Status status = require_positive("Q", Q, Definiteness::semidefinite, rounding); !status) return status;
    if (Status status = require_positive("R", R, Definiteness::definite, rounding); !status) return status;
    if (largest(N) == 0) return {};
    const Index n = A.rows();
    Dense<S> joint(n + R.rows(), n + R.rows());
    for (Index j = 0; j < joint.cols(); ++j) {
      for (Index i = 0; i <= j; ++i)
        joint(i, j) = joint(j, i) = j < n ? Q(i, j) : i < n ? N(i, j - n) : R(i - n, j - n);
    }
    return require_positive("the cross term is too large: [Q N; N' R]", joint, Definiteness::semidefinite, rounding);
  }

  /// The residual is written for the closed loop, where an error in K changes it only to second order.
  [[nodiscard, gnu::noinline]] Improvement<S> improve(const Dense<S>& p) const {
    const bool discrete = domain == TimeDomain::discrete;
    const Dense<S> pb = product(p, B);
    const Dense<S> bt = transposed(B);
    Dense<S> curvature = R;
    Dense<S> slope = N;
    if (discrete) curvature += product(bt, pb);
    slope += discrete ? product(transposed(A), pb) : pb;
    const Dense<S> kt = quotient(slope, curvature);

    Improvement<S> next{transposed(kt), {A, product(quotient(B, curvature), bt), Q}, {}, 0, 0};
    auto& [closed, reach, residual] = next.remainder;
    closed -= product(B, next.K);
    Dense<S> terms = Q.cwiseAbs();
    const auto add = [&](S factor, const Dense<S>& term) {
      for (Index i = 0; i < term.size(); ++i) {
        next.remainder.H(i) += factor * term(i);
        terms(i) += abs(term(i));
      }
    };
    add(1, product(product(kt, R), next.K));
    add(-2, product(N, next.K));
    if (discrete) {
      add(1, product(transposed(closed), product(p, closed)));
      next.earlier = residual;
      symmetrise(next.earlier);
      add(-1, p);
    } else {
      add(2, product(p, closed));
    }
    symmetrise(residual);
    symmetrise(reach);
    next.error = relative_size(residual, terms, 1e-6);
    next.fine_error = relative_size(residual, terms, 1e-40);
    return next;
  }

  /// The same problem for z, where x = diag(units) z.
  void rescale(const Vector<S, Dynamic>& units) {
    for (Index i = 0; i < A.rows(); ++i) {
      for (Index j = 0; j < A.cols(); ++j) {
        A(i, j) *= units[j] / units[i];
        Q(i, j) *= units[i] * units[j];
      }
      for (Index j = 0; j < B.cols(); ++j) {
        B(i, j) /= units[i];
        N(i, j) *= units[i];
      }
    }
  }

  TimeDomain domain;
  Dense<S> A, B, Q, R, N;
};

}  // namespace costate::detail
