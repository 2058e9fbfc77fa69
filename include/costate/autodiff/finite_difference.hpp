#pragma once

#include <costate/autodiff/derivatives.hpp>

namespace costate {

/// ∂f/∂x by central differences, for a function of plain doubles. Input i moves by `step` · max(|xᵢ|, scaleᵢ); the
/// default step balances truncation against rounding. At the edge of f's domain the difference is one-sided.
template <Object Function, int Inputs>
[[nodiscard]] auto finite_difference(const Function& function, const Vector<double, Inputs>& x, double step = 6e-6,
                                     const Vector<double, Inputs>& scale = Vector<double, Inputs>::Ones()) {
  const auto value = [&](const Vector<double, Inputs>& at) { return detail::as_vector<double>(function(at)); };
  Matrix<double, decltype(value(x))::RowsAtCompileTime, Inputs> result;
  for (int j = 0; j < Inputs; ++j) {
    Vector<double, Inputs> above = x;
    Vector<double, Inputs> below = x;
    above[j] += step * max(abs(x[j]), scale[j]);
    below[j] -= step * max(abs(x[j]), scale[j]);
    auto high = value(above);
    auto low = value(below);
    if (!is_finite(high)) high = value(above = x);
    if (!is_finite(low)) low = value(below = x);
    for (Index i = 0; i < high.size(); ++i) result(i, j) = (high[i] - low[i]) / (above[j] - below[j]);
  }
  return result;
}

}  // namespace costate
