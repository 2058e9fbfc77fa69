#pragma once

#include <array>

#include <costate/autodiff/lanes.hpp>

// The two matrix products of a network whose signals hold a block of trajectories. Sizes are known only at run time,
// so that every network of one precision shares this code. Each tile's sums stay in registers.

namespace costate::detail {

/// A matrix of weights, or its transpose: entry (i, j) is `data[i * row_stride + j * column_stride]`.
template <Real S>
struct WeightView {
  const S* data;
  int rows, columns;
  Index row_stride, column_stride;
  const S* biases;  ///< null if there are none
};

/// Takes row i of a product, while it is still in registers.
template <class F, class S>
concept RowSink = std::invocable<const F&, int, const Block<S>&>;

template <int Rows, Real S, RowSink<S> Sink>
[[gnu::always_inline]] inline void multiply_tile(const WeightView<S>& w, int row, const Block<S>* in, const Sink& out) {
  std::array<Block<S>, Rows> sums;
#pragma GCC unroll 16
  for (int i = 0; i < Rows; ++i) sums.data()[i] = w.biases != nullptr ? w.biases[row + i] : S{0};
  const S* column = w.data + row * w.row_stride;
  for (const Block<S>* const end = in + w.columns; in != end; ++in, column += w.column_stride) {
    const Block<S> signal = *in;
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) sums.data()[i] = multiply_add(signal, column[i * w.row_stride], sums.data()[i]);
  }
#pragma GCC unroll 16
  for (int i = 0; i < Rows; ++i) out(row + i, sums.data()[i]);
}

/// W in + biases.
template <Real S, RowSink<S> Sink>
[[gnu::noinline, gnu::flatten]] void multiply(const WeightView<S> w, const Block<S>* in, const Sink out) {
  constexpr int tall = packet::registers > 16 ? 8 : 6;
  int row = 0;
  for (; w.rows - row >= tall && w.rows - row != tall + 2; row += tall) multiply_tile<tall>(w, row, in, out);
  for (; w.rows - row >= 4; row += 4) multiply_tile<4>(w, row, in, out);
  for (; w.rows - row >= 2; row += 2) multiply_tile<2>(w, row, in, out);
  if (row < w.rows) multiply_tile<1>(w, row, in, out);
}

/// `count` signals at each of several steps: signal i of step k is `data[k * stride + i]`.
template <Real S>
struct SignalView {
  const Block<S>* data;
  int count;
  Index stride;
};

template <int Rows, int Columns, Real S>
[[gnu::always_inline]] inline void correlate_tile(const SignalView<S>& a, const SignalView<S>& b, int steps, int row,
                                                  int column, S* out) {
  using L = Lanes<S>;
  constexpr int halves = Block<S>::width / L::width;
  std::array<L, static_cast<std::size_t>(Rows) * Columns> sums;
#pragma GCC unroll 32
  for (L& sum : sums) sum = 0;
  const auto half = [](const Block<S>& block, [[maybe_unused]] int which) {
    if constexpr (halves == 1) {
      return block;
    } else {
      return L::wrap(which == 0 ? block.raw.low : block.raw.high);
    }
  };
  const Block<S>* left = a.data + row;
  const Block<S>* right = b.data + column;
  for (int k = 0; k < steps; ++k, left += a.stride, right += b.stride) {
#pragma GCC unroll 2
    for (int which = 0; which < halves; ++which) {
#pragma GCC unroll 32
      for (int i = 0; i < Rows * Columns; ++i) {
        sums.data()[i] = multiply_add(half(left[i / Columns], which), half(right[i % Columns], which), sums.data()[i]);
      }
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < Rows * Columns; ++i)
    out[(column + i % Columns) * a.count + row + i / Columns] += sums.data()[i].sum();
}

template <int Rows, Real S>
[[gnu::always_inline]] inline void correlate_rows(const SignalView<S>& a, const SignalView<S>& b, int steps, int row,
                                                  S* out) {
  constexpr int wide = Rows == 1 ? 8 : packet::registers > 16 ? 4 : 3;
  int column = 0;
  for (; b.count - column >= wide; column += wide) correlate_tile<Rows, wide>(a, b, steps, row, column, out);
  for (; b.count - column >= 2; column += 2) correlate_tile<Rows, 2>(a, b, steps, row, column, out);
  if (column < b.count) correlate_tile<Rows, 1>(a, b, steps, row, column, out);
}

/// out += Σ a bᵀ over steps and lanes, where `out` is column-major with a row for each signal of `a`.
template <Real S>
[[gnu::noinline, gnu::flatten]] void correlate(const SignalView<S> a, const SignalView<S> b, int steps, S* out) {
  int row = 0;
  for (; a.count - row >= 4; row += 4) correlate_rows<4>(a, b, steps, row, out);
  for (; row < a.count; ++row) correlate_rows<1>(a, b, steps, row, out);
}

/// out += Σ a over steps and lanes.
template <Real S>
[[gnu::noinline, gnu::flatten]] void total(const SignalView<S> a, int steps, S* out) {
  for (int i = 0; i < a.count; ++i) {
    Block<S> sum = 0;
    for (int k = 0; k < steps; ++k) sum += a.data[k * a.stride + i];
    out[i] += sum.sum();
  }
}

}  // namespace costate::detail
