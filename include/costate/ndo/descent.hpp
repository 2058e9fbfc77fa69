#pragma once

#include <costate/ndo/options.hpp>
#include <costate/ndo/update_rules.hpp>
#include <costate/sweep/sweep.hpp>

namespace costate::ndo {

/// All that a run of gradient steps remembers, as plain data.
template <Real S>
struct DescentState {
  int steps = 0;
  double rate = 0;
  double cost_unit = 0;     ///< a trajectory's typical cost; 0 until it is known
  int horizon = 0;          ///< shorter than the problem's while most rollouts blow up
  Eigen::VectorXd weights;  ///< where the steps have reached
  Eigen::VectorXd average;  ///< a running mean of those, with less noise: what is validated
  Adam adam;
  Preconditioned<S> preconditioned;
};

/// A run of gradient steps from a policy's weights.
template <TrainablePolicy Policy>
[[nodiscard]] DescentState<typename Policy::Scalar> begin_descent(const Policy& policy, Method method, double rate,
                                                                  int horizon) {
  using S = typename Policy::Scalar;
  Eigen::VectorXd weights(Policy::ModelType::weight_count);
  std::copy_n(policy.model.weights().data(), weights.size(), weights.data());
  return {0,
          rate,
          0,
          horizon,
          weights,
          weights,
          method == Method::adam ? Adam(weights.size()) : Adam(),
          method == Method::automatic ? Preconditioned<S>(Policy::ModelType::layers) : Preconditioned<S>()};
}

template <TrainablePolicy Policy>
void set_weights(Policy& policy, const Eigen::VectorXd& weights) {
  for (Index i = 0; i < weights.size(); ++i)
    policy.model.weights()[i] = static_cast<typename Policy::Scalar>(weights[i]);
}

/// Takes gradient steps. It allocates nothing after the first.
template <ControlProblem P, TrainablePolicy Policy>
class Descent {
 public:
  using S = typename Policy::Scalar;

  Descent(Method method, int largest_batch) : method_(method) {
    costs_.reserve(static_cast<std::size_t>(largest_batch));
  }

  /// One step on the first `count` scenarios of `source`, through `policy`, whose weights are overwritten.
  template <SweepEngine Engine, ScenarioSource<typename P::ScenarioType> Source>
  BatchCost step(DescentState<S>& state, Engine& sweep, Policy& policy, const Source& source, int count,
                 const State<P>& state_unit, int full_horizon) {
    costs_.resize(static_cast<std::size_t>(count));
    set_weights(policy, state.weights);
    Tempering<P::states> tempering;
    if (method_ != Method::steepest_descent) {
      if (state.cost_unit == 0) {
        static_cast<void>(sweep.cost(policy, count, source, costs_));
        state.cost_unit = typical_cost(infinity);
      }
      tempering.cost_unit = state.cost_unit > 0 ? state.cost_unit : 1;
      tempering.horizon = state.horizon;
    }
    const bool automatic = method_ == Method::automatic;
    if (automatic) {
      tempering.cost_limit = 10;
      tempering.costate_limit = 3;
      tempering.state_unit = state_unit;
    }
    const bool refresh = automatic && state.preconditioned.wants_moments();
    const BatchCost batch = sweep.cost_and_gradient(policy, count, source, tempering, refresh, costs_);

    ++state.steps;
    if (method_ == Method::steepest_descent) {
      for (Index i = 0; i < change_.size(); ++i) change_[i] = -state.rate * sweep.gradient()[i];
    } else {
      state.cost_unit = typical_cost(10 * tempering.cost_unit);
      const bool wild = 2 * (batch.blown_up + batch.overflowed) > batch.count;
      state.horizon = wild ? max(state.horizon / 2, 1) : min(state.horizon + state.horizon / 16 + 1, full_horizon);
      if (refresh) state.preconditioned.refresh(sweep.moments());
      const double rate = state.rate * min(state.steps / 8.0, 1.0);  // the first steps know little of the curvature
      automatic ? state.preconditioned.step(sweep.gradient(), rate, change_)
                : state.adam.step(sweep.gradient(), rate, change_);
    }
    constexpr int size = Policy::ModelType::weight_count;
    const bool finite =
        for_all<size>([&](int i) { return abs(state.weights[i] + change_[i]) < std::numeric_limits<S>::max(); });
    for (int i = 0; i < size && finite; ++i) {
      state.weights[i] += change_[i];
      state.average[i] += (automatic ? 0.15 : 1) * (state.weights[i] - state.average[i]);
    }
    return batch;
  }

 private:
  /// The mean size of the last batch's finite costs, each counted as `cap` at most.
  [[nodiscard]] double typical_cost(double cap) const {
    double mean = 0;
    double count = 0;
    for (const double cost : costs_) {
      if (cost < infinity) mean += (min(abs(cost), cap) - mean) / ++count;
    }
    return mean;
  }

  Method method_;
  std::vector<double> costs_;
  Eigen::VectorXd change_ = Eigen::VectorXd::Zero(Policy::ModelType::weight_count);
};

}  // namespace costate::ndo
