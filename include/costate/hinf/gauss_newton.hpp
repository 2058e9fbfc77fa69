#pragma once

#include <costate/hinf/online.hpp>
#include <costate/linalg/recursive_least_squares.hpp>

namespace costate::hinf {

/// Equation (3) on the linearised model: w += P h ε / (λ + hᵀP h), from P = μI. Outputs are taken one after another.
template <ParametricModel Model>
class LeastSquaresRule {
  using S = typename Model::Scalar;

 public:
  using ModelType = Model;
  static constexpr std::string_view name = "gauss_newton";
  static constexpr bool least_squares = true;

  explicit LeastSquaresRule(const Options& /*options*/) {}

  Outcome propose(const Sample<Model>& sample, const Options& options, PerWeight<Model>& move) {
    const auto& h = sample.local.gradients();
    const auto forgetting = static_cast<S>(options.forgetting);
    if (sample.first) covariance_.reset(sample.rate);
    for (int k = 1; k < Model::outputs; ++k) {  // no output may fail once the first has changed P
      if (!std::isfinite(4 * covariance_.variance_along(h.col(k)))) return Outcome::overflow;
    }
    // Nor may the move overflow afterwards. Only an enormous error can bring that about.
    const S size = sample.error.squaredNorm();
    if (!std::isfinite(square(size * covariance_.diagonal().maxCoeff()))) [[unlikely]] {
      for (int k = 0; k < Model::outputs; ++k) {
        covariance_.preview(h.col(k), forgetting);
        if (!std::isfinite(size * covariance_.gain().squaredNorm() * 4 * Model::outputs)) return Outcome::overflow;
      }
    }
    move.setZero();
    for (int k = 0; k < Model::outputs; ++k) {
      if (!covariance_.absorb(h.col(k), forgetting)) return Outcome::overflow;
      move += (sample.error[k] - h.col(k).dot(move)) * covariance_.gain();
    }
    const bool limited =
        covariance_.forget(forgetting, options.guard ? sample.rate : std::numeric_limits<S>::infinity());
    return limited ? Outcome::guarded : Outcome::printed;
  }

  static void accept(const Sample<Model>& /*sample*/, Outcome /*outcome*/) {}
  void clear() { covariance_.reset(1); }

  void save(Checkpoint& checkpoint) const {
    checkpoint.matrix = covariance_.upper().template cast<double>();
    checkpoint.vector = covariance_.diagonal().template cast<double>();
  }
  Status load(const Checkpoint& checkpoint) {
    return covariance_.restore(checkpoint.matrix.cast<S>(), checkpoint.vector.cast<S>());
  }

  /// P, from the first sample on.
  [[nodiscard]] const FactoredCovariance<S>& covariance() const { return covariance_; }

 private:
  FactoredCovariance<S> covariance_{Model::weight_count, 1};
};

/// Recursive Gauss-Newton, or the extended Kalman filter on the weights, at O(n²) a sample.
template <ParametricModel Model>
[[nodiscard]] Online<LeastSquaresRule<Model>> gauss_newton(Model model, const Options& options = {}) {
  return {std::move(model), options};
}

/// RLS, equation (3): Gauss-Newton on d = W x + v, from W = 0.
template <int Inputs, Real S = double, int Outputs = 1>
[[nodiscard]] auto rls(const Options& options = {}) {
  return gauss_newton(LinearModel<S, Inputs, Outputs>(), options);
}

}  // namespace costate::hinf
