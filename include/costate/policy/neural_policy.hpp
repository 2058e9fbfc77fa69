#pragma once

#include <costate/model/mlp.hpp>
#include <costate/policy/anchor.hpp>
#include <costate/policy/features.hpp>

namespace costate {

/// physical = offset + unit · scaled.
template <Real S, int Size>
struct Scaling {
  Vector<S, Size> offset = Vector<S, Size>::Zero();
  Vector<S, Size> unit = Vector<S, Size>::Ones();
};

/// u = g(x, r, k; W): features, scaling, a network, the anchor if there is one, and the limits. It takes and gives
/// physical units, and a call never allocates, throws or gives NaN. Make one with `neural_policy` or `linear_policy`.
template <Network Model, Object Features, int States, int References = 0>
struct NeuralPolicy {
  using Scalar = typename Model::Scalar;
  using ModelType = Model;
  using FeatureMap = Features;
  static constexpr int states = States, controls = Model::outputs, reference_size = References;
  static constexpr bool stateless = true;

  /// The control, in the precision of `x`. If an input is not finite, it is `fallback`.
  template <VectorOfSize<States> V, Real U>
  Vector<typename V::Scalar, controls> operator()(const V& x, const Context<U, References>& at) const {
    return convert<typename V::Scalar>(
        attempt(Values<States, Scalar>(x).vector, at.template as<Scalar>()).value_or(fallback));
  }
  template <VectorOfSize<States> V>
  Vector<typename V::Scalar, controls> operator()(const V& x) const {
    static_assert(References == 0, "costate: this policy needs the reference: call policy(x, reference)");
    return (*this)(x, timeless());
  }
  Vector<double, controls> operator()(const Values<States>& x) const { return (*this)(x.vector); }

  /// With the reference to reach next, and the step number if the policy reads the time.
  template <VectorOfSize<States> V>
    requires(References > 0)
  Vector<typename V::Scalar, controls> operator()(const V& x, const Values<References, Scalar>& reference) const {
    Context<Scalar, References> at = timeless();
    at.reference = reference.vector;
    return (*this)(x, at);
  }
  Vector<double, controls> operator()(const Values<States>& x, const Values<References, Scalar>& reference) const
    requires(References > 0)
  {
    return (*this)(x.vector, reference);
  }
  template <VectorOfSize<States> V>
  Vector<typename V::Scalar, controls> operator()(const V& x, const Values<References, Scalar>& reference,
                                                  int step) const {
    return (*this)(x, Context<Scalar, References>{step, step * period, reference.vector, {}});
  }
  Vector<double, controls> operator()(const Values<States>& x, const Values<References, Scalar>& reference,
                                      int step) const {
    return (*this)(x.vector, reference, step);
  }
  template <VectorOfSize<States> V>
    requires(References == 0)
  Vector<typename V::Scalar, controls> operator()(const V& x, int step) const {
    return (*this)(x, {}, step);
  }
  Vector<double, controls> operator()(const Values<States>& x, int step) const
    requires(References == 0)
  {
    return (*this)(x.vector, step);
  }

  /// As a plain call, but says so where that would give `fallback`.
  Result<Vector<double, controls>> checked(const Values<States>& x, const Context<double, References>& at) const {
    const auto u = attempt(convert<Scalar>(x.vector), at.template as<Scalar>());
    if (u) return convert<double>(*u);
    return Status(Code::not_finite, "the policy has no finite control for the state and reference ",
                  stack(x.vector, at.reference));
  }
  Result<Vector<double, controls>> checked(const Values<States>& x) const {
    static_assert(References == 0, "costate: this policy needs the reference: call policy.checked(x, at)");
    return checked(x, timeless().template as<double>());
  }

