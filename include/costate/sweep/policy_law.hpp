#pragma once

#include <costate/policy/neural_policy.hpp>
#include <costate/sweep/backpropagation.hpp>
#include <costate/sweep/rollout.hpp>

namespace costate {

/// A policy on a block of trajectories: the `DifferentiableLaw` whose parameters are the network's weights.
template <TrainablePolicy Policy>
class PolicyLaw {
 public:
  using S = typename Policy::Scalar;
  using L = Block<S>;
  using Model = typename Policy::ModelType;
  static constexpr int n = Policy::states, m = Policy::controls;
  using Seen = Context<L, Policy::reference_size>;

  explicit PolicyLaw(int steps) : network_(Model::layers, steps) {}

  /// Sets the policy, which is not copied, and clears the gradient.
  void begin(const Policy& policy, bool with_moments = false) {
    policy_ = &policy;
    overflowed_ = 0;
    network_.begin(policy.model.weights().data(), with_moments);
  }

  [[nodiscard, gnu::noinline, gnu::flatten]] Vector<L, m> control(const Vector<L, n>& x, const Seen& at) {
    const Vector<L, Model::inputs> z = policy_->scaled_features(x, at);
    std::copy_n(z.data(), Model::inputs, network_.inputs(at.step));
    network_.forward(at.step);
    return policy_->limits.clamp(policy_->demand(x, outputs(at.step)));
  }

  [[gnu::noinline, gnu::flatten]] void pull_back(const Vector<L, n>& x, const Seen& at, Vector<L, m>& by_control,
                                                 Vector<L, n>& by_state) {
    const Mask<L> finite = all_finite(by_control) && all_finite(by_state);
    overflowed_ = select(finite, overflowed_, 1);
    for (int i = 0; i < n; ++i) by_state[i] = select(finite, by_state[i], 0);

    const Vector<L, m> y = outputs(at.step);
    const Vector<L, m> demand = policy_->demand(x, y);
    for (int i = 0; i < m; ++i) {
      const Mask<L> free = demand[i] >= policy_->limits.low[i] && demand[i] <= policy_->limits.high[i];
      by_control[i] = select(finite && free, by_control[i], 0);
    }
    if (policy_->anchor) policy_->anchor->pull_back(x, policy_->unscaled(y), by_control, by_state);
    for (int i = 0; i < m; ++i) network_.by_outputs(at.step)[i] = policy_->output.unit[i] * by_control[i];
    network_.backward(at.step);

    using T = Taped<L>;
    const auto z = tape_.record(
        x, [&](const Vector<T, n>& state) { return policy_->scaled_features(state, at.template as<T>()); });
    for (int i = 0; i < Model::inputs; ++i) tape_.seed(z[i], network_.by_inputs(at.step)[i]);
    const Vector<L, n> through_features = tape_.template reverse<n>();
    for (int i = 0; i < n; ++i) by_state[i] += through_features[i];
  }

  /// 1 in each lane whose co-state left the finite numbers, and was cut there.
  [[nodiscard]] const L& overflowed() const { return overflowed_; }
  [[nodiscard]] Backpropagation<S, typename Model::ActivationType>& network() { return network_; }
  [[nodiscard]] Tape<L>& tape() { return tape_; }

 private:
  [[nodiscard]] Vector<L, m> outputs(int step) {
    return make_vector<m>([&](int i) { return network_.outputs(step)[i]; });
  }

  L overflowed_ = 0;
  const Policy* policy_ = nullptr;
  Backpropagation<S, typename Model::ActivationType> network_;
  Tape<L> tape_;
};

}  // namespace costate
