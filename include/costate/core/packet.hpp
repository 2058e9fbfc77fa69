#pragma once

#include <costate/core/types.hpp>

// The library's only use of Eigen::internal: its portable SIMD instructions. Each also takes a plain float or double.

namespace costate::packet {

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

/// How many numbers fit the widest register that the build may use.
template <Real S>
inline constexpr int native_width = Eigen::internal::packet_traits<S>::size;

#if defined(EIGEN_VECTORIZE_AVX512) || EIGEN_ARCH_ARM64
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

/// Two registers that act as one. Their instructions interleave, which hides the latency of a plant's long chains.
template <Real S>
struct Pair {
  using P = typename Eigen::internal::packet_traits<S>::type;

  Pair() = default;
  Pair(const P& first, const P& second) : low(first), high(second) {}
  // A default copy moves half a register at a time, and the next load then stalls.
  Pair(const Pair& other) : low(other.low), high(other.high) {}
  Pair& operator=(const Pair& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    low = other.low;
    high = other.high;
    return *this;
  }

  P low, high;
};

#define COSTATE_ON_BOTH_1(name)                                  \
  template <Real S>                                              \
  [[gnu::always_inline]] inline Pair<S> name(const Pair<S>& a) { \
    return {name(a.low), name(a.high)};                          \
  }
#define COSTATE_ON_BOTH_2(name)                                                    \
  template <Real S>                                                                \
  [[gnu::always_inline]] inline Pair<S> name(const Pair<S>& a, const Pair<S>& b) { \
    return {name(a.low, b.low), name(a.high, b.high)};                             \
  }
#define COSTATE_ON_BOTH_3(name)                                                                      \
  template <Real S>                                                                                  \
  [[gnu::always_inline]] inline Pair<S> name(const Pair<S>& a, const Pair<S>& b, const Pair<S>& c) { \
    return {name(a.low, b.low, c.low), name(a.high, b.high, c.high)};                                \
  }
COSTATE_ON_BOTH_1(pabs)
COSTATE_ON_BOTH_1(pexp)
COSTATE_ON_BOTH_1(pfloor)
COSTATE_ON_BOTH_1(plog)
COSTATE_ON_BOTH_1(pnegate)
COSTATE_ON_BOTH_1(print)
COSTATE_ON_BOTH_1(psqrt)
COSTATE_ON_BOTH_1(ptrue)
COSTATE_ON_BOTH_2(padd)
COSTATE_ON_BOTH_2(pand)
COSTATE_ON_BOTH_2(pandnot)
COSTATE_ON_BOTH_2(pcmp_eq)
COSTATE_ON_BOTH_2(pcmp_le)
COSTATE_ON_BOTH_2(pcmp_lt)
COSTATE_ON_BOTH_2(pdiv)
COSTATE_ON_BOTH_2(pmax)
COSTATE_ON_BOTH_2(pmin)
COSTATE_ON_BOTH_2(pmul)
COSTATE_ON_BOTH_2(por)
COSTATE_ON_BOTH_2(psub)
COSTATE_ON_BOTH_3(pmadd)
COSTATE_ON_BOTH_3(pselect)
#undef COSTATE_ON_BOTH_1
#undef COSTATE_ON_BOTH_2
#undef COSTATE_ON_BOTH_3

template <Real S>
auto predux(const Pair<S>& a) {
  return predux(padd(a.low, a.high));
}

template <Real S>
void pstoreu(S* to, const Pair<S>& a) {
  pstoreu(to, a.low);
  pstoreu(to + native_width<S>, a.high);
}

template <Real S, int Width>
struct Register {
  static_assert(Width == native_width<S>, "costate: lanes are one wide, or as wide as one or two SIMD registers");
  using Type = typename Eigen::internal::packet_traits<S>::type;
  static Type broadcast(S value) { return pset1<Type>(value); }
  static Type load(const S* from) { return ploadu<Type>(from); }
  static constexpr bool has_exp = Eigen::internal::packet_traits<S>::HasExp != 0;
  static constexpr bool has_log = Eigen::internal::packet_traits<S>::HasLog != 0;
};

template <Real S>
struct Register<S, 1> {
  using Type = S;
  static Type broadcast(S value) { return value; }
  static Type load(const S* from) { return *from; }
  static constexpr bool has_exp = false;
  static constexpr bool has_log = false;
};

template <Real S, int Width>
  requires(Width == 2 * native_width<S>)
struct Register<S, Width> : Register<S, Width / 2> {
  using Half = Register<S, Width / 2>;
  using Type = Pair<S>;
  static Type broadcast(S value) { return {Half::broadcast(value), Half::broadcast(value)}; }
  static Type load(const S* from) { return {Half::load(from), Half::load(from + Width / 2)}; }
};

/// While one lives, this thread rounds subnormal results to zero. States and co-states decay into that range, where
/// x86 arithmetic can be a hundred times slower.
class FlushToZero {
#ifdef EIGEN_VECTORIZE_SSE
 public:
  FlushToZero() : before_(_MM_GET_FLUSH_ZERO_MODE()) { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _MM_SET_FLUSH_ZERO_MODE(before_); }

 private:
  unsigned before_;
#endif
};

}  // namespace costate::packet
