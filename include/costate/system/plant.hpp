#pragma once

#include <costate/core/parallel.hpp>
#include <costate/system/context.hpp>

// What a plant is, and the two calls through which every method reaches one.

namespace costate {

/// Has `static constexpr int states` and `controls`.
template <class P>
concept Plant = requires {
  requires P::states > 0;
  requires P::controls > 0;
};

template <Plant P, Number T = double>
using State = Vector<T, P::states>;

template <Plant P, Number T = double>
using Control = Vector<T, P::controls>;

namespace detail {

template <class P, class T, class... At>
concept HasStep =
    requires(const P& p, const State<P, T>& x, const Control<P, T>& u, const At&... at) { p.step(x, u, at...); };

template <class P, class T, class... At>
concept HasDerivative =
    requires(const P& p, const State<P, T>& x, const Control<P, T>& u, const At&... at) { p.derivative(x, u, at...); };

}  // namespace detail

/// x[k + 1] = `step(x, u)` or `step(x, u, at)`.
template <class P, class T = double, class At = Context<T>>
concept DiscretePlant = Plant<P> && (detail::HasStep<P, T> || detail::HasStep<P, T, At>);

/// Has `input_matrix(x)`, the g(x) of ẋ = f(x) + g(x) u: all that policy iteration needs to know of a plant.
template <class P, class T = double>
concept InputModel = Plant<P> && requires(const P& p, const State<P, T>& x) {
  { p.input_matrix(x) } -> MatrixLike;
};

/// ẋ = `drift(x)` + `input_matrix(x)` u.
template <class P, class T = double>
concept ControlAffinePlant = InputModel<P, T> && requires(const P& p, const State<P, T>& x) { p.drift(x); };

/// ẋ = `derivative(x, u)` or `derivative(x, u, at)`, or a control-affine plant.
template <class P, class T = double, class At = Context<T>>
concept ContinuousPlant =
    Plant<P> && (detail::HasDerivative<P, T> || detail::HasDerivative<P, T, At> || ControlAffinePlant<P, T>);

/// A discrete plant that samples a continuous one every `period()` seconds. Its stage cost is a rate.
template <class P>
concept SampledPlant = Plant<P> && requires(const P& p) {
  { p.period() } -> std::convertible_to<double>;
};

/// Seconds a step; 1 for a plant that is discrete by nature.
template <Plant P>
[[nodiscard]] double period_of([[maybe_unused]] const P& plant) {
  if constexpr (SampledPlant<P>) {
    return plant.period();
  } else {
    return 1;
  }
}

/// Names the first size that a would-be plant lacks.
template <Object P>
[[nodiscard]] consteval bool check_plant_sizes() {
  static_assert(
      requires { requires P::states > 0; }, "costate: a plant needs `static constexpr int states`, at least 1");
  static_assert(
      requires { requires P::controls > 0; }, "costate: a plant needs `static constexpr int controls`, at least 1");
  return Plant<P>;
}

namespace detail {

template <Plant P, Number T, Object Value>
[[nodiscard]] State<P, T> as_state(const Value& result) {
  static_assert(decltype(as_vector<T>(result))::RowsAtCompileTime == P::states,
                "costate: a plant must return a Vector<T, states>; one with a single state may return a T");
  return as_vector<T>(result);
}

}  // namespace detail

/// x[k + 1].
template <Plant P, Number T, ContextType At = Context<T>>
[[nodiscard]] State<P, T> next_state(const P& plant, const Vector<T, P::states>& x, const Vector<T, P::controls>& u,
                                     const At& at = {}) {
  if constexpr (detail::HasStep<P, T, At>) {
    return detail::as_state<P, T>(plant.step(x, u, at));
  } else if constexpr (detail::HasStep<P, T>) {
    return detail::as_state<P, T>(plant.step(x, u));
  } else {
    static_assert(detail::never<P>,
                  "costate: a discrete plant needs `template <class T> Vector<T, states> step(x, u) const`. Wrap a "
                  "continuous plant in rk4(plant, period), and one written for double alone in black_box(plant).");
    return x;
  }
}

/// ẋ.
template <Plant P, Number T, ContextType At = Context<T>>
[[nodiscard]] State<P, T> state_derivative(const P& plant, const Vector<T, P::states>& x,
                                           const Vector<T, P::controls>& u, const At& at = {}) {
  if constexpr (detail::HasDerivative<P, T, At>) {
    return detail::as_state<P, T>(plant.derivative(x, u, at));
  } else if constexpr (detail::HasDerivative<P, T>) {
    return detail::as_state<P, T>(plant.derivative(x, u));
  } else if constexpr (ControlAffinePlant<P, T>) {
    return detail::as_state<P, T>(plant.drift(x)) + plant.input_matrix(x) * u;
  } else {
    static_assert(detail::never<P>,
                  "costate: a continuous plant needs `template <class T> Vector<T, states> derivative(x, u) const`, "
                  "or drift(x) and input_matrix(x). Wrap one written for double alone in black_box(plant).");
    return x;
  }
}

/// The plant's own equation: x[k + 1] if it is discrete, and ẋ if it is continuous.
template <Plant P, Number T, ContextType At = Context<T>>
[[nodiscard]] State<P, T> dynamics(const P& plant, const Vector<T, P::states>& x, const Vector<T, P::controls>& u,
                                   const At& at = {}) {
  if constexpr (DiscretePlant<P, T, At>) {
    return next_state(plant, x, u, at);
  } else {
    return state_derivative(plant, x, u, at);
  }
}

/// `dynamics` as a function of the stacked vector (x, u), for differentiating.
template <Plant P, ContextType At = Context<double>>
[[nodiscard]] auto stacked_dynamics(const P& plant, const At& at = {}) {
  return [&plant, at]<Number T>(const Vector<T, P::states + P::controls>& xu) {
    return dynamics(plant, slice<0, P::states>(xu), slice<P::states, P::controls>(xu), at.template as<T>());
  };
}

}  // namespace costate
