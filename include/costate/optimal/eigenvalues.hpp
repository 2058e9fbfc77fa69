#pragma once

#include <complex>
#include <vector>

#include <costate/optimal/balance.hpp>

// Eigenvalues alone, by the QR algorithm (Golub and Van Loan, Matrix Computations, section 7.5). Eigen's solver does
// not balance, and takes several seconds to compile.

namespace costate::detail {

/// a ← U a U within rows and columns `low` to `high`, where the reflection U acts on the entries from `first` on and
/// turns `v` into a multiple of its first axis.
template <Real S>
[[gnu::noinline]] void reflect(Dense<S>& a, std::vector<S> v, Index first, Index low, Index high) {
  S length = 0;
  for (const S entry : v) length = hypot(length, entry);
  if (length == 0) return;
  for (S& entry : v) entry /= length;
  v[0] += copysign(S{1}, v[0]);
  const auto apply = [&](S* entries, Index stride) {
    S share = 0;
    for (Index k = 0; k < std::ssize(v); ++k) share += v.data()[k] * entries[k * stride];
    share /= abs(v[0]);
    for (Index k = 0; k < std::ssize(v); ++k) entries[k * stride] -= share * v.data()[k];
  };
  for (Index j = low; j <= high; ++j) apply(&a(first, j), 1);
  for (Index i = low; i <= high; ++i) apply(&a(i, first), a.rows());
}

/// Clears the `count` - 1 entries of `column` below its subdiagonal.
template <Real S>
void clear_column(Dense<S>& a, Index column, Index count, Index low, Index high) {
  S* const below = &a(column + 1, column);
  reflect(a, std::vector<S>(below, below + count), column + 1, low, high);
  std::fill_n(below + 1, count - 1, S{0});
}

/// Francis's step on the Hessenberg block from `low` to `high`, with `shift` and its conjugate.
template <Real S>
void double_shift_step(Dense<S>& a, Index low, Index high, std::complex<S> shift) {
  const S near = a(low, low) - shift.real();
  const S below = a(low + 1, low);
  reflect<S>(a,
             {near * near + square(shift.imag()) + a(low, low + 1) * below,
              below * (near + (a(low + 1, low + 1) - shift.real())), below * a(low + 2, low + 1)},
             low, low, high);
  for (Index column = low; column + 2 <= high; ++column) clear_column(a, column, min(high - column, 3), low, high);
}

/// The eigenvalues of the 2 × 2 block that ends at `last`. Of two real ones, the first is nearer to a(last, last).
template <Real S>
[[nodiscard]] std::array<std::complex<S>, 2> block_eigenvalues(const Dense<S>& a, Index last) {
  const S corner = a(last, last);
  const S half = (a(last - 1, last - 1) - corner) / 2;
  const S coupling = a(last - 1, last) * a(last, last - 1);
  const S discriminant = half * half + coupling;
  const S root = sqrt(abs(discriminant));
  if (discriminant < 0) return {{{corner + half, root}, {corner + half, -root}}};
  const S far = half + copysign(root, half);
  return {far == 0 ? corner : corner - coupling / far, corner + far};
}

/// The eigenvalues of a finite square matrix, in no order. There are too few if the iteration reached its cap.
template <Real S>
[[nodiscard, gnu::noinline]] std::vector<std::complex<S>> eigenvalues(Dense<S> a) {
  Dense<S> none;
  balance(a, none, none);
  const S unit = std::isnormal(largest(a)) ? std::ldexp(S{1}, std::ilogb(largest(a))) : 1;
  a /= unit;
  Index high = a.rows() - 1;
  for (Index column = 0; column + 2 <= high; ++column) clear_column(a, column, high - column, 0, high);

  constexpr S epsilon = std::numeric_limits<S>::epsilon();
  std::vector<std::complex<S>> values;
  for (int steps = 0; high >= 0 && steps < 300;) {
    // A block that is slow to split is judged against the whole matrix rather than its own diagonal.
    const S floor = steps < 30 ? epsilon : 1;
    Index low = high;
    while (low > 0 && abs(a(low, low - 1)) > epsilon * (abs(a(low, low)) + abs(a(low - 1, low - 1)) + floor)) --low;
    if (low + 2 <= high) {
      const S size = abs(a(high, high - 1)) + abs(a(high - 1, high - 2));
      const std::complex<S> cycle_breaker(a(high, high) + size * 3 / 4, size * 2 / 3);
      double_shift_step(a, low, high, ++steps % 10 == 0 ? cycle_breaker : block_eigenvalues(a, high)[0]);
      continue;
    }
    if (low == high) {
      values.emplace_back(a(high, high) * unit);
    } else {
      for (const std::complex<S>& value : block_eigenvalues(a, high)) values.push_back(value * unit);
    }
    if (low > 0) a(low, low - 1) = 0;
    high = low - 1;
    steps = 0;
  }
  return values;
}

}  // namespace costate::detail
