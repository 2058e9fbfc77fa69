#pragma once

#include <costate/core/values.hpp>
#include <costate/model/basis.hpp>

namespace costate::irl {

/// The cost to go, V(x) = wᵀφ(x): equation (14) of Vrabie and Lewis.
template <Real S, Basis B>
struct Critic {
  using Scalar = S;
  using BasisType = B;
  static constexpr int states = B::inputs;

  S operator()(const Values<states, S>& x) const { return weights.dot(basis(x.vector)); }

  /// ∇V.
  [[nodiscard]] Vector<S, states> gradient(const Values<states, S>& x) const {
    return basis.jacobian(x.vector).transpose().lazyProduct(weights);
  }

  B basis{};
  Vector<S, B::size> weights = Vector<S, B::size>::Zero();
};

}  // namespace costate::irl
