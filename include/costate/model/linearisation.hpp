#pragma once

#include <costate/model/network_derivatives.hpp>

namespace costate {

/// `Columns` numbers for each of a model's weights: in the object if they are few, and on the heap if not.
template <ParametricModel M, int Columns = 1>
using PerWeight = Matrix<typename M::Scalar, (M::weight_count * Columns <= 256 ? M::weight_count : Dynamic), Columns>;

/// A model's weights, with their count known to the compiler if it is small.
template <ParametricModel M>
[[nodiscard]] Eigen::Map<PerWeight<M>> weights_of(M& model) {
  return {model.weights().data(), M::weight_count};
}

namespace detail {

/// At least the largest eigenvalue of AᵀB, by Gershgorin's theorem. It is exact for one column.
template <MatrixLike A, MatrixLike B>
[[nodiscard]] typename A::Scalar gram_bound(const A& a, const B& b) {
  typename A::Scalar largest = 0;
  for (Index i = 0; i < a.cols(); ++i) {
    typename A::Scalar row = 0;
    for (Index j = 0; j < a.cols(); ++j) row += abs(a.col(i).dot(b.col(j)));
    largest = i == 0 || std::isnan(row) ? row : max(largest, row);
  }
  return largest;
}

struct NoWorkspace {};

template <ParametricModel M>
struct WorkspaceOf : std::type_identity<NoWorkspace> {};
template <ParametricModel M>
  requires(Network<M> && !LinearInWeights<M>)
struct WorkspaceOf<M> : std::type_identity<NetworkDerivatives<M>> {};

}  // namespace detail

/// A model's value and derivatives by its weights, at one input. It allocates only on construction.
/// Networks use backpropagation, and the user's functions forward mode.
template <ParametricModel Model>
class Linearisation {
  using S = typename Model::Scalar;
  static constexpr int size = Model::weight_count;

 public:
  using Gradients = PerWeight<Model, Model::outputs>;

  /// Returns g(w, x), and sets `gradients()`.
  OutputOf<Model> at(const Model& model, const InputOf<Model>& x) {
    if constexpr (LinearInWeights<Model>) {
      constexpr int m = Model::outputs;
      using Spread = Eigen::Map<InputOf<Model>, Eigen::Unaligned, Eigen::InnerStride<m>>;
      for (int k = 0; k < m; ++k) {  // the other entries stay zero
        Spread(&gradients_(k, k)) = x;
        if constexpr (Model::wiring.bias) gradients_(size - m + k, k) = 1;
      }
      if constexpr (m == 1) {
        return OutputOf<Model>(gradients_.dot(Eigen::Map<const Gradients>(model.weights().data(), size)));
      } else {
        return model(x);
      }
    } else if constexpr (Network<Model>) {
      const OutputOf<Model> value = workspace_.evaluate(model, x);
      for (int k = 0; k < Model::outputs; ++k)
        workspace_.gradient(model, OutputOf<Model>::Unit(k), gradients_.col(k).data());
      return value;
    } else {
      const auto slopes = jacobian([&]<Active T>(const Vector<T, size>& w) { return model.evaluate(w, convert<T>(x)); },
                                   make_vector<size>([&](int i) { return Single<S>(model.weights()[i]); }));
      for (int k = 0; k < Model::outputs; ++k) {
        for (int i = 0; i < size; ++i) gradients_(i, k) = slopes(k, i).raw;
      }
      return model(x);
    }
  }

  /// h = ∂g/∂w, a column for each output.
  [[nodiscard]] const Gradients& gradients() const { return gradients_; }

  /// |h|² for one output. For several, a bound on the squared spectral norm that is exact for a linear model.
  [[nodiscard]] S sensitivity() const {
    return LinearInWeights<Model> ? gradients_.col(0).squaredNorm() : detail::gram_bound(gradients_, gradients_);
  }

  /// Sets `sum` to the gradient of seedᵀg.
  void combine(const OutputOf<Model>& seed, PerWeight<Model>& sum) const {
    sum = seed[0] * gradients_.col(0);
    for (int k = 1; k < Model::outputs; ++k) sum += seed[k] * gradients_.col(k);
  }

  /// Adds the Hessian of seedᵀg to the upper triangle of `sum`, for the model and input of the last `at`. Entries
  /// below the diagonal mean nothing afterwards.
  void add_hessian([[maybe_unused]] const Model& model, [[maybe_unused]] const InputOf<Model>& x,
                   [[maybe_unused]] const OutputOf<Model>& seed, [[maybe_unused]] Matrix<S, Dynamic, Dynamic>& sum) {
    if constexpr (!Network<Model>) {
      using Along = Dual<Single<S>, 1>;
      const auto seeded = [&]<Active T>(const Vector<T, size>& w) {
        return model.evaluate(w, convert<T>(x)).dot(convert<T>(seed));
      };
      for (int j = 0; j < size; ++j) {
        const auto slope = gradient(seeded, make_vector<size>([&](int i) { return Along(model.weights()[i], i - j); }));
        for (int i = 0; i <= j; ++i) sum(i, j) += slope[i].tangent[0].raw;
      }
    } else if constexpr (!LinearInWeights<Model>) {
      workspace_.add_hessian(model, seed, sum);
    }
  }

 private:
  Gradients gradients_ = Gradients::Zero(size, Model::outputs);
  [[no_unique_address]] typename detail::WorkspaceOf<Model>::type workspace_;
};

}  // namespace costate
