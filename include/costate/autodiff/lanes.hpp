#pragma once

#include <array>

#include <costate/autodiff/eigen_support.hpp>
#include <costate/core/packet.hpp>

namespace costate {

/// One number for each of `Width` trajectories, in a SIMD register. With one lane it is a float or double that
/// keeps its precision when it meets a double literal or matrix.
template <Real S, int Width = packet::native_width<S>>
struct Lanes : ActiveNumber {
  using Scalar = S;
  using Register = packet::Register<S, Width>;
  using Raw = typename Register::Type;
  static constexpr int width = Width;

  /// All bits set in each lane where a comparison holds.
  struct Bits {
    Raw raw;
    friend Bits operator&&(const Bits& a, const Bits& b) { return {packet::pand(a.raw, b.raw)}; }
    friend Bits operator||(const Bits& a, const Bits& b) { return {packet::por(a.raw, b.raw)}; }
    friend Bits operator!(const Bits& a) { return {packet::pandnot(packet::ptrue(a.raw), a.raw)}; }
  };
  using Truth = std::conditional_t<Width == 1, bool, Bits>;

  Lanes() = default;
  template <Plain U>
  Lanes(U everywhere) : raw(Register::broadcast(static_cast<S>(everywhere))) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] static Lanes wrap(const Raw& raw) {
    Lanes result;
    result.raw = raw;
    return result;
  }
  [[nodiscard]] static Lanes load(const S* from) { return wrap(Register::load(from)); }
  void store(S* to) const { packet::pstoreu(to, raw); }

  /// The lanes `entry(0)`, `entry(1)` and so on.
  template <std::invocable<int> Entry>
  [[nodiscard]] static Lanes generate(const Entry& entry) {
    std::array<S, Width> values;
    for (int lane = 0; lane < Width; ++lane) values.data()[lane] = static_cast<S>(entry(lane));
    return load(values.data());
  }

  [[nodiscard]] S operator[](int lane) const { return spill().data()[lane]; }
  void set(int lane, S value) {
    std::array<S, Width> values = spill();
    values.data()[lane] = value;
    *this = load(values.data());
  }
  [[nodiscard]] S sum() const { return packet::predux(raw); }

  [[nodiscard]] static Truth less(const Lanes& a, const Lanes& b) {
    if constexpr (Width == 1) {
      return a.raw < b.raw;
    } else {
      return {packet::pcmp_lt(a.raw, b.raw)};
    }
  }
  [[nodiscard]] static Truth less_equal(const Lanes& a, const Lanes& b) {
    if constexpr (Width == 1) {
      return a.raw <= b.raw;
    } else {
      return {packet::pcmp_le(a.raw, b.raw)};
    }
  }
  [[nodiscard]] static Truth equal(const Lanes& a, const Lanes& b) {
    if constexpr (Width == 1) {
      return a.raw == b.raw;
    } else {
      return {packet::pcmp_eq(a.raw, b.raw)};
    }
  }
  [[nodiscard]] static Lanes choose(const Truth& truth, const Lanes& a, const Lanes& b) {
    if constexpr (Width == 1) {
      return truth ? a : b;
    } else {
      return wrap(packet::pselect(truth.raw, a.raw, b.raw));
    }
  }

  friend Lanes operator-(const Lanes& a) { return wrap(packet::pnegate(a.raw)); }

  Raw raw;

 private:
  [[nodiscard]] std::array<S, Width> spill() const {
    std::array<S, Width> values;
    store(values.data());
    return values;
  }
};

template <class T>
concept LaneNumber = Active<T> && std::same_as<T, Lanes<typename T::Scalar, T::width>>;

/// Two lane numbers of one type, or one of them and a literal.
template <class A, class B>
concept LanePair = ActivePair<A, B> && (LaneNumber<A> || LaneNumber<B>);

template <Operand A, Operand B>
  requires LanePair<A, B>
[[nodiscard]] Common<A, B> operator+(const A& a, const B& b) {
  using L = Common<A, B>;
  return L::wrap(packet::padd(L(a).raw, L(b).raw));
}
template <Operand A, Operand B>
  requires LanePair<A, B>
[[nodiscard]] Common<A, B> operator-(const A& a, const B& b) {
  using L = Common<A, B>;
  return L::wrap(packet::psub(L(a).raw, L(b).raw));
}
template <Operand A, Operand B>
  requires LanePair<A, B>
[[nodiscard]] Common<A, B> operator*(const A& a, const B& b) {
  using L = Common<A, B>;
  return L::wrap(packet::pmul(L(a).raw, L(b).raw));
}
template <Operand A, Operand B>
  requires LanePair<A, B>
[[nodiscard]] Common<A, B> operator/(const A& a, const B& b) {
  using L = Common<A, B>;
  return L::wrap(packet::pdiv(L(a).raw, L(b).raw));
}

/// a b + c, fused where the processor can.
template <LaneNumber L>
[[nodiscard]] L multiply_add(const L& a, const std::type_identity_t<L>& b, const std::type_identity_t<L>& c) {
  return L::wrap(packet::pmadd(a.raw, b.raw, c.raw));
}

template <LaneNumber L>
[[nodiscard]] bool any(const Mask<L>& mask) {
  return select(mask, 1, 0).sum() > 0;
}

template <LaneNumber L>
[[nodiscard]] bool all(const Mask<L>& mask) {
  return !any(!mask);
}

/// One lane of a vector, in double.
template <LaneNumber L, int Size>
[[nodiscard]] Vector<double, Size> lane_of(const Vector<L, Size>& values, int lane) {
  return make_vector<Size>([&](int i) { return static_cast<double>(values.data()[i][lane]); });
}

template <LaneNumber L, int Size>
void set_lane(Vector<L, Size>& values, int lane, const Vector<double, Size>& entries) {
  for (int i = 0; i < Size; ++i) values.data()[i].set(lane, static_cast<typename L::Scalar>(entries.data()[i]));
}

/// The type that user code is called on for a single trajectory in precision `S`.
template <Real S>
using Single = Lanes<S, 1>;

/// The type that it is called on for a batch: two registers of trajectories, where the build has SIMD at all.
template <Real S>
using Block = Lanes<S, packet::native_width<S> == 1 ? 1 : 2 * packet::native_width<S>>;

/// The values of a one-lane vector.
template <Real S, int Size>
[[nodiscard]] Vector<S, Size> unwrap(const Vector<Single<S>, Size>& values) {
  return make_vector<Size>([&](int i) { return values.data()[i].raw; });
}

}  // namespace costate
