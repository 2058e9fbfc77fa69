#pragma once

#include <costate/core/result.hpp>
#include <costate/policy/neural_policy.hpp>

namespace costate::identify {

/// How many past samples of each signal a model reads.
struct Lags {
  int outputs = 1;
  int inputs = 1;
};

/// A learnt discrete plant in physical units:
///
///     y[k + 1] = y[k] + network(y[k], ..., y[k - a + 1], u[k], ..., u[k - b + 1]).
///
/// Its state is that list without u[k], so the first entries are the present outputs. With a = b = 1 and measured
/// states for y, it is a state-space model. Make one with `state_space` or `narx`, then `fit` it or run a `Stream`.
template <Network Net, int Controls, Lags Past = Lags{}>
struct PlantModel {
  static_assert(Past.outputs >= 1 && Past.inputs >= 1, "costate: a model needs at least one lag of each signal");

  using Scalar = typename Net::Scalar;
  using NetworkType = Net;
  static constexpr Lags lags = Past;
  static constexpr int outputs = Net::outputs, controls = Controls;
  static constexpr int input_slot = outputs * Past.outputs;  ///< where u[k] is in a window
  static constexpr int window_size = input_slot + Controls * Past.inputs, states = window_size - Controls;
  static constexpr int history = std::max(Past.outputs, Past.inputs);  ///< samples that fill a window

  /// All that the network reads: the outputs, then the inputs, newest first.
  template <Number T = double>
  using Window = Vector<T, window_size>;

  template <Number T>
  [[nodiscard]] Vector<T, states> step(const Vector<T, states>& x, const Vector<T, Controls>& u) const {
    const Window<T> now = stack(stack(slice<0, input_slot>(x), u), slice<input_slot, states - input_slot>(x));
    return state_of(advance(now, predict(now), u));
  }

  [[nodiscard]] double period() const { return sample_period; }

  /// y[k + 1].
  template <Number T>
  [[nodiscard]] Vector<T, outputs> predict(const Window<T>& window) const {
    using U = std::conditional_t<Real<T>, Scalar, T>;
    const Vector<U, outputs> y = network(convert<U>(scaled_features(window)));
    return make_vector<outputs>(
        [&](int i) -> T { return window[i] + static_cast<T>(output.offset[i] + output.unit[i] * y[i]); });
  }

  /// The window one sample later.
  template <Number T>
  [[nodiscard]] static Window<T> advance(const Window<T>& window, const Vector<T, outputs>& y,
                                         const Vector<T, Controls>& u) {
    return stack(stack(y, slice<0, input_slot - outputs>(window)),
                 stack(u, slice<input_slot, states - input_slot>(window)));
  }

  template <Number T>
  [[nodiscard]] static Vector<T, states> state_of(const Window<T>& window) {
    return stack(slice<0, input_slot>(window), slice<input_slot + Controls, states - input_slot>(window));
  }

  /// The state after a long time at these outputs and inputs, as for a start or a goal.
  [[nodiscard]] static Vector<double, states> steady_state(const Values<outputs>& y, const Values<Controls>& u) {
    return make_vector<states>(
        [&](int i) { return i < input_slot ? y.vector[i % outputs] : u.vector[(i - input_slot) % Controls]; });
  }

  /// The window with y[k] taken from each older output. Samples of a smooth signal are nearly equal, and it is their
  /// differences that carry its rate.
  template <Number T>
  [[nodiscard]] static Window<T> features(const Window<T>& window) {
    Window<T> z = window;
    for (int i = outputs; i < input_slot; ++i) z[i] -= window[i % outputs];
    return z;
  }

  /// What the network is given.
  template <Number T>
  [[nodiscard]] Window<T> scaled_features(const Window<T>& window) const {
    const Window<T> z = features(window);
    return make_vector<window_size>([&](int i) { return static_cast<T>((z[i] - input.offset[i]) / input.unit[i]); });
  }

  /// What the network should give, if `next` follows the window.
  [[nodiscard]] Vector<double, outputs> scaled_change(const Window<>& window,
                                                      const Vector<double, outputs>& next) const {
    return make_vector<outputs>([&](int i) { return (next[i] - window[i] - output.offset[i]) / output.unit[i]; });
  }

  Status validate_period() const {
    return require(sample_period > 0 && sample_period < infinity, "the period", sample_period, "positive and finite");
  }

  Status validate() const {
    if (!scaled) return Status(Code::invalid_argument, "the model has seen no data: fit it first");
    const bool finite = network.weights().allFinite() && input.offset.allFinite() && output.offset.allFinite() &&
                        input.unit.allFinite() && output.unit.allFinite();
    return first_failure({validate_period(),
                          finite ? Status() : Status(Code::not_finite, "a weight or scale of the model is not finite"),
                          require((input.unit.array() > 0).all(), "the model's input unit", input.unit, "positive")});
  }

  double sample_period = 1;  ///< seconds a step
  Net network{};
  Scaling<Scalar, window_size> input{};  ///< of the features
  Scaling<Scalar, outputs> output{};     ///< of the change y[k + 1] - y[k]
  bool scaled = false;                   ///< the scaling has been set from data
};

/// A `PlantModel`.
template <class T>
concept LearntPlant = std::same_as<T, PlantModel<typename T::NetworkType, T::controls, T::lags>>;

/// A model of measured outputs, with the given hidden widths beside a linear path. With none it is linear.
template <Real S, int Outputs, int Controls, Lags Past, int... Hidden>
[[nodiscard]] auto narx(double period = 1) {
  constexpr int inputs = Outputs * Past.outputs + Controls * Past.inputs;
  using Net = Mlp<S, Layers<inputs, Hidden..., Outputs>, Tanh, Wiring{.skip = true}>;
  return PlantModel<Net, Controls, Past>{.sample_period = period};
}

/// The same in double.
template <int Outputs, int Controls, Lags Past, int... Hidden>
[[nodiscard]] auto narx(double period = 1) {
  return narx<double, Outputs, Controls, Past, Hidden...>(period);
}

/// A model of a plant whose whole state is measured.
template <Real S, int States, int Controls, int... Hidden>
[[nodiscard]] auto state_space(double period = 1) {
  return narx<S, States, Controls, Lags{}, Hidden...>(period);
}

/// The same in double.
template <int States, int Controls, int... Hidden>
[[nodiscard]] auto state_space(double period = 1) {
  return state_space<double, States, Controls, Hidden...>(period);
}

}  // namespace costate::identify
