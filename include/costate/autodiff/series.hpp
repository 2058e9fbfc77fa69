#pragma once

#include <array>
#include <cstddef>

#include <costate/autodiff/lanes.hpp>

// Branch-free sin, cos, tanh and atan on lanes. Eigen 3.4 has none of them for double, and these inline, so a plant
// that takes sin and cos of one angle reduces the angle once.

namespace costate::detail {

/// Σ coefficients[i] xⁱ.
template <Active L, std::size_t Count>
[[nodiscard, gnu::always_inline]] inline L polynomial(const L& x, const std::array<double, Count>& coefficients) {
  L sum = coefficients[Count - 1];
#pragma GCC unroll 32
  for (std::size_t i = 2; i <= Count; ++i) sum = multiply_add(sum, x, coefficients[Count - i]);
  return sum;
}

/// (-1)ⁱ / (2i + First)!: the series in x² of cos x (First = 0) and of sin x / x (First = 1).
template <std::size_t Count, int First>
inline constexpr std::array<double, Count> trigonometric_series = [] {
  std::array<double, Count> terms{};
  double term = 1;
  double power = First;
  for (double& entry : terms) {
    entry = term;
    term /= -(power + 1) * (power + 2);
    power += 2;
  }
  return terms;
}();

/// x = remainder + kπ with |remainder| ≤ π/2, and sign = (-1)ᵏ.
template <LaneNumber L>
struct HalfTurns {
  static constexpr bool in_float = std::same_as<typename L::Scalar, float>;
  static constexpr std::size_t terms = in_float ? 7 : 11;

  [[gnu::always_inline]] explicit HalfTurns(const L& x) {
    // π in three parts, the first two short enough that their products with k are exact.
    constexpr double head = in_float ? 3.140625 : 0x1.921fb5p+1;
    constexpr double middle = in_float ? 0x1.fb4p-11 : 0x1.110b46p-25;
    constexpr double tail = (pi - head - middle) + 1.2246467991473532e-16;
    const L k = L::wrap(packet::print((x * (1 / pi)).raw));
    const L reduced = multiply_add(k, -tail, multiply_add(k, -middle, multiply_add(k, -head, x)));
    remainder = clamp(reduced, -2, 2);  // keeps the result bounded once x has no fractional digits left
    const L parity = multiply_add(L::wrap(packet::print((k * 0.5).raw)), -2, k);
    sign = multiply_add(L::wrap(packet::pabs(parity.raw)), -2, 1);
  }

  [[nodiscard, gnu::always_inline]] L sin() const {
    return sign * remainder * polynomial(remainder * remainder, trigonometric_series<terms, 1>);
  }
  [[nodiscard, gnu::always_inline]] L cos() const {
    return sign * polynomial(remainder * remainder, trigonometric_series<terms, 0>);
  }

  L remainder, sign;
};

/// Lambert's continued fraction tanh y = y / (1 + y²/(3 + y²/(5 + ...))), cut after `Depth` terms, as a ratio of
/// polynomials. With y = x / Divisor, this gives the even (Parity 0) or odd one's coefficients in x².
template <std::size_t Depth, int Divisor, std::size_t Parity>
inline constexpr auto lambert_series = [] {
  std::array<double, (Depth - Parity) / 2 + 1> terms{};
  double term = 1;  // the coefficient of yᵏ in the numerator of the Padé approximant of e²ʸ
  for (std::size_t k = 0; k <= Depth; ++k) {
    if (k % 2 == Parity) terms[k / 2] = term;
    term *= 2.0 * static_cast<double>(Depth - k) / static_cast<double>((2 * Depth - k) * (k + 1) * Divisor);
  }
  return terms;
}();

/// Beyond this, tanh rounds to 1.
template <Real S>
inline constexpr S tanh_limit = std::same_as<S, float> ? 9 : 20;

/// tanh within its limit: the fraction at x/2 or x/4, doubled back by tanh 2y = 2pq / (p² + q²). Where the fraction
/// loses accuracy, tanh is so flat that the loss does not show.
template <Active L>
[[nodiscard, gnu::always_inline]] inline L tanh_fraction(const L& x) {
  constexpr bool in_float = std::same_as<typename L::Scalar, float>;
  constexpr std::size_t depth = in_float ? 6 : 9;
  constexpr int divisor = in_float ? 2 : 4;
  const L squared = x * x;
  L p = x * polynomial(squared, lambert_series<depth, divisor, 1>);
  L q = polynomial(squared, lambert_series<depth, divisor, 0>);
#pragma GCC unroll 2
  for (int scale = 1; scale < divisor; scale *= 2) {
    const L doubled = (p + p) * q;
    q = multiply_add(p, p, q * q);
    p = doubled;
  }
  return p / q;
}

template <LaneNumber L>
[[nodiscard, gnu::always_inline]] inline L hyperbolic_tangent(const L& argument) {
  const L limit = tanh_limit<typename L::Scalar>;
  // pmin and pmax return their first operand if it is NaN.
  return tanh_fraction(L::wrap(packet::pmax(packet::pmin(argument.raw, limit.raw), (-limit).raw)));
}

/// (-1)ⁱ / (2i + 1): the series in t² of atan t / t.
template <std::size_t Count>
inline constexpr std::array<double, Count> arctangent_series = [] {
  std::array<double, Count> terms{};
  for (std::size_t i = 0; i < Count; ++i) terms[i] = (i % 2 == 0 ? 1.0 : -1.0) / static_cast<double>(2 * i + 1);
  return terms;
}();

/// atan(low / high) for 0 ≤ low ≤ high. Above tan(π/8) it is π/4 + atan((low - high) / (low + high)).
template <LaneNumber L>
[[nodiscard]] L first_octant_angle(const L& low, const L& high) {
  constexpr std::size_t terms = std::same_as<typename L::Scalar, float> ? 9 : 20;
  const auto upper_half = low > (std::numbers::sqrt2 - 1) * high;
  const L t = select(upper_half, low - high, low) / select(upper_half, low + high, select(high == 0, 1, high));
  return multiply_add(t, polynomial(t * t, arctangent_series<terms>), select(upper_half, pi / 4, 0));
}

}  // namespace costate::detail
