#pragma once

#include <costate/irl/critic.hpp>
#include <costate/irl/input.hpp>

// The policies that policy iteration learns. Each is a `Controller` whose call never allocates, throws or gives NaN.

namespace costate::irl {

/// The calls that every actor offers, on its `unchecked(x)`.
template <class Derived, Real S, int States, int Controls>
struct ActorCalls {
  using Scalar = S;
  static constexpr int states = States, controls = Controls;

  /// The control, in the precision of `x`. Where there is no finite one, it is zero.
  template <VectorOfSize<States> V>
  Vector<typename V::Scalar, Controls> operator()(const V& x) const {
    return attempt(x.template cast<S>()).value_or(Vector<S, Controls>::Zero()).template cast<typename V::Scalar>();
  }
  Vector<double, Controls> operator()(const Values<States>& x) const { return (*this)(x.vector); }

  /// As a plain call, but says so where that would fall back on zero.
  Result<Vector<double, Controls>> checked(const Values<States>& x) const {
    if (const auto u = attempt(convert<S>(x.vector))) return convert<double>(*u);
    return Status(Code::not_finite, "the actor has no finite control for the state ", x.vector);
  }

 private:
  [[nodiscard]] std::optional<Vector<S, Controls>> attempt(const Vector<S, States>& x) const {
    Vector<S, Controls> u = static_cast<const Derived&>(*this).unchecked(x);
    if (!x.allFinite() || !u.allFinite()) return std::nullopt;
    return u;
  }
};

/// An `Actor` or a `DirectActor`.
template <class T>
concept ActorType = std::derived_from<T, ActorCalls<T, typename T::Scalar, T::states, T::controls>>;

/// v = -½ R⁻¹ g(x)ᵀ ∇V(x): equation (22). Control j is v[j], or λ tanh(v[j] / λ) if it has a limit λ.
template <Real S, Basis B, InputModel G>
struct Actor : ActorCalls<Actor<S, B, G>, S, B::inputs, G::controls> {
  using Control = Vector<S, G::controls>;

  Actor(B basis, G input_model) : critic{std::move(basis)}, input(std::move(input_model)) {}

  [[nodiscard]] Control unchecked(const Vector<S, B::inputs>& x) const {
    return greedy(detail::input_at(input, x).transpose().lazyProduct(critic.gradient(x)));
  }

  /// The control that minimises the Hamiltonian where gᵀ∇V is `slope`.
  [[nodiscard]] Control greedy(const Control& slope) const {
    Control u = S{-0.5} * inverse_weight.lazyProduct(slope);
    for (int j = 0; j < G::controls; ++j) {
      if (std::isfinite(limit[j])) u[j] = limit[j] * tanh(u[j] / limit[j]);
    }
    return u;
  }

  Critic<S, B> critic;
  G input;
  Matrix<S, G::controls, G::controls> inverse_weight = decltype(inverse_weight)::Identity();  ///< R⁻¹
  Control limit = Control::Constant(std::numeric_limits<S>::infinity());  ///< λ; infinite for a free control
};

/// u = C ψ(x): the actor that is learnt when g is unknown. With ψ(x) = x, C is -K.
template <Real S, Basis B, int Controls>
struct DirectActor : ActorCalls<DirectActor<S, B, Controls>, S, B::inputs, Controls> {
  explicit DirectActor(B functions = {}) : basis(std::move(functions)) {}

  [[nodiscard]] Vector<S, Controls> unchecked(const Vector<S, B::inputs>& x) const {
    return weights.lazyProduct(basis(x));
  }

  B basis;
  Matrix<S, Controls, B::size> weights = decltype(weights)::Zero();  ///< C
};

/// 2 ∫₀ᵘ λ atanh(v / λ) dv, which takes the place of u² for a control with |u| ≤ λ. At the limit it is 2 λ² ln 2.
template <Real S>
[[nodiscard]] S saturated_effort(S u, S limit) {
  const S t = abs(u) / limit;
  if (t >= 1) return 2 * std::numbers::ln2_v<S> * square(limit);
  return square(limit) * ((1 + t) * log1p(t) + (1 - t) * log1p(-t));
}

}  // namespace costate::irl
