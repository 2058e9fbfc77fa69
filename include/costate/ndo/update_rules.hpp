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
    const double largest = max(gradient.cwiseAbs().maxCoeff(), 1.0);  // the squares themselves may overflow
    change = gradient / largest;
    change /= max(change.norm(), 1 / largest);
    ++steps;
    mean += (1 - fast) * (change - mean);
    squares += (1 - slow) * (change.cwiseAbs2() - squares);
    change = -rate / (1 - std::pow(fast, steps)) * mean.array() /
             ((squares / (1 - std::pow(slow, steps))).array().sqrt() + 1e-8);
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
        inverses.push_back(Square::Identity(size, size));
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
      const double size = sum.trace();
      if (!(size > 0 && size < infinity)) continue;
      const double share = factors[i].trace() > 0 ? 0.3 : 1;
      factors[i] =
          (1 - share) * factors[i] + share / (i % 2 == 0 ? moments.samples : size) * sum.template cast<double>();
      inverses[i] = factors[i];
      inverses[i].diagonal().array() += (i % 2 == 0 ? 1e-3 : 3e-2) * factors[i].diagonal().mean();
      invert(inverses[i]);
    }
  }

  void step(const Eigen::VectorXd& gradient, double rate, Eigen::VectorXd& change) {
    ++steps;
    Index first = 0;
    for (std::size_t layer = 0; layer < scratch_.size(); ++layer) {
      auto& [direction, other] = scratch_[layer];
      const auto part = [&](Eigen::VectorXd& all) { return all.segment(first, direction.size()); };
      std::copy_n(gradient.data() + first, direction.size(), direction.data());
      costate::detail::multiply_into(inverses[2 * layer + 1], direction, other);
      costate::detail::multiply_into(other, inverses[2 * layer], direction);
      costate::detail::multiply_into(direction, factors[2 * layer], other);
      const double output_change = sqrt(direction.cwiseProduct(other).sum() / static_cast<double>(direction.rows()));
      part(momentum) *= 0.8;
      if (output_change > 0 && output_change < infinity) {
        part(momentum) -= Eigen::Map<Eigen::VectorXd>(direction.data(), direction.size()) / output_change;
      }
      part(change) = (layer + 1 == scratch_.size() ? 1 : 1) * rate * part(momentum);
      first += direction.size();
    }
  }

  int steps = 0;
  Eigen::VectorXd momentum;
  std::vector<Square> factors, inverses;  ///< A and D of each layer in turn

 private:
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
