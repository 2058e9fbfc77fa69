#pragma once

#include <costate/irl/options.hpp>
#include <costate/irl/recording.hpp>

// Every identity that policy iteration fits has one form: along a run, some combination of the entries of
//
//     y(t) = level(x(t)) + ∫ rate(x, u) ds
//
// is constant. Equation (16) is its difference between two instants. This file turns samples into means of y.

namespace costate::irl::detail {

/// Gives y: `point(sample)` holds the `level` and whatever else `integrate` needs to add one interval to the integral.
template <class T>
concept Terms = requires(const T& terms, Vector<typename T::Scalar, T::columns>& integral,
                         const typename T::SampleType& sample, const typename T::Point& point) {
  { terms.point(sample) } -> std::same_as<typename T::Point>;
  point.level;
  terms.integrate(integral, point, point, sample, sample);
  { terms.weight(sample.x) } -> std::same_as<typename T::Scalar>;  // how much a sample there counts
};

/// How a run is cut up.
struct Layout {
  int block = 1;     ///< samples that are averaged; 1 or even
  int segment = 32;  ///< blocks that share one constant

  /// Blocks as long as leaves a few hundred of them, and several in each run.
  [[nodiscard]] static Layout choose(Index samples, Index runs, Index unknowns, Rows rows) {
    if (rows == Rows::paper) return {1, std::numeric_limits<int>::max()};
    const Index run_length = samples / max(runs, 1);
    if (samples < 8 * unknowns || run_length < 8) return {};
    const Index longest = min(samples / max(500, 16 * unknowns), run_length / 8);
    return {2 * static_cast<int>(clamp(longest / 2, 1, 16))};
  }
};

template <Real S, int Columns>
struct Block {
  Vector<S, Columns> mean;
  /// Half the difference between the means of the odd and the even samples. The true y all but cancels in it, while
  /// white noise is as large as in `mean`.
  Vector<S, Columns> contrast;
  S weight;
  bool opens;  ///< whether it is the first of a segment
};

/// Averages y over blocks, one sample at a time.
template <Terms T>
class BlockAverager {
 public:
  using S = typename T::Scalar;
  using BlockType = Block<S, T::columns>;

  explicit BlockAverager(const Layout& layout) : layout_(layout) {}

  /// Takes a sample, and says whether it completed `block()`.
  bool add(const T& terms, const typename T::SampleType& sample) {
    const typename T::Point& before = points_[side_];
    side_ = 1 - side_;
    const typename T::Point& point = points_[side_] = terms.point(sample);
    const bool starts = sample.elapsed == 0 || length_ == 0;
    if (starts || blocks_ == layout_.segment) {
      // A run's first blocks are short, since its fast modes show nowhere else.
      if (starts) length_ = min(layout_.block, 2);
      integral_.setZero();
      blocks_ = count_ = 0;
    } else {
      terms.integrate(integral_, before, point, last_, sample);
    }
    last_ = sample;
    if (count_ == 0) {
      sums_.setZero();
      weight_ = terms.weight(sample.x);
    }
    auto sum = sums_.col(count_ % 2);
    sum += integral_;
    sum.template head<decltype(point.level)::RowsAtCompileTime>() += point.level;
    if (++count_ < length_) return false;

    const S share = 1 / static_cast<S>(count_);
    block_.mean = share * (sums_.col(0) + sums_.col(1));
    block_.contrast = (count_ > 1 ? share : 0) * (sums_.col(0) - sums_.col(1));
    block_.weight = weight_ * static_cast<S>(count_);
    block_.opens = blocks_++ == 0;
    count_ = 0;
    length_ = min(2 * length_, layout_.block);
    return true;
  }

  [[nodiscard]] const BlockType& block() const { return block_; }

  /// The next sample starts a run.
  void cut() { length_ = 0; }

 private:
  Layout layout_;
  std::array<typename T::Point, 2> points_{};
  typename T::SampleType last_;
  Vector<S, T::columns> integral_;
  Matrix<S, T::columns, 2> sums_;  // of the even and of the odd samples
  BlockType block_;
  S weight_ = 1;
  std::size_t side_ = 0;
  int length_ = 0, count_ = 0, blocks_ = 0;
};

/// Takes the blocks of a recording. The call is virtual, once a block, so that the loop over samples is compiled once.
template <Real S>
class BlockSink {
 public:
  using View = Eigen::Map<const Vector<S, Dynamic>>;
  virtual void take(const View& mean, const View& contrast, S weight, bool opens) = 0;

 protected:
  ~BlockSink() = default;
};

template <Terms T>
[[gnu::noinline]] void feed_blocks(std::span<const typename T::SampleType> samples, const T& terms,
                                   const Layout& layout, BlockSink<typename T::Scalar>& sink) {
  BlockAverager<T> averager(layout);
  const auto& block = averager.block();
  for (const auto& sample : samples) {
    if (!averager.add(terms, sample)) continue;
    sink.take({block.mean.data(), T::columns}, {block.contrast.data(), T::columns}, block.weight, block.opens);
  }
}

/// The control just before `end`, in the interval that began at `start`.
template <Real S, int States, int Controls>
[[nodiscard]] const Vector<S, Controls>& closing_control(const Sample<S, States, Controls>& start,
                                                         const Sample<S, States, Controls>& end, bool held) {
  return held ? start.u : end.u;
}

/// 1 in and around the region, and falling beyond it, so that a run that blew up does not drown the others.
template <Real S, int States>
[[nodiscard]] S distance_weight(const Vector<S, States>& x, const Vector<S, States>& reach) {
  const S distance = x.cwiseQuotient(reach).cwiseAbs().maxCoeff();
  return square(square(4 / clamp(distance, 4, 1'000'000)));
}

}  // namespace costate::irl::detail
