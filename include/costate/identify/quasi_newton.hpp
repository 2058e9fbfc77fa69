#pragma once

#include <functional>

#include <costate/linalg/least_squares.hpp>

namespace costate::identify::detail {

/// Minimises `objective(w, gradient)` by BFGS with a backtracking line search. `metric` holds rows R for which RᵀR is
/// a first guess at the Hessian. Returns the number of iterations; `w` never gets worse.
template <Real S>
int minimise(const std::function<S(const Vector<S, Dynamic>&, Vector<S, Dynamic>&)>& objective, LeastSquares<S>& metric,
             int max_iterations, Vector<S, Dynamic>& w) {
  using Column = Vector<S, Dynamic>;
  constexpr int max_backtracks = 20;
  constexpr int patience = 10;  // iterations over which the objective must fall by `progress`
  constexpr S progress = 1e-3;

  // All slopes and steps are in the coordinates R w.
  Column slope(w.size());
  S value = objective(w, slope);
  if (!std::isfinite(value)) return 0;
  metric.divide_transposed(slope);
  Matrix<S, Dynamic, Dynamic> inverse = Matrix<S, Dynamic, Dynamic>::Identity(w.size(), w.size());
  Column next_slope(w.size());
  S earlier = value;
  S length = min(S{1}, 1 / (10 * slope.norm()));
  for (int iteration = 1; iteration <= max_iterations; ++iteration) {
    const Column direction = -(inverse * slope);
    const S rate = direction.dot(slope);
    Column move = direction;
    metric.divide(move);
    for (int tries = 0;; ++tries) {
      if (tries == max_backtracks || !(rate < 0)) return iteration;
      const S next = objective(w + length * move, next_slope);
      if (next <= value + length * rate / 1000) {
        value = next;
        break;
      }
      const S parabola = -rate * length / (2 * (next - value - length * rate));
      length *= std::isfinite(parabola) ? clamp(parabola, S{0.1}, S{0.5}) : S{0.1};
    }
    w += length * move;
    metric.divide_transposed(next_slope);
    const Column step = length * direction;
    const Column change = next_slope - slope;
    slope = next_slope;
    if (const S curvature = step.dot(change); curvature > 1e-8 * step.norm() * change.norm()) {
      const Column bent = inverse * change;
      const Column half = ((1 + bent.dot(change) / curvature) / 2 * step - bent) / curvature;
      for (Index j = 0; j < w.size(); ++j) inverse.col(j) += step[j] * half + half[j] * step;
    }
    length = min(S{1}, 4 * length);
    if (iteration % patience == 0 && std::exchange(earlier, value) - value < progress) return iteration;
  }
  return max_iterations;
}

}  // namespace costate::identify::detail
