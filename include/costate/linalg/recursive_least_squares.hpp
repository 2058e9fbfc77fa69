#pragma once

#include <costate/core/math.hpp>
#include <costate/core/result.hpp>

// The library's one recursive least-squares update. Nothing here allocates after construction.

namespace costate {

/// The covariance of a recursive estimate, as P = U D Uᵀ with U unit upper triangular. Bierman's update works on the
/// factors, so P stays symmetric and positive in float, where the textbook P - P x xᵀP / (1 + xᵀP x) does not.
template <Real S>
class FactoredCovariance {
 public:
  using Regressor = Eigen::Ref<const Vector<S, Dynamic>>;

  /// P = variance · I.
  FactoredCovariance(Index size, S variance) : upper_(size, size), diagonal_(size), projected_(size), gain_(size) {
    reset(variance);
  }

  void reset(S variance) {
    upper_.setIdentity();
    diagonal_.setConstant(variance);
  }

  /// xᵀP x.
  [[nodiscard]] S variance_along(const Regressor& x) {
    S sum = 0;
    for (Index j = 0; j < x.size(); ++j) {
      projected_[j] = x[j] + upper_.col(j).head(j).dot(x.head(j));
      sum += diagonal_[j] * square(projected_[j]);
    }
    return sum;
  }

  /// Sets `gain()` as `absorb` would, and leaves P as it is.
  void preview(const Regressor& x, S noise) {
    const S total = noise + variance_along(x);
    gain_.setZero();
    for (Index j = 0; j < x.size(); ++j) {
      for (Index i = 0; i <= j; ++i) gain_[i] += upper_(i, j) * (diagonal_[j] * projected_[j] / total);
    }
  }

  /// Takes in a measurement of xᵀw whose noise has variance `noise` > 0, and sets `gain()` to P x / (noise + xᵀP x).
  /// If xᵀP x is not finite, it changes nothing and returns false.
  [[nodiscard]] bool absorb(const Regressor& x, S noise) {
    if (!std::isfinite(2 * (noise + variance_along(x)))) return false;
    S total = noise;
    for (Index j = 0; j < x.size(); ++j) {
      const S weighted = diagonal_[j] * projected_[j];
      const S coupling = -projected_[j] / total;
      const S before = total;
      total += weighted * projected_[j];
      diagonal_[j] = max(diagonal_[j] * (before / total), std::numeric_limits<S>::min());
      advance_column(upper_.col(j).data(), j, coupling, weighted);
      gain_[j] = weighted;
    }
    gain_ /= total;
    return true;
  }

  /// P ← P / factor, except that no entry of D passes `ceiling`. D holds each weight's variance given the later ones,
  /// so directions that the data excite go on forgetting while the others stop. Returns whether the ceiling acted.
  bool forget(S factor, S ceiling) {
    diagonal_ /= factor;
    const bool limited = (diagonal_.array() > ceiling).any();
    diagonal_ = diagonal_.cwiseMin(ceiling);
    return limited;
  }

  [[nodiscard]] const Vector<S, Dynamic>& gain() const { return gain_; }

  /// U and D, which are the whole state.
  [[nodiscard]] const Matrix<S, Dynamic, Dynamic>& upper() const { return upper_; }
  [[nodiscard]] const Vector<S, Dynamic>& diagonal() const { return diagonal_; }

  /// P itself. This allocates.
  [[nodiscard]] Matrix<S, Dynamic, Dynamic> matrix() const {
    return (upper_ * diagonal_.asDiagonal()).lazyProduct(upper_.transpose());
  }

  /// Takes back the factors that `upper()` and `diagonal()` gave. A failure changes nothing.
  Status restore(const Matrix<S, Dynamic, Dynamic>& upper, const Vector<S, Dynamic>& diagonal) {
    const Index size = diagonal_.size();
    if (upper.rows() != size || upper.cols() != size || diagonal.size() != size) {
      return Status(Code::invalid_argument, "the covariance factors are not those of ", size, " weights");
    }
    if (!upper.allFinite() || !diagonal.allFinite()) return Status(Code::not_finite, "the covariance is not finite");
    if ((diagonal.array() <= 0).any()) return Status(Code::invalid_argument, "the covariance is not positive");
    upper_ = upper;
    diagonal_ = diagonal;
    return {};
  }

 private:
  /// (column, gain) ← (column + coupling · gain, gain + weighted · column), over the first `count` entries.
  void advance_column(S* column, Index count, S coupling, S weighted) {
    const auto mix = [&]<int Width>(Index first) {
      Eigen::Map<Vector<S, Width>> entries(column + first);
      Eigen::Map<Vector<S, Width>> gain(gain_.data() + first);
      const Vector<S, Width> old = entries;
      entries += coupling * gain;
      gain += weighted * old;
    };
    constexpr int chunk = 8;
    Index i = 0;
    for (; i + chunk <= count; i += chunk) mix.template operator()<chunk>(i);
    for (; i < count; ++i) mix.template operator()<1>(i);
  }

  Matrix<S, Dynamic, Dynamic> upper_;
  Vector<S, Dynamic> diagonal_;
  Vector<S, Dynamic> projected_;  // Uᵀx
  Vector<S, Dynamic> gain_;
};

/// After samples 0 to i, the w that minimises λⁱ⁺¹|w - w₋₁|² / variance + Σ λⁱ⁻ʲ (yⱼ - xⱼᵀw)², where λ is the
/// forgetting factor. Forgetting stops where a variance is back at its first value, so it cannot wind up.
template <Real S>
class RecursiveLeastSquares {
 public:
  /// Starts from w₋₁ = 0. `variance` is positive, and `forgetting` is above 0 and at most 1.
  RecursiveLeastSquares(Index size, S variance, S forgetting = 1)
      : weights_(Vector<S, Dynamic>::Zero(size)),
        covariance_(size, variance),
        variance_(variance),
        forgetting_(forgetting) {}

  /// Takes one sample. A refused sample or a zero regressor changes nothing.
  Status update(const typename FactoredCovariance<S>::Regressor& x, S y) {
    if (!(variance_ > 0 && forgetting_ > 0 && forgetting_ <= 1) || x.size() != weights_.size()) {
      return first_failure({require(variance_ > 0, "the variance", variance_, "positive"),
                            require(x.size() == weights_.size(), "the regressor's size", x.size(), weights_.size()),
                            require(false, "the forgetting factor", forgetting_, "above 0 and at most 1")});
    }
    const S error = y - x.dot(weights_);
    const bool finite = std::isfinite(square(error));
    if (finite && (x.array() == 0).all()) return {};
    if (!finite || !covariance_.absorb(x, forgetting_)) {
      return Status(Code::not_finite, "the sample is not finite, or its square overflows");
    }
    weights_ += error * covariance_.gain();
    covariance_.forget(forgetting_, variance_);
    return {};
  }

  /// Forgets all samples, and keeps the weights as the new w₋₁.
  void restart() { covariance_.reset(variance_); }

  [[nodiscard]] const Vector<S, Dynamic>& weights() const { return weights_; }
  [[nodiscard]] Eigen::Ref<Vector<S, Dynamic>> weights() { return weights_; }
  [[nodiscard]] const FactoredCovariance<S>& covariance() const { return covariance_; }
  [[nodiscard]] FactoredCovariance<S>& covariance() { return covariance_; }

 private:
  Vector<S, Dynamic> weights_;
  FactoredCovariance<S> covariance_;
  S variance_, forgetting_;
};

}  // namespace costate
