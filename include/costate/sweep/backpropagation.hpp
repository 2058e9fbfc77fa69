#pragma once

#include <costate/model/mlp.hpp>
#include <costate/sweep/kernels.hpp>
#include <costate/sweep/moments.hpp>

namespace costate {

/// A network's forward and backward passes on a block of trajectories, at each of `steps` steps. The backward pass
/// must visit the steps from last to first. It gathers the weights' gradient over several steps at a time, since one
/// step is too short a sum to hide the cost of adding up lanes.
template <Real S, Activation Act>
class Backpropagation {
 public:
  using L = Block<S>;

  Backpropagation(std::span<const Layer> layers, int steps)
      : layers_(layers),
        stride_((layers.back().output + layers.back().rows) | 1),  // odd, so that steps fall in different cache sets
        signals_(static_cast<std::size_t>(stride_ * steps), L(0)),
        deltas_(static_cast<std::size_t>(stride_ * chunk), L(0)),
        gradient_(layers.back().end()) {}

  /// The bytes that one step takes.
  [[nodiscard]] static double bytes_per_step(std::span<const Layer> layers) {
    return static_cast<double>(sizeof(L)) * (layers.back().output + layers.back().rows + 1);
  }

  /// Sets the weights, which are not copied, and clears the sums.
  void begin(const S* weights, bool with_moments = false) {
    weights_ = weights;
    gradient_.setZero();
    with_moments_ = with_moments;
    if (with_moments) {
      reserve_moments();
      moments_.clear();
    }
  }

  void reserve_moments() {
    if (!moments_.inputs.empty()) return;
    moments_ = Moments<S>(layers_);
    for (const Layer& layer : layers_) square_.resize(max(square_.size(), Index{layer.columns} * layer.columns));
  }

  [[nodiscard]] L* inputs(int step) { return signals(step) + layers_.front().input; }
  [[nodiscard]] const L* outputs(int step) { return signals(step) + layers_.back().output; }
  [[nodiscard]] L* by_outputs(int step) { return deltas(step) + layers_.back().output; }
  [[nodiscard]] const L* by_inputs(int step) { return deltas(step) + layers_.front().input; }
  [[nodiscard]] const Vector<S, Dynamic>& gradient() const { return gradient_; }
  [[nodiscard]] const Moments<S>& moments() const { return moments_; }

  /// From `inputs(step)` to `outputs(step)`.
  void forward(int step) {
    L* const values = signals(step);
    for (const Layer& layer : layers_) {
      L* const out = values + layer.output;
      const detail::WeightView<S> w{weights_ + layer.weights,
                                    layer.rows,
                                    layer.columns,
                                    1,
                                    layer.rows,
                                    layer.bias ? weights_ + layer.biases() : nullptr};
      if (&layer == &layers_.back()) {
        detail::multiply(w, values + layer.input, Store{out});
      } else {
        detail::multiply(w, values + layer.input, [out](int i, const L& sum) { out[i] = Act::value(sum); });
      }
    }
  }

  /// From `by_outputs(step)` to `by_inputs(step)`, and into `gradient()`, which is complete after step 0.
  void backward(int step) {
    L* const by = deltas(step);
    const auto transposed = [&](const Layer& layer, int first, int count) {
      return detail::WeightView<S>{
          weights_ + layer.weights + first * layer.rows, count, layer.rows, layer.rows, 1, nullptr};
    };
    for (std::size_t index = layers_.size() - 1; index > 0; --index) {
      const Layer& layer = layers_[index];
      const auto through_activation = [values = signals(step) + layer.input, out = by + layer.input](
                                          int i, const L& sum) { out[i] = sum * Act::slope(values[i]); };
      detail::multiply(transposed(layer, 0, layers_[index - 1].rows), by + layer.output, through_activation);
    }
    const Layer& first = layers_.front();
    const Layer& last = layers_.back();
    detail::multiply(transposed(first, 0, first.columns), by + first.output, Store{by + first.input});
    if (last.input < first.input && last.input + last.columns > first.input) {  // the skip
      detail::multiply(transposed(last, last.columns - first.columns, first.columns), by + last.output,
                       Store{through_skip_.data()});
      for (int i = 0; i < first.columns; ++i) by[first.input + i] += through_skip_.data()[i];
    }
    ++pending_;
    if (step % chunk == 0) gather(step, std::exchange(pending_, 0));
  }

 private:
  struct Store {
    void operator()(int i, const L& sum) const { out[i] = sum; }
    L* out;
  };

  static constexpr int chunk = 20;
  static constexpr int moment_spacing = 4;  ///< neighbouring steps are much alike, so moments skip most of them

  [[nodiscard]] L* signals(int step) { return signals_.data() + step * stride_; }
  [[nodiscard]] L* deltas(int step) { return deltas_.data() + step % chunk * stride_; }

  [[gnu::noinline]] void gather(int first, int steps) {
    const int sampled = (steps + moment_spacing - 1) / moment_spacing;
    for (std::size_t index = 0; index < layers_.size(); ++index) {
      const Layer& layer = layers_[index];
      detail::SignalView<S> in{signals(first) + layer.input, layer.columns, stride_};
      detail::SignalView<S> by{deltas(first) + layer.output, layer.rows, stride_};
      detail::correlate(by, in, steps, gradient_.data() + layer.weights);
      if (layer.bias) detail::total(by, steps, gradient_.data() + layer.biases());
      if (!with_moments_) continue;

      in.stride = by.stride = moment_spacing * stride_;
      detail::correlate(by, by, sampled, moments_.deltas[index].data());
      std::fill_n(square_.data(), square_.size(), 0);
      detail::correlate(in, in, sampled, square_.data());
      auto& sum = moments_.inputs[index];
      for (int j = 0; j < layer.columns; ++j) {
        for (int i = 0; i < layer.columns; ++i) sum(i, j) += square_[j * layer.columns + i];
      }
      if (!layer.bias) continue;
      detail::total(in, sampled, &sum(0, layer.columns));
      for (int i = 0; i < layer.columns; ++i) sum(layer.columns, i) = sum(i, layer.columns);
      sum(layer.columns, layer.columns) += static_cast<S>(sampled * L::width);
    }
    moments_.samples += sampled * L::width;
  }

  std::span<const Layer> layers_;
  Index stride_;
  std::vector<L> signals_, deltas_;
  std::vector<L> through_skip_ = std::vector<L>(static_cast<std::size_t>(layers_.front().columns), L(0));
  const S* weights_ = nullptr;
  Vector<S, Dynamic> gradient_, square_;
  Moments<S> moments_;
  bool with_moments_ = false;
  int pending_ = 0;
};

}  // namespace costate
