#pragma once

#include <string_view>

#include <costate/autodiff/functions.hpp>

namespace costate {

/// `value(x)`, and its derivative `slope(y)` in terms of y = value(x), so that a backward pass needs only outputs.
template <class A>
concept Activation = requires(const Lanes<float>& x) {
  { A::name } -> std::convertible_to<std::string_view>;
  { A::value(x) } -> std::same_as<Lanes<float>>;
  { A::slope(x) } -> std::same_as<Lanes<float>>;
};

struct Tanh {
  static constexpr std::string_view name = "tanh";
  template <Number T>
  [[nodiscard, gnu::always_inline]] static T value(const T& x) {
    return tanh(x);
  }
  template <Number T>
  [[nodiscard]] static T slope(const T& y) {
    return 1 - y * y;
  }
};

struct Sigmoid {
  static constexpr std::string_view name = "sigmoid";
  template <Number T>
  [[nodiscard]] static T value(const T& x) {
    constexpr ScalarOf<T> half = 0.5;
    return half + half * tanh(half * x);
  }
  template <Number T>
  [[nodiscard]] static T slope(const T& y) {
    return y * (1 - y);
  }
};

struct Relu {
  static constexpr std::string_view name = "relu";
  template <Number T>
  [[nodiscard]] static T value(const T& x) {
    return max(x, 0);
  }
  template <Number T>
  [[nodiscard]] static T slope(const T& y) {
    return select(y > 0, static_cast<T>(1), static_cast<T>(0));
  }
};

struct Softplus {
  static constexpr std::string_view name = "softplus";
  template <Number T>
  [[nodiscard]] static T value(const T& x) {
    return softplus(x);
  }
  template <Number T>
  [[nodiscard]] static T slope(const T& y) {
    return 1 - exp(-y);
  }
};

}  // namespace costate
