#pragma once

#include <costate/autodiff/finite_difference.hpp>
#include <costate/irl/regression.hpp>
#include <costate/irl/setup.hpp>

namespace costate::irl::detail {

/// Calls `visit` on `count` points of a box, the same ones every time.
template <Real S, int States, std::invocable<const Vector<S, States>&> Visit>
void for_points_in(const Box<States>& box, int count, const Visit& visit) {
  Random random;
  for (int i = 0; i < count; ++i) visit(convert<S>(box(random)));
}

/// ∂f/∂x at the origin, by central differences over a thousandth of each state's reach.
template <Real S, int States, std::invocable<const Vector<S, States>&> Function>
[[nodiscard]] auto slope_at_origin(const Function& function, const Vector<double, States>& reach) {
  const auto in_double = [&](const Vector<double, States>& x) { return convert<double>(function(convert<S>(x))); };
  return finite_difference(in_double, Vector<double, States>(Vector<double, States>::Zero()), 1e-3, reach);
}

/// Measures functions wᵀφ by their root mean square over the region, so that no test depends on units or on how the
/// basis is scaled.
template <Real S>
class RegionNorm {
 public:
  using Column = Vector<S, Dynamic>;

  template <Basis B>
  RegionNorm(const B& basis, const Box<B::inputs>& box)
      : region_(B::size, 0), data_(B::size, 0), direction_(B::size), image_(B::size) {
    constexpr int count = 64 + 8 * B::size;
    for_points_in<S>(box, count, [&](const Vector<S, B::inputs>& x) {
      direction_ = basis(x) / sqrt(static_cast<S>(count));
      region_.add(direction_);
    });
  }

  Status validate() {
    if (!region_.factor().allFinite()) return Status(Code::not_finite, "the basis is not finite on the region");
    return require(region_.rank() == region_.unknowns(), "the rank of the basis", region_.rank(), region_.unknowns(),
                   ": its functions are not independent on the region");
  }

  S operator()(const Eigen::Ref<const Column>& weights) {
    for (Index i = 0; i < image_.size(); ++i) image_[i] = region_.factor().row(i).dot(weights);
    return image_.norm();
  }

  /// The norm of each basis function.
  [[nodiscard]] S of_function(Index j) { return region_.factor().col(j).stableNorm(); }

  /// The root mean square standard error of the function whose weights are the unknowns from `first` on.
  S standard_error(Regression<S>& regression, Index first = 0) {
    for (Index i = 0; i < image_.size(); ++i) {
      image_[i] = regression.standard_error(region_.factor().row(i).transpose(), first);
    }
    return image_.norm();
  }

  /// The least ratio, over all w, of the size of wᵀφ on the data to its size on the region. The data count as a few
  /// points a basis function, however many they are, so time spent at rest takes nothing away.
  template <Basis B, int Controls>
  S coverage(const B& basis, std::span<const Sample<S, B::inputs, Controls>> samples) {
    data_.clear();
    const Index stride = 1 + std::ssize(samples) / max(500, 16 * B::size);
    Index wait = 0;
    for (const auto& sample : samples) {
      if (--wait > 0 && sample.elapsed != 0) continue;
      wait = stride;
      direction_ = basis(sample.x);
      data_.add(direction_);
    }
    return least_ratio() / sqrt(static_cast<S>(min(data_.rows(), 2 * B::size)));
  }

  /// The rank of the data that `coverage` last saw.
  [[nodiscard]] Index data_rank() { return data_.rank(); }

 private:
  /// 1 ÷ the largest singular value of (region's triangle) (data's triangle)⁻¹, by power iteration.
  S least_ratio() {
    if (data_.rank() < data_.unknowns()) return 0;
    const auto& region = region_.factor();
    Random random;
    for (S& entry : image_) entry = static_cast<S>(random.uniform(-1, 1));
    S largest = 0;
    for (int iteration = 0; iteration < 20; ++iteration) {
      direction_.setZero();
      for (Index i = 0; i < image_.size(); ++i) direction_ += image_[i] * region.row(i).transpose();
      data_.divide_transposed(direction_);
      direction_ /= direction_.norm();
      data_.divide(direction_);
      largest = (*this)(direction_);
      image_ /= largest;
    }
    return std::isfinite(largest) ? 1 / largest : 0;
  }

  LeastSquares<S> region_, data_;
  Column direction_, image_;
};

/// Whether Q curves upwards in every direction at the goal.
template <SetupType P>
[[nodiscard]] bool state_cost_is_definite(const P& setup) {
  constexpr int n = P::states;
  constexpr double step = 1e-5;
  const auto at = [&](int i, int j, double sign) -> double {
    Vector<double, n> x = Vector<double, n>::Zero();
    x[i] += step * setup.reach()[i];
    x[j] += sign * step * setup.reach()[j];
    return setup.cost.state_cost(x);
  };
  Matrix<double, n, n> curvature;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) curvature(i, j) = (at(i, j, 1) - at(i, j, -1)) / (4 * step * step);
    // A cost such as x⁴ leaves a trace of curvature in the differences.
    const Vector<double, n> edge = Vector<double, n>::Unit(j) * setup.reach()[j];
    curvature(j, j) -= 1e-4 * curvature(j, j) + 1e-8 * setup.cost.state_cost(edge);
  }
  return SymmetricFactor<double, n>(curvature).positive_definite();
}

/// ∇²V at the origin, raised as if V were higher by `slack` at the region's edge.
template <Real S, Basis B>
[[nodiscard]] auto curvature_at_goal(const Critic<S, B>& critic, const Vector<double, B::inputs>& reach, S slack) {
  auto curvature = slope_at_origin<S>([&](const Vector<S, B::inputs>& x) { return critic.gradient(x); }, reach);
  for (int i = 0; i < B::inputs; ++i) curvature(i, i) += 2 * static_cast<double>(slack) / square(reach[i]);
  return curvature;
}

/// Whether V is positive on points of the region, at two scales.
template <Real S, Basis B>
[[nodiscard]] bool is_positive_on(const Critic<S, B>& critic, const Box<B::inputs>& region, S slack) {
  bool positive = true;
  for_points_in<S>(region, 64 + 4 * B::size, [&](const Vector<S, B::inputs>& x) {
    positive = positive && critic(x) > -slack && critic(Vector<S, B::inputs>(x / 2)) > -slack / 4;
  });
  return positive;
}

}  // namespace costate::irl::detail
