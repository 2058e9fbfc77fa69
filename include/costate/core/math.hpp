#pragma once

#include <cmath>

#include <costate/core/types.hpp>

namespace costate {

// With these in the namespace, one unqualified call serves plain and active numbers, and abs(-0.7) can never reach
// the integer overload.
using std::abs;
using std::acos;
using std::acosh;
using std::asin;
using std::asinh;
using std::atan;
using std::atan2;
using std::atanh;
using std::cbrt;
using std::ceil;
using std::copysign;
using std::cos;
using std::cosh;
using std::erf;
using std::erfc;
using std::exp;
using std::exp2;
using std::expm1;
using std::fabs;
using std::floor;
using std::fmax;
using std::fmin;
using std::fmod;
using std::hypot;
using std::log;
using std::log10;
using std::log1p;
using std::log2;
using std::pow;
using std::rint;
using std::round;
using std::sin;
using std::sinh;
using std::sqrt;
using std::tan;
using std::tanh;
using std::trunc;

namespace detail {

template <Operand A, Operand B>
[[nodiscard]] consteval auto common_number() {
  if constexpr (Active<A>) {
    return std::type_identity<A>();
  } else if constexpr (Active<B>) {
    return std::type_identity<B>();
  } else {
    return std::common_type<A, B>();
  }
}

}  // namespace detail

/// The type of `A + B`.
template <Operand A, Operand B>
using Common = typename decltype(detail::common_number<A, B>())::type;

/// `condition ? a : b`, in the form that also works on lanes and derivatives.
template <std::same_as<bool> Condition, Operand A, Operand B>
[[nodiscard]] constexpr Common<A, B> select(Condition condition, const A& a, const B& b) {
  return condition ? static_cast<Common<A, B>>(a) : static_cast<Common<A, B>>(b);
}

/// The smaller one. A NaN in `a` comes through.
template <Operand A, Operand B>
[[nodiscard]] constexpr Common<A, B> min(const A& a, const B& b) {
  return select(b < a, b, a);
}

/// The larger one. A NaN in `a` comes through.
template <Operand A, Operand B>
[[nodiscard]] constexpr Common<A, B> max(const A& a, const B& b) {
  return select(a < b, b, a);
}

// These outrank std::min and std::max where both are in scope.
template <Operand T>
[[nodiscard]] constexpr T min(const T& a, const T& b) {
  return select(b < a, b, a);
}
template <Operand T>
[[nodiscard]] constexpr T max(const T& a, const T& b) {
  return select(a < b, b, a);
}

template <Operand T, Operand Low, Operand High>
[[nodiscard]] constexpr auto clamp(const T& x, const Low& low, const High& high) {
  return costate::min(costate::max(x, low), high);
}

/// -1, 0 or 1.
template <Operand T>
[[nodiscard]] constexpr T sign(const T& x) {
  return select(x > 0, static_cast<T>(1), select(x < 0, static_cast<T>(-1), static_cast<T>(0)));
}

template <Plain T>
[[nodiscard]] constexpr T square(T x) {
  return x * x;
}

/// The same angle in [-π, π]. Its slope is 1 everywhere.
template <Number T>
[[nodiscard]] T wrap_angle(const T& angle) {
  using S = ScalarOf<T>;
  return angle - static_cast<S>(2 * pi) * rint(angle * static_cast<S>(0.5 / pi));
}

/// log(1 + eˣ), a smooth max(x, 0) that does not overflow.
template <Number T>
[[nodiscard]] T softplus(const T& x) {
  const auto positive = x > 0;
  return select(positive, x, 0) + log1p(exp(select(positive, -x, x)));
}

/// `v` scaled to unit length, or zero if it is zero. Eigen's member of this name branches.
template <MatrixLike V>
[[nodiscard]] typename V::PlainObject normalized(const V& v) {
  const typename V::Scalar length = v.norm();
  return v / select(length > 0, length, 1);
}

}  // namespace costate
