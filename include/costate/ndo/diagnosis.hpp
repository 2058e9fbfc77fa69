#pragma once

#include <costate/optimal/hidden_modes.hpp>
#include <costate/optimal/rest_point.hpp>
#include <costate/policy/knowledge.hpp>

// What can be told about a problem and a policy from their linearisations and settings.

namespace costate::ndo {

/// Fails if a policy holds something of another problem that training would not change.
template <ControlProblem P, TrainablePolicy Policy>
Status require_made_for(const P& problem, const Policy& policy) {
  using S = typename Policy::Scalar;
  const auto other = [](std::string_view what, const MessagePart auto& its, const MessagePart auto& wanted) {
    return Status(Code::invalid_argument, "the policy was made for the ", what, " ", its, ", not ", wanted,
                  ": make a new one, and ndo::fit it to this one for a warm start");
  };
  const auto& goal = problem.task().goal;
  if (abs(policy.period - problem.period()) > 1e-9 * policy.period)
    return other("period", policy.period, problem.period());
  if (goal && policy.anchor && convert<float>(policy.anchor->goal) != convert<float>(convert<S>(*goal))) {
    return other("goal", policy.anchor->goal, *goal);
  }
  if constexpr (BuiltInFeatures<typename Policy::FeatureMap>) {
    const auto& features = policy.features;
    if (reads_time<Policy> && features.horizon != problem.horizon())
      return other("horizon", features.horizon, problem.horizon());
    if (goal && !Policy::ModelType::wiring.bias && features.centre != *goal)
      return other("goal", features.centre, *goal);
  }
  return {};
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

/// Fails if the closed loop has an equilibrium near the goal that it leaves, by over a tenth in one horizon.
template <ControlProblem P, TrainablePolicy Policy>
Status require_stable_goal(const P& problem, const Policy& policy) {
  const auto rest = rest_point(problem, policy);
  double growth = 0;
  for (int i = 0; rest && rest->poles && i < P::states; ++i) growth = max(growth, abs((*rest->poles)[i]));
  if (std::pow(growth, problem.horizon()) <= 1.1) return {};
  return Status(Code::no_solution,
                "the best policy found does not stabilise the goal: a mode there grows by a factor of ", growth,
                " a step", sees_whole_state<Policy> ? "" : "; it may need to see more of the state");
}

}  // namespace costate::ndo