  /// The network's inputs.
  template <Active T>
  [[nodiscard]] Vector<T, Model::inputs> scaled_features(const Vector<T, States>& x,
                                                         const Context<T, References>& at) const {
    const Vector<T, Model::inputs> z = features_of(features, x, at);
    return make_vector<Model::inputs>([&](int i) { return (z[i] - input.offset[i]) / input.unit[i]; });
  }

  /// The network's outputs in physical units.
  template <Number T>
  [[nodiscard]] Vector<T, controls> unscaled(const Vector<T, controls>& y) const {
    return make_vector<controls>([&](int i) -> T { return output.offset[i] + output.unit[i] * y[i]; });
  }

  /// The control that the network's outputs ask for, before the limits.
  template <Number T>
  [[nodiscard]] Vector<T, controls> demand(const Vector<T, States>& x, const Vector<T, controls>& y) const {
    return anchor ? anchor->blend(x, unscaled(y)) : unscaled(y);
  }

  /// K in u = u₀ - K (z - z₀) for a linear policy with features z, in physical units. The paper's W is -K.
  [[nodiscard]] Matrix<double, controls, Model::inputs> gain() const
    requires(Model::layers.size() == 1)
  {
    const Matrix<Scalar, controls, Model::inputs> w = model.layer(0).leftCols(Model::inputs);
    return -(output.unit.asDiagonal() * w * input.unit.cwiseInverse().asDiagonal()).template cast<double>();
  }
  void set_gain(const Matrix<double, controls, Model::inputs>& k)
    requires(Model::layers.size() == 1)
  {
    model.layer(0).leftCols(Model::inputs) =
        -(output.unit.cwiseInverse().asDiagonal() * k.template cast<Scalar>() * input.unit.asDiagonal());
  }

  /// Copies all that training changes. Unlike assignment, this works when the feature map is a capturing lambda.
  void take_parameters(const NeuralPolicy& other) {
    model = other.model;
    input = other.input;
    output = other.output;
    anchor = other.anchor;
  }

  Features features;
  Model model{};
  Scaling<Scalar, Model::inputs> input{};
  Scaling<Scalar, controls> output{};
  std::optional<Anchor<Scalar, States, controls>> anchor{};
  Limits<Scalar, controls> limits{};
  Vector<Scalar, controls> fallback = Vector<Scalar, controls>::Zero();  ///< the goal's control, or the one nearest 0
  double period = 1;                                                     ///< seconds a step

 private:
  [[nodiscard]] static Context<Scalar, References> timeless() {
    if constexpr (BuiltInFeatures<Features>) {
      static_assert(!has_feature<Features>(Feature::Kind::progress),
                    "costate: this policy reads the time: call policy(x, step) or policy(x, reference, step)");
    }
    return {};
  }

  [[nodiscard]] std::optional<Vector<Scalar, controls>> attempt(const Vector<Scalar, States>& x,
                                                                const Context<Scalar, References>& at) const {
    using T = Single<Scalar>;
    const Vector<Scalar, Model::inputs> z = unwrap(scaled_features(convert<T>(x), at.template as<T>()));
    const Vector<Scalar, controls> u = demand(x, model(z));
    // A product with zero is zero for finite numbers alone. Unobserved states may be anything, but the user's own
    // map may hide a NaN in one that it reads.
    if ((0 * z).sum() + (0 * u).sum() != 0 || (!BuiltInFeatures<Features> && !is_finite(x))) return std::nullopt;
    return limits.clamp(u);
  }
};

/// A `NeuralPolicy`.
template <class T>
concept TrainablePolicy =
    std::same_as<T, NeuralPolicy<typename T::ModelType, typename T::FeatureMap, T::states, T::reference_size>>;

/// Whether a policy is as `neural_policy` made it, so that a trainer may choose its scaling and first weights.
template <TrainablePolicy Policy>
[[nodiscard]] bool is_fresh(const Policy& policy) {
  return for_all<Policy::ModelType::weight_count>([&](int i) { return policy.model.weights()[i] == 0; });
}

}  // namespace costate
