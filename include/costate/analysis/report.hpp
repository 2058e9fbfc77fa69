#pragma once

#include <costate/core/report.hpp>
#include <costate/optimal/rest_point.hpp>

namespace costate {

/// How a controller does on fresh starts. What does not apply is NaN or empty.
template <int States>
struct [[nodiscard]] Report {
  Status status;  ///< bad input, or the first rollout that blew up
  Index starts = 0, blown_up = 0;
  double mean_cost = not_a_number;  ///< a rollout that blew up costs infinity, here and below
  double median_cost = not_a_number, quantile_95_cost = not_a_number, worst_cost = not_a_number;
  Vector<double, States> worst_start = Vector<double, States>::Zero();

  double open_loop_gap = not_a_number;  ///< cost ÷ the best open-loop cost found - 1, on the first few starts
  Status no_gap{};                      ///< why no such solution was found
  bool clairvoyant = false;             ///< whether those solutions know what the controller cannot
  double lqr_gap = not_a_number;        ///< cost ÷ the cost of LQR at the goal - 1; -1 if LQR blows up

  /// Each state's root-mean-square distance from the goal at the end.
  Vector<double, States> final_error = Vector<double, States>::Constant(not_a_number);
  std::optional<RestPoint<States>> rest{};
  Status no_rest{};                     ///< why there is no `rest`
  double settled = not_a_number;        ///< the share of starts that end near the goal and stay there
  double settled_bound = not_a_number;  ///< the true share is at least this, with 95% confidence

  double at_limits = 0;                   ///< the share of steps with a control at a limit
  double violating = not_a_number;        ///< the share of starts that break a constraint
  double worst_violation = not_a_number;  ///< the largest c(x) above 0

  explicit operator bool() const { return status.ok(); }

  friend std::ostream& operator<<(std::ostream& out, const Report& report) {
    if (!report.status)
      report_row(out, report.starts > 0 ? "blown-up rollouts" : "evaluation failed", report.status.message());
    if (report.starts == 0) return out;
    const auto row = [&](std::string_view label, bool applies, const MessagePart auto&... parts) {
      applies ? report_row(out, label, parts...) : report_row(out, label, "not applicable");
    };
    if (report.blown_up > 0) report_row(out, "", report.blown_up, " of ", report.starts, " in all");
    report_row(out, "cost", "mean ", report.mean_cost, ", median ", report.median_cost, ", 95% ",
               report.quantile_95_cost, " over ", report.starts, " starts");
    report_row(out, "worst cost", report.worst_cost, " from ", report.worst_start);
    if (report.no_gap) {
      row("gap to open loop", !std::isnan(report.open_loop_gap), percent(report.open_loop_gap), "% above the best ",
          report.clairvoyant ? "clairvoyant " : "", "solutions found");
    } else {
      report_row(out, "gap to open loop", "unknown: ", report.no_gap.message());
    }
    row("gap to LQR", !std::isnan(report.lqr_gap), percent(report.lqr_gap), "%");
    if (report.rest) {
      report_row(out, "equilibrium", "offset from the goal ", report.rest->offset);
    } else {
      row("equilibrium", !std::isnan(report.settled), report.no_rest.message());
    }
    if (report.rest && report.rest->poles) {
      auto magnitudes = make_vector<States>([&](int i) { return std::abs((*report.rest->poles)[i]); });
      for (double* next = magnitudes.data(); next != magnitudes.data() + States; ++next)
        std::iter_swap(next, std::max_element(next, magnitudes.data() + States));
      report_row(out, "poles", report.rest->stable() ? "stable" : "NOT STABLE", ", magnitudes ", magnitudes);
    } else {
      row("poles", false);
    }
    row("settled", !std::isnan(report.settled), percent(report.settled), "%, and at least ",
        percent(report.settled_bound), "% with 95% confidence");
    row("final error", !std::isnan(report.settled), "root mean square ", report.final_error);
    report_row(out, "at the limits", percent(report.at_limits), "% of steps");
    row("violations", !std::isnan(report.violating), percent(report.violating), "% of starts, by at most ",
        report.worst_violation);
    return out;
  }
};

}  // namespace costate
