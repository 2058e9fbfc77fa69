#pragma once

#include <costate/policy/problem.hpp>

namespace costate {

/// Which states are angles: those for which a full turn changes neither the motion nor the cost, at sampled points.
template <ControlProblem P>
[[nodiscard]] Vector<bool, P::states> periodic_states(const P& problem) {
  Vector<bool, P::states> periodic = Vector<bool, P::states>::Constant(true);
  Vector<bool, P::states> matters = Vector<bool, P::states>::Constant(false);
  Random random;
  for (int sample = 0; sample < 8; ++sample) {
    const auto scenario = problem.draw(random.fork(static_cast<std::uint64_t>(sample)));
    const auto at = problem.context(scenario, 0);
    const Control<P> u = problem.task().limits.clamp(make_vector<P::controls>([&](int) { return random.normal(); }));
    for (int i = 0; i < P::states; ++i) {
      const auto outcome = [&](double turn) {
        State<P> x = scenario.start;
        x[i] += turn;
        const Vector<double, 2> costs(problem.stage(x, u, at), problem.terminal(x, at));
        return stack(plus(problem.next(x, u, at), x, -1), costs);
      };
      const auto base = outcome(0);
      const auto same = [&](double turn) {
        const double rounding = 1e-13 * (sqrt(dot(scenario.start, scenario.start)) + 10);
        const auto turned = outcome(turn);
        return for_all<P::states + 2>(
            [&](int j) { return abs(turned[j] - base[j]) <= 1e-9 * abs(base[j]) + rounding; });
      };
      periodic[i] = periodic[i] && same(2 * pi) && same(-2 * pi);
      matters[i] = matters[i] || !same(1);
    }
  }
  return make_vector<P::states>([&](int i) { return periodic[i] && matters[i]; });
}

/// x - centre, with each angle's difference taken the short way round.
template <Number T, Number S, int States>
[[nodiscard]] Vector<T, States> deviation(const Vector<T, States>& x, const Vector<S, States>& centre,
                                          const Vector<bool, States>& periodic) {
  return make_vector<States>([&](int i) -> T {
    const T difference = x[i] - centre[i];
    return periodic[i] ? wrap_angle(difference) : difference;
  });
}

}  // namespace costate
