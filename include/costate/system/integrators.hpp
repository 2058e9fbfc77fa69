#pragma once

#include <array>

#include <costate/core/samplers.hpp>
#include <costate/system/plant.hpp>

namespace costate {

/// An explicit Runge-Kutta rule in which each stage looks ahead along the slope of the one before.
template <class Rule>
concept IntegrationRule = Rule::nodes.size() == Rule::weights.size() && Rule::order > 0;

struct Euler {
  static constexpr int order = 1;
  static constexpr std::array nodes{0.0};
  static constexpr std::array weights{1.0};
};

struct Rk4 {
  static constexpr int order = 4;
  static constexpr std::array nodes{0.0, 0.5, 0.5, 1.0};
  static constexpr std::array weights{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
};

/// Advances ẋ = `rate(x, t)` from `time` by `duration`, in `substeps` equal steps.
template <IntegrationRule Rule, Number T, int Size, std::invocable<const Vector<T, Size>&, double> Rate>
[[nodiscard]] Vector<T, Size> integrate(const Rate& rate, Vector<T, Size> x, double time, double duration,
                                        int substeps = 1) {
  using S = ScalarOf<T>;
  constexpr std::size_t stages = Rule::nodes.size();
  const double h = duration / substeps;
  for (int substep = 0; substep < substeps; ++substep) {
    const Vector<T, Size> start = x;
    Vector<T, Size> probe = x;
    // One copy of the plant's code serves every stage, which keeps compile time and the instruction cache small.
#pragma GCC unroll 1
    for (std::size_t stage = 0; stage < stages; ++stage) {
      const Vector<T, Size> slope = rate(probe, time + (substep + Rule::nodes[stage]) * h);
      const auto weight = static_cast<S>(Rule::weights[stage] * h);
      for (int i = 0; i < Size; ++i) x[i] += weight * slope[i];
      if (stage + 1 == stages) break;
      const auto reach = static_cast<S>(Rule::nodes[stage + 1] * h);
      for (int i = 0; i < Size; ++i) probe[i] = start[i] + reach * slope[i];
    }
  }
  return x;
}

/// A continuous plant sampled with its control held: a discrete plant.
template <Plant P, IntegrationRule Rule>
class Discretised {
 public:
  static constexpr int states = P::states, controls = P::controls;
  static constexpr bool thread_safe = costate::thread_safe<P>;
  static constexpr int max_substeps = 100'000;

  Discretised(P plant, double period, int substeps) : plant_(std::move(plant)), period_(period), substeps_(substeps) {}

  template <Number T, ContextType At = Context<T>>
  [[nodiscard]] State<P, T> step(const Vector<T, states>& x, const Vector<T, controls>& u, At at = {}) const {
    const auto rate = [&](const State<P, T>& state, double time) {
      at.time = time;
      return state_derivative(plant_, state, u, at);
    };
    return integrate<Rule>(rate, x, at.time, period_, substeps_);
  }

  [[nodiscard]] const P& continuous() const { return plant_; }
  [[nodiscard]] double period() const { return period_; }
  [[nodiscard]] int substeps() const { return substeps_; }

  Status validate() const {
    return first_failure(
        {require(period_ > 0 && period_ < infinity, "the period", period_, "positive and finite"),
         require(substeps_ >= 1 && substeps_ <= max_substeps, "substeps", substeps_, "from 1 to ", max_substeps),
         costate::validate(plant_)});
  }

 private:
  P plant_;
  double period_;
  int substeps_;
};

/// Samples a continuous plant every `period` seconds by the classical fourth-order Runge-Kutta rule.
template <Object P>
[[nodiscard]] auto rk4(P plant, double period, int substeps = 1) {
  if constexpr (check_plant_sizes<P>()) return Discretised<P, Rk4>(std::move(plant), period, substeps);
}

/// Samples a continuous plant every `period` seconds by Euler's first-order rule.
template <Object P>
[[nodiscard]] auto euler(P plant, double period, int substeps = 1) {
  if constexpr (check_plant_sizes<P>()) return Discretised<P, Euler>(std::move(plant), period, substeps);
}

}  // namespace costate
