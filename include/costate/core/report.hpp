#pragma once

#include <costate/core/result.hpp>

namespace costate {

/// One line of a two-column report. The stream's own number format is neither used nor changed.
template <MessagePart... Parts>
void report_row(std::ostream& out, std::string_view label, const Parts&... parts) {
  constexpr std::string_view margin = "                      ";
  out << label << margin.substr(std::min(label.size(), margin.size() - 1)) << Status(Code::ok, parts...).message()
      << '\n';
}

/// A share as a percentage with three decimals at most.
[[nodiscard]] inline double percent(double share) { return std::round(share * 1e5) / 1e3 + 0.0; }

/// How far `cost` is above `baseline`, as a share of the baseline's size.
[[nodiscard]] inline double relative_gap(double cost, double baseline) {
  if (baseline == infinity) return cost < infinity ? -1 : not_a_number;
  return cost == baseline ? 0 : (cost - baseline) / std::abs(baseline);
}

}  // namespace costate
