#pragma once

#include <algorithm>

#include <costate/model/parametric.hpp>

namespace costate::detail {

/// Backpropagation through a network at one input, and its derivative, which gives the Hessian in O(weights²).
/// The neurons of a layer ride in the SIMD lanes.
template <Network Model>
class NetworkDerivatives {
  using S = typename Model::Scalar;
  using Act = typename Model::ActivationType;
  static constexpr std::size_t last = Model::layers.size() - 1;
  static constexpr int widest = *std::max_element(Model::widths.begin() + 1, Model::widths.end() - 1);

  template <int Size>
  using Run = Eigen::Map<Vector<S, Size>>;
  template <int Size>
  using ConstRun = Eigen::Map<const Vector<S, Size>>;

 public:
  /// g(w, x). The other members work at the point last given here.
  OutputOf<Model> evaluate(const Model& model, const InputOf<Model>& x) {
    Model::forward(model.weights().data(), x, signals_);
    return ConstRun<Model::outputs>(signals_.data() + Model::output_offset);
  }

  /// Writes the gradient of seedᵀg.
  void gradient(const Model& model, const OutputOf<Model>& seed, S* result) {
    pull_back(model.weights().data(), seed);
    for_layers<0, last>([&]<Layer This>() {
      const Vector<S, This.rows> delta = ConstRun<This.rows>(deltas_.data() + This.output);
      for (int j = 0; j < This.columns; ++j) {
        Run<This.rows>(result + This.weights + j * This.rows) = signals_.data()[This.input + j] * delta;
      }
      if constexpr (This.bias) Run<This.rows>(result + This.biases()) = delta;
    });
  }

  /// Adds the Hessian of seedᵀg to the upper triangle of `sum`. Entries below the diagonal mean nothing afterwards.
  void add_hessian(const Model& model, const OutputOf<Model>& seed, Matrix<S, Dynamic, Dynamic>& sum) {
    pull_back(model.weights().data(), seed);
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (add_hessian_rows<I>(model.weights().data(), sum), ...);
    }(std::make_index_sequence<last>());  // the output is linear in the last layer's weights
  }

 private:
  /// Visits layers `From` to `To`, in either direction.
  template <std::size_t From, std::size_t To, Object Visit>
  static void for_layers(const Visit& visit) {
    visit.template operator()<Model::layers[From]>();
    if constexpr (From != To) for_layers<(From < To ? From + 1 : From - 1), To>(visit);
  }

  /// How many of the signals that a layer reads are hidden neurons. They come first.
  static constexpr int hidden_columns(Layer layer) {
    return std::clamp(Model::input_offset - layer.input, 0, layer.columns);
  }

  /// The derivatives of seedᵀg by each neuron's output (`adjoints_`) and by its weighted sum (`deltas_`).
  void pull_back(const S* weights, const OutputOf<Model>& seed) {
    Run<Model::outputs>(deltas_.data() + Model::output_offset) = seed;
    for_layers<last, 0>([&]<Layer This>() {
      constexpr int count = hidden_columns(This);
      const Vector<S, This.rows> delta = ConstRun<This.rows>(deltas_.data() + This.output);
      if constexpr (count > 0) {
        Run<count> adjoint(adjoints_.data() + This.input);
        if constexpr (This.rows == 1) {
          adjoint = delta[0] * ConstRun<count>(weights + This.weights);
        } else {
          for (int j = 0; j < count; ++j)
            adjoint[j] = delta.dot(ConstRun<This.rows>(weights + This.weights + j * This.rows));
        }
        for (int j = This.input; j < This.input + count; ++j) {
          deltas_.data()[j] = adjoints_.data()[j] * Act::slope(signals_.data()[j]);
        }
      }
    });
  }

  /// A weight of neuron i acts only through that neuron's sum zᵢ. So the gradient is differentiated by each zᵢ of
  /// layer `Which`, and scaled by the signal that the weight multiplies, to give that layer's rows of the Hessian.
  template <std::size_t Which>
  void add_hessian_rows(const S* weights, Matrix<S, Dynamic, Dynamic>& sum) {
    static constexpr Layer source = Model::layers[Which];
    using Tangent = Vector<S, source.rows>;
    const auto signal_rate = [&](int s) { return Run<source.rows>(tangents_.data() + s * source.rows); };
    const auto delta_rate = [&](int s) { return signal_rate(Model::signal_count + s); };
    std::fill_n(tangents_.data(), 2 * Model::signal_count * source.rows, S{0});
    const S* const signals = signals_.data();

    for (int i = 0; i < source.rows; ++i) signal_rate(source.output + i)[i] = Act::slope(signals[source.output + i]);
    for_layers<Which + 1, last>([&]<Layer This>() {
      for (int k = 0; This.output < Model::input_offset && k < This.rows; ++k) {
        Tangent rate = Tangent::Zero();
        for (int j = 0; j < This.columns; ++j)
          rate += weights[This.weights + j * This.rows + k] * signal_rate(This.input + j);
        signal_rate(This.output + k) = Act::slope(signals[This.output + k]) * rate;
      }
    });
    for_layers<last, Which + 1>([&]<Layer This>() {
      for (int j = 0; j < hidden_columns(This); ++j) {
        Tangent rate = Tangent::Zero();
        for (int k = 0; k < This.rows; ++k)
          rate += weights[This.weights + j * This.rows + k] * delta_rate(This.output + k);
        const int s = This.input + j;
        const Dual<S, 1> slope = Act::slope(Dual<S, 1>(signals[s], 0));
        delta_rate(s) = slope.value * rate + adjoints_.data()[s] * slope.tangent[0] * signal_rate(s);
      }
    });
    for_layers<Which, last>([&]<Layer This>() {
      for (int j = 0; j < This.columns_with_bias(); ++j) {
        const int blocks = This.weights == source.weights ? j + 1 : source.columns_with_bias();
        for (int k = 0; k < This.rows; ++k) {
          Tangent rate = delta_rate(This.output + k);
          if (j < This.columns) {
            rate = signals[This.input + j] * rate + deltas_.data()[This.output + k] * signal_rate(This.input + j);
          }
          S* const column = &sum(source.weights, This.weights + j * This.rows + k);
          for (int b = 0; b < blocks; ++b) {
            Run<source.rows>(column + b * source.rows) += (b < source.columns ? signals[source.input + b] : 1) * rate;
          }
        }
      }
    });
  }

  typename Model::template Signals<S> signals_{}, adjoints_{}, deltas_{};
  // The derivatives of the signals, then of the deltas, by one layer's sums.
  Matrix<S, Dynamic, Dynamic> tangents_ = Matrix<S, Dynamic, Dynamic>::Zero(widest, 2 * Model::signal_count);
};

}  // namespace costate::detail
