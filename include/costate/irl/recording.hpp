#pragma once

#include <span>
#include <vector>

#include <costate/core/math.hpp>
#include <costate/core/result.hpp>
#include <costate/core/values.hpp>

namespace costate::irl {

template <Real S, int States, int Controls>
struct Sample {
  Vector<S, States> x = Vector<S, States>::Zero();
  Vector<S, Controls> u = Vector<S, Controls>::Zero();  ///< applied from this instant on
  S elapsed = 0;                                        ///< seconds since the sample before; 0 where a run starts
  S cost = 0;                                           ///< the measured cost of those seconds, or NaN
};

/// Runs of (time, state, applied control), at even or uneven times. A fault in the stream costs only the interval
/// that it touches: the run is cut there, and the next good sample starts another.
template <Real S, int States, int Controls>
class Recording {
 public:
  using SampleType = Sample<S, States, Controls>;
  static constexpr double gap_ratio = 5;  ///< an interval this many times the usual one is a gap

  /// Grows as needed.
  Recording() = default;

  /// Holds `capacity` samples, and never allocates again.
  explicit Recording(Index capacity) : samples_(static_cast<std::size_t>(max(capacity, 0))), bounded_(true) {}

  /// Adds a sample. `cost`, if measured, is the running integral of Q(x) + uᵀRu, from any origin.
  Status add(double time, const Values<States, S>& x, const Values<Controls, S>& u, std::optional<double> cost = {}) {
    if (!(std::isfinite(time) && x.vector.allFinite() && u.vector.allFinite() && std::isfinite(cost.value_or(0)))) {
      new_run();
      return Status(Code::not_finite, "the sample at time ", time, " is not finite: x is ", x.vector, ", u is ",
                    u.vector, std::isfinite(cost.value_or(0)) ? "" : ", and the cost is not finite");
    }
    if (full()) {
      new_run();
      return Status(Code::limit_exceeded, "the recording is full at ", size_, " samples");
    }
    const double before = std::exchange(time_, time);
    const double elapsed = time - before;
    const double spent = cost.value_or(not_a_number) - std::exchange(cost_, cost.value_or(not_a_number));
    if (!std::exchange(running_, true)) {
      append({x.vector, u.vector});
      return {};
    }
    if (elapsed <= 0) {
      append({x.vector, u.vector});
      return Status(Code::invalid_argument, "time runs backwards or stands still, from ", before, " to ", time);
    }
    // The very first interval has nothing to be compared with until the second arrives.
    const bool began_with_gap = timed_ == 1 && usual_ > gap_ratio * elapsed;
    if (began_with_gap && intervals_ == 1 && samples_.data()[size_ - 1].elapsed > 0) {
      samples_.data()[size_ - 1].elapsed = 0;
      intervals_ = 0;
      duration_ = 0;
    }
    const double longest = began_with_gap ? usual_ : elapsed;
    const double usual = timed_ == 0 || began_with_gap ? elapsed : usual_;
    timed_ = min(timed_ + 1, 16);
    usual_ = usual + (min(elapsed, gap_ratio * usual) - usual) / timed_;
    const bool joined = elapsed <= gap_ratio * usual && size_ > 0;
    append({x.vector, u.vector, joined ? static_cast<S>(elapsed) : 0, static_cast<S>(spent)});
    if (longest <= gap_ratio * usual) return {};
    return Status(Code::insufficient_data, "there is a gap of ", longest, " s in the samples before time ", time,
                  ", against ", usual, " s as a rule");
  }

  /// Adds a whole run, a column a sample. It keeps every good sample, and reports the first fault.
  template <MatrixLike T, MatrixLike X, MatrixLike U>
  Status add_run(const T& times, const X& states, const U& controls) {
    const Index count = times.size();
    if (states.rows() != States || states.cols() != count || controls.rows() != Controls || controls.cols() != count) {
      return Status(Code::invalid_argument, "a run of ", count, " times needs states of ", States, " by ", count,
                    " and controls of ", Controls, " by ", count);
    }
    new_run();
    Status first;
    for (Index k = 0; k < count; ++k) {
      const Status status =
          add(times(k), states.col(k).template head<States>(), controls.col(k).template head<Controls>());
      if (first && !status) first = status;
    }
    new_run();
    return first;
  }

  /// Says that the plant was reset: the next sample does not follow from the last one.
  void new_run() { running_ = false; }

  /// Forgets the oldest `count` samples.
  void drop(Index count) {
    count = clamp(count, Index{0}, size_);
    std::shift_left(samples_.begin(), samples_.begin() + size_, count);
    size_ -= count;
    if (size_ > 0) samples_.front().elapsed = 0;
    intervals_ = 0;
    duration_ = 0;
    for (const SampleType& sample : samples()) tally(sample);
  }
  void clear() { drop(size_); }

  [[nodiscard]] std::span<const SampleType> samples() const {
    return {samples_.data(), static_cast<std::size_t>(size_)};
  }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index intervals() const { return intervals_; }
  [[nodiscard]] Index runs() const { return size_ - intervals_; }
  [[nodiscard]] bool full() const { return bounded_ && size_ == std::ssize(samples_); }

  /// The seconds that the runs cover.
  [[nodiscard]] double duration() const { return duration_; }

  /// The mean interval.
  [[nodiscard]] double period() const { return duration() / static_cast<double>(max(intervals_, 1)); }

 private:
  void append(const SampleType& sample) {
    if (size_ == std::ssize(samples_)) samples_.emplace_back();
    samples_.data()[size_++] = sample;
    tally(sample);
  }

  void tally(const SampleType& sample) {
    if (sample.elapsed > 0) ++intervals_;
    duration_ += static_cast<double>(sample.elapsed);
  }

  std::vector<SampleType> samples_;
  Index size_ = 0, intervals_ = 0;
  bool bounded_ = false, running_ = false;
  int timed_ = 0;  // intervals in the running mean `usual_`
  double time_ = 0, cost_ = 0, usual_ = 0, duration_ = 0;
};

}  // namespace costate::irl
