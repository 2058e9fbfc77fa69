#pragma once

#include <new>

#include <costate/irl/options.hpp>
#include <costate/irl/recording.hpp>

// Every identity that policy iteration fits has one form: along a run, some combination of the entries of
//
//     y(t) = level(x(t)) + ∫ rate(x, u) ds
//
// is constant. Equation (16) is its difference between two instants. This file turns samples into means of y.

namespace costate::irl::detail {

/// Gives y: `point(sample)` holds the `level`, and whatever else `increment` needs to integrate over one interval.
template <class T>
concept Terms = requires(const T& terms, const typename T::SampleType& sample, const typename T::Point& point) {
  { terms.point(sample) } -> std::same_as<typename T::Point>;
  point.level;
  { terms.increment(point, point, sample, sample) } -> std::same_as<Vector<typename T::Scalar, T::columns>>;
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
    return {2 * static_cast<int>(clamp(longest / 2, 1, 32))};
  }
};

/// Says where blocks and segments begin and end, one sample at a time.
class BlockCutter {
 public:
  explicit BlockCutter(const Layout& layout) : layout_(layout) {}

  /// Moves on to the next sample.
  void advance(bool starts_run) {
    if (starts_run || length_ == 0) {
      // A run's first blocks are short, since its fast modes show nowhere else.
      length_ = min(layout_.block, 2);
      blocks_ = count_ = 0;
    } else if (complete()) {
      length_ = min(2 * length_, layout_.block);
      count_ = 0;
      if (++blocks_ == layout_.segment) blocks_ = 0;
    }
    ++count_;
  }

  /// The next sample starts a run.
  void cut() { length_ = 0; }

  [[nodiscard]] int count() const { return count_; }  ///< the block's samples so far
  [[nodiscard]] bool complete() const { return count_ == length_; }
  [[nodiscard]] bool opens() const { return blocks_ == 0; }  ///< whether the block is the first of a segment

 private:
  Layout layout_;
  int length_ = 0, count_ = 0, blocks_ = 0;
};

template <Real S, int Columns>
struct Block {
  /// From the sums of y over the even and over the odd ones of `count` samples, each of which has the weight `each`.
  template <MatrixLike Sum>
  void set(const Sum& even, const Sum& odd, int count, S each, bool first) {
    const S share = 1 / static_cast<S>(count);
    mean = share * (even + odd);
    contrast = (count > 1 ? share : 0) * (even - odd);
    weight = each * static_cast<S>(count);
    opens = first;
  }

  Vector<S, Columns> mean = Vector<S, Columns>::Zero();
  /// Half the difference between the means of the odd and the even samples. The true y all but cancels in it, while
  /// white noise is as large as in `mean`.
  Vector<S, Columns> contrast = Vector<S, Columns>::Zero();
  S weight = 0;
  bool opens = true;  ///< whether it is the first of a segment
};

/// Averages y over blocks, one sample at a time.
template <Terms T>
class BlockAverager {
 public:
  using S = typename T::Scalar;
  using Row = Vector<S, T::columns>;
  using BlockType = Block<S, T::columns>;

  explicit BlockAverager(const Layout& layout) : cutter_(layout) {}

  /// Takes a sample with its point and the increment that leads to it, and says whether that completed `block()`.
  bool add(const T& terms, const typename T::SampleType& sample, const typename T::Point& point, const Row& increment) {
    cutter_.advance(sample.elapsed == 0);
    const int index = cutter_.count() - 1;
    if (index == 0 && cutter_.opens()) {
      integral_.setZero();
    } else {
      integral_ += increment;
    }
    if (index == 0) {
      sums_ = {};
      weight_ = terms.weight(sample.x);
    }
    Sum& sum = sums_.data()[index % 2];
    sum.integral += integral_;
    sum.level += point.level;
    if (!cutter_.complete()) return false;

    for (Sum& each : sums_) each.integral.template head<Level::RowsAtCompileTime>() += each.level;
    block_.set(sums_[0].integral, sums_[1].integral, cutter_.count(), weight_, cutter_.opens());
    return true;
  }

  [[nodiscard]] const BlockType& block() const { return block_; }

  /// The next sample starts a run.
  void cut() { cutter_.cut(); }

 private:
  using Level = decltype(T::Point::level);
  struct Sum {
    Row integral = Row::Zero();
    Level level = Level::Zero();
  };

  BlockCutter cutter_;
  Row integral_ = Row::Zero();
  std::array<Sum, 2> sums_;  // of the even and of the odd samples
  BlockType block_;
  S weight_ = 1;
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
[[gnu::noinline, gnu::flatten]] void feed_blocks(std::span<const typename T::SampleType> samples, const T& terms,
                                                 const Layout& layout, BlockSink<typename T::Scalar>& sink) {
  BlockAverager<T> averager(layout);
  const auto& block = averager.block();
  // Each stage works through a few samples before the next reads its results, since a vector load stalls on entries
  // that have only just been stored one by one.
  constexpr std::size_t chunk = 8;
  std::array<typename T::Point, 2 * chunk> points;
  std::array<typename BlockAverager<T>::Row, chunk> increments;
  for (std::size_t first = 0; first < samples.size(); first += chunk) {
    const std::size_t end = min(first + chunk, samples.size());
    const auto point = [&](std::size_t k) -> auto& { return points[k % (2 * chunk)]; };
    for (std::size_t k = first; k < end; ++k) new (&point(k)) typename T::Point(terms.point(samples[k]));
    for (std::size_t k = first; k < end; ++k) {
      const std::size_t before = max(k, std::size_t{1}) - 1;
      new (&increments[k - first])
          typename BlockAverager<T>::Row(terms.increment(point(before), point(k), samples[before], samples[k]));
    }
    for (std::size_t k = first; k < end; ++k) {
      if (!averager.add(terms, samples[k], point(k), increments[k - first])) continue;
      sink.take({block.mean.data(), T::columns}, {block.contrast.data(), T::columns}, block.weight, block.opens);
    }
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
  return square(square(4 / clamp(distance, S{4}, S{1e6})));
}

}  // namespace costate::irl::detail
