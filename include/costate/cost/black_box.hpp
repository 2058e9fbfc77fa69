#pragma once

#include <costate/cost/cost.hpp>
#include <costate/system/black_box.hpp>

namespace costate {

/// A stage cost written for double alone, differentiated as a `BlackBox` plant is.
template <Object C>
struct BlackBoxCost {
  static constexpr bool thread_safe = detail::declared_thread_safe<C>;

  template <Number T, int States, int Controls, ContextType At = Context<T>>
  T operator()(const Vector<T, States>& x, const Vector<T, Controls>& u, const At& at = {}) const {
    const auto call = [&](const Vector<double, States>& state, const Vector<double, Controls>& control,
                          const ContextType auto& c) { return stage_cost(cost, state, control, c); };
    return detail::call_plain<1>(cost, x, u, at, call)[0];
  }

  C cost;
};

/// The same for a terminal cost.
template <Object C>
struct BlackBoxTerminalCost {
  static constexpr bool thread_safe = detail::declared_thread_safe<C>;

  template <Number T, int States, ContextType At = Context<T>>
  T operator()(const Vector<T, States>& x, const At& at = {}) const {
    const auto call = [&](const Vector<double, States>& state, const Vector<double, 0>& /*control*/,
                          const ContextType auto& c) { return terminal_cost(cost, state, c); };
    return detail::call_plain<1>(cost, x, Vector<T, 0>(), at, call)[0];
  }

  C cost;
};

template <Object C>
[[nodiscard]] BlackBoxCost<C> black_box_cost(C cost) {
  return {std::move(cost)};
}

template <Object C>
[[nodiscard]] BlackBoxTerminalCost<C> black_box_terminal_cost(C cost) {
  return {std::move(cost)};
}

}  // namespace costate
