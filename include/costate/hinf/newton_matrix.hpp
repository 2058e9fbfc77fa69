#pragma once

#include <costate/core/math.hpp>

namespace costate::hinf::detail {

/// shift · I - S = L D Lᵀ, for S = Σ aⱼHⱼ given by its upper triangle. Eigen's blocked factorisations may allocate,
/// and its Cholesky refuses the indefinite matrices that the printed Newton step goes through.
template <Real S>
class NewtonMatrix {
 public:
  explicit NewtonMatrix(Index size) : lower_(size, size), pivots_(size), row_(size) {}

  /// Returns whether the matrix is positive definite. With `stop_if_not`, the factors are then left unfinished.
  bool factor(S shift, const Matrix<S, Dynamic, Dynamic>& curvature, bool stop_if_not = true) {
    const Index size = pivots_.size();
    bool definite = true;
    for (Index j = 0; j < size && (definite || !stop_if_not); ++j) {
      auto column = lower_.col(j).tail(size - j);
      column = -curvature.row(j).tail(size - j).transpose();
      column[0] += shift;
      row_.head(j) = lower_.row(j).head(j).transpose().cwiseProduct(pivots_.head(j));
      column.noalias() -= lower_.bottomLeftCorner(size - j, j) * row_.head(j);
      pivots_[j] = column[0];
      definite = definite && pivots_[j] > 0;
      column /= pivots_[j];
    }
    return definite;
  }

  /// b ← (shift · I - S)⁻¹ b.
  void solve(Eigen::Ref<Vector<S, Dynamic>> b) const {
    const Index last = b.size() - 1;
    for (Index j = 0; j < last; ++j) b.tail(last - j) -= b[j] * lower_.col(j).tail(last - j);
    for (Index j = last; j >= 0; --j) b[j] = b[j] / pivots_[j] - lower_.col(j).tail(last - j).dot(b.tail(last - j));
  }

 private:
  Matrix<S, Dynamic, Dynamic> lower_;
  Vector<S, Dynamic> pivots_, row_;
};

}  // namespace costate::hinf::detail
