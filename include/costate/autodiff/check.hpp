#pragma once

#include <costate/autodiff/finite_difference.hpp>
#include <costate/autodiff/tape.hpp>
#include <costate/core/result.hpp>

namespace costate {

/// How a function's automatic derivatives compare with finite differences.
struct [[nodiscard]] DerivativeCheck {
  Status status;              ///< a failure names the worst entry and both of its values
  double worst_error = 0;     ///< |automatic - numeric| ÷ the largest |entry| in the same row
  Eigen::MatrixXd automatic;  ///< by reverse mode on lanes, as training computes it
  Eigen::MatrixXd numeric;    ///< by central differences

  explicit operator bool() const { return status.ok(); }
};

/// Compares the Jacobian that training would use with finite differences. It passes if `worst_error` ≤ `tolerance`.
template <Object Function, int Inputs>
DerivativeCheck check_derivatives(const Function& function, const Vector<double, Inputs>& x, double tolerance = 1e-6) {
  using L = Lanes<double>;
  DerivativeCheck check;
  check.status = require_finite("the point", x);
  if (!check.status) return check;

  Tape<L> tape;
  const auto y = tape.record(
      convert<L>(x), [&](const Vector<Taped<L>, Inputs>& at) { return detail::as_vector<Taped<L>>(function(at)); });
  check.numeric = finite_difference(function, x);
  check.automatic.resizeLike(check.numeric);
  for (Index i = 0; i < y.size(); ++i) {
    tape.seed(y[i], 1);
    check.automatic.row(i) = lane_of(tape.template reverse<Inputs>(), 0);
    // Differences cannot see a slope below the rounding of the value.
    const double noise = 1e-10 * abs(y[i].value[0]) + 1e-10;
    const double size = max(check.automatic.row(i).cwiseAbs().maxCoeff(), check.numeric.row(i).cwiseAbs().maxCoeff());
    for (Index j = 0; j < Inputs; ++j) {
      const double difference = abs(check.automatic(i, j) - check.numeric(i, j));
      const double error = difference <= noise ? 0 : std::isfinite(difference) ? difference / size : infinity;
      if (error <= check.worst_error) continue;
      check.worst_error = error;
      if (error <= tolerance) continue;
      check.status = Status(Code::invalid_argument, "the derivative of output ", i, " by input ", j, " is ",
                            check.automatic(i, j), ", but finite differences give ", check.numeric(i, j));
    }
  }
  return check;
}

}  // namespace costate
