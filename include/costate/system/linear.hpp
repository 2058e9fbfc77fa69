#pragma once

#include <costate/core/result.hpp>
#include <costate/core/values.hpp>
#include <costate/system/plant.hpp>

namespace costate {

/// The matrices of a linear plant.
template <int States, int Controls>
struct StateSpace {
  static constexpr int states = States, controls = Controls;

  Status validate() const { return first_failure({require_finite("A", A), require_finite("B", B)}); }

  /// A x + B u.
  template <Number T>
  [[nodiscard]] Vector<T, States> apply(const Vector<T, States>& x, const Vector<T, Controls>& u) const {
    if constexpr (Real<T>) {
      return A.template cast<T>().lazyProduct(x) + B.template cast<T>().lazyProduct(u);
    } else {
      return A * x + B * u;
    }
  }

  Matrix<double, States, States> A;
  Matrix<double, States, Controls> B;
};

/// ẋ = A x + B u. It is control-affine.
template <int States, int Controls>
struct ContinuousLinear : StateSpace<States, Controls> {
  ContinuousLinear(const Matrix<double, States, States>& a, const Matrix<double, States, Controls>& b)
      : StateSpace<States, Controls>{a, b} {}

  template <Number T>
  [[nodiscard]] Vector<T, States> derivative(const Vector<T, States>& x, const Vector<T, Controls>& u) const {
    return this->apply(x, u);
  }
  template <Number T>
  [[nodiscard]] Vector<T, States> drift(const Vector<T, States>& x) const {
    return this->apply(x, Vector<T, Controls>::Zero().eval());
  }
  template <Number T>
  [[nodiscard]] Matrix<T, States, Controls> input_matrix(const Vector<T, States>& /*x*/) const {
    return this->B.template cast<T>();
  }
};

/// x[k + 1] = A x[k] + B u[k].
template <int States, int Controls>
struct DiscreteLinear : StateSpace<States, Controls> {
  DiscreteLinear(const Matrix<double, States, States>& a, const Matrix<double, States, Controls>& b)
      : StateSpace<States, Controls>{a, b} {}

  template <Number T>
  [[nodiscard]] Vector<T, States> step(const Vector<T, States>& x, const Vector<T, Controls>& u) const {
    return this->apply(x, u);
  }
};

/// A discrete linear plant that stands for a continuous one, so that its stage cost is a rate.
template <int States, int Controls>
class SampledLinear : public DiscreteLinear<States, Controls> {
 public:
  SampledLinear(const Matrix<double, States, States>& a, const Matrix<double, States, Controls>& b, double period)
      : DiscreteLinear<States, Controls>(a, b), period_(period) {}

  [[nodiscard]] double period() const { return period_; }

  Status validate() const {
    return first_failure({require(period_ > 0 && period_ < infinity, "the period", period_, "positive and finite"),
                          StateSpace<States, Controls>::validate()});
  }

 private:
  double period_;
};

/// ∂/∂x and ∂/∂u of a plant's equation at an operating point, as a linear plant of the same kind in the deviations.
template <Plant P, ContextType At = Context<double>>
[[nodiscard]] auto linearise(const P& plant, const Values<P::states>& x, const Values<P::controls>& u,
                             const At& at = {}) {
  constexpr int n = P::states;
  constexpr int m = P::controls;
  const Matrix<double, n, n + m> slopes = jacobian(stacked_dynamics(plant, at), stack(x.vector, u.vector));
  const Matrix<double, n, n> a(slopes.data());
  const Matrix<double, n, m> b(slopes.data() + n * n);
  if constexpr (!DiscretePlant<P, double, At>) {
    return ContinuousLinear<n, m>(a, b);
  } else if constexpr (SampledPlant<P>) {
    return SampledLinear<n, m>(a, b, plant.period());
  } else {
    return DiscreteLinear<n, m>(a, b);
  }
}

}  // namespace costate
