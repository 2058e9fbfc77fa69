#pragma once

#include <costate/core/math.hpp>
#include <costate/core/result.hpp>

namespace costate {

/// Minimises |A x - b| over rows that arrive one at a time, by Householder QR. There is no ridge, and each column is
/// judged against its own length, so the units of the unknowns do not matter. Memory does not grow with the rows, and
/// only the constructor allocates.
template <Real S>
class LeastSquares {
 public:
  using Column = Vector<S, Dynamic>;
  using Triangle = Matrix<S, Dynamic, Dynamic, Eigen::RowMajor>;

  LeastSquares(Index unknowns, Index targets)
      : unknowns_(unknowns),
        factor_(Triangle::Zero(unknowns + targets, unknowns + targets)),
        panel_(panel_rows, unknowns + targets) {}

  void clear() {
    factor_.setZero();
    rows_ = waiting_ = 0;
  }

  /// Adds one equation: its coefficients, then its targets.
  void add(const Eigen::Ref<const Column>& row) {
    panel_.row(waiting_) = row.transpose();
    ++rows_;
    if (++waiting_ == panel_rows) fold();
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index unknowns() const { return unknowns_; }

  /// The upper triangle R of [A b] = Q R, which stands for all the rows so far.
  const Triangle& factor() {
    if (waiting_ > 0) fold();
    return factor_;
  }

  /// How many columns of A are independent of those before them, beyond rounding.
  [[nodiscard]] Index rank() {
    factor();
    Index count = 0;
    for (Index j = 0; j < unknowns_; ++j) {
      const S largest = factor_.col(j).cwiseAbs().maxCoeff();
      if (abs(factor_(j, j)) > 200 * std::numeric_limits<S>::epsilon() * largest) ++count;
    }
    return count;
  }

  /// Writes the solution for one target to `x`, which a failure leaves as it was.
  Status solve(Eigen::Ref<Column> x, Index target = 0) {
    if (!factor().allFinite()) return Status(Code::not_finite, "the equations are not finite");
    if (const Index found = rank(); found < unknowns_) {
      return Status(Code::insufficient_data, "the equations have rank ", found, ", but ", unknowns_, " is needed");
    }
    x = factor_.col(unknowns_ + target).head(unknowns_);
    divide(x);
    return {};
  }

  /// x ← R⁻¹ x, with the triangle of A alone.
  void divide(Eigen::Ref<Column> x) {
    factor();
    for (Index i = unknowns_ - 1; i >= 0; --i) {
      const Index later = unknowns_ - 1 - i;
      x[i] = (x[i] - factor_.row(i).segment(i + 1, later).dot(x.tail(later))) / factor_(i, i);
    }
  }

  /// x ← R⁻ᵀ x.
  void divide_transposed(Eigen::Ref<Column> x) {
    factor();
    for (Index i = 0; i < unknowns_; ++i) {
      const Index later = unknowns_ - 1 - i;
      x[i] /= factor_(i, i);
      x.tail(later) -= x[i] * factor_.row(i).segment(i + 1, later).transpose();
    }
  }

 private:
  static constexpr int panel_rows = 32;

  /// Reflects the waiting rows into the triangle.
  [[gnu::noinline, gnu::flatten]] void fold() {
    panel_.bottomRows(panel_rows - waiting_).setZero();
    waiting_ = 0;
    for (Index j = 0; j < factor_.cols(); ++j) {
      if ((panel_.col(j).array() == 0).all()) continue;
      // Only scaled entries are squared, so no unit overflows or underflows.
      const S unit = max(max(panel_.col(j).cwiseAbs().maxCoeff(), abs(factor_(j, j))), std::numeric_limits<S>::min());
      Vector<S, panel_rows> v = panel_.col(j) * (1 / unit);
      const S head = factor_(j, j) / unit;
      const S length = -copysign(sqrt(head * head + v.squaredNorm()), head);
      const S strength = (length - head) / length;
      v *= 1 / (head - length);
      factor_(j, j) = length * unit;
      for (Index k = j + 1; k < factor_.cols(); ++k) {
        const S along = strength * (factor_(j, k) + v.dot(panel_.col(k)));
        factor_(j, k) -= along;
        panel_.col(k) -= along * v;
      }
    }
  }

  Index unknowns_, rows_ = 0, waiting_ = 0;
  Triangle factor_;
  Matrix<S, panel_rows, Dynamic> panel_;
};

/// The X that minimises |A X - B|. It fails if the columns of A are dependent or an entry is not finite.
template <MatrixLike A, MatrixLike B>
  requires Real<typename A::Scalar>
Result<Matrix<typename A::Scalar, Dynamic, Dynamic>> least_squares(const A& a, const B& b) {
  using S = typename A::Scalar;
  if (Status sizes = require(b.rows() == a.rows(), "the number of targets", b.rows(), a.rows()); !sizes) return sizes;
  const auto& coefficients = a.eval();
  const auto& targets = b.eval();
  LeastSquares<S> solver(a.cols(), b.cols());
  Vector<S, Dynamic> row(a.cols() + b.cols());
  for (Index i = 0; i < a.rows(); ++i) {
    row << coefficients.row(i).transpose(), targets.row(i).transpose();
    solver.add(row);
  }
  Matrix<S, Dynamic, Dynamic> x(a.cols(), b.cols());
  for (Index j = 0; j < b.cols(); ++j) {
    if (Status status = solver.solve(x.col(j), j); !status) return status;
  }
  return x;
}

}  // namespace costate
