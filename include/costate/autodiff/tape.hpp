#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include <costate/autodiff/functions.hpp>

// Reverse mode: one recording of a function gives its gradient at a small multiple of its own cost, whatever the
// number of inputs.

namespace costate {

namespace detail {

/// An operation on two variables, with its partial derivatives.
template <LaneNumber L>
struct TapeNode {
  L by_first, by_second;
  std::uint32_t first, second;
};

/// Where this thread records. Writes wrap round at `mask`, so that recording needs no branch; the tape sees from
/// `count` that it was too short.
template <LaneNumber L>
struct TapeHead {
  TapeNode<L>* nodes;
  std::uint32_t count, mask;
};

template <LaneNumber L>
inline thread_local constinit TapeHead<L> tape_head{};

}  // namespace detail

/// A number whose history is on a tape. It moves as `slope` times node `node` does, so functions of one variable
/// only change `slope` and record nothing. Node 0 absorbs constants.
template <LaneNumber L>
struct Taped : DerivativeScalar<Taped<L>, L> {
  Taped() = default;
  Taped(const L& at, const L& rate, std::uint32_t source) : value(at), slope(rate), node(source) {}

  /// A constant.
  template <Operand U>
    requires Plain<U> || std::same_as<U, L>
  Taped(const U& constant) : value(constant), slope(0), node(0) {}  // NOLINT(google-explicit-constructor)

  template <Number Slope>
  [[nodiscard]] static Taped chain(const L& result, const Taped& a, const Slope& by_a) {
    return {result, by_a * a.slope, a.node};
  }

  template <Number SlopeA, Number SlopeB>
  [[nodiscard]] static Taped chain(const L& result, const Taped& a, const SlopeA& by_a, const Taped& b,
                                   const SlopeB& by_b) {
    return record(result, {by_a * a.slope, by_b * b.slope, a.node, b.node});
  }

  [[nodiscard]] static Taped choose(const Mask<L>& truth, const Taped& a, const Taped& b) {
    return record(select(truth, a.value, b.value),
                  {select(truth, a.slope, 0), select(truth, 0, b.slope), a.node, b.node});
  }

  L value, slope;
  std::uint32_t node;

 private:
  [[nodiscard]] static Taped record(const L& result, const detail::TapeNode<L>& operation) {
    detail::TapeHead<L>& head = detail::tape_head<L>;
    const std::uint32_t index = head.count++;
    detail::TapeNode<L>& slot = head.nodes[index & head.mask];
    slot.by_first = operation.by_first;
    slot.by_second = operation.by_second;
    slot.first = operation.first;
    slot.second = operation.second;
    return {result, 1, index};
  }
};

/// Records a function, then runs it backwards: `record`, `seed` each output, `reverse`. It may be seeded and
/// reversed again. It allocates only when a recording is longer than any before.
template <LaneNumber L>
class Tape {
 public:
  /// Returns `function(x)` on taped numbers.
  template <int Inputs, std::invocable<const Vector<Taped<L>, Inputs>&> Function>
  [[nodiscard]] auto record(const Vector<L, Inputs>& x, const Function& function) {
    detail::TapeHead<L>& head = detail::tape_head<L>;
    const detail::TapeHead<L> outer = head;
    while (true) {  // twice at most, since the second pass has the room that the first one counted
      head = {nodes_.data(), Inputs + 1, static_cast<std::uint32_t>(nodes_.size() - 1)};
      auto result =
          function(make_vector<Inputs>([&](int i) { return Taped<L>(x[i], 1, static_cast<std::uint32_t>(i + 1)); }));
      count_ = std::exchange(head, outer).count;
      if (count_ <= nodes_.size()) return result;
      grow();
    }
  }

  /// Adds `weight` times `output` to the quantity that the next `reverse` differentiates.
  void seed(const Taped<L>& output, const L& weight) { accumulate(output.node, weight, output.slope); }

  /// The gradient of the seeded sum with respect to the recorded inputs.
  template <int Inputs>
  [[nodiscard]] Vector<L, Inputs> reverse() {
    propagate(Inputs);
    return make_vector<Inputs>([&](int i) { return std::exchange(adjoints_.data()[i + 1], L(0)); });
  }

  /// The derivatives of several outputs by every input, by carrying tangents forwards over the recording. For a whole
  /// Jacobian that is several times faster than a `reverse` for each row. A slope that is not finite counts as zero.
  /// `result` is column-major.
  template <int Outputs, int Inputs>
  [[gnu::noinline, gnu::flatten]] void jacobian(const Taped<L>* outputs, L* result) {
    constexpr int passes = (Inputs + 7) / 8;
    constexpr int group = (Inputs + passes - 1) / passes;
    if (tangents_.size() < std::size_t{count_} * group) tangents_.resize(nodes_.size() * group, L(0));
    L* const tangents = tangents_.data();
    const auto finite = [](const L& slope) { return select(0 * slope == 0, slope, 0); };
    for (int first = 0; first < Inputs; first += group) {
      std::fill_n(tangents, (Inputs + 1) * group, L(0));
      const int columns = std::min(group, Inputs - first);
      for (int j = 0; j < columns; ++j) tangents[(first + j + 1) * group + j] = 1;
      for (std::size_t i = Inputs + 1; i < count_; ++i) {
        const L by_first = finite(nodes_[i].by_first);
        const L by_second = finite(nodes_[i].by_second);
        const L* const a = tangents + std::size_t{nodes_[i].first} * group;
        const L* const b = tangents + std::size_t{nodes_[i].second} * group;
#pragma GCC unroll 8
        for (std::size_t j = 0; j < group; ++j)
          tangents[i * group + j] = multiply_add(by_first, a[j], by_second * b[j]);
      }
      for (int i = 0; i < Outputs; ++i) {
        const L slope = finite(outputs[i].slope);
        for (int j = 0; j < columns; ++j)
          result[(first + j) * Outputs + i] = slope * (tangents + std::size_t{outputs[i].node} * group)[j];
      }
    }
  }

 private:
  /// A zero weight stops a NaN slope: that is how the branch that `select` dropped stays out of the gradient.
  void accumulate(std::uint32_t node, const L& weight, const L& slope) {
    adjoints_[node] = multiply_add(weight, select(weight == 0, 0, slope), adjoints_[node]);
  }

  [[gnu::noinline, gnu::flatten]] void propagate(std::uint32_t inputs) {
    const detail::TapeNode<L>* const nodes = nodes_.data();
    L* const adjoints = adjoints_.data();
    for (std::uint32_t i = count_ - 1; i > inputs; --i) {
      const detail::TapeNode<L>& node = nodes[i];
      const L weight = adjoints[i];
      const Mask<L> unused = weight == 0;
      L& first = adjoints[node.first];
      L& second = adjoints[node.second];
      adjoints[i] = 0;
      first = multiply_add(weight, select(unused, 0, node.by_first), first);
      second = multiply_add(weight, select(unused, 0, node.by_second), second);
    }
  }

  [[gnu::noinline]] void grow() {
    nodes_.resize(std::bit_ceil(count_));
    adjoints_.assign(nodes_.size(), L(0));
  }

  std::vector<detail::TapeNode<L>> nodes_{64};
  std::vector<L> adjoints_ = std::vector<L>(64, L(0));
  std::vector<L> tangents_;
  std::uint32_t count_ = 0;
};

}  // namespace costate
