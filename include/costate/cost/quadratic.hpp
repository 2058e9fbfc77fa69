#pragma once

#include <costate/core/parallel.hpp>
#include <costate/core/values.hpp>
#include <costate/cost/cost.hpp>
#include <costate/linalg/definite.hpp>

namespace costate {

/// A symmetric weight, given as a matrix or by its diagonal: `{1, 0.1}`.
template <int Size>
struct Weight {
  template <Plain... Entries>
    requires(sizeof...(Entries) == Size)
  Weight(Entries... diagonal)  // NOLINT(google-explicit-constructor)
      : matrix(Values<Size>(diagonal...).vector.asDiagonal()) {}

  /// A matrix of another size leaves NaN, which `validate` refuses.
  template <Object Derived>
  Weight(const Eigen::EigenBase<Derived>& entries) {  // NOLINT(google-explicit-constructor)
    constexpr bool diagonal = Derived::ColsAtCompileTime == 1 && Size > 1;
    if (entries.rows() != Size || entries.cols() != (diagonal ? 1 : Size)) {
      matrix.setConstant(not_a_number);
    } else if constexpr (diagonal) {
      matrix = entries.derived().asDiagonal();
    } else {
      matrix = entries.derived();
    }
  }

  Matrix<double, Size, Size> matrix;
};

/// (x - target)ᵀ Q (x - target): a terminal cost, or the state's part of a stage cost.
template <int States>
struct QuadraticStateCost {
  explicit QuadraticStateCost(const Weight<States>& q, const Values<States>& centre = Vector<double, States>::Zero())
      : Q(q.matrix), target(centre.vector) {}

  /// For `QuadraticStateCost<2>({1, 0.1})`, which would otherwise also read as a copy.
  explicit QuadraticStateCost(const double (&diagonal)[States])
      : QuadraticStateCost(Weight<States>(Vector<double, States>(diagonal))) {}

  template <Number T>
  T operator()(const Vector<T, States>& x) const {
    return quadratic_form(Q, make_vector<States>([&](int i) { return x[i] - static_cast<ScalarOf<T>>(target[i]); }));
  }

  Status validate() const {
    return first_failure({require_positive("Q", Q, Definiteness::semidefinite), require_finite("the target", target)});
  }

  Matrix<double, States, States> Q;
  Vector<double, States> target;
};

/// Q(x) + uᵀ R u for any function Q of the state.
template <Object StateCost, int Controls>
struct StatePlusEffort {
  static constexpr bool thread_safe = costate::thread_safe<StateCost>;

  StatePlusEffort(StateCost state_part, const Weight<Controls>& r) : state(std::move(state_part)), R(r.matrix) {}

  template <Number T, int States>
  [[nodiscard]] T state_cost(const Vector<T, States>& x) const {
    return detail::as_cost<T>(state(x));
  }
  [[nodiscard]] const Matrix<double, Controls, Controls>& control_weight() const { return R; }

  template <Number T, int States>
  T operator()(const Vector<T, States>& x, const Vector<T, Controls>& u) const {
    return state_cost(x) + quadratic_form(R, u);
  }

  Status validate() const {
    if constexpr (requires { state.validate(); }) {
      if (Status status = state.validate(); !status) return status;
    }
    return require_positive("R", R, Definiteness::definite);
  }

  StateCost state;
  Matrix<double, Controls, Controls> R;
};

/// `separable_cost<2>([](const auto& x) { ... }, R)`.
template <int Controls, Object StateCost>
[[nodiscard]] StatePlusEffort<StateCost, Controls> separable_cost(StateCost state, const Weight<Controls>& r) {
  return {std::move(state), r};
}

/// (x - target)ᵀ Q (x - target) + uᵀ R u.
template <int States, int Controls>
struct QuadraticCost : StatePlusEffort<QuadraticStateCost<States>, Controls> {
  QuadraticCost(const Weight<States>& q, const Weight<Controls>& r,
                const Values<States>& target = Vector<double, States>::Zero())
      : StatePlusEffort<QuadraticStateCost<States>, Controls>(QuadraticStateCost<States>(q, target), r) {}

  [[nodiscard]] const Matrix<double, States, States>& state_weight() const { return this->state.Q; }
};

template <MatrixLike Q, MatrixLike R>
QuadraticCost(Q, R) -> QuadraticCost<Q::RowsAtCompileTime, R::RowsAtCompileTime>;

/// (x - r)ᵀ Q (x - r) + uᵀ R u, where the reference r gives the first states' targets and the rest have target 0.
template <int States, int Controls>
struct TrackingCost {
  TrackingCost(const Weight<States>& q, const Weight<Controls>& r) : regulation(q, r) {}

  template <Number T, ContextType At>
  T operator()(Vector<T, States> x, const Vector<T, Controls>& u, const At& at) const {
    static_assert(At::reference_size >= 1 && At::reference_size <= States,
                  "costate: a TrackingCost needs a problem with references, at most one a state");
    for (int i = 0; i < At::reference_size; ++i) x[i] -= at.reference[i];
    return regulation(x, u);
  }

  Status validate() const { return regulation.validate(); }

  QuadraticCost<States, Controls> regulation;
};

}  // namespace costate
