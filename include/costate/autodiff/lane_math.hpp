#pragma once

#include <costate/autodiff/series.hpp>

// The elementary functions on lanes. One lane goes to <cmath>, and so does each lane of a rarely used function.

namespace costate {

namespace detail {

template <LaneNumber L, std::invocable<typename L::Scalar> Function>
[[nodiscard]] L each_lane(const L& x, const Function& function) {
  return L::generate([&](int lane) { return function(x[lane]); });
}

}  // namespace detail

template <LaneNumber L>
[[nodiscard]] L square(const L& x) {
  return x * x;
}
template <LaneNumber L>
[[nodiscard]] L abs(const L& x) {
  return L::wrap(packet::pabs(x.raw));
}
template <LaneNumber L>
[[nodiscard]] L floor(const L& x) {
  return L::wrap(packet::pfloor(x.raw));
}
template <LaneNumber L>
[[nodiscard]] L rint(const L& x) {
  return L::wrap(packet::print(x.raw));
}
template <LaneNumber L>
[[nodiscard]] L sqrt(const L& x) {
  return L::wrap(packet::psqrt(x.raw));
}

template <LaneNumber L>
[[nodiscard]] L exp(const L& x) {
  if constexpr (L::Register::has_exp) {
    return L::wrap(packet::pexp(x.raw));
  } else {
    return detail::each_lane(x, [](Real auto v) { return std::exp(v); });
  }
}

template <LaneNumber L>
[[nodiscard]] L log(const L& x) {
  if constexpr (L::Register::has_log) {
    return L::wrap(packet::plog(x.raw));
  } else {
    return detail::each_lane(x, [](Real auto v) { return std::log(v); });
  }
}

/// Scaling log(1 + x) by x / ((1 + x) - 1) cancels the rounding of the sum.
template <LaneNumber L>
[[nodiscard]] L log1p(const L& x) {
  const L sum = 1 + x;
  return select(sum == 1 || sum == infinity, x, log(sum) * (x / (sum - 1)));
}

template <LaneNumber L>
[[nodiscard]] L sin(const L& x) {
  if constexpr (L::width == 1) {
    return std::sin(x.raw);
  } else {
    return detail::HalfTurns<L>(x).sin();
  }
}

template <LaneNumber L>
[[nodiscard]] L cos(const L& x) {
  if constexpr (L::width == 1) {
    return std::cos(x.raw);
  } else {
    return detail::HalfTurns<L>(x).cos();
  }
}

template <LaneNumber L>
[[nodiscard, gnu::always_inline]] inline L tanh(const L& x) {
  return detail::hyperbolic_tangent(x);
}

template <Operand A, Operand B>
  requires LanePair<A, B>
[[nodiscard]] Common<A, B> atan2(const A& rise, const B& run) {
  using L = Common<A, B>;
  const L& y = rise;
  const L& x = run;
  if constexpr (L::width == 1) {
    return std::atan2(y.raw, x.raw);
  } else {
    const auto steep = abs(y) > abs(x);
    const L octant = detail::first_octant_angle(select(steep, abs(x), abs(y)), select(steep, abs(y), abs(x)));
    const L quadrant = select(steep, pi / 2 - octant, octant);
    const L half = select(x < 0, pi - quadrant, quadrant);
    return select(y < 0, -half, half);
  }
}

template <LaneNumber L>
[[nodiscard]] L pow(const L& base, const L& exponent) {
  const L magnitude = select(exponent == 0, 1, exp(exponent * log(abs(base))));
  const L half = 0.5 * exponent;
  const L negative =
      select(rint(exponent) == exponent, select(rint(half) == half, magnitude, -magnitude), not_a_number);
  return select(base < 0, negative, select(base == 0 && exponent > 0, 0, magnitude));
}

template <LaneNumber L>
[[nodiscard]] L expm1(const L& x) {
  return detail::each_lane(x, [](Real auto v) { return std::expm1(v); });
}
template <LaneNumber L>
[[nodiscard]] L cbrt(const L& x) {
  return detail::each_lane(x, [](Real auto v) { return std::cbrt(v); });
}
template <LaneNumber L>
[[nodiscard]] L erf(const L& x) {
  return detail::each_lane(x, [](Real auto v) { return std::erf(v); });
}
template <LaneNumber L>
[[nodiscard]] L erfc(const L& x) {
  return detail::each_lane(x, [](Real auto v) { return std::erfc(v); });
}
template <LaneNumber L>
[[nodiscard]] L asinh(const L& x) {
  return detail::each_lane(x, [](Real auto v) { return std::asinh(v); });
}

}  // namespace costate
