#pragma once

#include <costate/core/result.hpp>

namespace costate::irl {

/// Which equations a recording is turned into.
enum class Rows : std::uint8_t {
  /// Every pair of nearby samples gives one, corrected for any difference between the applied control and the policy.
  corrected,
  /// Each interval gives one, as equation (16) prints it. That is right only under exact, continuous feedback.
  paper,
};

/// How the online learner evaluates the running policy.
enum class Solver : std::uint8_t {
  batch,      ///< by least squares once a batch is complete, equation (21)
  recursive,  ///< by recursive least squares as the samples arrive, with one improvement a batch
};

struct Options {
  Rows rows = Rows::corrected;
  /// Whether a sample's control is held until the next sample. If not, it is read as a sample of a smooth signal.
  bool held_control = true;
  /// Removes the bias of white sensor noise from corrected rows. On clean data it changes nothing.
  bool compensate_noise = true;
  /// Where the first policy does not stabilise, looks for one that does by discounting the cost.
  bool search_discount = true;
  /// Off, there are no gates and no trials: whatever least squares gives is adopted, as in the paper.
  bool guard = true;

  int max_iterations = 200;  ///< policy evaluations on one set of data
  /// Iteration ends when V changes by this fraction over the region, or by less than its noise.
  double tolerance = 1e-6;
  /// The data's amplitude in the least excited combination of basis functions, as a fraction of the region's.
  double min_coverage = 0.01;
  double max_uncertainty = 0.05;  ///< the standard error of V over the region, as a fraction of V
  /// Period × spectral radius of (∂u/∂x) g. A held control is unstable from 2.
  double max_loop_gain = 1;

  // The rest is for the online learner.

  Index batch = 2000;      ///< sample intervals before the first attempt; a batch grows until it passes the gates
  Index capacity = 32768;  ///< samples in memory, at most
  /// On, `observe` solves each batch, which a real-time loop cannot wait for. Off, you call `solve` from wherever
  /// there is time. A `SolverThread` does both for you.
  bool solve_in_tick = true;
  /// A trial is aborted where a state passes this multiple of the largest value that it had before.
  double envelope_factor = 1.5;
  int max_halvings = 5;  ///< of a step that is refused or rolled back
  /// A change in V by less than this fraction, or by less than its noise, is no reason to learn again.
  double change_threshold = 1e-3;

  Solver solver = Solver::batch;
  int row_samples = 10;   ///< samples that are averaged into one corrected row of the recursive solver
  double forgetting = 1;  ///< of the recursive solver, a row
  Index window = 0;       ///< the recursive solver remembers at most this many rows; 0 for no limit

  /// The algorithm as printed: continuous feedback, and one unguarded update after every `intervals` intervals.
  [[nodiscard]] static Options paper(Index intervals) {
    return {.rows = Rows::paper,
            .held_control = false,
            .search_discount = false,
            .guard = false,
            .batch = intervals,
            .capacity = 2 * std::clamp<Index>(intervals, 0, max_capacity) + 2};
  }

  static constexpr Index max_capacity = 100'000'000;

  Status validate() const {
    const auto fraction = [](std::string_view name, double value) {
      return require(value >= 0 && value < 1, name, value, "at least 0 and below 1");
    };
    if (Status status = first_failure({require(max_iterations >= 1 && max_iterations <= 10'000, "max_iterations",
                                               max_iterations, "from 1 to 10000"),
                                       fraction("tolerance", tolerance), fraction("min_coverage", min_coverage),
                                       require(max_uncertainty > 0, "max_uncertainty", max_uncertainty, "positive"),
                                       require(max_loop_gain > 0, "max_loop_gain", max_loop_gain, "positive"),
                                       fraction("change_threshold", change_threshold)});
        !status) {
      return status;
    }
    return first_failure(
        {require(batch >= 1, "batch", batch, "at least 1"),
         require(capacity > batch && capacity <= max_capacity, "capacity", capacity, "above the batch of ", batch,
                 " and at most ", max_capacity),
         require(envelope_factor >= 1, "envelope_factor", envelope_factor, "at least 1"),
         require(max_halvings >= 0 && max_halvings <= 30, "max_halvings", max_halvings, "from 0 to 30"),
         require(row_samples >= 1, "row_samples", row_samples, "at least 1"),
         require(forgetting > 0 && forgetting <= 1, "forgetting", forgetting, "above 0 and at most 1"),
         require(window == 0 || window >= 2, "window", window, "0, or at least 2")});
  }
};

}  // namespace costate::irl
