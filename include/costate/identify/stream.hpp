#pragma once

#include <costate/hinf/online.hpp>
#include <costate/identify/calibration.hpp>

namespace costate::identify {

/// What one sample did to a `Stream`.
template <int Outputs>
struct Update {
  Status status;  ///< a refused sample leaves the model as it was, and counts as a gap

  Vector<double, Outputs> error =
      Vector<double, Outputs>::Zero();  ///< the output less its prediction, in its own units
  bool learnt = false;   ///< false while the window fills or the scaling is being found; the error is then zero
  bool guarded = false;  ///< the trainer's guard acted

  explicit operator bool() const { return status.ok(); }
};

/// A stream's state besides its model and its trainer, as plain data.
template <LearntPlant Model>
struct StreamState {
  Vector<double, Model::window_size> window = Vector<double, Model::window_size>::Zero();
  int filled = 0;  ///< samples in the window
  int warm_up = 0;
  detail::Calibration<Model> calibration{};
};

/// Identifies a plant while it runs, on one-step errors. An update never allocates. Make one with `stream`.
template <LearntPlant Model, hinf::Trainer Trainer>
  requires std::same_as<typename Trainer::ModelType, typename Model::NetworkType>
class Stream {
 public:
  /// With what `model()`, `trainer()` and `state()` gave, it continues exactly.
  Stream(const Model& model, Trainer trainer, const StreamState<Model>& state)
      : model_(model), trainer_(std::move(trainer)), state_(state) {}

  /// Takes the output y[k] just measured, and the input u[k] applied in response.
  Update<Model::outputs> update(const hinf::Reading<Model::outputs>& y, const hinf::Reading<Model::controls>& u) {
    Update<Model::outputs> report;
    if (!std::isfinite(y.vector.squaredNorm() + u.vector.squaredNorm())) {
      report.status = first_failure({y.validate("the output"), u.validate("the input"),
                                     Status(Code::not_finite, "the sample's square overflows")});
    } else if (state_.filled >= Model::history && model_.scaled) {
      learn(y.vector, report);
    } else if (state_.filled >= Model::history) {
      state_.calibration.add(state_.window, y.vector);
      if (state_.calibration.count >= state_.warm_up && state_.calibration.excitation())
        state_.calibration.scale(model_);
    }
    if (report) state_.window = Model::advance(state_.window, y.vector, u.vector);
    state_.filled = report ? min(state_.filled + 1, Model::history) : 0;
    return report;
  }

  /// Says that the next sample does not follow the last, as after a lost sample or a new start.
  void new_run() { state_.filled = 0; }

  /// The next output, given the samples so far. Until there is a model and a full window, it is the last output.
  [[nodiscard]] Vector<double, Model::outputs> predict() const {
    return model_.scaled && state_.filled >= Model::history ? model_.predict(state_.window)
                                                            : slice<0, Model::outputs>(state_.window);
  }

  /// The plant as learnt so far.
  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Trainer& trainer() const { return trainer_; }
  [[nodiscard]] const StreamState<Model>& state() const { return state_; }

 private:
  void learn(const Vector<double, Model::outputs>& y, Update<Model::outputs>& report) {
    const auto update = trainer_.update(model_.scaled_features(state_.window), model_.scaled_change(state_.window, y));
    if (!update) {
      report.status = update.status;
      return;
    }
    model_.network.weights() = trainer_.weights();
    report.error = convert<double>(update.error).cwiseProduct(convert<double>(model_.output.unit));
    report.learnt = true;
    report.guarded = update.guarded;
  }

  Model model_;
  Trainer trainer_;
  StreamState<Model> state_;
};

struct StreamOptions {
  /// A model that has seen no data takes its scaling from this many samples, and more until every input has moved.
  int warm_up = 100;
  std::uint64_t seed = 0;  ///< for that model's first weights
};

/// A `Stream` that goes on from a fitted model, or begins a new one. `make_trainer(network)` gives any `hinf::Trainer`.
template <LearntPlant Model, std::invocable<const typename Model::NetworkType&> MakeTrainer>
[[nodiscard]] auto stream(Model model, const MakeTrainer& make_trainer, const StreamOptions& options = {}) {
  if (!model.scaled) detail::draw_weights(model, Random(options.seed));
  return Stream(model, make_trainer(model.network), StreamState<Model>{.warm_up = options.warm_up});
}

}  // namespace costate::identify
