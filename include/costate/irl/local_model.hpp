#pragma once

#include <costate/irl/motion.hpp>

// A critic on a poor basis can be positive while its policy leaves the goal itself unstable. So a doubtful policy is
// also held against the linear part of the plant, fitted to the samples nearest the goal.

namespace costate::irl::detail {

/// The logarithm of the spectral radius, from the growth of repeated squares. It does not allocate.
template <int Size>
[[nodiscard]] double log_spectral_radius(Matrix<double, Size, Size> matrix) {
  double sum = 0;
  double share = 1;
  for (int squaring = 0; squaring < 40; ++squaring, share /= 2) {
    const double norm = matrix.norm();
    sum += share * log(norm);
    if (!(norm > 0)) break;
    matrix /= norm;
    matrix = matrix.lazyProduct(matrix).eval();
  }
  return sum;
}

/// ẋ ≈ A x + B u near the origin.
template <Real S, InputKnowledge G>
class LocalModel {
  static constexpr int n = G::states, m = G::controls;

 public:
  using Gain = Matrix<double, m, n>;
  using Square = Matrix<double, n, n>;

  LocalModel(const G& input, const Vector<double, n>& reach, const Options& options) : motion_(input, reach, options) {}

  Status fit(const Recording<S, n, m>& data) {
    if (Status status = motion_.fit(data); !status) return status;
    period_ = data.period();
    for (int j = 0; j < n + m; ++j) {
      const auto unit = make_vector<n + m>([&](int i) -> S { return i == j ? 1 : 0; });
      const Vector<S, n> column = motion_(slice<0, n>(unit), slice<n, m>(unit));
      for (int i = 0; i < n; ++i) (j < n ? a_(i, j) : b_(i, j - n)) = static_cast<double>(column[i]);
    }
    return {};
  }

  /// A + B `slope`.
  [[nodiscard]] Square closed_loop(const Gain& slope) const { return a_ + b_.lazyProduct(slope); }

  /// The closed loop's step over one period with the control held, where u = `slope` x.
  [[nodiscard]] Square transition(const Gain& slope) const {
    Square term = period_ * closed_loop(slope);
    Square sum = Square::Identity();
    for (int order = 2; order <= 12; ++order) {
      sum += term;
      term = (period_ / order) * a_.lazyProduct(term).eval();
    }
    return sum;
  }

  /// The largest real part of its poles, in 1/s, leaving out the last `references` states.
  [[nodiscard]] double growth_rate(const Gain& slope, int references) const {
    Square step = transition(slope);
    for (int i = n - references; i < n; ++i) step.row(i).setZero();
    return log_spectral_radius(step) / period_;
  }

  [[nodiscard]] double error() const { return motion_.error(); }
  [[nodiscard]] double period() const { return period_; }

 private:
  Motion<S, G, 1> motion_;
  Square a_ = Square::Zero();
  Matrix<double, n, m> b_ = Matrix<double, n, m>::Zero();
  double period_ = 1;
};

}  // namespace costate::irl::detail
