#pragma once

#include <array>

#include <costate/core/math.hpp>
#include <costate/core/packet.hpp>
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
        panel_(Triangle::Zero(panel_rows + group, padded(unknowns + targets))) {}

  void clear() {
    factor_.setZero();
    rows_ = waiting_ = 0;
  }

  /// Adds one equation: its coefficients, then its targets.
  void add(const Eigen::Ref<const Column>& row) {
    panel_.row(waiting_).head(row.size()) = row.transpose();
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
      if (x[i] == 0) continue;
      const Index later = unknowns_ - 1 - i;
      x[i] /= factor_(i, i);
      x.tail(later) -= x[i] * factor_.row(i).segment(i + 1, later).transpose();
    }
  }

 private:
  static constexpr int width = packet::native_width<S>;
  static constexpr int panel_rows = width == 1 ? 32 : 64;
  static constexpr int group = 4;  // reflections that are applied in one pass over the panel

  /// Whole groups, and room for a register that starts in the last one.
  [[nodiscard]] static Index padded(Index columns) { return (columns - 1) / group * group + max(width, group); }

  /// The reflections I - τ (e, v) (e, v)ᵀ that clear a group of columns, where e picks a row of the triangle.
  struct Reflections {
    Matrix<S, panel_rows, group> v;
    Vector<S, group> strength;        // τ
    Matrix<S, group, group> overlap;  // vᵀv, below the diagonal
  };

  /// Reflects the waiting rows into the triangle.
  [[gnu::noinline, gnu::flatten]] void fold() {
    const Index columns = factor_.cols();
    Reflections reflections;
    for (Index first = 0; first < columns; first += group) {
      clear_group(first, reflections);
      const Index next = first + group;
      if (next >= columns) break;
      // The group's rows of the triangle join the panel, whose padding lets a register overhang the last column.
      auto heads = factor_.block(first, next, group, columns - next);
      auto joined = panel_.block(panel_rows, next, group, columns - next);
      joined = heads;
      Index k = next;
      if constexpr (width > 1) {
        for (; k + width < columns; k += 2 * width) reflect<2 * width>(reflections, k);
      }
      for (; k < columns; k += width) reflect<width>(reflections, k);
      heads = joined;
    }
    waiting_ = 0;
  }

  /// Finds the reflections for the columns from `first` on, and applies them within the group.
  void clear_group(Index first, Reflections& found) {
    const Index count = min(factor_.cols() - first, Index{group});
    if (waiting_ < panel_rows) found.v.setZero();
    const S* entries = &panel_(0, first);
    for (Index i = 0; i < waiting_; ++i, entries += panel_.cols()) {
#pragma GCC unroll 4
      for (int j = 0; j < group; ++j) found.v(i, j) = entries[j];
    }
    for (Index j = 0; j < count; ++j) {
      auto v = found.v.col(j);
      S* row = &factor_(first + j, first);
      found.strength[j] = make_reflection(row[j], v);
      for (Index k = j + 1; k < count; ++k) {
        const S along = found.strength[j] * (row[k] + v.dot(found.v.col(k)));
        row[k] -= along;
        found.v.col(k) -= along * v;
      }
      for (Index k = 0; k < j; ++k) found.overlap(j, k) = v.dot(found.v.col(k));
    }
  }

  /// Turns the column (head, v) into its length and the v of the reflection that clears it, and gives τ.
  template <MatrixLike V>
  static S make_reflection(S& head, V& v) {
    using Limits = std::numeric_limits<S>;
    S unit = 1;
    S squares = v.squaredNorm();
    if (!(squares > Limits::min() / Limits::epsilon() && squares + head * head < Limits::max())) [[unlikely]] {
      if ((v.array() == 0).all()) return 0;
      // The squares overflow or underflow in this column's unit.
      unit = max(max(v.cwiseAbs().maxCoeff(), abs(head)), Limits::min());
      v *= 1 / unit;
      head /= unit;
      squares = v.squaredNorm();
    }
    const S length = -copysign(sqrt(head * head + squares), head);
    const S rise = std::exchange(head, length * unit) - length;
    v *= 1 / rise;
    return -rise / length;
  }

  /// Applies a whole group of reflections to the panel's columns from `first` on, a column a lane.
  template <int Width>
  void reflect(const Reflections& by, Index first) {
    using L = Eigen::Array<S, Width, 1>;
    S* const top = &panel_(0, first);
    const Index stride = panel_.cols();
    const Index rows = waiting_;
    std::array<L, group> along;
#pragma GCC unroll 4
    for (int j = 0; j < group; ++j) along[j].setZero();
#pragma GCC unroll 2
    for (Index i = 0; i < rows; ++i) {
      const L entry = L::Map(top + i * stride);
#pragma GCC unroll 4
      for (int j = 0; j < group; ++j) along[j] += entry * by.v(i, j);
    }
#pragma GCC unroll 4
    for (int j = 0; j < group; ++j) {
      // Each reflection meets the column as those before it left it.
#pragma GCC unroll 4
      for (int k = 0; k < j; ++k) along[j] += along[k] * by.overlap(j, k);
      S* const head = top + (panel_rows + j) * stride;
      along[j] = (L::Map(head) + along[j]) * -by.strength[j];
      L::Map(head) += along[j];
    }
#pragma GCC unroll 2
    for (Index i = 0; i < rows; ++i) {
      L entry = L::Map(top + i * stride);
#pragma GCC unroll 4
      for (int j = 0; j < group; ++j) entry += along[j] * by.v(i, j);
      L::Map(top + i * stride) = entry;
    }
  }

  Index unknowns_, rows_ = 0, waiting_ = 0;
  Triangle factor_;
  Matrix<S, Dynamic, Dynamic, Eigen::RowMajor> panel_;  // the waiting rows, and below them a group of the triangle's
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
