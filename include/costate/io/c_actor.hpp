#pragma once

#include <costate/core/samplers.hpp>
#include <costate/io/c_file.hpp>
#include <costate/irl/actor.hpp>

// The actors of policy iteration in C.

namespace costate::io {

/// A basis that can be run on any number type, and so on symbols.
template <class B, class T>
concept GenericBasis = requires(const B& basis, const Vector<T, B::inputs>& x) {
  { basis(x) } -> std::same_as<Vector<T, B::size>>;
};

/// ∇V, by the chain rule on the basis's own code.
template <Real S, Basis B>
[[nodiscard]] Vector<Symbol<S>, B::inputs> gradient_in_c(CFile<S>& file, const irl::Critic<S, B>& critic,
                                                         const Vector<Symbol<S>, B::inputs>& x) {
  using D = Dual<Symbol<S>, 1>;
  Vector<Symbol<S>, B::inputs> slopes;
  if constexpr (GenericBasis<B, D>) {
    for (int i = 0; i < B::inputs; ++i) {
      const auto values = critic.basis(make_vector<B::inputs>([&](int k) { return D(x[k], k - i); }));
      for (int j = 0; j < B::size; ++j) slopes[i] += critic.weights[j] * values[j].tangent[0];
    }
  } else {
    const auto jacobian = file.template supplied<B::size * B::inputs>(
        "basis_jacobian", "the derivative of basis function j by state i at index j * states + i");
    for (int k = 0; k < jacobian.size(); ++k) slopes[k % B::inputs] += critic.weights[k / B::inputs] * jacobian[k];
  }
  return slopes;
}

/// g(x).
template <Real S, InputModel G>
[[nodiscard]] Matrix<Symbol<S>, G::states, G::controls> input_in_c(CFile<S>& file, const G& input,
                                                                   const Vector<Symbol<S>, G::states>& x) {
  // Eigen offers to convert any vector to one of doubles, so it is the result that shows whether g is templated.
  if constexpr (requires { requires Symbolic<typename decltype(input.input_matrix(x))::Scalar>; }) {
    return input.input_matrix(x);
  } else {
    const auto g = file.template supplied<G::states * G::controls>(
        "input_matrix", "g(x), with the effect of control j on state i at index i * controls + j");
    return g.reshaped(G::controls, G::states).transpose();
  }
}

/// The file of an actor whose control is `law(file, x)`.
template <irl::ActorType Actor, std::copy_constructible Law>
Result<std::string> actor_in_c(const Actor& actor, const ExportOptions& options, const Law& law) {
  using S = typename Actor::Scalar;
  using X = Vector<S, Actor::states>;
  using U = Vector<S, Actor::controls>;
  CFile<S> file(options.name, {.states = Actor::states, .controls = Actor::controls, .all_finite = true});
  const auto x = symbols<S, Actor::states>(file.body, "state");
  file.guard(x);
  const Vector<Symbol<S>, Actor::controls> u = law(file, x);
  file.guard(u);
  store(file.body, "control", u);
  for (const X& state : check_states<S, Actor::states>(X::Zero(), X::Ones(), options))
    file.expect(state, {}, 0, actor(state));
  return file.text(U::Zero(), U::Zero());
}

template <Real S, Basis B, InputModel G>
Result<std::string> translate(const irl::Actor<S, B, G>& actor, const ExportOptions& options) {
  const bool finite = actor.critic.weights.allFinite() && actor.inverse_weight.allFinite();
  if (Status status = first_failure({require_finite_numbers(finite), validate(actor.input)}); !status) return status;
  return actor_in_c(actor, options, [&](CFile<S>& file, const Vector<Symbol<S>, B::inputs>& x) {
    const auto g = input_in_c(file, actor.input, x);
    const Vector<Symbol<S>, G::controls> slope = g.transpose() * gradient_in_c(file, actor.critic, x);
    return make_vector<G::controls>([&](int j) {
      const Symbol<S> v = -0.5 * (actor.inverse_weight * slope)[j];
      return std::isfinite(actor.limit[j]) ? actor.limit[j] * tanh(v / actor.limit[j]) : v;
    });
  });
}

template <Real S, Basis B, int Controls>
Result<std::string> translate(const irl::DirectActor<S, B, Controls>& actor, const ExportOptions& options) {
  if (Status status = require_finite_numbers(actor.weights.allFinite()); !status) return status;
  return actor_in_c(actor, options, [&](CFile<S>& file, const Vector<Symbol<S>, B::inputs>& x) {
    if constexpr (GenericBasis<B, Symbol<S>>) {
      return actor.weights.lazyProduct(actor.basis(x)).eval();
    } else {
      return actor.weights
          .lazyProduct(file.template supplied<B::size>("basis", "the values of the actor's basis functions"))
          .eval();
    }
  });
}

}  // namespace costate::io
