#pragma once

#include <costate/autodiff/lanes.hpp>
#include <costate/core/result.hpp>
#include <costate/model/basis.hpp>
#include <costate/system/plant.hpp>

// What policy iteration is told of a plant ẋ = f(x) + g(x) u: g, or not even that.

namespace costate::irl {

/// g(x) = B.
template <int States, int Controls>
struct ConstantInput {
  static constexpr int states = States, controls = Controls;

  template <Number T>
  [[nodiscard]] Matrix<T, States, Controls> input_matrix(const Vector<T, States>& /*x*/) const {
    return B.template cast<T>();
  }

  Status validate() const { return require_finite("B", B); }

  Matrix<double, States, Controls> B;
};

/// g is unknown too. The policy is then learnt as C ψ(x), on a basis ψ of its own.
template <int Controls, Basis B>
struct UnknownInput {
  static constexpr int states = B::inputs, controls = Controls;
  using ActorBasis = B;

  B basis;
};

/// A constant input matrix.
template <MatrixLike M>
[[nodiscard]] ConstantInput<M::RowsAtCompileTime, M::ColsAtCompileTime> constant_input(const M& b) {
  return {b};
}

/// `unknown_input<2>(Polynomial<6, 1>())`: two controls, each linear in six states.
template <int Controls, Basis B>
[[nodiscard]] UnknownInput<Controls, B> unknown_input(B basis) {
  return {std::move(basis)};
}

namespace detail {

/// g(x). In float, templated code runs on one lane, where its literals neither narrow nor widen.
template <InputModel G, Real S>
[[nodiscard]] Matrix<S, G::states, G::controls> input_at(const G& model, const Vector<S, G::states>& x) {
  if constexpr (std::same_as<G, ConstantInput<G::states, G::controls>>) {
    return model.input_matrix(x);
  } else if constexpr (std::same_as<S, float> && InputModel<G, Single<S>>) {
    const Matrix<Single<S>, G::states, G::controls> g = model.input_matrix(convert<Single<S>>(x));
    return g.unaryExpr([](const Single<S>& entry) { return entry.raw; });
  } else {
    return model.input_matrix(convert<double>(x)).template cast<S>();
  }
}

}  // namespace detail

}  // namespace costate::irl
