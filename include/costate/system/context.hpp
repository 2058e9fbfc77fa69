#pragma once

#include <costate/autodiff/derivatives.hpp>

namespace costate {

/// The optional last argument of plants, costs, feature maps and policies. Take it as `const auto& at`.
template <Number T, int References = 0, int Parameters = 0>
struct Context {
  using Value = T;
  static constexpr int reference_size = References, parameter_size = Parameters;

  int step = 0;                      ///< k
  double time = 0;                   ///< k · period, and later within an integrator's step; k for a discrete plant
  Vector<T, References> reference;   ///< r[k]; a policy sees r[k + 1], the reference that it should reach next
  Vector<T, Parameters> parameters;  ///< drawn once a trajectory; a policy does not see them

  /// The same data as constants of type `U`.
  template <Number U>
  [[nodiscard]] Context<U, References, Parameters> as() const {
    return {step, time, convert<U>(reference), convert<U>(parameters)};
  }
};

template <class T>
concept ContextType = std::same_as<T, Context<typename T::Value, T::reference_size, T::parameter_size>>;

/// `function(arguments..., at)` if it takes a context, and `function(arguments...)` if not.
template <Object Function, ContextType At, Object... Arguments>
[[nodiscard]] auto call_with_context(Function& function, const At& at, const Arguments&... arguments) {
  if constexpr (std::invocable<Function&, const Arguments&..., const At&>) {
    return function(arguments..., at);
  } else {
    return function(arguments...);
  }
}

/// Callable on `Arguments`, with or without a context after them.
template <class Function, class At, class... Arguments>
concept CallableWithContext =
    std::invocable<Function&, const Arguments&..., const At&> || std::invocable<Function&, const Arguments&...>;

}  // namespace costate
