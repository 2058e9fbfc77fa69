#pragma once

#include <costate/autodiff/lift.hpp>
#include <costate/core/samplers.hpp>
#include <costate/system/plant.hpp>

namespace costate {

namespace detail {

/// Code in plain double is called by one thread at a time unless it has `static constexpr bool thread_safe = true`.
template <Object T>
inline constexpr bool declared_thread_safe = requires { requires T::thread_safe; };

/// `call(x, u, at)` in plain double, as a function of the stacked (x, u), with the context's numbers as constants.
template <Object Owner, int States, int Controls, int Outputs, ContextType At, Object Call>
struct PlainCall {
  static constexpr int inputs = States + Controls, outputs = Outputs;
  static constexpr int constants = At::reference_size + At::parameter_size;
  using PlainContext = Context<double, At::reference_size, At::parameter_size>;

  [[nodiscard]] PlainContext context(const Vector<double, constants>& c) const {
    return {at.step, at.time, slice<0, At::reference_size>(c), slice<At::reference_size, At::parameter_size>(c)};
  }

  [[nodiscard]] Vector<double, outputs> value(const Vector<double, inputs>& xu,
                                              const Vector<double, constants>& c) const {
    return as_vector<double>(call(slice<0, States>(xu), slice<States, Controls>(xu), context(c)));
  }

  [[nodiscard]] Matrix<double, outputs, inputs> jacobian(const Vector<double, inputs>& xu,
                                                         const Vector<double, constants>& c) const {
    const Vector<double, States> x = slice<0, States>(xu);
    const Vector<double, Controls> u = slice<States, Controls>(xu);
    if constexpr (requires { owner.jacobian(x, u, context(c)); }) {
      return owner.jacobian(x, u, context(c));
    } else if constexpr (requires { owner.jacobian(x, u); }) {
      return owner.jacobian(x, u);
    } else {
      Vector<double, inputs> scale = Vector<double, inputs>::Ones();
      if constexpr (requires { owner.typical_sizes(); }) scale = owner.typical_sizes();
      return finite_difference([&](const Vector<double, inputs>& point) { return value(point, c); }, xu, 6e-6, scale);
    }
  }

  const Owner& owner;
  const At& at;
  const Call& call;
};

template <int Outputs, Object Owner, Number T, int States, int Controls, ContextType At, Object Call>
[[nodiscard]] Vector<T, Outputs> call_plain(const Owner& owner, const Vector<T, States>& x,
                                            const Vector<T, Controls>& u, const At& at, const Call& call) {
  const PlainCall<Owner, States, Controls, Outputs, At, Call> plain{owner, at, call};
  // A lambda or the user's own wrapper hides the flag, and so gets every thread.
  [[maybe_unused]] const auto turn = [] {
    if constexpr (declared_thread_safe<Owner>) {
      return nullptr;
    } else {
      return take_turn();
    }
  }();
  return lift(plain, stack(x, u), stack(at.reference, at.parameters));
}

}  // namespace detail

/// A plant written for double alone, made usable everywhere. It is called once a lane. Derivatives come from its
/// `jacobian(x, u)`, the matrix [∂f/∂x ∂f/∂u], or else from central differences, whose steps follow its optional
/// `typical_sizes()` of (x, u).
template <Plant P>
class BlackBox {
 public:
  static constexpr int states = P::states, controls = P::controls;
  static constexpr bool thread_safe = detail::declared_thread_safe<P>;

  explicit BlackBox(P plant) : plant_(std::move(plant)) {}

  template <Number T, ContextType At = Context<T>>
    requires DiscretePlant<P, double, Context<double, At::reference_size, At::parameter_size>>
  [[nodiscard]] State<P, T> step(const Vector<T, states>& x, const Vector<T, controls>& u, const At& at = {}) const {
    return equation(x, u, at);
  }

  template <Number T, ContextType At = Context<T>>
    requires ContinuousPlant<P, double, Context<double, At::reference_size, At::parameter_size>>
  [[nodiscard]] State<P, T> derivative(const Vector<T, states>& x, const Vector<T, controls>& u,
                                       const At& at = {}) const {
    return equation(x, u, at);
  }

  [[nodiscard]] double period() const
    requires SampledPlant<P>
  {
    return plant_.period();
  }

  Status validate() const { return costate::validate(plant_); }

 private:
  template <Number T, ContextType At>
  [[nodiscard]] State<P, T> equation(const State<P, T>& x, const Control<P, T>& u, const At& at) const {
    return detail::call_plain<states>(plant_, x, u, at,
                                      [&](const State<P>& state, const Control<P>& control, const ContextType auto& c) {
                                        return dynamics(plant_, state, control, c);
                                      });
  }

  P plant_;
};

template <Object P>
[[nodiscard]] auto black_box(P plant) {
  if constexpr (check_plant_sizes<P>()) return BlackBox<P>(std::move(plant));
}

}  // namespace costate
