#pragma once

#include <vector>

#include <costate/core/random.hpp>
#include <costate/core/result.hpp>
#include <costate/core/values.hpp>

namespace costate {

/// Draws a vector from the generator that it is handed, and from nothing else: threads share it.
/// It may also have `Status validate() const`, and `expectation()` for its exact mean.
template <class T>
concept Sampler = requires(const T& sampler, Random& random) {
  { sampler(random) } -> MatrixLike;
};

template <Sampler T>
inline constexpr int sample_size = std::invoke_result_t<const T&, Random&>::RowsAtCompileTime;

/// Uniform between two corners.
template <int Size>
struct Box {
  Box(const Values<Size>& low_corner, const Values<Size>& high_corner)
      : low(low_corner.vector), high(high_corner.vector) {}

  Vector<double, Size> operator()(Random& random) const {
    return make_vector<Size>([&](int i) { return random.uniform(low[i], high[i]); });
  }
  [[nodiscard]] Vector<double, Size> expectation() const {
    return make_vector<Size>([&](int i) { return (low[i] + high[i]) / 2; });
  }

  Status validate() const {
    return first_failure(
        {require_finite("the low corner", low), require_finite("the high corner", high),
         require(for_all<Size>([&](int i) { return low[i] <= high[i]; }), "the low corner", low, "at most ", high)});
  }

  Vector<double, Size> low, high;
};

/// Normal, with independent or correlated entries.
template <int Size>
struct Gaussian {
  Gaussian(const Values<Size>& centre, const Values<Size>& deviations)
      : mean(centre.vector), factor(deviations.vector.asDiagonal()) {}

  /// The distribution of `centre + root * z` for standard normal z; its covariance is root rootᵀ.
  [[nodiscard]] static Gaussian correlated(const Values<Size>& centre, const Matrix<double, Size, Size>& root) {
    Gaussian result(centre, centre);
    result.factor = root;
    return result;
  }

  Vector<double, Size> operator()(Random& random) const {
    return mean + factor.lazyProduct(make_vector<Size>([&](int) { return random.normal(); }));
  }
  [[nodiscard]] Vector<double, Size> expectation() const { return mean; }

  Status validate() const {
    return first_failure({require_finite("the mean", mean), require_finite("the deviation", factor)});
  }

  Vector<double, Size> mean;
  Matrix<double, Size, Size> factor;
};

/// One of a list of points, each as likely as the others.
template <int Size>
struct FixedSet {
  FixedSet(std::initializer_list<Values<Size>> list) {
    for (const Values<Size>& point : list) points.push_back(point.vector);
  }
  explicit FixedSet(std::vector<Vector<double, Size>> list) : points(std::move(list)) {}

  Vector<double, Size> operator()(Random& random) const {
    return points[static_cast<std::size_t>(random.index(std::ssize(points)))];
  }
  [[nodiscard]] Vector<double, Size> expectation() const {
    Vector<double, Size> sum = Vector<double, Size>::Zero();
    for (const auto& point : points) sum += point;
    return sum / static_cast<double>(points.size());
  }

  Status validate() const {
    for (const auto& point : points) {
      if (Status finite = require_finite("a point", point); !finite) return finite;
    }
    return require(!points.empty(), "the number of points", points.size(), "at least 1");
  }

  std::vector<Vector<double, Size>> points;
};

/// What `object.validate()` says, or success if it has no such member.
template <Object T>
Status validate(const T& object) {
  if constexpr (requires { object.validate(); }) {
    return object.validate();
  } else {
    return {};
  }
}

}  // namespace costate
