#pragma once

#include <costate/optimal/hidden_modes.hpp>
#include <costate/optimal/poles.hpp>
#include <costate/policy/neural_policy.hpp>

// What can be told about a problem and a policy before any training.

namespace costate::ndo {

/// Whether built-in features show a policy every state. What the user's own map shows is not known.
template <TrainablePolicy Policy>
inline constexpr bool sees_whole_state = [] {
  using Features = typename Policy::FeatureMap;
  if constexpr (BuiltInFeatures<Features>) {
    for (int i = 0; i < Policy::states; ++i) {
      if (!Features::is_observed(i)) return false;
    }
  }
  return BuiltInFeatures<Features>;
}();

/// Whether a policy reads the step number, or may.
template <TrainablePolicy Policy>
inline constexpr bool reads_time = [] {
  using Features = typename Policy::FeatureMap;
  if constexpr (BuiltInFeatures<Features>) {
    return has_feature<Features>(Feature::Kind::progress);
  } else {
    return !std::invocable<const Features&, Vector<double, Policy::states>>;
  }
}();

/// Whether open-loop solutions know something that no such policy can, so that the gap to them cannot close.
template <TrainablePolicy Policy, ControlProblem P>
[[nodiscard]] bool is_clairvoyant(const P& problem) {
  return problem.task().has_process_noise() || problem.task().has_sensor_noise() || P::parameter_size > 0 ||
         problem.has_reference_signal() || (BuiltInFeatures<typename Policy::FeatureMap> && !sees_whole_state<Policy>);
}

/// Fails if the controls move nothing, if the goal is not an equilibrium, or if the plant has an unstable mode that no
/// control reaches: at the goal, or anywhere if the plant is linear. A mode on the edge of stability passes, since a
/// nonlinear plant such as a car may still be steered.
template <ControlProblem P>
Status require_controllable(const P& problem) {
  constexpr int n = P::states;
  constexpr int m = P::controls;
  const auto& task = problem.task();
  std::optional<StateSpace<P::states, P::controls>> model;
  bool linear = true;
  bool moved = false;
  for (int sample = 0; sample < 8; ++sample) {
    auto scenario = problem.draws(Random())(sample);
    const auto at = problem.context(scenario, sample * problem.horizon() / 8);
    const auto u = make_vector<P::controls>([&](int i) {
      const double range = task.limits.high[i] - task.limits.low[i];
      return range < infinity ? task.limits.low[i] + range * scenario.random.uniform() : scenario.random.normal();
    });
    const State<P> x = problem.next(scenario.start, task.limits.clamp(u), at);
    const auto local = linearise(problem.plant(), x, task.limits.clamp(u), at);
    moved = moved || x != problem.next(scenario.start, task.limits.neutral(), at) ||
            !for_all<n * m>([&](int i) { return local.B(i) == 0; });
    const auto same = [](double a, double b) { return abs(a - b) <= 1e-12 * abs(a); };
    linear = linear && (!model || (for_all<n * n>([&](int i) { return same(local.A(i), model->A(i)); }) &&
                                   for_all<n * m>([&](int i) { return same(local.B(i), model->B(i)); })));
    model = {local.A, local.B};
  }
  if (!moved)
    return Status(Code::no_solution, "the plant is uncontrollable: no control within the limits changes its state");
  if (task.goal) {
    const auto point = trim(problem);
    if (!point) return point.status();
    const auto local =
        linearise(problem.plant(), point->state, point->control, problem.context(problem.nominal(point->state), 0));
    model = {local.A, local.B};
  }
  if (!(task.goal || linear) || !model->validate()) return {};

  // In units of the starts' spread, what counts as rounding does not depend on the user's units.
  const State<P> unit = start_spread(problem, task.goal.value_or(State<P>::Zero()));
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) model->A(i, j) *= unit[j] / unit[i];
    for (int j = 0; j < m; ++j) model->B(i, j) /= unit[i];
  }
  using costate::detail::to_dense;
  for (const auto& mode : costate::detail::hidden_modes(to_dense(model->A), to_dense(model->B))) {
    if (stability_margin(mode, TimeDomain::discrete) > -1e-5) continue;
    return Status(Code::no_solution, "the plant is uncontrollable", task.goal ? " at the goal" : "",
                  ": a mode grows by a factor of ", abs(mode), " a step, and no control reaches it");
  }
  return {};
}

}  // namespace costate::ndo
