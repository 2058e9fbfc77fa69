#pragma once

#include <array>
#include <cstddef>

#include <costate/core/types.hpp>

namespace costate {

/// The widths of a network: inputs, hidden layers, outputs.
template <int... Widths>
  requires(sizeof...(Widths) >= 2 && ((Widths > 0) && ...))
struct Layers {
  static constexpr std::array<int, sizeof...(Widths)> widths{Widths...};
};

template <class T>
concept LayerWidths = T::widths.size() >= 2;

struct Wiring {
  bool bias = true;   ///< every layer adds a constant
  bool skip = false;  ///< the output layer also reads the inputs, which gives the network an exactly linear path
};

/// Where one layer's numbers are. Its weights are a column-major matrix of `rows` × `columns`, followed by `rows`
/// biases if it has them. A network's signals are stored as (hidden layers..., inputs, outputs), so that with a skip
/// the output layer still reads one contiguous run.
struct Layer {
  int rows, columns;
  bool bias;
  int weights;  ///< offset of the matrix among the weights
  int input;    ///< offset of the first signal that it reads
  int output;   ///< offset of the first signal that it writes

  [[nodiscard]] constexpr int columns_with_bias() const { return columns + (bias ? 1 : 0); }
  [[nodiscard]] constexpr int biases() const { return weights + rows * columns; }
  [[nodiscard]] constexpr int end() const { return weights + rows * columns_with_bias(); }
};

template <std::size_t Count>
[[nodiscard]] consteval std::array<Layer, Count - 1> lay_out(const std::array<int, Count>& widths, Wiring wiring) {
  int hidden = 0;
  for (std::size_t i = 1; i + 1 < Count; ++i) hidden += widths[i];
  std::array<Layer, Count - 1> layers{};
  Layer before{.rows = widths[0], .columns = 0, .bias = false, .weights = 0, .input = 0, .output = hidden};
  int written = 0;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const bool last = i + 1 == layers.size();
    before = layers[i] = {.rows = widths[i + 1],
                          .columns = widths[i] + (last && i > 0 && wiring.skip ? widths[0] : 0),
                          .bias = wiring.bias,
                          .weights = before.end(),
                          .input = before.output,
                          .output = last ? hidden + widths[0] : written};
    written += widths[i + 1];
  }
  return layers;
}

}  // namespace costate
