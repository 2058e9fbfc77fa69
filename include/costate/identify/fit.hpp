#pragma once

#include <costate/hinf/gauss_newton.hpp>
#include <costate/identify/calibration.hpp>
#include <costate/identify/errors.hpp>
#include <costate/identify/refinement.hpp>

namespace costate::identify {

struct Options {
  /// Samples that the online trainer learns from, drawn at random. Unset, three for each transition, within bounds.
  std::optional<int> updates{};

  /// The longest simulation that the refinement fits, in steps. 0 leaves the model as the online trainer left it.
  int max_horizon = 512;

  /// How strongly the refinement holds the hidden layers' weights near zero. It acts less on more or cleaner data.
  double decay = 10;

  /// Iterations of each of the refinement's last stages. Those that add a length have a quarter as many.
  int max_iterations = 200;

  int threads = 0;  ///< 0 asks for all; the result does not depend on it
  std::uint64_t seed = 0;

  Status validate() const {
    return first_failure(
        {require(updates.value_or(0) >= 0, "updates", updates.value_or(0), "at least 0"),
         require(max_horizon >= 0 && max_horizon <= 16384, "max_horizon", max_horizon, "between 0 and 16384"),
         require(decay >= 0 && decay < infinity, "decay", decay, "finite and not negative"),
         require(max_iterations >= 1, "max_iterations", max_iterations, "at least 1"),
         require(threads >= 0, "threads", threads, "at least 0")});
  }
};

struct [[nodiscard]] Summary {
  Status status;  ///< after a failure the model is as it was

  Errors errors{};     ///< on the recordings that were fitted; `identify::errors` judges others
  Errors unrefined{};  ///< the same after the online trainer alone
  Index transitions = 0;
  int horizon = 0;     ///< the longest simulation that was fitted
  int iterations = 0;  ///< of the refinement

  explicit operator bool() const { return status.ok(); }

  friend std::ostream& operator<<(std::ostream& out, const Summary& summary) {
    if (!summary) return out << "Identification failed: " << summary.status << '\n';
    return out << "Fitted " << summary.transitions << " transitions, then simulations of up to " << summary.horizon
               << " steps in " << summary.iterations << " iterations.\nOn those data, " << summary.errors;
  }
};

/// The most weights that `fit` takes. Its memory grows with their square.
inline constexpr int max_weights = 2000;

namespace detail {

/// Refuses an input that is an affine function of the measured outputs and the other inputs, as it is under feedback
/// with no probing signal. Such data fit a model of the closed loop, whatever that model says the input does.
template <LearntPlant Model>
Status require_free_inputs(const Model& model, std::span<const Transition> transitions) {
  constexpr int columns = Model::input_slot + Model::controls;
  LeastSquares<double> rows(columns, 0);
  for (const Transition& each : transitions)
    rows.add(slice<0, columns>(model.scaled_features(each.recording->window<Model>(each.k))));
  for (int j = Model::input_slot; j < columns; ++j) {
    if (abs(rows.factor()(j, j)) < 1e-5 * std::sqrt(transitions.size())) {
      return Status(
          Code::insufficient_data, "input ", j - Model::input_slot,
          " follows from the outputs and the other inputs, so its effect cannot be learnt: add a probing signal");
    }
  }
  return {};
}

/// Sets the scaling, and checks that the data can determine a model.
template <LearntPlant Model>
Status calibrate(Model& model, std::span<const Transition> transitions) {
  if (constexpr int needed = 2 * (Model::window_size + 1); std::ssize(transitions) < needed) {
    return Status(Code::insufficient_data, "there are ", transitions.size(), " transitions, but this model needs ",
                  needed);
  }
  Calibration<Model> calibration;
  for (const Transition& each : transitions) calibration.add(each.recording->window<Model>(each.k), each.next());
  if (Status excited = calibration.excitation(); !excited) return excited;
  calibration.scale(model);
  return require_free_inputs(model, transitions);
}

/// Trains on one-step errors. The order is random, so that the last stretch of a recording counts no more than the
/// rest.
template <LearntPlant Model, hinf::Trainer Trainer>
Status train_online(Model& model, Trainer trainer, std::span<const Transition> transitions, const Options& options) {
  Random random = Random(options.seed).fork(1);
  const Index updates = options.updates.value_or(clamp(3 * std::ssize(transitions), 2000, 20000));
  for (Index i = 0; i < updates; ++i) {
    const Transition& each = transitions.data()[random.index(std::ssize(transitions))];
    const auto window = each.recording->window<Model>(each.k);
    const auto update = trainer.update(model.scaled_features(window), model.scaled_change(window, each.next()));
    if (!update) return update.status;
  }
  model.network = trainer.model();
  return {};
}

/// Gauss-Newton, with a prior of unit variance on the scaled weights of a network.
struct DefaultTrainer {
  template <Network Net>
  auto operator()(const Net& network) const {
    return hinf::gauss_newton(network, {.rate = LinearInWeights<Net> ? std::nullopt : std::optional(1.0)});
  }
};

}  // namespace detail

/// Learns a model from recordings, from new random weights: it scales the signals, trains on one-step errors, and
/// refines on the errors of simulations. `make_trainer(network)` may give any `hinf::Trainer` for the second stage.
template <LearntPlant Model, std::invocable<const typename Model::NetworkType&> MakeTrainer = detail::DefaultTrainer>
Summary fit(Model& model, std::span<const Recording> recordings, const Options& options = {},
            const MakeTrainer& make_trainer = {}) {
  constexpr int weights = Model::NetworkType::weight_count;
  const Status too_large(Code::limit_exceeded, "the model has ", weights, " weights, and the limit is ", max_weights);
  Summary summary{first_failure({options.validate(), model.validate_period(),
                                 weights > max_weights ? too_large : Status(), detail::validate<Model>(recordings)})};
  if (!summary) return summary;

  const std::vector<detail::Transition> transitions = detail::transitions_of(recordings, Model::history);
  summary.transitions = std::ssize(transitions);
  Model next = model;
  detail::draw_weights(next, Random(options.seed));
  summary.status = detail::calibrate(next, transitions);
  if (summary) summary.status = detail::train_online(next, make_trainer(next.network), transitions, options);
  if (summary) summary.status = next.validate();
  if (!summary) return summary;

  summary.errors = summary.unrefined = *errors(next, recordings);
  if (options.max_horizon > 0) {
    detail::Refinement<Model> refinement(transitions, options.max_horizon, options.threads);
    summary.horizon = refinement.refine(next, options.decay, options.max_iterations);
    summary.iterations = refinement.iterations();
    summary.errors = *errors(next, recordings);
  }
  model = next;
  return summary;
}

template <LearntPlant Model, std::invocable<const typename Model::NetworkType&> MakeTrainer = detail::DefaultTrainer>
Summary fit(Model& model, const Recording& recording, const Options& options = {},
            const MakeTrainer& make_trainer = {}) {
  return fit(model, std::span(&recording, 1), options, make_trainer);
}

}  // namespace costate::identify
