#pragma once

#include <array>
#include <charconv>
#include <ostream>
#include <string>

#include <costate/core/result.hpp>

namespace costate {

/// One rollout, a column a step. If it blew up, `status` says where, the cost is infinite and the columns end at the
/// last finite state.
template <int States, int Controls, int References = 0>
struct [[nodiscard]] Trajectory {
  Status status;
  double cost = infinity;
  double period = 1;
  Matrix<double, States, Dynamic> states;          ///< x[0] to x[N]
  Matrix<double, Controls, Dynamic> controls;      ///< u[0] to u[N - 1]
  Matrix<double, References, Dynamic> references;  ///< r[0] to r[N]

  explicit operator bool() const { return status.ok(); }

  /// Writes the header `time,x0,...,u0,...,r0,...` and a row a step, with every digit and in no locale. The last
  /// row has no controls.
  Status write_csv(std::ostream& out) const {
    out << "time";
    for (const auto& [letter, count] : {std::pair('x', States), std::pair('u', Controls), std::pair('r', References)}) {
      for (int i = 0; i < count; ++i) out << ',' << letter << std::to_string(i);
    }
    const auto write = [&](char separator, double value) {
      std::array<char, 32> text{separator};
      out.write(text.data(), std::to_chars(text.data() + 1, text.data() + text.size(), value).ptr - text.data());
    };
    for (Index k = 0; k < states.cols(); ++k) {
      write('\n', static_cast<double>(k) * period);
      for (int i = 0; i < States; ++i) write(',', states(i, k));
      for (int i = 0; i < Controls; ++i) k < controls.cols() ? write(',', controls(i, k)) : void(out << ',');
      for (int i = 0; i < References; ++i) write(',', references(i, k));
    }
    out << '\n' << std::flush;
    return out ? Status() : Status(Code::io_error, "the stream did not take the trajectory");
  }
};

}  // namespace costate
