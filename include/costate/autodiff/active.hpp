#pragma once

#include <costate/core/math.hpp>

// What lanes and derivative scalars share: comparisons, select, compound assignment and helpful errors.
// Each active type supplies the static functions less, less_equal, equal and choose.

namespace costate {

/// The base of every active number. Its one job is to turn `std::sin(x)` into an error that gives the remedy.
struct ActiveNumber {
  static constexpr bool is_active = true;

  template <std::same_as<double> Target>
  operator Target() const {  // NOLINT(google-explicit-constructor)
    static_assert(detail::never<Target>,
                  "costate: a state or control is not a double here. Write sin(x), not std::sin(x), and hold results "
                  "in T or auto. For code that needs doubles, use black_box() or black_box_cost().");
    return {};
  }
};

/// The result of comparing active numbers: one truth value a lane. Combine with &&, || and !; use with `select`.
template <Active T>
struct Mask {
  typename T::Truth truth;

  template <std::same_as<bool> Target>
  operator Target() const {  // NOLINT(google-explicit-constructor)
    static_assert(detail::never<Target>,
                  "costate: templated code cannot branch on a state or control. Replace `if` and `?:` with "
                  "select(x > 0, a, b), min, max or clamp, and Eigen's solvers with solve_positive_definite or "
                  "solve_general. For code that must branch, use black_box() or black_box_cost().");
    return {};
  }

  friend Mask operator&&(const Mask& a, const Mask& b) { return {a.truth && b.truth}; }
  friend Mask operator||(const Mask& a, const Mask& b) { return {a.truth || b.truth}; }
  friend Mask operator!(const Mask& a) { return {!a.truth}; }
  friend Mask operator&&(const Mask& a, std::same_as<bool> auto b) { return b ? a : a && !a; }
  friend Mask operator||(const Mask& a, std::same_as<bool> auto b) { return b ? a || !a : a; }
  friend Mask operator&&(std::same_as<bool> auto a, const Mask& b) { return b && a; }
  friend Mask operator||(std::same_as<bool> auto a, const Mask& b) { return b || a; }
};

/// Two active numbers of one type, or one of them and a literal.
template <class A, class B>
concept ActivePair = (Active<A> && (std::same_as<A, B> || Plain<B>)) || (Plain<A> && Active<B>);

template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Mask<Common<A, B>> operator<(const A& a, const B& b) {
  return {Common<A, B>::less(a, b)};
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Mask<Common<A, B>> operator<=(const A& a, const B& b) {
  return {Common<A, B>::less_equal(a, b)};
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Mask<Common<A, B>> operator>(const A& a, const B& b) {
  return b < a;
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Mask<Common<A, B>> operator>=(const A& a, const B& b) {
  return b <= a;
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Mask<Common<A, B>> operator==(const A& a, const B& b) {
  return {Common<A, B>::equal(a, b)};
}
template <Operand A, Operand B>
  requires ActivePair<A, B>
[[nodiscard]] Mask<Common<A, B>> operator!=(const A& a, const B& b) {
  return {!Common<A, B>::equal(a, b)};
}

/// `a` where the condition holds and `b` elsewhere. A NaN in the other one reaches neither value nor derivative.
template <Active T>
[[nodiscard]] T select(const Mask<T>& condition, const std::type_identity_t<T>& a, const std::type_identity_t<T>& b) {
  return T::choose(condition.truth, a, b);
}

/// The same choice between whole vectors.
template <Object Condition, MatrixLike A, VectorOfSize<A::RowsAtCompileTime> B>
[[nodiscard]] auto select(const Condition& condition, const A& a, const B& b) {
  return make_vector<A::RowsAtCompileTime>([&](int i) { return select(condition, a[i], b[i]); });
}

template <Active T>
[[nodiscard]] T operator+(const T& a) {
  return a;
}
template <Active T, Operand B>
T& operator+=(T& a, const B& b) {
  return a = a + b;
}
template <Active T, Operand B>
T& operator-=(T& a, const B& b) {
  return a = a - b;
}
template <Active T, Operand B>
T& operator*=(T& a, const B& b) {
  return a = a * b;
}
template <Active T, Operand B>
T& operator/=(T& a, const B& b) {
  return a = a / b;
}

}  // namespace costate
