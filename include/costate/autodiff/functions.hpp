#pragma once

#include <costate/autodiff/chain_rule.hpp>

// The rest of <cmath> for every active number, built from the elementary functions.

namespace costate {

/// A whole exponent is multiplied out, which is exact at zero and takes a negative base.
template <Active T, Plain U>
[[nodiscard]] T pow(const T& base, U exponent) {
  const auto real = static_cast<double>(exponent);
  if (real != std::floor(real) || std::abs(real) > 64) return pow(base, T(exponent));
  T power = real == 0 ? T(1) : base;
  for (int count = 1; count < std::abs(real); ++count) power *= base;
  return real < 0 ? 1 / power : power;
}
template <Active T, Plain U>
[[nodiscard]] T pow(U base, const T& exponent) {
  return pow(T(base), exponent);
}

template <Active T>
[[nodiscard]] T fabs(const T& x) {
  return abs(x);
}
template <Active T>
[[nodiscard]] T ceil(const T& x) {
  return -floor(-x);
}
template <Active T>
[[nodiscard]] T trunc(const T& x) {
  return select(x < 0, ceil(x), floor(x));
}
template <Active T>
[[nodiscard]] T round(const T& x) {
  const T whole = trunc(x);
  return whole + trunc(2 * (x - whole));
}
template <Active T>
[[nodiscard]] T exp2(const T& x) {
  return exp(std::numbers::ln2 * x);
}
template <Active T>
[[nodiscard]] T log2(const T& x) {
  return std::numbers::log2e * log(x);
}
template <Active T>
[[nodiscard]] T log10(const T& x) {
  return std::numbers::log10e * log(x);
}
template <Active T>
[[nodiscard]] T tan(const T& x) {
  return sin(x) / cos(x);
}
template <Active T>
[[nodiscard]] T atan(const T& x) {
  return atan2(x, 1);
}
template <Active T>
[[nodiscard]] T asin(const T& x) {
  return atan2(x, sqrt((1 - x) * (1 + x)));
}
template <Active T>
[[nodiscard]] T acos(const T& x) {
  return atan2(sqrt((1 - x) * (1 + x)), x);
}
template <Active T>
[[nodiscard]] T cosh(const T& x) {
  const T power = exp(x);
  return 0.5 * (power + 1 / power);
}
template <Active T>
[[nodiscard]] T sinh(const T& x) {
  return tanh(x) * cosh(x);
}
template <Active T>
[[nodiscard]] T acosh(const T& x) {
  return log1p(x - 1 + sqrt((x - 1) * (x + 1)));
}
template <Active T>
[[nodiscard]] T atanh(const T& x) {
  return 0.5 * (log1p(x) - log1p(-x));
}

template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Common<A, B> hypot(const A& a, const B& b) {
  return sqrt(square(a) + square(b));
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Common<A, B> fmod(const A& a, const B& b) {
  return a - b * trunc(a / b);
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Common<A, B> fmin(const A& a, const B& b) {
  return costate::min(a, b);
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Common<A, B> fmax(const A& a, const B& b) {
  return costate::max(a, b);
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Common<A, B> copysign(const A& magnitude, const B& direction) {
  const Common<A, B> size = abs(magnitude);
  return select(direction < 0, -size, size);
}

}  // namespace costate
