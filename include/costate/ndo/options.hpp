#pragma once

#include <costate/core/result.hpp>

namespace costate::ndo {

enum class Method : std::uint8_t {
  automatic,         ///< guided by open-loop solutions, preconditioned, and escalated until the gap closes
  steepest_descent,  ///< Seong and Widrow's Table I as printed: ΔW = -μ Σ (∂g/∂W)ᵀ δu[k], at a fixed μ
  adam,              ///< Adam on the exact gradient, clipped, with its rate halved at each plateau
};

/// The defaults need no tuning.
struct Options {
  Method method = Method::automatic;
  double target_gap = 0.001;      ///< stop as soon as the cost is within this share of the best open-loop cost found
  double acceptable_gap = 0.01;   ///< on a plateau, stop if within this share, and escalate if not
  double max_seconds = infinity;  ///< time budget, over all resumed runs
  int max_iterations = 100'000;   ///< gradient steps, over all resumed runs
  int max_escalations = 4;
  int batch = 0;                ///< trajectories a step; 0 chooses
  double rate = 0;              ///< Table I's μ, or another method's first step; 0 chooses
  int validation_starts = 256;  ///< fixed starts on which the best policy is chosen and the gap is measured
  bool hold_set_point = true;   ///< anchor a fresh network to the goal, if it sees the whole state and nothing else
  bool show_progress = true;    ///< on standard error, and only if that is a terminal
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 asks for all; the result does not depend on it

  Status validate() const {
    constexpr int most = 10'000'000;
    return first_failure({require(target_gap >= 0, "target_gap", target_gap, "at least 0"),
                          require(acceptable_gap >= 0, "acceptable_gap", acceptable_gap, "at least 0"),
                          require(max_seconds > 0, "max_seconds", max_seconds, "positive"),
                          require(max_iterations >= 0, "max_iterations", max_iterations, "at least 0"),
                          require(max_escalations >= 0, "max_escalations", max_escalations, "at least 0"),
                          require(batch >= 0 && batch <= most, "batch", batch, "from 0 to ", most),
                          require(rate >= 0 && rate < infinity, "rate", rate, "finite and not negative"),
                          require(validation_starts >= 1 && validation_starts <= most, "validation_starts",
                                  validation_starts, "from 1 to ", most),
                          require(threads >= 0, "threads", threads, "at least 0")});
  }
};

}  // namespace costate::ndo
