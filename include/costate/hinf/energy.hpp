#pragma once

#include <costate/hinf/rate_bound.hpp>

// The energy gain (9) of a run in which the true weights are known, as they are in a simulation.

namespace costate::hinf {

/// Σ|eᵢ|² ÷ (|w - w₋₁|² / μ + Σ|vᵢ|²) so far, where eᵢ = gᵢ(w) - gᵢ(wᵢ₋₁) = εᵢ - vᵢ.
class EnergyMeter {
 public:
  /// `rate` is μ, and `weight_error` is |w - w₋₁|.
  EnergyMeter(double rate, double weight_error)
      : disturbance_(square(weight_error) / rate), weighted_disturbance_(square(weight_error)) {}

  /// Counts an update whose measurement held the noise v. One that was refused is not counted.
  template <Real S, int Outputs>
  void add(const Update<S, Outputs>& update, const std::type_identity_t<Reading<Outputs>>& noise) {
    if (!update) return;
    const double error = (convert<double>(update.error) - noise.vector).squaredNorm();
    error_ += error;
    disturbance_ += noise.vector.squaredNorm();
    weighted_error_ += update.rate * error;
    weighted_disturbance_ += update.rate * noise.vector.squaredNorm();
    peak_ = max(peak_, gain());
  }

  [[nodiscard]] double error_energy() const { return error_; }
  [[nodiscard]] double disturbance_energy() const { return disturbance_; }
  [[nodiscard]] double gain() const { return ratio(error_, disturbance_); }

  /// The largest that `gain` has been.
  [[nodiscard]] double peak_gain() const { return peak_; }

  /// Σμᵢ|eᵢ|² ÷ (|w - w₋₁|² + Σμᵢ|vᵢ|²): the gain that stays at most 1 for a linear model when the rate varies.
  [[nodiscard]] double weighted_gain() const { return ratio(weighted_error_, weighted_disturbance_); }

 private:
  [[nodiscard]] static double ratio(double out, double in) { return out == 0 ? 0 : out / in; }

  double error_ = 0, disturbance_, weighted_error_ = 0, weighted_disturbance_, peak_ = 0;
};

/// The unknowns of (9).
struct Disturbance {
  Eigen::VectorXd weights;  ///< the true w
  Eigen::MatrixXd noise;    ///< v, a column for each sample
};

/// A disturbance, and the gain that a trainer has under it.
struct WorstCase {
  Disturbance disturbance;
  double gain = 0;

  /// The paper's γ.
  [[nodiscard]] double norm() const { return sqrt(gain); }
};

namespace detail {

/// Whether the gain of a trainer on these inputs is defined.
template <Trainer T>
Status require_gain(const T& trainer, const Regressors<typename T::ModelType>& inputs) {
  const Status no_rate(Code::invalid_argument, "the gain (9) is defined for a given μ: set the trainer's rate");
  return first_failure({trainer.validate(), trainer.options().rate ? Status() : no_rate,
                        require_regressors<typename T::ModelType>(inputs)});
}

/// `measure_gain` on checked arguments, with a trainer that it may reset.
template <Trainer T>
Result<EnergyMeter> run_under(T& trainer, const Regressors<typename T::ModelType>& inputs,
                              const Disturbance& disturbance) {
  using S = typename T::Scalar;
  using Model = typename T::ModelType;
  trainer.reset();
  Model truth = trainer.model();
  truth.weights() = disturbance.weights.cast<S>();
  EnergyMeter meter(*trainer.options().rate, (truth.weights() - trainer.weights()).template cast<double>().norm());
  for (Index i = 0; i < inputs.cols(); ++i) {
    const InputOf<Model> x = inputs.col(i);
    const OutputOf<Model> clean = truth(x);
    const OutputOf<Model> measured = clean + disturbance.noise.col(i).cast<S>();
    const auto update = trainer.update(x, measured);
    if (!update) return update.status;
    meter.add(update, convert<double>(measured) - convert<double>(clean));
  }
  return meter;
}

}  // namespace detail

/// Runs a copy of the trainer from w₋₁ on dᵢ = gᵢ(w) + vᵢ.
template <Trainer T>
Result<EnergyMeter> measure_gain(T trainer, const Regressors<typename T::ModelType>& inputs,
                                 const Disturbance& disturbance) {
  const Status usable =
      first_failure({detail::require_gain(trainer, inputs),
                     require(disturbance.weights.size() == T::weight_count, "the number of true weights",
                             disturbance.weights.size(), T::weight_count),
                     require(disturbance.noise.rows() == T::outputs, "the number of rows of noise",
                             disturbance.noise.rows(), T::outputs),
                     require(disturbance.noise.cols() == inputs.cols(), "the number of columns of noise",
                             disturbance.noise.cols(), inputs.cols())});
  if (!usable) return usable;
  return detail::run_under(trainer, inputs, disturbance);
}

}  // namespace costate::hinf
