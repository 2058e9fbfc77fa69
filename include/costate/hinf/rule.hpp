#pragma once

#include <costate/hinf/checkpoint.hpp>
#include <costate/model/linearisation.hpp>

// What passes between the one training loop and the update rules.

namespace costate::hinf {

/// A finite sample, linearised at wᵢ₋₁.
template <ParametricModel Model>
struct Sample {
  using S = typename Model::Scalar;

  /// μᵢ εᵢ, the paper's rate times its error.
  [[nodiscard]] OutputOf<Model> pull() const { return rate * error; }

  const Model& model;
  Linearisation<Model>& local;
  const InputOf<Model>& x;
  OutputOf<Model> error;
  S rate;
  bool first;  ///< no sample came before it
};

/// How a rule's proposal went.
enum class Outcome : std::uint8_t { printed, guarded, unsolved, overflow, full };

/// An update rule works in two phases, so that a refused sample changes nothing.
template <class R>
concept Rule = requires(R& rule, const Sample<typename R::ModelType>& sample, const Options& options,
                        PerWeight<typename R::ModelType>& move, Checkpoint& checkpoint) {
  R(options);
  { R::name } -> std::convertible_to<std::string_view>;
  // Whether it fits by least squares. Then μ is a variance, and the rate is not capped.
  { R::least_squares } -> std::convertible_to<bool>;
  // Sets `move` to wᵢ - wᵢ₋₁.
  { rule.propose(sample, options, move) } -> std::same_as<Outcome>;
  // Keeps the sample, before the weights move. `Outcome::guarded` says that the move is not the printed one.
  rule.accept(sample, Outcome::printed);
  rule.clear();
  rule.save(checkpoint);
  { rule.load(checkpoint) } -> std::same_as<Status>;
};

}  // namespace costate::hinf
