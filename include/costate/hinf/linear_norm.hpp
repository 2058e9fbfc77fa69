#pragma once

#include <costate/hinf/energy.hpp>

namespace costate::hinf {

namespace detail {

/// The linear map T from z = ((w - w₋₁)/√μ, v) to the errors e of a linear trainer with gains Kᵢ. With s = w - wᵢ₋₁,
///
///     eᵢ = Xᵢᵀs,    s ← s - Kᵢeᵢ - Kᵢvᵢ.
///
/// Each entry zⱼ adds kⱼzⱼ to s, for a known column kⱼ. A backward Riccati recursion completes the squares,
/// γ²|z|² - |Tz|² = Σ rⱼ(zⱼ - fⱼᵀs)², in time linear in the number of samples. γ is above the norm when every rⱼ > 0.
template <Real S>
class ErrorSystem {
  using Dense = Matrix<S, Dynamic, Dynamic>;
  using Column = Vector<S, Dynamic>;

 public:
  /// `regressors` and `gains` hold Xᵢ and Kᵢ side by side, `outputs` columns for each sample.
  ErrorSystem(S rate, Index outputs, Dense regressors, const Dense& gains)
      : size_(gains.rows()),
        outputs_(outputs),
        regressors_(std::move(regressors)),
        entries_(size_, size_ + gains.cols()),
        feedback_(size_, entries_.cols()),
        pivots_(entries_.cols()) {
    entries_.leftCols(size_).setIdentity();
    entries_.leftCols(size_) *= sqrt(rate);
    entries_.rightCols(gains.cols()) = -gains;
  }

  /// The unit z with the largest |Tz|, by bisection on γ² and inverse iteration just above it.
  [[nodiscard]] Result<WorstCase> worst() {
    S low = 0;
    S high = 1;
    while (!exceeds_gain(high)) {  // ends within 256 passes, at the overflow
      low = high;
      high *= 16;
      if (!std::isfinite(high)) return Status(Code::diverged, "the trainer is unstable: its gain overflows");
    }
    for (int pass = 0; pass < 200 && high - low > 1e-13 * high; ++pass) {
      const S middle = (low + high) / 2;
      (exceeds_gain(middle) ? high : low) = middle;
    }
    exceeds_gain(high);
    Random random;
    Column z = Column::NullaryExpr(pivots_.size(), [&] { return random.normal(); });
    for (int pass = 0; pass < 3; ++pass) {
      solve(z);
      z.stableNormalize();
    }
    return WorstCase{{entries_(0, 0) * z.head(size_), z.tail(regressors_.cols()).reshaped(outputs_, Eigen::AutoSize)},
                     high};
  }

 private:
  /// Whether zⱼ is the first noise entry of a sample, so that s ← s - KᵢXᵢᵀs comes just before it.
  [[nodiscard]] bool opens_sample(Index j) const { return j >= size_ && (j - size_) % outputs_ == 0; }

  /// to ← (I + left · rightᵀ) to, over one sample's columns.
  void transition(const S* left, const S* right, Eigen::Ref<Dense> to) const {
    using View = Eigen::Map<const Column>;
    Column along(outputs_);
    for (Index c = 0; c < to.cols(); ++c) {
      for (Index k = 0; k < outputs_; ++k) along[k] = View(right + k * size_, size_).dot(to.col(c));
      for (Index k = 0; k < outputs_; ++k) to.col(c) += along[k] * View(left + k * size_, size_);
    }
  }

  bool exceeds_gain(S gain) {
    Dense value = Dense::Zero(size_, size_);  // the most that Σ|e|² - γ²|z|² can still come to is sᵀ value s
    const auto add_outer = [&](const auto& column, S weight) {
      for (Index c = 0; c < size_; ++c) value.col(c) += (weight * column[c]) * column;
    };
    for (Index j = pivots_.size() - 1; j >= 0; --j) {
      feedback_.col(j) = value.transpose().lazyProduct(entries_.col(j));
      pivots_[j] = gain - entries_.col(j).dot(feedback_.col(j));
      if (!(pivots_[j] > 0)) return false;
      feedback_.col(j) /= pivots_[j];
      add_outer(feedback_.col(j), pivots_[j]);
      if (!opens_sample(j)) continue;
      transition(&regressors_(0, j - size_), &entries_(0, j), value);
      value.transposeInPlace();
      transition(&regressors_(0, j - size_), &entries_(0, j), value);
      for (Index k = 0; k < outputs_; ++k) add_outer(regressors_.col(j - size_ + k), 1);
    }
    return true;
  }

  /// z ← (γ²I - TᵀT)⁻¹z, through the squares of the last `exceeds_gain`.
  void solve(Column& z) const {
    Column s = Column::Zero(size_);
    for (Index j = z.size() - 1; j >= 0; --j) {
      z[j] += entries_.col(j).dot(s);
      s += z[j] * feedback_.col(j);
      if (opens_sample(j)) transition(&regressors_(0, j - size_), &entries_(0, j), s);
    }
    s.setZero();
    for (Index j = 0; j < z.size(); ++j) {
      if (opens_sample(j)) transition(&entries_(0, j), &regressors_(0, j - size_), s);
      z[j] = z[j] / pivots_[j] + feedback_.col(j).dot(s);
      s += z[j] * entries_.col(j);
    }
  }

  Index size_, outputs_;
  Dense regressors_, entries_, feedback_;
  Column pivots_;
};

}  // namespace detail

/// The exact H∞ norm of any trainer of a linear model on the given inputs, from w₋₁, and a disturbance of unit energy
/// that attains it. The time is O(n²) a sample.
template <Trainer T>
  requires LinearInWeights<typename T::ModelType>
Result<WorstCase> worst_case(const T& trainer, const Regressors<typename T::ModelType>& inputs) {
  using Model = typename T::ModelType;
  constexpr Index max_entries = 50'000'000;
  if (const Status usable = detail::require_gain(trainer, inputs); !usable) return usable;
  const Index columns = T::outputs * inputs.cols();
  if (columns > max_entries / T::weight_count) {
    return Status(Code::limit_exceeded, "samples × outputs × weights is ", columns * T::weight_count,
                  ", and the limit is ", max_entries);
  }

  // The gains do not depend on the measurements. From w = 0, a unit error moves the weights by one column of Kᵢ.
  Eigen::MatrixXd regressors(T::weight_count, columns);
  Eigen::MatrixXd gains(T::weight_count, columns);
  T at_rest(Model(), trainer.options());
  T probe = at_rest;
  Linearisation<Model> local;
  for (Index i = 0; i < inputs.cols(); ++i) {
    local.at(at_rest.model(), inputs.col(i));
    regressors.middleCols(i * T::outputs, T::outputs) = local.gradients().template cast<double>();
    for (int k = 0; k < T::outputs; ++k) {
      probe = at_rest;
      if (const auto update = probe.update(inputs.col(i), OutputOf<Model>::Unit(k)); !update) return update.status;
      gains.col(i * T::outputs + k) = probe.weights().template cast<double>();
    }
    at_rest.update(inputs.col(i), OutputOf<Model>::Zero());
  }
  Result<WorstCase> worst =
      detail::ErrorSystem(*trainer.options().rate, T::outputs, std::move(regressors), gains).worst();
  probe = trainer;
  probe.reset();
  if (worst) worst->disturbance.weights += probe.weights().template cast<double>();
  return worst;
}

}  // namespace costate::hinf
