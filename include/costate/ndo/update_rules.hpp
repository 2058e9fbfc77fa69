#pragma once

#include <costate/optimal/dense.hpp>
#include <costate/sweep/moments.hpp>

// Ways to turn a gradient into a change of the weights. Each keeps its memory as plain data, and none allocates.

namespace costate::ndo {

/// Kingma and Ba's Adam, on a gradient that is first scaled down to at most unit length.
struct Adam {
  Adam() = default;
  explicit Adam(Index weights) : mean(Eigen::VectorXd::Zero(weights)), squares(mean) {}

  void step(const Eigen::VectorXd& gradient, double rate, Eigen::VectorXd& change) {
    constexpr double fast = 0.9;
    constexpr double slow = 0.999;
    double length = 0;
    for (const double slope : std::span(gradient.data(), gradient.data() + gradient.size())) {
      length = hypot(length, slope);  // the squares may overflow
    }
    ++steps;
    const double size = rate / (1 - std::pow(fast, steps));
    const double warmth = 1 - std::pow(slow, steps);
    for (Index i = 0; i < gradient.size(); ++i) {
      const double slope = gradient[i] / max(length, 1.0);
      mean[i] += (1 - fast) * (slope - mean[i]);
      squares[i] += (1 - slow) * (square(slope) - squares[i]);
      change[i] = -size * mean[i] / (sqrt(squares[i] / warmth) + 1e-8);
    }
  }

  int steps = 0;
  Eigen::VectorXd mean, squares;
};

/// Kronecker-factored preconditioning (Martens and Grosse, 2015) with momentum. A layer with gradient G moves along
///
///     (D + εI)⁻¹ G (A + εI)⁻¹,
///
/// where A and D are running means of its `Moments`. The step is scaled so that the layer's outputs change by `rate`
/// in root mean square, so it depends on neither the units of the cost nor those of the plant.
template <Real S>
struct Preconditioned {
  using Square = Matrix<std::enable_if_t<Real<S>, double>, Dynamic, Dynamic>;  // instantiated only when used

  Preconditioned() = default;
  explicit Preconditioned(std::span<const Layer> layers) : momentum(Eigen::VectorXd::Zero(layers.back().end())) {
    for (const Layer& layer : layers) {
      for (const int size : {layer.columns_with_bias(), layer.rows}) {
        factors.push_back(Square::Zero(size, size));
        inverses.push_back(costate::detail::shifted(factors.back(), 1.0));
      }
      scratch_.push_back(
          {Square(layer.rows, layer.columns_with_bias()), Square(layer.rows, layer.columns_with_bias())});
    }
  }

  /// Whether the next `step` should be preceded by a `refresh`.
  [[nodiscard]] bool wants_moments() const { return steps < 4 || steps % 6 == 0; }

  void refresh(const Moments<S>& moments) {
    if (moments.samples == 0) return;
    for (std::size_t i = 0; i < factors.size(); ++i) {
      const auto& sum = (i % 2 == 0 ? moments.inputs : moments.deltas)[i / 2];
      const double size = trace(sum);
      if (!(size > 0 && size < infinity)) continue;
      Square& mean = factors[i];
      const double share = trace(mean) > 0 ? 0.3 : 1;
      const double unit = i % 2 == 0 ? moments.samples : size;  // only D's shape matters
      for (Index j = 0; j < mean.size(); ++j) mean(j) += share * (sum(j) / unit - mean(j));
      const double damping = (i % 2 == 0 ? 1e-3 : 3e-2) * trace(mean) / static_cast<double>(mean.rows());
      inverses[i] = mean;
      for (Index j = 0; j < mean.rows(); ++j) inverses[i](j, j) += damping;
      invert(inverses[i]);
    }
  }

  void step(const Eigen::VectorXd& gradient, double rate, Eigen::VectorXd& change) {
    ++steps;
    Index first = 0;
    for (std::size_t layer = 0; layer < scratch_.size(); ++layer) {
      auto& [direction, other] = scratch_[layer];
      std::copy_n(gradient.data() + first, direction.size(), direction.data());
      costate::detail::multiply_into(inverses[2 * layer + 1], direction, other);
      costate::detail::multiply_into(other, inverses[2 * layer], direction);
      costate::detail::multiply_into(direction, factors[2 * layer], other);
      double squares = 0;
      for (Index i = 0; i < direction.size(); ++i) squares += direction(i) * other(i);
      const bool usable = squares > 0 && squares < infinity;
      const double scale = sqrt(static_cast<double>(direction.rows()) / squares);
      for (Index i = 0; i < direction.size(); ++i) {
        momentum[first + i] = 0.8 * momentum[first + i] - (usable ? scale * direction(i) : 0);
        change[first + i] = rate * momentum[first + i];
      }
      first += direction.size();
    }
  }

  int steps = 0;
  Eigen::VectorXd momentum;
  std::vector<Square> factors, inverses;  ///< A and D of each layer in turn

 private:
  template <MatrixLike M>
  [[nodiscard]] static double trace(const M& a) {
    double sum = 0;
    for (Index i = 0; i < a.rows(); ++i) sum += a(i, i);
    return sum;
  }

  /// Gauss-Jordan elimination in place, which needs no pivoting on a positive definite matrix.
  static void invert(Square& a) {
    for (Index k = 0; k < a.cols(); ++k) {
      const double inverse = 1 / std::exchange(a(k, k), 1);
      a.col(k) *= inverse;
      for (Index j = 0; j < a.cols(); ++j) {
        if (j != k) a.col(j) -= std::exchange(a(k, j), 0) * a.col(k);
      }
    }
  }

  std::vector<std::array<Square, 2>> scratch_;
};

}  // namespace costate::ndo
