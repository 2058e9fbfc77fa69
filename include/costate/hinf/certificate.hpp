#pragma once

#include <costate/hinf/online.hpp>

namespace costate::hinf {

/// Proves, while a trainer runs and without knowing the true weights, that its gain (9) so far is at most 1.
///
/// Given Kᵢ ≥ ‖∂²gᵢ/∂w²‖ for all w, Taylor's theorem bounds the disturbance energy less the error energy from below by
/// A|δ|² - 2bᵀδ + q, where δ = w - w₋₁. That is never negative if A > 0 and q ≥ |b|²/A. The proof reads only the
/// trainer's weights and errors, so it holds for every trainer. Updates never allocate.
template <ParametricModel Model>
class Certificate {
  using S = typename Model::Scalar;

 public:
  /// The model's weights are w₋₁, and `rate` is the μ of (9).
  Certificate(const Model& model, double rate)
      : origin_(model.weights().template cast<double>()), rate_(rate), a_(1 / rate) {}

  /// Updates the trainer, and counts the sample if the trainer takes it.
  template <Trainer T>
    requires std::same_as<typename T::ModelType, Model>
  Update<S, Model::outputs> update(T& trainer, const Reading<Model::inputs, S>& x,
                                   const Reading<Model::outputs, S>& d) {
    const OutputOf<Model> prediction = local_.at(trainer.model(), x.vector);
    travelled_ = trainer.weights().template cast<double>() - origin_;
    const double weight_size = trainer.weights().norm();
    const Update<S, Model::outputs> report = trainer.update(x, d);
    if (!report) return report;

    const Vector<double, Model::outputs> error = convert<double>(d.vector) - convert<double>(prediction);
    const double bound = curvature_bound(trainer.model(), x.vector);
    bounded_ = bounded_ && bound >= 0 && bound < infinity;
    if (!bounded_) return report;
    const double k = error.template lpNorm<1>() * bound;
    pull_ = local_.gradients().template cast<double>().lazyProduct(error);
    a_ -= k;
    b_ += pull_ - k * travelled_;
    q_ += error.squaredNorm() + 2 * pull_.dot(travelled_) - k * travelled_.squaredNorm();

    // The model is evaluated in its own precision, and the sums in double.
    constexpr double model_rounding = 8 * std::numeric_limits<S>::epsilon();
    constexpr double sum_rounding = 2 * std::numeric_limits<double>::epsilon();
    const double slope = local_.gradients().norm();
    a_ -= sum_rounding / rate_;
    b_doubt_ += model_rounding * (error.norm() * slope + k * travelled_.norm()) + sum_rounding * b_.norm();
    q_doubt_ +=
        model_rounding * error.norm() * (error.norm() + prediction.norm() + slope * (weight_size + travelled_.norm())) +
        sum_rounding * (abs(q_) + k * travelled_.squaredNorm());
    return report;
  }

  /// Whether the gain up to now is proved to be at most 1. If not, it may be either.
  [[nodiscard]] bool certified() const { return margin() >= 0; }

  /// The least that the disturbance energy can exceed the error energy by; -infinity if nothing is known.
  [[nodiscard]] double margin() const {
    if (!bounded_ || !(rate_ > 0 && a_ > 0)) return -infinity;
    return q_ - q_doubt_ - square(b_.norm() + b_doubt_) / a_;
  }

  /// Success if certified, and otherwise the reason.
  Status status() const {
    if (certified()) return {};
    if (!(rate_ > 0 && rate_ < infinity)) return require(false, "rate", rate_, "positive and finite");
    if (!bounded_) return Status(Code::no_solution, "not certified: the model's curvature has no known bound");
    if (!(a_ > 0)) return Status(Code::no_solution, "not certified: the errors times the curvature have passed 1/μ");
    return Status(Code::no_solution, "not certified: the error energy may exceed the disturbances' by ", -margin());
  }

 private:
  Linearisation<Model> local_;
  Eigen::VectorXd origin_;
  double rate_, a_;
  Eigen::VectorXd b_ = Eigen::VectorXd::Zero(Model::weight_count);
  double q_ = 0;
  double b_doubt_ = 0, q_doubt_ = 0;  // allowances for rounding
  bool bounded_ = true;
  Eigen::VectorXd travelled_ = b_, pull_ = b_;  // wᵢ₋₁ - w₋₁ and εh
};

}  // namespace costate::hinf
