#pragma once

#include <costate/policy/neural_policy.hpp>

// What a policy can know.

namespace costate {

/// Whether built-in features show a policy every state. What the user's own map shows is not known.
template <TrainablePolicy Policy>
inline constexpr bool sees_whole_state = [] {
  using Features = typename Policy::FeatureMap;
  if constexpr (BuiltInFeatures<Features>) {
    for (int i = 0; i < Policy::states; ++i) {
      if (!Features::is_observed(i)) return false;
    }
  }
  return BuiltInFeatures<Features>;
}();

/// Whether a policy reads the step number, or may.
template <TrainablePolicy Policy>
inline constexpr bool reads_time = [] {
  using Features = typename Policy::FeatureMap;
  if constexpr (BuiltInFeatures<Features>) {
    return has_feature<Features>(Feature::Kind::progress);
  } else {
    return !std::invocable<const Features&, Vector<double, Policy::states>>;
  }
}();

/// Whether open-loop solutions know something that a controller of this type cannot, so that the gap need not close.
template <std::copy_constructible C, ControlProblem P>
[[nodiscard]] bool is_clairvoyant(const P& problem) {
  if constexpr (TrainablePolicy<C>) {
    if (BuiltInFeatures<typename C::FeatureMap> && !sees_whole_state<C>) return true;
  }
  return problem.task().has_process_noise() || problem.task().has_sensor_noise() || P::parameter_size > 0 ||
         problem.has_reference_signal();
}

}  // namespace costate
