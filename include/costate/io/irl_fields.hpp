#pragma once

#include <costate/io/model_fields.hpp>
#include <costate/irl/actor.hpp>

// The fields of what policy iteration learns.

namespace costate::io {

template <Real S, Basis B>
void describe(const Archive& file, irl::Critic<S, B>& critic) {
  file["kind"].fixed("critic");
  describe_basis(file["basis"], critic.basis);
  file["weights"].vector(critic.weights);
}

template <Real S, Basis B, InputModel G>
void describe(const Archive& file, irl::Actor<S, B, G>& actor) {
  file["kind"].fixed("actor");
  describe(file["critic"], actor.critic);
  const Archive input = file["input"];
  if constexpr (std::same_as<G, irl::ConstantInput<G::states, G::controls>>) {
    input["kind"].fixed("constant");
    input["B"].matrix(actor.input.B);
  } else {
    input["kind"].fixed("user");
    input["fingerprint"].fingerprint(irl::detail::input_at(actor.input, probe_point<G::states>()).reshaped());
  }
  file["inverse_weight"].matrix(actor.inverse_weight);
  const auto before = convert<float>(actor.limit);
  file["limit"].vector(actor.limit, Range::any);
  file["limit"].require((convert<float>(actor.limit).array() <= before.array()).all(), "no wider than the object's");
  file["limit"].require((actor.limit.array() > 0).all(), "positive");
}

template <Real S, Basis B, int Controls>
void describe(const Archive& file, irl::DirectActor<S, B, Controls>& actor) {
  file["kind"].fixed("direct_actor");
  describe_basis(file["basis"], actor.basis);
  file["weights"].matrix(actor.weights);
}

}  // namespace costate::io
