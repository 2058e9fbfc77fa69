#pragma once

#include <cmath>
#include <cstdint>

#include <costate/core/types.hpp>

namespace costate {

/// Seeded random numbers that do not depend on the standard library's distributions (Steele, Lea and Flood's
/// SplitMix64).
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(scramble(seed)) {}

  /// An independent generator for item `index`, so that work can be split in any way and give the same draws.
  [[nodiscard]] Random fork(std::uint64_t index) const { return Random(state_ + scramble(index + increment)); }

  std::uint64_t bits() { return scramble(state_ += increment); }

  /// Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// Uniform on 0, ..., count - 1.
  Index index(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// Standard normal, by the Box-Muller transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * pi * uniform());
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15U;

  static constexpr std::uint64_t scramble(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace costate
