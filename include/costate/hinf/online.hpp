#pragma once

#include <costate/hinf/reading.hpp>
#include <costate/hinf/rule.hpp>

namespace costate::hinf {

/// Learns d = g(w, x) + v one sample at a time.
template <class T>
concept Trainer =
    ParametricModel<typename T::ModelType> && std::copy_constructible<T> &&
    requires(T& trainer, const InputOf<typename T::ModelType>& x, const OutputOf<typename T::ModelType>& d) {
      { trainer.predict(x) } -> std::same_as<OutputOf<typename T::ModelType>>;
      { trainer.update(x, d) } -> std::same_as<Update<typename T::Scalar, T::outputs>>;
      { trainer.weights() } -> MatrixLike;
      { trainer.model() } -> std::same_as<const typename T::ModelType&>;
      { trainer.options() } -> std::same_as<const Options&>;
      { trainer.validate() } -> std::same_as<Status>;
      trainer.reset();
    };

/// The loop that every trainer shares: it owns the model, checks each sample, caps the rate and applies a `Rule`.
/// `predict`, `update` and `reset` never allocate. Make one with `lms`, `backprop` or their like.
template <Rule R>
class Online {
 public:
  using ModelType = typename R::ModelType;
  using Scalar = typename ModelType::Scalar;
  static constexpr int inputs = ModelType::inputs, outputs = ModelType::outputs, weight_count = ModelType::weight_count;
  using Report = Update<Scalar, outputs>;

  /// The model's weights are w₋₁. If they or the options are bad, every update says so, as `validate` does.
  Online(ModelType model, const Options& options)
      : model_(std::move(model)),
        options_(options),
        rule_(options.validate() ? options : Options()),
        initial_(model_.weights()),
        valid_(validate().ok()),
        rate_(static_cast<Scalar>(valid_ ? options.rate.value_or(default_rate(options)) : 1)),
        peak_(options.rate ? 1 : 0) {}

  Status validate() const {
    const Status finite =
        initial_.allFinite() ? Status() : Status(Code::not_finite, "the first weights are not finite");
    const Status stuck(
        Code::invalid_argument,
        "the network's weights are all zero, where its hidden layers cannot learn: call randomise first");
    const bool frozen = Network<ModelType> && !LinearInWeights<ModelType> && initial_.isZero(0);
    return first_failure({options_.validate(), finite, frozen ? stuck : Status()});
  }

  /// g(wᵢ₋₁, x).
  [[nodiscard]] OutputOf<ModelType> predict(const Reading<inputs, Scalar>& x) const { return model_(x.vector); }

  /// Learns from one input and the output that was measured for it.
  Report update(const Reading<inputs, Scalar>& x, const Reading<outputs, Scalar>& d) {
    Report report;
    report.error = d.vector - local_.at(model_, x.vector);
    const Scalar sensitivity = local_.sensitivity();
    const Scalar size = sensitivity + report.error.squaredNorm();
    // A saturated model gives a finite output for an infinite input, so the input is tested too.
    if (!valid_ || !std::isfinite(LinearInWeights<ModelType> ? size : size + x.vector.squaredNorm())) {
      refuse_sample(x, d, report);
      return report;
    }
    if (sensitivity == 0 && x.vector.isZero(0)) return report;

    Scalar peak = peak_;
    report.rate = rate_;
    if (peak < 1) {
      peak = clamp(max(peak, size), least_peak, Scalar{1});
      report.rate /= peak;
    }
    if (const auto cap = static_cast<Scalar>(options_.cap);
        !R::least_squares && options_.guard && report.rate * sensitivity > cap) {
      report.rate = cap / sensitivity;
      report.guarded = true;
    }
    report.bound_void = R::least_squares || (!options_.guard && report.rate * sensitivity > 1);

    const Sample<ModelType> sample{model_, local_, x.vector, report.error, report.rate, samples_ == 0};
    Outcome outcome = rule_.propose(sample, options_, move_);
    if (outcome > Outcome::guarded || !std::isfinite(move_.squaredNorm())) {
      refuse_move(outcome, report);
      return report;
    }
    if constexpr (may_overshoot) {
      if (options_.guard && shorten_move(sample, d.vector)) outcome = Outcome::guarded;
    }
    rule_.accept(sample, outcome);
    weights_of(model_) += move_;
    peak_ = peak;
    ++samples_;
    report.guarded |= outcome == Outcome::guarded;
    return report;
  }

  /// Back to w₋₁, with no memory of any sample.
  void reset() {
    model_.weights() = initial_;
    rule_.clear();
    peak_ = options_.rate ? 1 : 0;
    samples_ = 0;
  }

