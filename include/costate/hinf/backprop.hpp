#pragma once

#include <costate/hinf/online.hpp>

namespace costate::hinf {

/// Equation (7): w += μᵢ εᵢ hᵢ.
template <ParametricModel Model>
struct GradientRule {
  using ModelType = Model;
  static constexpr std::string_view name = "backprop";
  static constexpr bool least_squares = false;

  explicit GradientRule(const Options& /*options*/) {}

  static Outcome propose(const Sample<Model>& sample, const Options& /*options*/, PerWeight<Model>& move) {
    sample.local.combine(sample.pull(), move);
    return Outcome::printed;
  }

  static void accept(const Sample<Model>& /*sample*/, Outcome /*outcome*/) {}
  static void clear() {}
  static void save(Checkpoint& /*checkpoint*/) {}
  static Status load(const Checkpoint& checkpoint) { return checkpoint.require_shape(0, 0, 0); }
};

/// Backpropagation, at O(n) a sample for n weights.
template <ParametricModel Model>
[[nodiscard]] Online<GradientRule<Model>> backprop(Model model, const Options& options = {}) {
  return {std::move(model), options};
}

/// LMS, equation (4): backpropagation on d = W x + v, from W = 0.
template <int Inputs, Real S = double, int Outputs = 1>
[[nodiscard]] auto lms(const Options& options = {}) {
  return backprop(LinearModel<S, Inputs, Outputs>(), options);
}

}  // namespace costate::hinf
