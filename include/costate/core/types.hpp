#pragma once

#include <concepts>
#include <limits>
#include <numbers>
#include <type_traits>

#include <Eigen/Core>

namespace costate {

using Eigen::Dynamic;
using Eigen::Index;
using Eigen::Matrix;
using Eigen::Vector;

inline constexpr double pi = std::numbers::pi;
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The precisions that the library computes in.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// A built-in number, such as a literal in a plant's equations.
template <class T>
concept Plain = std::is_arithmetic_v<T>;

/// A number that carries SIMD lanes or derivatives. Code on it cannot branch on its value.
template <class T>
concept Active = T::is_active;

/// Whatever templated plant and cost code may be called with.
template <class T>
concept Number = Real<T> || Active<T>;

/// A number or a literal.
template <class T>
concept Operand = Plain<T> || Active<T>;

/// An Eigen matrix or vector, or an expression for one.
template <class T>
concept MatrixLike =
    std::derived_from<T, Eigen::MatrixBase<std::remove_cvref_t<decltype(std::declval<T&>().derived())>>>;

/// An Eigen expression for a column of `Size` entries.
template <class T, int Size>
concept VectorOfSize = MatrixLike<T> && T::ColsAtCompileTime == 1 && T::RowsAtCompileTime == Size;

/// Any object that user code supplies; what it must offer is checked where it is called, one requirement at a time.
template <class T>
concept Object = std::is_object_v<T>;

namespace detail {

template <Operand T>
struct Precision {
  using type = T;
};
template <Active T>
struct Precision<T> {
  using type = typename T::Scalar;
};

/// False, but only once instantiated: for a static_assert in a branch that must not be reached.
template <Object...>
inline constexpr bool never = false;

}  // namespace detail

/// The float or double at the bottom of a number.
template <Number T>
using ScalarOf = typename detail::Precision<T>::type;

/// The vector with entries `entry(0)`, ..., `entry(Size - 1)`.
template <int Size, std::invocable<int> Entry>
[[nodiscard]] auto make_vector(const Entry& entry) {
  Vector<std::remove_cvref_t<std::invoke_result_t<Entry, int>>, Size> result;
  if constexpr (Size > 0) {
#pragma GCC unroll 4
    for (int i = 0; i < Size; ++i) result[i] = entry(i);
  }
  return result;
}

/// `top` above `bottom`.
template <Number T, int Top, int Bottom>
[[nodiscard]] Vector<T, Top + Bottom> stack(const Vector<T, Top>& top, const Vector<T, Bottom>& bottom) {
  Vector<T, Top + Bottom> result;
  for (int i = 0; i < Top; ++i) result.data()[i] = top.data()[i];
  for (int i = 0; i < Bottom; ++i) result.data()[Top + i] = bottom.data()[i];
  return result;
}

/// A copy of `Size` entries of `whole`, from entry `First` on.
template <int First, int Size, Number T, int Whole>
  requires(First + Size <= Whole)
[[nodiscard]] Vector<T, Size> slice(const Vector<T, Whole>& whole) {
  return make_vector<Size>([&](int i) { return whole.data()[First + i]; });
}

/// The same values as numbers of type `T`.
template <Number T, Operand From, int Size>
[[nodiscard]] Vector<T, Size> convert(const Vector<From, Size>& values) {
  if constexpr (std::same_as<T, From>) {
    return values;  // whole, since a vector load stalls on entries that were stored one by one
  } else {
    return make_vector<Size>([&](int i) { return static_cast<T>(values.data()[i]); });
  }
}

}  // namespace costate
