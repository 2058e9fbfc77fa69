#pragma once

#include <costate/optimal/lqr.hpp>
#include <costate/policy/neural_policy.hpp>

namespace costate::ndo {

namespace detail {

/// Whether the quadratic model behind a regulator holds on the ellipsoid eᵀ W e = level: over sampled points, the
/// plant and the cost meet its Bellman equation to a tenth of the stage cost.
template <ControlProblem P>
[[nodiscard]] bool model_holds(const P& problem, const Regulator<P::states, P::controls>& law,
                               const SymmetricFactor<double, P::states>& weight, double level) {
  const auto at = problem.context(problem.nominal(law.goal), 0);
  const auto root = weight.root();
  const State<P> drift = plus(problem.next(law.goal, law.control, at), law.goal, -1);
  const auto stage = [&](const State<P>& x) { return problem.stage(x, law(x), at); };
  Random random;
  double residual = 0;
  double size = 0;
  for (int sample = 0; sample < 64 + 8 * P::states; ++sample) {
    const State<P> z = make_vector<P::states>([&](int) { return random.normal(); });
    const State<P> direction = weight.solve(transpose_times<P::states>(root.data(), z));
    const State<P> x = plus(law.goal, direction, sqrt(level / dot(z, z)));
    const State<P> opposite = plus(law.goal, direction, -sqrt(level / dot(z, z)));
    const State<P> next = plus(problem.next(x, law(x), at), drift, -1);
    const double cost = (stage(x) + stage(opposite)) / 2 - stage(law.goal);  // without its slope at the goal
    residual += abs(cost + problem.task().discount * quadratic_form(law.value, law.error(next)) -
                    quadratic_form(law.value, law.error(x)));
    size += cost;
  }
  return residual <= 0.1 * size;
}

}  // namespace detail

/// Anchors a policy to the problem's goal with LQR, so that whatever its weights are, it gives exactly the goal's
/// control there and is locally stable. The anchor's ellipsoid is as large as it can be while LQR stays inside the
/// limits, its quadratic model holds, and its cost to go is at most `share` of a typical start's.
template <ControlProblem P, TrainablePolicy Policy>
Status hold_set_point(const P& problem, Policy& policy, double share = 0.02) {
  using S = typename Policy::Scalar;
  constexpr int n = P::states;
  if (Status status = first_failure(
          {problem.validate(), require(share > 0 && share <= 1, "share", share, "above 0 and at most 1")});
      !status)
    return status;
  auto law = lqr(problem);
  if (law && problem.task().discount < 1 && !all_stable(poles(*law), TimeDomain::discrete)) {
    return hold_set_point(problem.discount(1), policy, share);
  }
  if (!law) return law.status();

  constexpr int starts = 256;
  double typical = 0;
  for (int i = 0; i < starts; ++i)
    typical += quadratic_form(law->value, law->error(problem.draws(Random())(i).start)) / starts;
  if (!(typical > 0))
    return Status(Code::no_solution, "every start costs as little as the goal, so the anchor has no size");
  // The added diagonal bounds the ellipsoid along states that cost nothing.
  Matrix<double, n, n> weight = law->value;
  const State<P> spread = start_spread(problem, law->goal);
  for (int i = 0; i < n; ++i) weight(i, i) += 1e-3 * typical / n / square(spread[i]);
  const SymmetricFactor<double, n> factor(weight);

  double level = share * typical;
  for (int i = 0; i < P::controls; ++i) {  // the largest |K e| on the ellipsoid is √(level K W⁻¹ Kᵀ)
    const State<P> row = make_vector<n>([&](int j) { return law->gain(i, j); });
    const double margin = min(law->limits.high[i] - law->control[i], law->control[i] - law->limits.low[i]);
    if (dot(row, row) > 0) level = min(level, square(margin) / dot(row, factor.solve(row)));
  }
  if (!(level > 1e-12 * typical))
    return Status(Code::no_solution, "the goal's control ", law->control, " is at a limit, so LQR cannot hold it");
  for (int attempt = 0; attempt < 8 && !detail::model_holds(problem, *law, factor, level); ++attempt) level /= 3;
  Anchor<S, n, P::controls> anchor{convert<S>(law->goal), law->periodic, convert<S>(law->control), {}, {}};
  const Matrix<double, n, n> root = factor.root();
  for (Index i = 0; i < anchor.gain.size(); ++i) anchor.gain(i) = static_cast<S>(law->gain(i));
  for (Index i = 0; i < root.size(); ++i) anchor.shape(i) = static_cast<S>(root(i) / sqrt(level));
  policy.anchor = anchor;
  return {};
}

}  // namespace costate::ndo
