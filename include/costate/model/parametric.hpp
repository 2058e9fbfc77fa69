#pragma once

#include <costate/autodiff/derivatives.hpp>
#include <costate/core/values.hpp>
#include <costate/model/mlp.hpp>

// Functions g(w, x) whose weights w are learnt: networks, and whatever the user writes.

namespace costate {

/// Holds its weights, and gives `outputs` numbers for `inputs` numbers.
template <class M>
concept ParametricModel = requires(M& model, const Vector<typename M::Scalar, M::inputs>& x) {
  requires M::weight_count > 0;
  { model.weights().data() } -> std::same_as<typename M::Scalar*>;
  { model(x) } -> std::same_as<Vector<typename M::Scalar, M::outputs>>;
};

/// A network with no hidden layer, which is linear in its weights.
template <class M>
concept LinearInWeights = Network<M> && M::layers.size() == 1;

/// A network whose neurons' outputs are bounded.
template <class M>
concept SaturatingNetwork =
    Network<M> && (std::same_as<typename M::ActivationType, Tanh> || std::same_as<typename M::ActivationType, Sigmoid>);

template <ParametricModel M>
using InputOf = Vector<typename M::Scalar, M::inputs>;

template <ParametricModel M>
using OutputOf = Vector<typename M::Scalar, M::outputs>;

/// g(w, x) = `function(w, x)`, where both are vectors of one generic number type and the result is a number or a
/// vector. It follows the same rules as a plant's equations.
template <Real S, int Weights, int Inputs, Object Function>
class FunctionModel {
  static_assert(std::invocable<const Function&, const Vector<Single<S>, Weights>&, const Vector<Single<S>, Inputs>&>,
                "costate: a model must be callable as g(w, x) on any scalar type: take both as `const auto&`");

 public:
  using Scalar = S;
  static constexpr int inputs = Inputs, weight_count = Weights;

  FunctionModel(Function function, const Values<Weights, S>& weights)
      : function_(std::move(function)), weights_(weights.vector) {}

  [[nodiscard]] Eigen::Map<Vector<S, Dynamic>> weights() { return {weights_.data(), Weights}; }
  [[nodiscard]] Eigen::Map<const Vector<S, Dynamic>> weights() const { return {weights_.data(), Weights}; }
  [[nodiscard]] const Function& function() const { return function_; }

  /// The outputs under other weights, on lanes or derivative scalars.
  template <Active T>
  [[nodiscard]] auto evaluate(const Vector<T, Weights>& w, const Vector<T, Inputs>& x) const {
    return detail::as_vector<T>(function_(w, x));
  }

  static constexpr int outputs = decltype(detail::as_vector<Single<S>>(
      std::declval<const Function&>()(Vector<Single<S>, Weights>(), Vector<Single<S>, Inputs>())))::RowsAtCompileTime;

  template <Number T>
    requires std::same_as<T, S> || Active<T>
  [[nodiscard]] Vector<T, outputs> operator()(const Vector<T, Inputs>& x) const {
    if constexpr (Active<T>) {
      return evaluate(convert<T>(weights_), x);
    } else {
      return unwrap((*this)(convert<Single<S>>(x)));
    }
  }

 private:
  Function function_;
  Vector<S, Weights> weights_;
};

/// A model of the user's own, with its first weights: `function_model<2, 1>(g, {1, 0})`.
template <int Weights, int Inputs, Real S = double, Object Function>
[[nodiscard]] auto function_model(Function function, const std::type_identity_t<Values<Weights, S>>& weights) {
  return FunctionModel<S, Weights, Inputs, Function>(std::move(function), weights);
}

/// g = tanh(wᵀx). Any function may state the same two bounds, which hold for every w and every output.
struct TanhNeuron {
  template <Number T, int Size>
  T operator()(const Vector<T, Size>& w, const Vector<T, Size>& x) const {
    return tanh(w.dot(x));
  }

  /// At least ‖∂g/∂w‖².
  template <int Size>
  [[nodiscard]] static double gradient_bound(const Vector<double, Size>& x) {
    return x.squaredNorm();
  }

  /// At least ‖∂²g/∂w²‖.
  template <int Size>
  [[nodiscard]] static double curvature_bound(const Vector<double, Size>& x) {
    return 4 / (3 * std::numbers::sqrt3) * x.squaredNorm();
  }
};

template <int Inputs, Real S = double>
[[nodiscard]] auto tanh_neuron(const std::type_identity_t<Values<Inputs, S>>& weights) {
  return function_model<Inputs, Inputs, S>(TanhNeuron(), weights);
}

/// The supremum over all weights of ‖∂g/∂w‖², or infinity if none is known. With a hidden layer there is none.
template <ParametricModel M>
[[nodiscard]] double gradient_bound([[maybe_unused]] const M& model, [[maybe_unused]] const InputOf<M>& x) {
  if constexpr (LinearInWeights<M>) {
    return convert<double>(x).squaredNorm() + (M::wiring.bias ? 1 : 0);
  } else if constexpr (requires { model.function().gradient_bound(convert<double>(x)); }) {
    return model.function().gradient_bound(convert<double>(x));
  } else {
    return infinity;
  }
}

/// The same for ‖∂²g/∂w²‖ of any one output.
template <ParametricModel M>
[[nodiscard]] double curvature_bound([[maybe_unused]] const M& model, [[maybe_unused]] const InputOf<M>& x) {
  if constexpr (LinearInWeights<M>) {
    return 0;
  } else if constexpr (requires { model.function().curvature_bound(convert<double>(x)); }) {
    return model.function().curvature_bound(convert<double>(x));
  } else {
    return infinity;
  }
}

}  // namespace costate
