#pragma once

#include <array>

#include <costate/autodiff/functions.hpp>

namespace costate {

/// A value and its derivatives along `Directions` directions (forward mode). `V` may be any number, so duals ride on
/// lanes, and a dual of duals carries second derivatives.
template <Number V, int Directions>
struct Dual : DerivativeScalar<Dual<V, Directions>, V> {
  using Truth = typename DerivativeScalar<Dual, V>::Truth;

  Dual() = default;

  /// A constant.
  template <Operand U>
    requires Plain<U> || std::same_as<U, V>
  Dual(const U& constant) : value(static_cast<V>(constant)) {  // NOLINT(google-explicit-constructor)
    tangent.fill(static_cast<V>(0));
  }

  /// The variable that moves along `direction`; a constant if there is no such direction.
  Dual(const V& at, int direction) : Dual(at) {
    if (direction >= 0 && direction < Directions) tangent.data()[direction] = static_cast<V>(1);
  }

  template <Number Slope>
  [[nodiscard]] static Dual chain(const V& result, const Dual& a, const Slope& by_a) {
    return build(result, [&](std::size_t i) { return by_a * a.tangent[i]; });
  }

  template <Number SlopeA, Number SlopeB>
  [[nodiscard]] static Dual chain(const V& result, const Dual& a, const SlopeA& by_a, const Dual& b,
                                  const SlopeB& by_b) {
    return build(result, [&](std::size_t i) { return by_a * a.tangent[i] + by_b * b.tangent[i]; });
  }

  [[nodiscard]] static Dual choose(const Truth& truth, const Dual& a, const Dual& b) {
    return build(select(truth, a.value, b.value),
                 [&](std::size_t i) { return select(truth, a.tangent[i], b.tangent[i]); });
  }

  V value;
  std::array<V, Directions> tangent;

 private:
  template <std::invocable<std::size_t> Tangent>
  [[nodiscard, gnu::always_inline]] static Dual build(const V& result, const Tangent& entry) {
    Dual dual;
    dual.value = result;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Directions; ++i) dual.tangent[i] = entry(i);
    return dual;
  }
};

}  // namespace costate
