#pragma once

#include <costate/hinf/newton_matrix.hpp>
#include <costate/hinf/online.hpp>

namespace costate::hinf {

/// How the sum of past Hessians, S = Σ μⱼεⱼHⱼ(wⱼ₋₁), turns the gradient.
enum class Curvature : std::uint8_t {
  first_order,  ///< by Φ = I + S over the earlier samples, as in equation (18)
  inverted,     ///< by (I - S)⁻¹ with this sample included, which Φ approximates
};

/// w += μᵢ εᵢ Φ hᵢ. The guard takes the backpropagation step and sets S = 0 when Φ would make the step unsafe.
template <ParametricModel Model, Curvature Use>
class CurvatureRule {
  using S = typename Model::Scalar;
  static constexpr int size = Model::weight_count;
  static constexpr bool inverted = Use == Curvature::inverted;

 public:
  using ModelType = Model;
  static constexpr std::string_view name = inverted ? "accumulated_newton" : "second_order";
  static constexpr bool least_squares = false;

  explicit CurvatureRule(const Options& /*options*/) {}

  Outcome propose(const Sample<Model>& sample, const Options& options, PerWeight<Model>& move) {
    const auto& h = sample.local.gradients();
    turned_ = h;
    bool safe = true;
    if constexpr (inverted) {
      next_ = sum_;
      sample.local.add_hessian(sample.model, sample.x, sample.pull(), next_);
      safe = !options.guard || newton_.factor(static_cast<S>(0.9), next_);
      if (safe) newton_.factor(1, next_, false);
      for (int k = 0; safe && k < Model::outputs; ++k) newton_.solve(turned_.col(k));
    } else {
      for (int k = 0; k < Model::outputs; ++k) {
        turned_.col(k).noalias() += sum_.template selfadjointView<Eigen::Upper>() * h.col(k);
      }
    }
    if (options.guard && !(safe && is_safe(sample))) {
      sample.local.combine(sample.pull(), move);
      return Outcome::guarded;
    }
    move = turned_.lazyProduct(sample.pull());
    return Outcome::printed;
  }

  void accept(const Sample<Model>& sample, Outcome outcome) {
    if constexpr (inverted) sum_.swap(next_);
    if (outcome == Outcome::guarded) clear();
    if constexpr (!inverted) sample.local.add_hessian(sample.model, sample.x, sample.pull(), sum_);
  }

  void clear() { sum_.setZero(); }
  void save(Checkpoint& checkpoint) const {
    checkpoint.matrix = sum_.template cast<double>().template selfadjointView<Eigen::Upper>();
  }
  Status load(const Checkpoint& checkpoint) {
    const Status shape = checkpoint.require_shape(size, size, 0);
    if (shape) sum_ = checkpoint.matrix.cast<S>();
    return shape;
  }

 private:
  /// 0 < μᵢhᵀΦh ≤ 1, so the step shrinks the error. That test cannot see the part of Φh across h, so the length is
  /// held to ten times the gradient's, as 0.9 I - S > 0 holds (I - S)⁻¹h.
  [[nodiscard]] bool is_safe(const Sample<Model>& sample) const {
    const auto& h = sample.local.gradients();
    for (int k = 0; k < Model::outputs; ++k) {
      const S length = turned_.col(k).squaredNorm();
      if (length != 0 && !(h.col(k).dot(turned_.col(k)) > 0 && length <= 100 * h.col(k).squaredNorm())) return false;
    }
    return sample.rate * costate::detail::gram_bound(h, turned_) <= 1;
  }

  Matrix<S, Dynamic, Dynamic> sum_ = Matrix<S, Dynamic, Dynamic>::Zero(size, size);  // S, in its upper triangle
  Matrix<S, Dynamic, Dynamic> next_{inverted ? size : 0, inverted ? size : 0};
  detail::NewtonMatrix<S> newton_{inverted ? size : 0};
  PerWeight<Model, Model::outputs> turned_ = PerWeight<Model, Model::outputs>::Zero(size, Model::outputs);  // Φh
};

/// The second-order algorithm, equation (18), at O(n²) a sample.
template <ParametricModel Model>
[[nodiscard]] Online<CurvatureRule<Model, Curvature::first_order>> second_order(Model model,
                                                                                const Options& options = {}) {
  return {std::move(model), options};
}

/// The Newton step with bounded memory: (18) with the true inverse in place of Φ, at O(n³) a sample.
template <ParametricModel Model>
[[nodiscard]] Online<CurvatureRule<Model, Curvature::inverted>> accumulated_newton(Model model,
                                                                                   const Options& options = {}) {
  return {std::move(model), options};
}

}  // namespace costate::hinf
