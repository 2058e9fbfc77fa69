#pragma once

#include <costate/autodiff/lane_math.hpp>

// Every derivative that the library knows, stated once for both modes. Where a slope is infinite or undefined, as
// for sqrt at 0, it is taken as 0: that makes the derivative of |v| v right at rest.

namespace costate {

/// A value with derivatives. `T::chain(f, a, ∂f/∂a)` and `T::chain(f, a, ∂f/∂a, b, ∂f/∂b)` apply the chain rule.
template <class T>
concept Differentiable = Active<T> && Number<typename T::Value>;

/// The base of a derivative scalar `T` on values `V`: it compares as its value does.
template <Object T, Number V>
struct DerivativeScalar : ActiveNumber {
  using Value = V;
  using Scalar = ScalarOf<V>;
  using Truth = decltype(std::declval<V>() < std::declval<V>());

  [[nodiscard]] static Truth less(const T& a, const T& b) { return a.value < b.value; }
  [[nodiscard]] static Truth less_equal(const T& a, const T& b) { return a.value <= b.value; }
  [[nodiscard]] static Truth equal(const T& a, const T& b) { return a.value == b.value; }
};

namespace detail {

/// A literal in the precision of `T`.
template <Number T, Plain U>
[[nodiscard]] constexpr ScalarOf<T> literal(U value) {
  return static_cast<ScalarOf<T>>(value);
}

template <Number V>
[[nodiscard]] V reciprocal_or_zero(const V& x) {
  return select(x == 0, literal<V>(0), literal<V>(1) / x);
}

}  // namespace detail

template <Differentiable T>
[[nodiscard]] T operator-(const T& a) {
  return T::chain(-a.value, a, detail::literal<T>(-1));
}

template <Differentiable T>
[[nodiscard]] T operator+(const T& a, const T& b) {
  return T::chain(a.value + b.value, a, detail::literal<T>(1), b, detail::literal<T>(1));
}
template <Differentiable T, Plain U>
[[nodiscard]] T operator+(const T& a, U b) {
  return T::chain(a.value + detail::literal<T>(b), a, detail::literal<T>(1));
}
template <Differentiable T, Plain U>
[[nodiscard]] T operator+(U a, const T& b) {
  return b + a;
}

template <Differentiable T>
[[nodiscard]] T operator-(const T& a, const T& b) {
  return T::chain(a.value - b.value, a, detail::literal<T>(1), b, detail::literal<T>(-1));
}
template <Differentiable T, Plain U>
[[nodiscard]] T operator-(const T& a, U b) {
  return a + -detail::literal<T>(b);
}
template <Differentiable T, Plain U>
[[nodiscard]] T operator-(U a, const T& b) {
  return -b + a;
}

template <Differentiable T>
[[nodiscard]] T operator*(const T& a, const T& b) {
  return T::chain(a.value * b.value, a, b.value, b, a.value);
}
template <Differentiable T, Plain U>
[[nodiscard]] T operator*(const T& a, U b) {
  return T::chain(a.value * detail::literal<T>(b), a, detail::literal<T>(b));
}
template <Differentiable T, Plain U>
[[nodiscard]] T operator*(U a, const T& b) {
  return b * a;
}

template <Differentiable T>
[[nodiscard]] T operator/(const T& a, const T& b) {
  const auto inverse = detail::literal<T>(1) / b.value;
  const auto ratio = a.value / b.value;
  return T::chain(ratio, a, inverse, b, -ratio * inverse);
}
template <Differentiable T, Plain U>
[[nodiscard]] T operator/(const T& a, U b) {
  return T::chain(a.value / detail::literal<T>(b), a, 1 / detail::literal<T>(b));
}
template <Differentiable T, Plain U>
[[nodiscard]] T operator/(U a, const T& b) {
  const auto ratio = detail::literal<T>(a) / b.value;
  return T::chain(ratio, b, -ratio / b.value);
}

template <Differentiable T, Operand B>
[[nodiscard]] T multiply_add(const T& a, const B& b, const T& c) {
  return a * b + c;
}
template <Differentiable T>
[[nodiscard]] T square(const T& x) {
  return T::chain(square(x.value), x, x.value + x.value);
}
template <Differentiable T>
[[nodiscard]] T abs(const T& x) {
  return T::chain(abs(x.value), x, sign(x.value));
}
template <Differentiable T>
[[nodiscard]] T floor(const T& x) {
  return T(floor(x.value));
}
template <Differentiable T>
[[nodiscard]] T rint(const T& x) {
  return T(rint(x.value));
}
template <Differentiable T>
[[nodiscard]] T sqrt(const T& x) {
  const auto root = sqrt(x.value);
  return T::chain(root, x, detail::reciprocal_or_zero(root + root));
}
template <Differentiable T>
[[nodiscard]] T cbrt(const T& x) {
  const auto root = cbrt(x.value);
  return T::chain(root, x, detail::reciprocal_or_zero(3 * square(root)));
}
template <Differentiable T>
[[nodiscard]] T exp(const T& x) {
  const auto power = exp(x.value);
  return T::chain(power, x, power);
}
template <Differentiable T>
[[nodiscard]] T expm1(const T& x) {
  return T::chain(expm1(x.value), x, exp(x.value));
}
template <Differentiable T>
[[nodiscard]] T log(const T& x) {
  return T::chain(log(x.value), x, 1 / x.value);
}
template <Differentiable T>
[[nodiscard]] T log1p(const T& x) {
  return T::chain(log1p(x.value), x, 1 / (1 + x.value));
}
template <Differentiable T>
[[nodiscard]] T sin(const T& x) {
  return T::chain(sin(x.value), x, cos(x.value));
}
template <Differentiable T>
[[nodiscard]] T cos(const T& x) {
  return T::chain(cos(x.value), x, -sin(x.value));
}
template <Differentiable T>
[[nodiscard]] T tanh(const T& x) {
  const auto value = tanh(x.value);
  return T::chain(value, x, 1 - square(value));
}
template <Differentiable T>
[[nodiscard]] T asinh(const T& x) {
  return T::chain(asinh(x.value), x, 1 / sqrt(1 + square(x.value)));
}
template <Differentiable T>
[[nodiscard]] T erf(const T& x) {
  return T::chain(erf(x.value), x, detail::literal<T>(2 * std::numbers::inv_sqrtpi) * exp(-square(x.value)));
}
template <Differentiable T>
[[nodiscard]] T erfc(const T& x) {
  return T::chain(erfc(x.value), x, detail::literal<T>(-2 * std::numbers::inv_sqrtpi) * exp(-square(x.value)));
}

template <Operand A, Operand B>
  requires ActivePair<A, B> && Differentiable<Common<A, B>>
[[nodiscard]] Common<A, B> atan2(const A& rise, const B& run) {
  using T = Common<A, B>;
  const T& y = rise;
  const T& x = run;
  const auto scale = detail::reciprocal_or_zero(square(x.value) + square(y.value));
  return T::chain(atan2(y.value, x.value), y, x.value * scale, x, -y.value * scale);
}

template <Differentiable T>
[[nodiscard]] T pow(const T& base, const T& exponent) {
  using V = typename T::Value;
  const V power = pow(base.value, exponent.value);
  const V zero = detail::literal<T>(0);
  const V by_base = select(base.value == 0 && exponent.value < 1, zero,
                           exponent.value * pow(base.value, exponent.value - detail::literal<T>(1)));
  return T::chain(power, base, by_base, exponent, select(base.value > 0, power * log(base.value), zero));
}

}  // namespace costate
