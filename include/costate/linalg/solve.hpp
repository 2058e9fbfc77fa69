#pragma once

#include <costate/core/math.hpp>

// Linear solves that never branch on a value, so that they take lanes and give right derivatives. Eigen's own skip
// entries that compare equal to zero, and so drop the derivative of such an entry.

namespace costate {

/// M = L D Lᵀ for a symmetric positive definite M, of which only the lower triangle is read.
template <Number T, int Size>
class SymmetricFactor {
 public:
  explicit SymmetricFactor(const Matrix<T, Size, Size>& matrix) : lower_(matrix) {
    for (int j = 0; j < Size; ++j) {
      inverse_pivots_[j] = static_cast<T>(1) / lower_(j, j);
      for (int i = Size - 1; i > j; --i) {
        const T ratio = lower_(i, j) * inverse_pivots_[j];
        for (int k = j + 1; k <= i; ++k) lower_(i, k) -= ratio * lower_(k, j);
        lower_(i, j) = ratio;
      }
    }
  }

  /// Whether every pivot is positive: a bool, or a mask for active numbers.
  [[nodiscard]] auto positive_definite() const {
    auto positive = lower_(0, 0) > 0;
    for (int j = 1; j < Size; ++j) positive = positive && lower_(j, j) > 0;
    return positive;
  }

  /// The upper triangular R with Rᵀ R = M.
  [[nodiscard]] Matrix<T, Size, Size> root() const {
    Matrix<T, Size, Size> upper = Matrix<T, Size, Size>::Zero();
    for (int j = 0; j < Size; ++j) {
      upper(j, j) = sqrt(lower_(j, j));
      for (int i = j + 1; i < Size; ++i) upper(j, i) = upper(j, j) * lower_(i, j);
    }
    return upper;
  }

  /// M⁻¹ B.
  template <int Columns, int Layout>
  [[nodiscard]] Matrix<T, Size, Columns, Layout> solve(Matrix<T, Size, Columns, Layout> b) const {
    for (int c = 0; c < Columns; ++c) {
      for (int i = 1; i < Size; ++i) {
        for (int k = 0; k < i; ++k) b(i, c) -= lower_(i, k) * b(k, c);
      }
      for (int i = Size - 1; i >= 0; --i) {
        b(i, c) *= inverse_pivots_[i];
        for (int k = i + 1; k < Size; ++k) b(i, c) -= lower_(k, i) * b(k, c);
      }
    }
    return b;
  }

 private:
  Matrix<T, Size, Size> lower_;  // D on the diagonal, L below it
  Vector<T, Size> inverse_pivots_;
};

/// M⁻¹ b for a symmetric positive definite M, such as a robot's mass matrix.
template <MatrixLike M, MatrixLike B>
  requires(M::RowsAtCompileTime > 0 && M::RowsAtCompileTime == B::RowsAtCompileTime)
[[nodiscard]] auto solve_positive_definite(const M& matrix, const B& b) {
  using T = Common<typename M::Scalar, typename B::Scalar>;
  return SymmetricFactor<T, M::RowsAtCompileTime>(matrix.template cast<T>()).solve(b.template cast<T>().eval());
}

/// A⁻¹ b for any invertible A, by elimination with partial pivoting.
template <MatrixLike A, VectorOfSize<A::RowsAtCompileTime> B>
  requires(A::RowsAtCompileTime > 0)
[[nodiscard]] auto solve_general(const A& matrix, const B& b) {
  using T = Common<typename A::Scalar, typename B::Scalar>;
  constexpr int size = A::RowsAtCompileTime;
  const auto& entries = matrix.eval();
  const auto& right = b.eval();
  Matrix<T, size, size + 1> rows;
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) rows(i, j) = static_cast<T>(entries(i, j));
    rows(i, size) = static_cast<T>(right[i]);
  }
  for (int j = 0; j < size; ++j) {
    for (int i = j + 1; i < size; ++i) {
      const auto larger = abs(rows(i, j)) > abs(rows(j, j));
      for (int k = j; k <= size; ++k) {
        const T upper = rows(j, k);
        rows(j, k) = select(larger, rows(i, k), upper);
        rows(i, k) = select(larger, upper, rows(i, k));
      }
    }
    for (int i = j + 1; i < size; ++i) {
      const T ratio = rows(i, j) / rows(j, j);
      for (int k = j + 1; k <= size; ++k) rows(i, k) -= ratio * rows(j, k);
    }
  }
  Vector<T, size> x = make_vector<size>([&](int i) { return rows(i, size); });
  for (int i = size - 1; i >= 0; --i) {
    for (int k = i + 1; k < size; ++k) x[i] -= rows(i, k) * x[k];
    x[i] /= rows(i, i);
  }
  return x;
}

}  // namespace costate
