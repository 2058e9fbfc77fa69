#pragma once

#include <costate/optimal/plan.hpp>
#include <costate/policy/make_policy.hpp>

namespace costate::ndo {

/// The control that a policy should give in a situation.
template <int States, int Controls, int References = 0>
struct Example {
  Situation<States, References> situation;
  Vector<double, Controls> control;
};

template <Object T>
using ExamplesFor = std::vector<Example<T::states, T::controls, T::reference_size>>;

/// What a policy sees at a step of a scenario.
template <ControlProblem P>
[[nodiscard]] Context<double, P::reference_size> seen_at(const P& problem, const typename P::ScenarioType& scenario,
                                                         int step) {
  return {step, step * problem.period(), problem.context(scenario, step + 1).reference, {}};
}

/// A step below `horizon`, more often an early one: a regulator's later steps are all alike.
[[nodiscard]] inline int early_step(int horizon, Random& random) {
  return static_cast<int>(horizon * std::pow(random.uniform(), 1.5));
}

/// The standard deviation of each state over examples; where that is zero, the state's size or 1.
template <int States, int Controls, int References>
[[nodiscard]] Vector<double, States> state_spread(const std::vector<Example<States, Controls, References>>& examples,
                                                  const Vector<bool, States>& periodic) {
  Vector<double, States> squares = Vector<double, States>::Zero();
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const auto& partner = examples[(i + examples.size() / 2 + 1) % examples.size()].situation.state;
    const auto apart = deviation(examples[i].situation.state, partner, periodic);
    for (int j = 0; j < States; ++j) squares[j] += square(apart[j]) / (2 * static_cast<double>(examples.size()));
  }
  return make_vector<States>([&](int i) {
    return squares[i] > 0 ? sqrt(squares[i]) : examples.empty() ? 1 : max(abs(examples[0].situation.state[i]), 1.0);
  });
}

/// A size of noise, as a share of each state's spread, drawn evenly on a log scale. Small ones teach the slope at a
/// plan, and large ones the way back to it.
struct Jitter {
  double operator()(Random& random) const {
    return least < most ? least * std::pow(most / least, random.uniform()) : most;
  }
  double least = 0, most = 0;
};

/// Adds `count` examples from the first `steps` steps of a plan. Each state is moved by normal noise of size `jitter` ×
/// `spread`, and its control is corrected by the plan's gain, which teaches a policy how to return to the plan.
template <ControlProblem P>
void add_examples(ExamplesFor<P>& examples, const P& problem, const typename P::ScenarioType& scenario,
                  const PlanOf<P>& plan, int count, int steps, bool evenly, Jitter jitter, const State<P>& spread,
                  Random& random) {
  for (int i = 0; i < count && plan.cost < infinity; ++i) {
    const int k = evenly ? static_cast<int>(random.index(steps)) : early_step(steps, random);
    const double size = jitter(random);
    const State<P> x =
        make_vector<P::states>([&](int j) { return plan.states(j, k) + size * spread[j] * random.normal(); });
    const Control<P> u = problem.task().limits.clamp(plan.control(x, k));
    if (is_finite(u)) examples.push_back({{x, seen_at(problem, scenario, k)}, u});
  }
}

}  // namespace costate::ndo
