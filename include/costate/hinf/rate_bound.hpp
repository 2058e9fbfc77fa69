#pragma once

#include <costate/hinf/online.hpp>

// The largest rates that the paper's theorems allow. Inputs are the columns of a matrix.

namespace costate::hinf {

/// Regressors for a model, a column for each sample.
template <ParametricModel Model>
using Regressors = Matrix<typename Model::Scalar, Dynamic, Dynamic>;

namespace detail {

template <ParametricModel Model>
Status require_regressors(const Regressors<Model>& inputs) {
  return first_failure({require(inputs.rows() == Model::inputs, "the number of rows of inputs", inputs.rows(),
                                Model::inputs, ": each sample is a column"),
                        inputs.cols() > 0 ? Status() : Status(Code::insufficient_data, "there are no inputs"),
                        inputs.allFinite() ? Status() : Status(Code::not_finite, "the inputs are not finite")});
}

/// 1 / max `size(xᵢ)`.
template <ParametricModel Model, std::invocable<const InputOf<Model>&> Size>
Result<double> reciprocal_of_largest(const Regressors<Model>& inputs, Size size) {
  if (const Status usable = require_regressors<Model>(inputs); !usable) return usable;
  double largest = 0;
  for (Index i = 0; i < inputs.cols(); ++i) {
    const double each = size(inputs.col(i));
    if (!std::isfinite(each)) {
      return Status(Code::no_solution, "the model's gradient has no known bound at input ", i,
                    ", so no rate is known to meet (10)");
    }
    largest = max(largest, each);
  }
  return 1 / largest;
}

}  // namespace detail

/// The bound (10) on μ, the infimum over all samples and all weights of 1 / |hᵢ(w)|². For a linear model it is (13).
template <ParametricModel Model>
Result<double> rate_bound(const Model& model, const Regressors<Model>& inputs) {
  return detail::reciprocal_of_largest<Model>(inputs,
                                              [&](const InputOf<Model>& x) { return gradient_bound(model, x); });
}

/// The same at the model's present weights alone. It suggests a rate for a network, and guarantees nothing.
template <ParametricModel Model>
Result<double> local_rate_bound(const Model& model, const Regressors<Model>& inputs) {
  Linearisation<Model> local;
  return detail::reciprocal_of_largest<Model>(inputs, [&](const InputOf<Model>& x) {
    local.at(model, x);
    return static_cast<double>(local.sensitivity());
  });
}

}  // namespace costate::hinf
