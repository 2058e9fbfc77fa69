#pragma once

#include <costate/autodiff/derivatives.hpp>
#include <costate/autodiff/lanes.hpp>

namespace costate {

/// `size` fixed functions φ of `inputs` variables, for a model wᵀφ(x) that is linear in its weights.
template <class B>
concept Basis = requires(const B& basis, const Vector<double, B::inputs>& x) {
  { basis(x) } -> std::same_as<Vector<double, B::size>>;
  { basis.jacobian(x) } -> std::same_as<Matrix<double, B::size, B::inputs>>;  // a row for each function
};

/// The user's own features less their values at the origin, differentiated automatically.
template <int Inputs, Object Function>
class FeatureBasis {
  template <Real S>
  [[nodiscard]] static auto values_of(const Function& function, const Vector<S, Inputs>& x) {
    return unwrap(detail::as_vector<Single<S>>(function(convert<Single<S>>(x))));
  }

 public:
  static constexpr int inputs = Inputs;
  static constexpr int size = decltype(values_of<double>(std::declval<Function>(), {}))::RowsAtCompileTime;

  explicit FeatureBasis(Function function)
      : function_(std::move(function)), at_origin_(values_of<double>(function_, Vector<double, Inputs>::Zero())) {}

  template <Real S>
  Vector<S, size> operator()(const Vector<S, Inputs>& x) const {
    return values_of(function_, x) - at_origin_.template cast<S>();
  }

  template <Active T>
  Vector<T, size> operator()(const Vector<T, Inputs>& x) const {
    return detail::as_vector<T>(function_(x)) - at_origin_;
  }

  template <Real S>
  [[nodiscard]] Matrix<S, size, Inputs> jacobian(const Vector<S, Inputs>& x) const {
    return costate::jacobian(function_, x);
  }

 private:
  Function function_;
  Vector<double, size> at_origin_;
};

/// `feature_basis<2>([]<class T>(const Vector<T, 2>& x) { return Vector<T, 2>(1 - cos(x[0]), x[1] * x[1]); })`.
template <int Inputs, Object Function>
[[nodiscard]] FeatureBasis<Inputs, Function> feature_basis(Function function) {
  return FeatureBasis<Inputs, Function>(std::move(function));
}

}  // namespace costate
