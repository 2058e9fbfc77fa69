#pragma once

#include <algorithm>

#include <costate/core/math.hpp>

// Small products as plain loops. Each new Eigen expression costs every user's build a tenth of a second, and these
// cost next to nothing.

namespace costate {

/// a b + c. Lanes have their own, which is fused.
template <Real S>
[[nodiscard]] S multiply_add(S a, S b, S c) {
  return a * b + c;
}

/// Σ a[i] b[i] over `Size` entries.
template <int Size, Number A, Number B>
[[nodiscard, gnu::always_inline]] inline Common<A, B> dot(const A* a, const B* b) {
  Common<A, B> sum = a[0] * b[0];
#pragma GCC unroll 16
  for (int i = 1; i < Size; ++i) sum = multiply_add(b[i], a[i], sum);
  return sum;
}

template <Number A, Number B, int Size>
[[nodiscard]] Common<A, B> dot(const Vector<A, Size>& a, const Vector<B, Size>& b) {
  return dot<Size>(a.data(), b.data());
}

/// M v, for a column-major M with `Rows` rows.
template <int Rows, Number A, Number B, int Columns>
[[nodiscard]] Vector<Common<A, B>, Rows> times(const A* m, const Vector<B, Columns>& v) {
  Vector<Common<A, B>, Rows> sum = make_vector<Rows>([&](int i) { return m[i] * v[0]; });
  for (int j = 1; j < Columns; ++j) {
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) sum.data()[i] = multiply_add(v[j], m[j * Rows + i], sum.data()[i]);
  }
  return sum;
}

/// Mᵀ v, for a column-major M with `Columns` columns.
template <int Columns, Number A, Number B, int Rows>
[[nodiscard]] Vector<Common<A, B>, Columns> transpose_times(const A* m, const Vector<B, Rows>& v) {
  return make_vector<Columns>([&](int j) { return dot<Rows>(m + j * Rows, v.data()); });
}

/// a + factor · b.
template <Number T, Operand Factor, int Size>
[[nodiscard]] Vector<T, Size> plus(const Vector<T, Size>& a, const Vector<T, Size>& b, const Factor& factor) {
  return make_vector<Size>([&](int i) -> T { return a[i] + factor * b[i]; });
}

/// The largest |v[i] / unit[i]|, or infinity if one is NaN.
template <int Size>
[[nodiscard]] double largest_ratio(const Vector<double, Size>& v, const Vector<double, Size>& unit) {
  double most = 0;
  for (int i = 0; i < Size; ++i) most = std::isnan(v[i]) ? infinity : max(most, abs(v[i] / unit[i]));
  return most;
}

/// A copy of one column.
template <int Rows>
[[nodiscard]] Vector<double, Rows> column_of(const Matrix<double, Rows, Dynamic>& m, Index column) {
  return make_vector<Rows>([&](int i) { return m(i, column); });
}

template <int Rows>
void set_column(Matrix<double, Rows, Dynamic>& m, Index column, const Vector<double, Rows>& values) {
  for (int i = 0; i < Rows; ++i) m.data()[column * Rows + i] = values.data()[i];
}

/// `count` copies of a column.
template <int Rows>
[[nodiscard]] Matrix<double, Rows, Dynamic> repeated(const Vector<double, Rows>& column, Index count) {
  Matrix<double, Rows, Dynamic> m(Rows, count);
  for (Index k = 0; k < count; ++k) set_column(m, k, column);
  return m;
}

/// Whether `test(i)` holds for every i below `Size`.
template <int Size, std::predicate<int> Test>
[[nodiscard]] bool for_all(const Test& test) {
  for (int i = 0; i < Size; ++i) {
    if (!test(i)) return false;
  }
  return true;
}

template <Real S>
[[nodiscard]] bool is_finite(const S* values, Index count) {
  return std::all_of(values, values + count, [](S value) { return std::isfinite(value); });
}

/// Whether no entry of a stored matrix is NaN or infinite.
template <MatrixLike M>
[[nodiscard]] bool is_finite(const M& values) {
  return is_finite(values.data(), values.size());
}

}  // namespace costate
