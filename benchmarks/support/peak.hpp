#pragma once

#include <benchmark/benchmark.h>
#include <costate/autodiff/lanes.hpp>

#include "support/harness.hpp"

namespace bench {

/// One core's floating-point operations a second, on twelve independent chains of multiply-adds.
template <costate::Real S>
[[gnu::flatten]] double peak_flops() {
  using L = costate::Lanes<S>;
  constexpr int chains = 12;
  constexpr int rounds = 1'000'000;
  double fastest = costate::infinity;
  for (int trial = 0; trial < 20; ++trial) {
    S seed = 0.5;
    benchmark::DoNotOptimize(seed);
    fastest = std::min(fastest, seconds_of([&] {
                         const L factor = seed;
                         std::array<L, chains> sums;
#pragma GCC unroll 12
                         for (std::size_t i = 0; i < chains; ++i) sums[i] = factor + i;
                         for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
                           for (L& sum : sums) sum = multiply_add(sum, factor, factor);
                         }
                         L total = 0;
#pragma GCC unroll 12
                         for (const L& sum : sums) total += sum;
                         benchmark::DoNotOptimize(total.sum());
                       }));
  }
  return 2.0 * L::width * chains * rounds / fastest;
}

}  // namespace bench
