#pragma once

#include <costate/irl/blocks.hpp>
#include <costate/linalg/least_squares.hpp>

namespace costate::irl::detail {

/// Finds the θ for which θᵀ(y's first entries) - (y's last entry) is constant along each segment.
///
/// Sensor noise in the rows X biases least squares, since it adds its own Gram matrix to XᵀX. The blocks' contrasts D
/// carry the same noise and no signal, so the solution is that of (XᵀX - κDᵀD) θ = Xᵀb - κDᵀd. With κ = 1, this is
/// to use the odd samples as instruments for the even ones, and the reverse. κ is the share of the contrasts'
/// residual that the rows' residual bears out, at most 1, so clean data give plain least squares.
template <Real S>
class Regression final : public BlockSink<S> {
 public:
  using Column = Vector<S, Dynamic>;
  using Table = Matrix<S, Dynamic, Dynamic, Eigen::RowMajor>;
  using View = typename BlockSink<S>::View;

  explicit Regression(Index columns)
      : signal_(columns - 1, 1),
        noise_(columns - 1, 1),
        earlier_(columns, 2),
        strip_(strip_rows, columns),
        row_(columns),
        image_(columns),
        plain_(columns - 1),
        step_(columns - 1),
        solution_(Column::Constant(columns, -1)) {}

  void clear(Rows rows) {
    signal_.clear();
    noise_.clear();
    rows_ = rows;
    count_ = 0;
  }

  /// A block less the mean of those before it: rows that are orthogonal, and equal to all pairs of blocks together.
  void take(const View& mean, const View& contrast, S weight, bool opens) override {
    if (!opens) {
      const S share = weight / (earlier_weight_ + weight);
      const S scale = rows_ == Rows::paper ? 1 : sqrt(earlier_weight_ * share);
      for (int kind = 0; kind < 2; ++kind) {
        row_ = scale * ((kind == 0 ? mean : contrast) - earlier_.col(kind));
        (kind == 0 ? signal_ : noise_).add(row_);
        earlier_.col(kind) += (share / scale) * row_;
      }
      earlier_weight_ += weight;
      ++count_;
    }
    if (opens || rows_ == Rows::paper) {
      earlier_.col(0) = mean;
      earlier_.col(1) = contrast;
      earlier_weight_ = weight;
    }
  }

  /// Replaces the rows by those of `source` times `map`, which is mostly zeros.
  void load(Regression& source, const Table& map) {
    clear(source.rows_);
    count_ = source.count_;
    for (const auto& [from, to] : {std::pair(&source.signal_, &signal_), std::pair(&source.noise_, &noise_)}) {
      const auto& factor = from->factor();
      for (Index first = 0; first < map.rows(); first += strip_rows) {
        const Index count = min(map.rows() - first, Index{strip_rows});
        Vector<S, strip_rows> column = Vector<S, strip_rows>::Zero();
        strip_.setZero();
        for (Index k = first; k < map.rows(); ++k) {
          column.head(count) = factor.col(k).segment(first, count);
          for (Index j = 0; j < map.cols(); ++j) {
            if (map(k, j) != 0) strip_.col(j) += map(k, j) * column;
          }
        }
        for (Index i = 0; i < count; ++i) {
          row_ = strip_.row(i).transpose();
          to->add(row_);
        }
      }
    }
  }

  Status solve(bool compensate) {
    const Index unknowns = plain_.size();
    if (Status status = signal_.solve(plain_); !status) {
      return Status(status.code(),
                    status.code() == Code::not_finite ? "" : "too little excitation: ", status.message());
    }
    solution_.head(unknowns) = plain_;
    contraction_ = 0;
    S last_size = 0;
    S last_change = std::numeric_limits<S>::infinity();
    // θ ← θ₀ + κ (XᵀX)⁻¹ Dᵀ(Dθ - d) contracts by the noise's share of the least excited direction.
    for (int iteration = 0; iteration < 200; ++iteration) {
      residual_ = length_of_image(signal_);
      noise_residual_ = length_of_image(noise_);
      // Faint contrasts under a far larger residual are the slope of a misfit, not noise.
      const bool clean = iteration == 0 && 3 * noise_residual_ < min(residual_, target_length() / 100);
      if (!compensate || clean || !(noise_residual_ > 0)) return {};
      step_.setZero();
      for (Index i = 0; i < unknowns; ++i) step_ += image_[i] * noise_.factor().row(i).head(unknowns).transpose();
      step_ *= square(min(residual_ / noise_residual_, S{1}));
      signal_.divide_transposed(step_);
      const S size = step_.norm();
      signal_.divide(step_);
      solution_.head(unknowns) = plain_ + step_;
      const S change = abs(size - std::exchange(last_size, size));
      if (change <= max(residual_ * S{1e-4F}, rounding())) return {};
      contraction_ = min(change / last_change, S{0.99F});
      last_change = change;
    }
    return Status(Code::insufficient_data, "too little excitation: sensor noise outweighs the signal");
  }

  [[nodiscard]] auto solution() const { return solution_.head(plain_.size()); }

  /// The residual, as a fraction of the target.
  [[nodiscard]] S residual() { return residual_ / target_length(); }

  /// The part of `residual` that noise does not explain.
  [[nodiscard]] S misfit() {
    return sqrt(max(square(residual_) - 2 * square(noise_residual_), S{0})) / target_length();
  }

  /// The standard error of `combination`ᵀθ, over the unknowns from `first` on, if the residuals are independent.
  [[nodiscard]] S standard_error(const Eigen::Ref<const Column>& combination, Index first = 0) {
    step_.setZero();
    step_.segment(first, combination.size()) = combination;
    signal_.divide_transposed(step_);
    const auto freedom = static_cast<S>(max(count_ - plain_.size(), 1));
    return step_.norm() * residual_ / (sqrt(freedom) * (1 - contraction_));
  }

  /// How many more rows there are than unknowns.
  [[nodiscard]] Index surplus() const { return count_ - plain_.size(); }

 private:
  static constexpr int strip_rows = 8 * packet::native_width<S>;

  /// |R (θ, -1)|, leaving the vector in `image_`.
  S length_of_image(LeastSquares<S>& rows) {
    for (Index i = 0; i < image_.size(); ++i) image_[i] = rows.factor().row(i).dot(solution_);
    return image_.norm();
  }

  S target_length() { return max(signal_.factor().col(plain_.size()).norm(), std::numeric_limits<S>::min()); }
  S rounding() { return 10 * std::numeric_limits<S>::epsilon() * target_length(); }

  LeastSquares<S> signal_, noise_;
  Matrix<S, Dynamic, 2> earlier_;         // the segment's mean so far, and its mean contrast
  Matrix<S, strip_rows, Dynamic> strip_;  // some rows of the product in `load`
  Column row_, image_, plain_, step_;
  Column solution_;  // (θ, -1)
  Rows rows_ = Rows::corrected;
  Index count_ = 0;
  S earlier_weight_ = 0, residual_ = 0, noise_residual_ = 0, contraction_ = 0;
};

}  // namespace costate::irl::detail