  [[nodiscard]] Eigen::Map<const Vector<Scalar, Dynamic>> weights() const { return model_.weights(); }
  [[nodiscard]] const ModelType& model() const { return model_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const R& rule() const { return rule_; }
  [[nodiscard]] Index samples() const { return samples_; }

  [[nodiscard]] Checkpoint checkpoint() const {
    Checkpoint saved{std::string(R::name),
                     options_,
                     samples_,
                     peak_,
                     weights().template cast<double>(),
                     initial_.template cast<double>(),
                     {},
                     {}};
    rule_.save(saved);
    return saved;
  }

  /// Continues from a checkpoint of the same rule and model shape, with its options. A failure changes nothing.
  Status restore(const Checkpoint& saved) {
    const auto finite = [](const auto& values) { return values.template cast<Scalar>().allFinite(); };
    const bool all_finite =
        finite(saved.weights) && finite(saved.initial_weights) && finite(saved.matrix) && finite(saved.vector);
    const Index count = saved.weights.size() == weight_count ? saved.initial_weights.size() : saved.weights.size();
    const Status sound = first_failure(
        {require(saved.rule == R::name, "the checkpoint's rule", saved.rule, R::name),
         require(count == weight_count, "the checkpoint's weight count", count, weight_count),
         require(saved.samples >= 0, "the checkpoint's sample count", saved.samples, "at least 0"),
         require(saved.peak >= 0 && saved.peak <= 1, "the checkpoint's peak", saved.peak, "between 0 and 1"),
         all_finite ? Status() : Status(Code::not_finite, "the checkpoint holds a number that is not finite")});
    if (!sound) return sound;

    ModelType start = model_;
    start.weights() = saved.initial_weights.cast<Scalar>();
    Online next(std::move(start), saved.options);
    if (!next.valid_) return next.validate();
    if (Status loaded = next.rule_.load(saved); !loaded) return loaded;
    model_.weights() = saved.weights.cast<Scalar>();
    options_ = saved.options;
    rule_ = std::move(next.rule_);
    initial_ = next.initial_;
    valid_ = true;
    rate_ = next.rate_;
    peak_ = static_cast<Scalar>(saved.peak);
    samples_ = saved.samples;
    return {};
  }

 private:
  /// The capped rate cannot overshoot a linear model, and a network of bounded neurons limits the harm. Neither holds
  /// for other functions, or for a least-squares step on a network.
  static constexpr bool may_overshoot =
      !LinearInWeights<ModelType> && (R::least_squares || !SaturatingNetwork<ModelType>);
  static constexpr auto least_peak = static_cast<Scalar>(1e-20);

  [[nodiscard]] static double default_rate(const Options& options) {
    if (!R::least_squares) return 0.1;
    if (!LinearInWeights<ModelType>) return 10;
    return options.forgetting < 1 ? 1e4 : 1e8;  // with forgetting, μ also limits how far unexcited weights wander
  }

  /// Halves the move until it leaves the sample's error no larger. Returns whether it had to.
  bool shorten_move(const Sample<ModelType>& sample, const OutputOf<ModelType>& d) {
    constexpr int max_halvings = 30;
    const Scalar allowed =
        sample.error.norm() + 64 * std::numeric_limits<Scalar>::epsilon() * (d.norm() + sample.error.norm());
    ModelType trial = model_;
    for (int halvings = 0; halvings < max_halvings; ++halvings) {
      weights_of(trial) = weights_of(model_) + move_;
      if ((d - trial(sample.x)).norm() <= allowed) return halvings > 0;
      move_ /= 2;
    }
    move_.setZero();
    return true;
  }

  [[gnu::cold, gnu::noinline]] void refuse_sample(const Reading<inputs, Scalar>& x, const Reading<outputs, Scalar>& d,
                                                  Report& report) const {
    report.status = valid_ ? first_failure({x.validate("the input"), d.validate("the measured output"),
                                            Status(Code::not_finite, "the sample overflows: its error is ",
                                                   report.error, " at the input ", x.vector)})
                           : validate();
  }

  [[gnu::cold, gnu::noinline]] void refuse_move(Outcome outcome, Report& report) const {
    if (outcome == Outcome::full) {
      report.status = Status(Code::limit_exceeded, "the estimator is full: its capacity is ", options_.capacity,
                             " samples. Raise the capacity, or use finite_memory");
    } else if (outcome == Outcome::unsolved) {
      report.status = Status(Code::no_solution, "equation (11) was not solved for sample ", samples_, " within ",
                             options_.max_iterations, " iterations");
    } else {
      report.status = Status(Code::diverged, "the update overflows at sample ", samples_);
    }
  }

  ModelType model_;
  Options options_;
  R rule_;
  PerWeight<ModelType> initial_;
  PerWeight<ModelType> move_ = PerWeight<ModelType>::Zero(weight_count);
  Linearisation<ModelType> local_;
  bool valid_;
  Scalar rate_;
  Scalar peak_;  // as in a checkpoint; 1 if the rate is given
  Index samples_ = 0;
};

}  // namespace costate::hinf
