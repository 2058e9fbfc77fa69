#pragma once

#include <utility>

#include <costate/core/random.hpp>
#include <costate/model/activations.hpp>
#include <costate/model/layers.hpp>

namespace costate {

/// A multilayer perceptron with a linear output layer. The weights live in the object, in one flat vector laid out
/// as `Layer` describes, and start at zero.
template <Real S, LayerWidths Widths, Activation Act = Tanh, Wiring Wired = Wiring{}>
class Mlp {
 public:
  using Scalar = S;
  using ActivationType = Act;
  static constexpr Wiring wiring = Wired;
  static constexpr auto widths = Widths::widths;
  static constexpr auto layers = lay_out(Widths::widths, Wired);
  static constexpr int inputs = widths.front(), outputs = widths.back();
  static constexpr int weight_count = layers.back().end();
  static constexpr int input_offset = layers.front().input, output_offset = layers.back().output;
  static constexpr int signal_count = output_offset + outputs;

  /// Every layer's values at one input.
  template <Number T>
  using Signals = std::array<T, signal_count>;

  [[nodiscard]] Eigen::Map<Vector<S, Dynamic>> weights() { return {weights_.data(), weight_count}; }
  [[nodiscard]] Eigen::Map<const Vector<S, Dynamic>> weights() const { return {weights_.data(), weight_count}; }

  /// One layer's matrix, with its biases as the last column.
  [[nodiscard]] Eigen::Map<Matrix<S, Dynamic, Dynamic>> layer(std::size_t index) {
    return {weights_.data() + layers[index].weights, layers[index].rows, layers[index].columns_with_bias()};
  }
  [[nodiscard]] Eigen::Map<const Matrix<S, Dynamic, Dynamic>> layer(std::size_t index) const {
    return {weights_.data() + layers[index].weights, layers[index].rows, layers[index].columns_with_bias()};
  }

  /// Normal weights of variance 1 / columns, which keep signals of unit size; the last layer's are `output_gain`
  /// times that. Biases are zero.
  void randomise(Random& random, double output_gain = 1) {
    weights_.fill(0);
    for (const Layer& each : layers) {
      const double deviation = (&each == &layers.back() ? output_gain : 1) / std::sqrt(each.columns);
      for (int i = each.weights; i < each.biases(); ++i) {
        weights_.data()[i] = static_cast<S>(deviation * random.normal());
      }
    }
  }

  /// The outputs, on plain numbers, lanes or derivative scalars.
  template <Number T>
    requires std::same_as<T, S> || Active<T>
  [[nodiscard]] Vector<T, outputs> operator()(const Vector<T, inputs>& x) const {
    return evaluate(weights_.data(), x);
  }

  /// The outputs under other weights, which may be derivative scalars themselves.
  template <Number W, Number T>
  [[nodiscard]] static Vector<T, outputs> evaluate(const W* weights, const Vector<T, inputs>& x) {
    Signals<T> signals;
    forward(weights, x, signals);
    return make_vector<outputs>([&](int i) { return signals.data()[output_offset + i]; });
  }

  /// Fills in every layer's values.
  template <Number W, Number T>
  static void forward(const W* weights, const Vector<T, inputs>& x, Signals<T>& signals) {
    for (int i = 0; i < inputs; ++i) signals.data()[input_offset + i] = x[i];
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (apply<layers[I], (I + 1 < layers.size())>(weights, signals.data()), ...);
    }(std::make_index_sequence<layers.size()>());
  }

 private:
  template <Layer This, bool Hidden, Number W, Number T>
  static void apply(const W* weights, T* signals) {
    if constexpr (Real<T>) {
      constexpr int width = packet::native_width<S>;
      constexpr int packs = This.rows / width;
      constexpr int tile = 8;
      for (int pack = 0; pack + tile <= packs; pack += tile)
        rows<This, Hidden, Lanes<S>, tile>(weights, signals, pack * width);
      if constexpr (packs % tile > 0)
        rows<This, Hidden, Lanes<S>, packs % tile>(weights, signals, packs / tile * tile * width);
      if constexpr (packs > 0 && This.rows % width > 0) {  // the last register overlaps the one before
        rows<This, Hidden, Lanes<S>, 1>(weights, signals, This.rows - width);
      } else if constexpr (This.rows == 1 && This.columns >= width) {
        const Eigen::Map<const Vector<S, This.columns>> row(weights + This.weights);
        const S sum = row.dot(Eigen::Map<const Vector<S, This.columns>>(signals + This.input));
        const Single<S> biased = This.bias ? sum + weights[This.biases()] : sum;
        signals[This.output] = (Hidden ? Act::value(biased) : biased).raw;
      } else if constexpr (packs == 0) {
        rows<This, Hidden, Single<S>, This.rows>(weights, signals, 0);
      }
    } else {
      for (int i = 0; i < This.rows; ++i) {
        T sum = This.bias ? T(weights[This.biases() + i]) : T(0);
        for (int j = 0; j < This.columns; ++j)
          sum += weights[This.weights + j * This.rows + i] * signals[This.input + j];
        signals[This.output + i] = Hidden ? Act::value(sum) : sum;
      }
    }
  }

  /// `Count` registers of a layer's outputs from row `first` on, with the neurons in the lanes. Columns take turns
  /// among several sums, so that enough multiply-adds are in flight.
  template <Layer This, bool Hidden, LaneNumber L, int Count>
  [[gnu::flatten]] static void rows(const S* weights, S* signals, int first) {
    constexpr int chains = Count >= 8 || This.columns < 16 ? 1 : 8 / Count;
    std::array<L, static_cast<std::size_t>(Count) * chains> storage;
    L* const sums = storage.data();
#pragma GCC unroll 16
    for (int i = 0; i < Count * chains; ++i) {
      sums[i] = This.bias && i < Count ? L::load(weights + This.biases() + first + i * L::width) : L(0);
    }
    for (int column = 0; column < This.columns; column += chains) {
#pragma GCC unroll 16
      for (int i = 0; i < Count * chains; ++i) {
        const int j = column + i / Count;
        if (This.columns % chains != 0 && j >= This.columns) continue;
        const L entries = L::load(weights + This.weights + j * This.rows + first + i % Count * L::width);
        sums[i] = multiply_add(entries, signals[This.input + j], sums[i]);
      }
    }
#pragma GCC unroll 16
    for (int i = Count * chains - 1; i >= Count; --i) sums[i - Count] += sums[i];
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) {
      (Hidden ? Act::value(sums[i]) : sums[i]).store(signals + This.output + first + i * L::width);
    }
  }

  alignas(Lanes<S>) std::array<S, weight_count> weights_{};
};

/// y = W x.
template <Real S, int Inputs, int Outputs>
using LinearModel = Mlp<S, Layers<Inputs, Outputs>, Tanh, Wiring{.bias = false}>;

/// An `Mlp` of any shape.
template <class M>
concept Network = Real<typename M::Scalar> && Activation<typename M::ActivationType> && M::layers.size() > 0;

}  // namespace costate
