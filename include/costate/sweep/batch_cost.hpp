#pragma once

#include <costate/core/result.hpp>

namespace costate {

/// The cost of a batch of rollouts.
struct [[nodiscard]] BatchCost {
  Status status;          ///< bad input, or the start and step of the first rollout that blew up
  Index count = 0;        ///< rollouts
  Index blown_up = 0;     ///< those that left the finite numbers; they add nothing to a gradient
  Index overflowed = 0;   ///< those with a finite cost whose co-state left the finite numbers, and was cut there
  double finite_sum = 0;  ///< Σ J over the rollouts that did not blow up

  /// The mean of J. It is infinite if any rollout blew up.
  [[nodiscard]] double mean() const { return status ? finite_sum / static_cast<double>(count) : infinity; }
  explicit operator bool() const { return status.ok(); }

  void add(const BatchCost& later) {
    if (status && !later.status) status = later.status;
    count += later.count;
    blown_up += later.blown_up;
    overflowed += later.overflowed;
    finite_sum += later.finite_sum;
  }
};

}  // namespace costate
