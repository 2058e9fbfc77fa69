#pragma once

#include <costate/optimal/eigenvalues.hpp>

namespace costate::detail {

/// Orthonormal columns, gathered one at a time. Those not yet found are zero.
template <Real S>
struct Basis {
  /// Takes the part of column `j` of `candidates` that is new, if it is longer than `threshold`.
  void offer(const Dense<S>& candidates, Index j, S threshold) {
    const Index size = columns.rows();
    if (count == size) return;
    Dense<S> rest(size, 1);
    std::copy_n(&candidates(0, j), size, rest.data());
    for (int pass = 0; pass < 2; ++pass) rest -= product(columns, transposed(product(transposed(rest), columns)));
    S length = 0;
    for (Index i = 0; i < size; ++i) length = hypot(length, rest(i));
    if (!(length > threshold)) return;
    for (Index i = 0; i < size; ++i) columns(i, count) = rest(i) / length;
    ++count;
  }

  /// A copy of columns `first` up to `end`.
  [[nodiscard]] Dense<S> range(Index first, Index end) const {
    Dense<S> part(columns.rows(), end - first);
    std::copy_n(columns.data() + first * columns.rows(), part.size(), part.data());
    return part;
  }

  Dense<S> columns;
  Index count = 0;
};

/// The eigenvalues of A outside the span of B, A B, A² B and so on: the modes that B cannot reach. For the modes that
/// a weight Q does not see, pass Aᵀ and Q.
template <Real S>
[[nodiscard, gnu::noinline]] std::vector<std::complex<S>> hidden_modes(const Dense<S>& a, const Dense<S>& b) {
  constexpr auto rounding = static_cast<S>(1e-11);
  const Index size = a.rows();
  const Dense<S> zero = Dense<S>::Zero(size, size);
  Basis<S> basis{zero};
  for (Index j = 0; j < b.cols(); ++j) {
    S column_size = 0;
    for (Index i = 0; i < size; ++i) column_size = max(column_size, abs(b(i, j)));
    basis.offer(b, j, rounding * column_size);
  }
  for (Index j = 0; j < basis.count; ++j) basis.offer(product(a, basis.range(j, j + 1)), 0, rounding * largest(a));

  const Index reached = basis.count;
  const Dense<S> axes = shifted(zero, S{1});
  for (Index j = 0; j < size; ++j) basis.offer(axes, j, 1 / sqrt(static_cast<S>(2 * size)));
  const Dense<S> rest = basis.range(reached, basis.count);
  return eigenvalues(product(transposed(rest), product(a, rest)));
}

}  // namespace costate::detail
