#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include <costate/autodiff/lanes.hpp>

// The two kernels of the matrix equations. Eigen's blocked product and LU would add seconds to the compile time of
// every program that trains, and gain nothing at the sizes of a plant. All that is built on these is a template of
// its precision, so that including it compiles nothing.

namespace costate {

/// An Eigen matrix of any size and precision, an expression for one, or a diagonal such as `v.asDiagonal()`.
template <class T>
concept MatrixArgument = std::convertible_to<const T&, Matrix<typename T::Scalar, Dynamic, Dynamic>>;

}  // namespace costate

namespace costate::detail {

template <Real S>
using Dense = Matrix<S, Dynamic, Dynamic>;

template <MatrixArgument M>
[[nodiscard]] Dense<double> to_dense(const M& entries) {
  if constexpr (MatrixLike<M>) {
    const auto& plain = entries.eval();
    Dense<double> copy(plain.rows(), plain.cols());
    for (Index j = 0; j < copy.cols(); ++j) {
      for (Index i = 0; i < copy.rows(); ++i) copy(i, j) = static_cast<double>(plain(i, j));
    }
    return copy;
  } else {
    return to_dense(Matrix<typename M::Scalar, Dynamic, Dynamic>(entries));
  }
}

/// A copy as a matrix of type `M`, whose fixed sizes must be those of `a`.
template <MatrixLike M, Real S>
[[nodiscard]] M from_dense(const Dense<S>& a) {
  M copy;
  copy.resize(a.rows(), a.cols());
  std::copy_n(a.data(), a.size(), copy.data());  // Eigen stores by rows only what has one row
  return copy;
}

/// The largest magnitude, or infinity if an entry is not finite.
template <Real S>
[[nodiscard]] S largest(const Dense<S>& a) {
  S most = 0;
  for (Index i = 0; i < a.size(); ++i) {
    const S size = abs(a.data()[i]);
    if (std::isnan(size)) return std::numeric_limits<S>::infinity();
    most = max(most, size);
  }
  return most;
}

template <Real S>
[[nodiscard, gnu::noinline]] Dense<S> transposed(const Dense<S>& a) {
  return a.transpose();
}

/// (a + aᵀ) / 2.
template <Real S>
void symmetrise(Dense<S>& a) {
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = 0; i < j; ++i) a(i, j) = a(j, i) = (a(i, j) + a(j, i)) / 2;
  }
}

/// a + shift · I.
template <Real S>
[[nodiscard]] Dense<S> shifted(Dense<S> a, S shift) {
  for (Index i = 0; i < a.rows(); ++i) a(i, i) += shift;
  return a;
}

/// c = a b in tiles of one register by `Columns`. The last tile each way overlaps the one before.
template <LaneNumber L, int Columns, Real S>
void multiply_tiles(const Dense<S>& a, const Dense<S>& b, Dense<S>& c) {
  for (Index column = 0; column < c.cols(); column += Columns) {
    const Index j = min(column, c.cols() - Columns);
    for (Index row = 0; row < c.rows(); row += L::width) {
      const Index i = min(row, c.rows() - L::width);
      std::array<L, Columns> sums;
      sums.fill(L(0));
      for (Index k = 0; k < a.cols(); ++k) {
        const L entries = L::load(&a(i, k));
#pragma GCC unroll 4
        for (int t = 0; t < Columns; ++t) sums.data()[t] = multiply_add(entries, b(k, j + t), sums.data()[t]);
      }
#pragma GCC unroll 4
      for (int t = 0; t < Columns; ++t) sums.data()[t].store(&c(i, j + t));
    }
  }
}

/// c = a b, where c already has the right size.
template <Real S>
[[gnu::noinline]] void multiply_into(const Dense<S>& a, const Dense<S>& b, Dense<S>& c) {
  if (c.cols() < 4) {
    multiply_tiles<Single<S>, 1>(a, b, c);
  } else if (c.rows() < Lanes<S>::width) {
    multiply_tiles<Single<S>, 4>(a, b, c);
  } else {
    multiply_tiles<Lanes<S>, 4>(a, b, c);
  }
}

template <Real S>
[[nodiscard, gnu::noinline]] Dense<S> product(const Dense<S>& a, const Dense<S>& b) {
  Dense<S> c(a.rows(), b.cols());
  multiply_into(a, b, c);
  return c;
}

/// a w⁻¹, by Gauss-Jordan elimination on the columns of [w; a] with partial pivoting. It is not finite if w is
/// singular.
template <Real S>
[[nodiscard, gnu::noinline]] Dense<S> quotient(const Dense<S>& a, const Dense<S>& w) {
  using L = Lanes<S>;
  const Index size = w.rows();
  Dense<S> both = Dense<S>::Zero((size + a.rows() + L::width - 1) / L::width * L::width, size);
  for (Index j = 0; j < size; ++j) {
    std::copy_n(a.data() + j * a.rows(), a.rows(), std::copy_n(&w(0, j), size, &both(0, j)));
  }
  const Index rows = both.rows();
  for (Index k = 0; k < size; ++k) {
    Index best = k;
    for (Index j = k + 1; j < size; ++j) best = abs(both(k, j)) > abs(both(k, best)) ? j : best;
    S* const pivot = &both(0, k);
    if (best != k) std::swap_ranges(pivot, pivot + rows, &both(0, best));
    const Index first = k / L::width * L::width;  // the rows above are finished
    const S inverse = 1 / pivot[k];
    for (Index i = first; i < rows; i += L::width) (L::load(pivot + i) * inverse).store(pivot + i);
    for (Index j = 0; j < size; ++j) {
      if (j == k) continue;
      S* const column = &both(0, j);
      const S ratio = -column[k];
      for (Index i = first; i < rows; i += L::width) {
        multiply_add(L::load(pivot + i), ratio, L::load(column + i)).store(column + i);
      }
    }
  }
  Dense<S> result(a.rows(), size);
  for (Index j = 0; j < size; ++j) std::copy_n(both.data() + j * rows + size, a.rows(), result.data() + j * a.rows());
  return result;
}

/// w⁻¹.
template <Real S>
[[nodiscard]] Dense<S> inverse(const Dense<S>& w) {
  return quotient(shifted<S>(Dense<S>::Zero(w.rows(), w.rows()), 1), w);
}

}  // namespace costate::detail
