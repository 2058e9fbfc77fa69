#pragma once

#include <chrono>

#include <costate/core/types.hpp>

namespace costate {

/// Wall-clock time since construction, against an optional budget.
class Stopwatch {
 public:
  explicit Stopwatch(double budget = infinity) : budget_(budget) {}

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }
  [[nodiscard]] double remaining() const { return budget_ - seconds(); }
  [[nodiscard]] bool expired() const { return budget_ < infinity && remaining() <= 0; }

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  double budget_;
};

}  // namespace costate
