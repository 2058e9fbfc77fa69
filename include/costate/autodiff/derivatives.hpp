#pragma once

#include <costate/autodiff/dual.hpp>
#include <costate/core/products.hpp>

// Derivatives of a generic function of a fixed-size vector, by forward mode. None of these allocates.

namespace costate {

namespace detail {

/// Directions a pass: more would save little, and cost stack and compile time.
template <int Inputs>
inline constexpr int directions_per_pass = Inputs < 8 ? Inputs : 8;

/// A function's result as a plain vector of `T`; a number counts as a vector of one.
template <Number T, Object Value>
[[nodiscard]] auto as_vector(const Value& result) {
  if constexpr (MatrixLike<Value>) {
    static_assert(std::derived_from<Value, typename Value::PlainObject>,
                  "costate: this function returns an Eigen expression, which may refer to temporaries that are gone. "
                  "Declare its return type as a Vector, or end it with .eval().");
    static_assert(Value::ColsAtCompileTime == 1 && Value::RowsAtCompileTime != Dynamic,
                  "costate: this function must return a column vector of fixed size");
    return make_vector<Value::RowsAtCompileTime>([&](int i) { return static_cast<T>(result.data()[i]); });
  } else {
    static_assert(std::convertible_to<Value, T>, "costate: this function must return a number or a Vector");
    return make_vector<1>([&](int) { return static_cast<T>(result); });
  }
}

}  // namespace detail

/// ∂f/∂x, a row for each output.
template <Object Function, Number V, int Inputs>
[[nodiscard]] auto jacobian(const Function& function, const Vector<V, Inputs>& x) {
  constexpr int width = detail::directions_per_pass<Inputs>;
  using D = Dual<V, width>;
  const auto pass = [&](int first) {
    return detail::as_vector<D>(function(make_vector<Inputs>([&](int i) { return D(x[i], i - first); })));
  };
  constexpr int outputs = decltype(pass(0))::RowsAtCompileTime;
  Matrix<V, outputs, Inputs> result;
  for (int first = 0; first < Inputs; first += width) {
    const Vector<D, outputs> y = pass(first);
    for (int j = 0; j < width && first + j < Inputs; ++j) {
      for (int i = 0; i < outputs; ++i) result(i, first + j) = y[i].tangent.data()[j];
    }
  }
  return result;
}

/// ∇f of a function that returns a number.
template <Object Function, Number V, int Inputs>
[[nodiscard]] Vector<V, Inputs> gradient(const Function& function, const Vector<V, Inputs>& x) {
  return jacobian(function, x).transpose();
}

/// ∇²f of a function that returns a number.
template <Object Function, Number V, int Inputs>
[[nodiscard]] Matrix<V, Inputs, Inputs> hessian(const Function& function, const Vector<V, Inputs>& x) {
  return jacobian([&]<Number T>(const Vector<T, Inputs>& at) { return gradient(function, at); }, x);
}

}  // namespace costate
