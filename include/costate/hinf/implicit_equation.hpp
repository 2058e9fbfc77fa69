#pragma once

#include <costate/hinf/newton_matrix.hpp>
#include <costate/hinf/options.hpp>
#include <costate/model/linearisation.hpp>

namespace costate::hinf::detail {

/// Equation (11), w = z + Σ aⱼhⱼ(w), as the stationary point of J(w) = ½|w - z|² - Σ aⱼgⱼ(w). Its terms are the columns
/// (xⱼ, aⱼ) of a matrix.
template <ParametricModel Model>
class ImplicitEquation {
  using S = typename Model::Scalar;
  using Weights = Vector<S, Dynamic>;
  static constexpr int size = Model::weight_count;

 public:
  using Terms = Eigen::Ref<const Matrix<S, Dynamic, Dynamic>>;

  explicit ImplicitEquation(bool uses_newton)
      : curvature_(uses_newton ? size : 0, uses_newton ? size : 0), newton_(curvature_.rows()) {}

  /// z += aⱼhⱼ(w) for one term, at the model's weights.
  void fold(const Model& model, const Terms& term, Weights& anchor) {
    local_.at(model, term.col(0).template head<Model::inputs>());
    anchor += local_.gradients().lazyProduct(term.col(0).template tail<Model::outputs>());
  }

  /// Iterates from the model's weights, which become the answer. Returns whether it converged to rounding.
  bool solve(Model& model, const Weights& anchor, const Terms& terms, const Options& options) {
    const bool newton = options.solver == Solver::damped_newton;
    begin(model, anchor, terms, newton);
    for (int iteration = 0; iteration < options.max_iterations; ++iteration) {
      if (newton) {
        if (!damped_step(model, anchor, terms)) return false;
      } else {
        model.weights() -= residual_;
        evaluate(model, anchor, terms, false);
      }
      if (residual_.norm() <= rounding_) return true;
      // A runaway fixed-point iteration is past saving; a guarded solution this far away would be rejected.
      if (!std::isfinite(rounding_) || (options.guard && departure(model) > 4 * first_residual_ + rounding_))
        return false;
    }
    return false;
  }

  /// One Newton iteration. Damped, it returns whether the residual has at least halved.
  bool newton_step(Model& model, const Weights& anchor, const Terms& terms, bool damped) {
    begin(model, anchor, terms, true);
    if (damped) return damped_step(model, anchor, terms, false) && residual_.norm() <= first_residual_ / 2 + rounding_;
    newton_.factor(1, curvature_, false);
    newton_.solve(residual_);
    model.weights() -= residual_;
    return true;
  }

  /// Whether the answer is within half a step of the first fixed-point step, which is the backpropagation step.
  [[nodiscard]] bool near_backprop(const Model& model) const {
    return departure(model) <= first_residual_ / 2 + 2 * rounding_;
  }

 private:
  [[nodiscard]] S departure(const Model& model) const { return (model.weights() - first_iterate_).norm(); }

  void begin(const Model& model, const Weights& anchor, const Terms& terms, bool with_curvature) {
    evaluate(model, anchor, terms, with_curvature);
    first_iterate_ = model.weights() - residual_;
    first_residual_ = residual_.norm();
  }

  /// Sets J, its gradient (the residual), the size of the rounding in each, and if asked S = Σ aⱼHⱼ.
  void evaluate(const Model& model, const Weights& anchor, const Terms& terms, bool with_curvature) {
    constexpr S precision = 4 * std::numeric_limits<S>::epsilon();
    residual_ = model.weights() - anchor;
    value_ = residual_.squaredNorm() / 2;
    S value_size = value_;
    S residual_size = model.weights().norm() + anchor.norm();
    if (with_curvature) curvature_.setZero();
    for (Index j = 0; j < terms.cols(); ++j) {
      const InputOf<Model> x = terms.col(j).template head<Model::inputs>();
      const OutputOf<Model> a = terms.col(j).template tail<Model::outputs>();
      const S term = a.dot(local_.at(model, x));
      local_.combine(a, pull_);
      value_ -= term;
      residual_ -= pull_;
      value_size += abs(term);
      residual_size += pull_.norm();
      if (with_curvature) local_.add_hessian(model, x, a, curvature_);
    }
    // Rounding w moves the residual by S times as much.
    if (with_curvature) residual_size += curvature_.diagonal().cwiseAbs().maxCoeff() * model.weights().norm();
    rounding_ = precision * residual_size;
    value_rounding_ = precision * value_size + rounding_ * model.weights().norm();
  }

  /// Shifts I - S until it is positive definite, then halves the Newton step until J falls.
  bool damped_step(Model& model, const Weights& anchor, const Terms& terms, bool needs_next_curvature = true) {
    constexpr int max_tries = 40;
    S shift = 0;
    for (int tries = 0; !newton_.factor(1 + shift, curvature_); ++tries) {
      if (tries == max_tries) return false;
      shift = max(4 * shift, static_cast<S>(1.0 / 16));
    }
    direction_ = -residual_;
    newton_.solve(direction_);
    start_ = model.weights();
    const S ceiling = value_ + value_rounding_;
    S promised = direction_.dot(residual_) / 16;
    for (int tries = 0; tries < max_tries; ++tries) {
      model.weights() = start_ + direction_;
      evaluate(model, anchor, terms, needs_next_curvature);
      if (value_ <= ceiling + promised) return true;
      direction_ /= 2;
      promised /= 2;
    }
    return false;
  }

  Linearisation<Model> local_;
  PerWeight<Model> pull_ = PerWeight<Model>::Zero(size);
  Matrix<S, Dynamic, Dynamic> curvature_;
  NewtonMatrix<S> newton_;
  Weights residual_ = Weights::Zero(size), direction_ = residual_, start_ = residual_, first_iterate_ = residual_;
  S value_ = 0, value_rounding_ = 0, rounding_ = 0, first_residual_ = 0;
};

}  // namespace costate::hinf::detail
