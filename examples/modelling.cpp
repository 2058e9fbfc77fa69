// Ways to write a plant, a cost and a policy, and how to check them.

#include <iostream>

#include <costate/costate.hpp>

using namespace costate;

/// A tank that drains through a hole.
struct Tank {
  static constexpr int states = 1, controls = 1;
  double outlet = 0.4;

  template <Number T>
  T derivative(const Vector<T, 1>& x, const Vector<T, 1>& u) const {
    return u[0] - select(x[0] > 0, outlet * sqrt(x[0]), 0);
  }
};

/// The same tank as code that knows only double.
struct LegacyTank {
  static constexpr int states = 1, controls = 1;

  [[nodiscard]] double derivative(const Vector<double, 1>& x, const Vector<double, 1>& u) const {
    if (x[0] <= 0) return u[0];
    return u[0] - 0.4 * std::sqrt(x[0]);
  }
};

/// A controller of your own. It may keep state.
struct Pi {
  double operator()(const Vector<double, 1>& x) {
    integral += 0.1 * (1 - x[0]);
    return 0.4 + 2 * (1 - x[0]) + 0.5 * integral;
  }
  double integral = 0;
};

int main() {
  const auto plant = rk4(Tank{}, 0.1);
  const auto legacy = rk4(black_box(LegacyTank{}), 0.1);

  const DerivativeCheck check = check_derivatives(legacy, {0.8}, {0.2});
  if (!check) std::cerr << check.status << '\n';

  const auto cost = [](const auto& x, const auto& u) { return square(x[0] - 1) + 0.1 * square(u[0] - 0.4); };
  const auto problem = Problem(plant, cost).horizon(150).starts({0}, {2}).control_limits({0}, {1}).goal({1});

  const auto features = []<Number T>(const Vector<T, 1>& x) { return Vector<T, 2>{x[0], sqrt(max(x[0], 0.01))}; };
  auto policy = neural_policy<16>(problem, features);
  const ndo::FitSummary fitted = ndo::fit(problem, policy, *lqr(problem));
  if (const Status anchored = ndo::hold_set_point(problem, policy); !anchored) std::cerr << anchored << '\n';

  const auto summary = ndo::train(problem, policy, {.max_seconds = 60}, [](const ndo::Summary& now) {
    return now.iterations < 500;  // false stops training
  });
  std::cout << summary << evaluate(problem, Pi{});
  return check && fitted && summary.gap < 0.01 ? 0 : 1;
}
