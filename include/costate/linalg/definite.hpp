#pragma once

#include <costate/core/math.hpp>
#include <costate/core/result.hpp>

namespace costate {

enum class Definiteness : std::uint8_t { semidefinite, definite };

/// Checks that a weight is finite, symmetric and positive (semi)definite, up to `rounding`. The test is made at
/// unit diagonal, so the units of the variables do not matter.
inline Status require_positive(std::string_view name, const Eigen::Ref<const Eigen::MatrixXd>& weight,
                               Definiteness kind, double rounding = 1e-10) {
  if (!weight.allFinite()) return Status(Code::not_finite, name, " is not finite, or was given with the wrong size");
  const bool strict = kind == Definiteness::definite;
  const Status indefinite(Code::invalid_argument, name, " is not positive ", strict ? "definite" : "semidefinite");
  const Index size = weight.rows();
  Eigen::MatrixXd scaled(size, size);
  for (Index j = 0; j < size; ++j) {
    if (weight(j, j) < 0 || (strict && weight(j, j) == 0)) return indefinite;
    for (Index i = 0; i <= j; ++i) {
      const double unit = sqrt(weight(i, i)) * sqrt(weight(j, j));
      if (abs(weight(i, j) - weight(j, i)) > rounding * max(unit, abs(weight(i, j)))) {
        return Status(Code::invalid_argument, name, " is not symmetric: entries (", i, ", ", j, ") and (", j, ", ", i,
                      ") are ", weight(i, j), " and ", weight(j, i));
      }
      if (unit == 0 && weight(i, j) != 0) return indefinite;
      scaled(j, i) = unit == 0 ? 0 : weight(i, j) / unit;
    }
    scaled(j, j) += strict ? -1e-14 : rounding;
  }
  for (Index j = 0; j < size; ++j) {  // the pivots of L D Lᵀ
    if (scaled(j, j) <= 0) return indefinite;
    for (Index k = j + 1; k < size; ++k) {
      for (Index i = k; i < size; ++i) scaled(i, k) -= scaled(i, j) * scaled(k, j) / scaled(j, j);
    }
  }
  return {};
}

}  // namespace costate
