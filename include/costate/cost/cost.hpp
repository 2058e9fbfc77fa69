#pragma once

#include <costate/system/context.hpp>

// What a cost is, and the calls through which every method reaches one. There is no factor ½ anywhere.

namespace costate {

/// L = `cost(x, u)` or `cost(x, u, at)`: a rate for a continuous plant, and a sum's term for a discrete one.
template <class C, int States, int Controls, class T = double, class At = Context<T>>
concept StageCost = CallableWithContext<const C, At, Vector<T, States>, Vector<T, Controls>>;

/// φ = `cost(x)` or `cost(x, at)`, at the last step.
template <class C, int States, class T = double, class At = Context<T>>
concept TerminalCost = CallableWithContext<const C, At, Vector<T, States>>;

/// L = `state_cost(x)` + uᵀ `control_weight()` u: the form that policy iteration needs.
template <class C, int States, int Controls, class T = double>
concept SeparableCost = requires(const C& cost, const Vector<T, States>& x) {
  { cost.state_cost(x) } -> std::convertible_to<T>;
  { cost.control_weight() } -> std::convertible_to<Matrix<double, Controls, Controls>>;
};

/// No terminal cost.
struct NoCost {
  template <Number T, int States>
  T operator()(const Vector<T, States>& /*x*/) const {
    return static_cast<T>(0);
  }
};

/// vᵀ W v for a symmetric W. Zeros in W cost nothing.
template <Number T, int Size>
[[nodiscard]] T quadratic_form(const Matrix<double, Size, Size>& weight, const Vector<T, Size>& v) {
  using S = ScalarOf<T>;
  auto sum = static_cast<T>(0);
  for (int j = 0; j < Size; ++j) {
    if (weight(j, j) != 0) sum += static_cast<S>(weight(j, j)) * square(v[j]);
    for (int i = j + 1; i < Size; ++i) {
      const double cross = weight(i, j) + weight(j, i);
      if (cross != 0) sum += static_cast<S>(cross) * v[i] * v[j];
    }
  }
  return sum;
}

namespace detail {

template <Number T, Object Value>
[[nodiscard]] T as_cost(const Value& result) {
  static_assert(decltype(as_vector<T>(result))::RowsAtCompileTime == 1, "costate: a cost must return one number");
  return as_vector<T>(result)[0];
}

}  // namespace detail

template <Object C, Number T, int States, int Controls, ContextType At = Context<T>>
[[nodiscard]] T stage_cost(const C& cost, const Vector<T, States>& x, const Vector<T, Controls>& u, const At& at = {}) {
  if constexpr (StageCost<C, States, Controls, T, At>) {
    return detail::as_cost<T>(call_with_context(cost, at, x, u));
  } else if constexpr (SeparableCost<C, States, Controls, T>) {
    return cost.state_cost(x) + quadratic_form<T, Controls>(cost.control_weight(), u);
  } else {
    static_assert(detail::never<C>,
                  "costate: a stage cost must be callable, when const, as cost(x, u) or cost(x, u, at) on any scalar "
                  "type: [](const auto& x, const auto& u) { ... }. Wrap one for double alone in black_box_cost(cost).");
    return {};
  }
}

template <Object C, Number T, int States, ContextType At = Context<T>>
[[nodiscard]] T terminal_cost(const C& cost, const Vector<T, States>& x, const At& at = {}) {
  if constexpr (TerminalCost<C, States, T, At>) {
    return detail::as_cost<T>(call_with_context(cost, at, x));
  } else {
    static_assert(detail::never<C>,
                  "costate: a terminal cost must be callable, when const, as cost(x) or cost(x, at) on any scalar "
                  "type: [](const auto& x) { ... }. Wrap one for double alone in black_box_terminal_cost(cost).");
    return {};
  }
}

}  // namespace costate
