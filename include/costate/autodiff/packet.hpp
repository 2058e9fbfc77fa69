#pragma once

#include <costate/core/types.hpp>

// The library's only use of Eigen::internal: its portable SIMD instructions. Each also takes a plain float or double.

namespace costate::packet {

// NOLINTBEGIN(misc-unused-using-decls)
using Eigen::internal::pabs;
using Eigen::internal::padd;
using Eigen::internal::pand;
using Eigen::internal::pandnot;
using Eigen::internal::pcmp_eq;
using Eigen::internal::pcmp_le;
using Eigen::internal::pcmp_lt;
using Eigen::internal::pdiv;
using Eigen::internal::pexp;
using Eigen::internal::pfloor;
using Eigen::internal::ploadu;
using Eigen::internal::plog;
using Eigen::internal::pmadd;
using Eigen::internal::pmax;
using Eigen::internal::pmin;
using Eigen::internal::pmul;
using Eigen::internal::pnegate;
using Eigen::internal::por;
using Eigen::internal::predux;
using Eigen::internal::print;
using Eigen::internal::pselect;
using Eigen::internal::pset1;
using Eigen::internal::psqrt;
using Eigen::internal::pstoreu;
using Eigen::internal::psub;
using Eigen::internal::ptrue;
// NOLINTEND(misc-unused-using-decls)

/// How many numbers fit the widest register that the build may use.
template <Real S>
inline constexpr int native_width = Eigen::internal::packet_traits<S>::size;

#if defined(EIGEN_VECTORIZE_AVX512) || EIGEN_ARCH_ARM64
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

template <Real S, int Width>
struct Register {
  static_assert(Width == native_width<S>, "costate: lanes are one wide, or as wide as a SIMD register");
  using Type = typename Eigen::internal::packet_traits<S>::type;
  static constexpr bool has_exp = Eigen::internal::packet_traits<S>::HasExp != 0;
  static constexpr bool has_log = Eigen::internal::packet_traits<S>::HasLog != 0;
};

template <Real S>
struct Register<S, 1> {
  using Type = S;
  static constexpr bool has_exp = false;
  static constexpr bool has_log = false;
};

}  // namespace costate::packet
