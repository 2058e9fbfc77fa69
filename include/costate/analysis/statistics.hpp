#pragma once

#include <costate/core/math.hpp>

namespace costate {

/// Clopper and Pearson's exact lower bound on a probability, after `successes` of `trials`: the p at which that many
/// or more would come up with chance 1 - `confidence`.
[[nodiscard]] inline double lower_confidence_bound(Index successes, Index trials, double confidence = 0.95) {
  const auto n = static_cast<double>(trials);
  double low = 0;
  double high = static_cast<double>(successes) / n;
  for (int halving = 0; halving < 50 && successes > 0; ++halving) {
    const double p = (low + high) / 2;
    auto k = static_cast<double>(successes);
    double term =
        exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) + k * log(p) + (n - k) * log1p(-p));
    double tail = 0;
    for (; term > 1e-17 * tail; ++k) {
      tail += term;
      term *= (n - k) / (k + 1) * p / (1 - p);
    }
    (tail < 1 - confidence ? low : high) = p;
  }
  return low;
}

}  // namespace costate
