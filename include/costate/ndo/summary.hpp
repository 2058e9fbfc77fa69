#pragma once

#include <costate/core/report.hpp>

namespace costate::ndo {

/// Why training ended.
enum class Stop : std::uint8_t {
  running,          ///< it has not
  converged,        ///< the gap is within `target_gap`, or on a plateau within `acceptable_gap`
  plateau,          ///< the cost stopped falling, and noise or hidden state may keep the gap from closing
  stalled,          ///< the cost stopped falling, and the gap is still open
  time_limit,       ///< `max_seconds`
  iteration_limit,  ///< `max_iterations`
  stopped,          ///< the observer asked
  failed,           ///< see the status
};

[[nodiscard]] inline std::string_view describe(Stop stop) {
  constexpr std::array<std::string_view, 8> words{
      "running",
      "converged",
      "plateau: the cost stopped falling; noise or hidden state may keep the gap open",
      "stalled: the cost stopped falling with the gap still open",
      "time limit",
      "iteration limit",
      "stopped by the observer",
      "failed"};
  return words[static_cast<std::size_t>(stop)];
}

/// Where training stands. The costs are means over the validation starts.
struct [[nodiscard]] Summary {
  Status status;  ///< bad input, a problem with no answer, or a best policy that is unstable
  Stop stop = Stop::running;
  double cost = infinity;                ///< of the best policy so far
  double open_loop_cost = not_a_number;  ///< of the best control sequences found; NaN until they are looked for
  double gap = not_a_number;             ///< cost ÷ open_loop_cost - 1; the true optimum may be lower still
  bool clairvoyant = false;              ///< whether those sequences know noise or state that the policy cannot
  Status set_point;                      ///< why a policy with a goal is not anchored to it
  int iterations = 0;
  int escalations = 0;
  double seconds = 0;
  Index blown_up = 0;    ///< training rollouts that left the finite numbers, and were kept out of the weights
  Status first_blow_up;  ///< its start and step
  int lanes = 0, threads = 0;
  bool unoptimised = false;  ///< built without optimisation, and so tens of times slower

  explicit operator bool() const { return status.ok(); }

  friend std::ostream& operator<<(std::ostream& out, const Summary& summary) {
    report_row(out, "training", describe(summary.stop), summary.status ? "" : ": ", summary.status.message());
    if (summary.lanes == 0) return out;
    report_row(out, "validation cost", summary.cost);
    if (!std::isnan(summary.gap)) {
      report_row(out, "gap", percent(summary.gap), "% above the best ", summary.clairvoyant ? "clairvoyant " : "",
                 "open-loop solutions found (", summary.open_loop_cost, ")");
    }
    if (!summary.set_point) report_row(out, "set point", "not anchored: ", summary.set_point.message());
    if (summary.blown_up > 0)
      report_row(out, "blown-up rollouts", summary.blown_up, "; first, ", summary.first_blow_up.message());
    report_row(out, "work", summary.iterations, " iterations and ", summary.escalations, " escalations in ",
               std::round(summary.seconds * 1e3) / 1e3, " s, on ", summary.threads, " threads of ", summary.lanes,
               " lanes");
    if (summary.unoptimised) report_row(out, "build", "unoptimised: compile with -O2 -march=native");
    return out;
  }
};

}  // namespace costate::ndo
