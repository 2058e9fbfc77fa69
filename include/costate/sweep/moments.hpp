#pragma once

#include <span>
#include <vector>

#include <costate/model/layers.hpp>

namespace costate {

/// For each layer of a network, the sums over samples of a aᵀ and δ δᵀ, where a is its input, with a 1 for the bias,
/// and δ is the derivative of the cost by its output. Their Kronecker product stands in for the layer's curvature.
template <Real S>
struct Moments {
  Moments() = default;
  explicit Moments(std::span<const Layer> layers) {
    for (const Layer& layer : layers) {
      inputs.push_back(Square::Zero(layer.columns_with_bias(), layer.columns_with_bias()));
      deltas.push_back(Square::Zero(layer.rows, layer.rows));
    }
  }

  void clear() {
    for (Square& sum : inputs) sum.setZero();
    for (Square& sum : deltas) sum.setZero();
    samples = 0;
  }

  void add(const Moments& other) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] += other.inputs[i];
      deltas[i] += other.deltas[i];
    }
    samples += other.samples;
  }

  using Square = Matrix<S, Dynamic, Dynamic>;
  std::vector<Square> inputs, deltas;
  double samples = 0;
};

}  // namespace costate
