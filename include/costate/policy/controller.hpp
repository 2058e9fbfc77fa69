#pragma once

#include <functional>

#include <costate/system/context.hpp>

namespace costate {

/// Anything that gives a control: `controller(x)` or `controller(x, at)`, on doubles. It may keep state, as a PID
/// does; each rollout works on its own copy. `at.reference` is r[k + 1].
template <class C, int States, int References = 0>
concept Controller =
    std::copy_constructible<C> && CallableWithContext<C, Context<double, References>, Vector<double, States>>;

/// A controller to hand to many rollouts: a reference to it if it is large and says that it keeps no state, with
/// `static constexpr bool stateless = true`, and otherwise a copy.
template <Object C>
[[nodiscard]] auto shared(const C& controller) {
  if constexpr (requires { requires C::stateless; }) {
    return std::cref(controller);
  } else {
    return controller;
  }
}

/// The control that any controller asks for.
template <int Controls, Object C, int States, int References>
[[nodiscard]] Vector<double, Controls> control_from(C& controller, const Vector<double, States>& x,
                                                    const Context<double, References>& at) {
  static_assert(Controller<C, States, References>,
                "costate: a controller must be copyable, and callable as controller(x) or controller(x, at) on a "
                "Vector<double, states>");
  const auto u = detail::as_vector<double>(call_with_context(controller, at, x));
  static_assert(decltype(u)::RowsAtCompileTime == Controls,
                "costate: a controller must return a Vector<double, controls>, or a number if there is one control");
  return u;
}

}  // namespace costate
