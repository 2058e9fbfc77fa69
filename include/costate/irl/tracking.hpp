#pragma once

#include <costate/irl/setup.hpp>

// Tracking is regulation of the joint state (x, r), where r follows a generator ṙ = h(r) that need not be known.
// Holding a reference costs effort for ever, so the cost must be discounted.

namespace costate::irl {

/// g for the joint state: the control does not reach the generator.
template <InputModel G, int References>
struct JointInput {
  static constexpr int states = G::states + References, controls = G::controls;

  template <Number T>
    requires InputModel<G, T>
  [[nodiscard]] Matrix<T, states, controls> input_matrix(const Vector<T, states>& joint) const {
    Matrix<T, states, controls> g = Matrix<T, states, controls>::Zero();
    g.template topRows<G::states>() = plant.input_matrix(slice<0, G::states>(joint));
    return g;
  }

  Status validate() const { return costate::validate(plant); }

  G plant;
};

namespace detail {

template <int References, InputModel G>
[[nodiscard]] JointInput<G, References> joint_input(const G& input) {
  return {input};
}

template <int References, int States, int Controls>
[[nodiscard]] ConstantInput<States + References, Controls> joint_input(const ConstantInput<States, Controls>& input) {
  return {JointInput<ConstantInput<States, Controls>, References>{input}.input_matrix(
      Vector<double, States + References>::Zero().eval())};
}

template <int References, int Controls, Basis B>
[[nodiscard]] UnknownInput<Controls, B> joint_input(const UnknownInput<Controls, B>& input) {
  return input;
}

}  // namespace detail

/// The setup for ∫ exp(-γt) ((x - C r)ᵀ Q (x - C r) + uᵀRu) dt, with C = `target`. The bases, the region, the samples
/// and the actor are over (x, r); `input` and `cost` are the plant's own.
template <Basis B, InputKnowledge G, int States, int Controls, MatrixLike C>
  requires(C::RowsAtCompileTime == States && States + C::ColsAtCompileTime == B::inputs)
[[nodiscard]] auto tracking_setup(B basis, const G& input, const QuadraticCost<States, Controls>& cost, const C& target,
                                  const Box<B::inputs>& region, double discount_rate) {
  constexpr int references = C::ColsAtCompileTime;
  Matrix<double, States, B::inputs> error;
  error << Matrix<double, States, States>::Identity(), -target;
  const Matrix<double, States, B::inputs> weighted = cost.state_weight().lazyProduct(error);
  const QuadraticCost<B::inputs, Controls> joint_cost(error.transpose().lazyProduct(weighted).eval(),
                                                      cost.control_weight());
  Setup setup(std::move(basis), detail::joint_input<references>(input), joint_cost, region);
  setup.discount_rate = discount_rate;
  setup.references = references;
  return setup;
}

}  // namespace costate::irl
