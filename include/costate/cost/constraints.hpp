#pragma once

#include <costate/core/parallel.hpp>
#include <costate/core/samplers.hpp>
#include <costate/cost/cost.hpp>

namespace costate {

struct NoConstraints {};

/// State constraints c(x) ≤ 0, where `function(x)` or `function(x, at)` gives one c or a vector of them. They are
/// soft: each adds weight · max(c, 0)² to the stage cost.
template <Object Function>
struct SoftConstraints {
  static constexpr bool thread_safe = costate::thread_safe<Function>;

  template <Number T, int States, ContextType At>
  [[nodiscard]] auto values(const Vector<T, States>& x, const At& at) const {
    static_assert(CallableWithContext<const Function, At, Vector<T, States>>,
                  "costate: constraints must be callable as c(x) or c(x, at) on any scalar type");
    return detail::as_vector<T>(call_with_context(function, at, x));
  }

  template <Number T, int States, ContextType At>
  [[nodiscard]] T penalty(const Vector<T, States>& x, const At& at) const {
    auto sum = static_cast<T>(0);
    for (const T& value : values(x, at)) sum += square(max(value, 0));
    return static_cast<ScalarOf<T>>(weight) * sum;
  }

  Status validate() const {
    return first_failure(
        {require(weight > 0 && weight < infinity, "the constraint weight", weight, "positive and finite"),
         costate::validate(function)});
  }

  Function function;
  double weight;
};

/// The constraint low ≤ x ≤ high. Use ±infinity for a side that is free.
template <int States>
struct StateBounds {
  StateBounds(const Values<States>& lowest, const Values<States>& highest) : low(lowest.vector), high(highest.vector) {}

  template <Number T>
  Vector<T, States> operator()(const Vector<T, States>& x) const {
    using S = ScalarOf<T>;
    return make_vector<States>(
        [&](int i) { return max(static_cast<S>(low[i]) - x[i], x[i] - static_cast<S>(high[i])); });
  }

  Status validate() const {
    return require((low.array() <= high.array()).all(), "the lower state bound", low, "at most ", high);
  }

  Vector<double, States> low, high;
};

/// The constraint that the first `Dimensions` states, a position, stay out of a ball. Its value is the depth inside.
template <int Dimensions>
struct Obstacle {
  Obstacle(const Values<Dimensions>& at, double size) : centre(at.vector), radius(size) {}

  template <Number T, int States>
  T operator()(const Vector<T, States>& x) const {
    return static_cast<ScalarOf<T>>(radius) - (slice<0, Dimensions>(x) - convert<T>(centre)).norm();
  }

  Status validate() const {
    return first_failure(
        {require_finite("the obstacle's centre", centre),
         require(radius > 0 && radius < infinity, "the obstacle's radius", radius, "positive and finite")});
  }

  Vector<double, Dimensions> centre;
  double radius;
};

}  // namespace costate
