// Linear-quadratic design: from matrices, from a linear plant, and at the goal of a nonlinear problem.

#include <iostream>

#include <costate/optimal/lqr.hpp>
#include <costate/optimal/lyapunov.hpp>
#include <costate/policy/simulate.hpp>
#include <costate/system/integrators.hpp>

using namespace costate;

struct Pendulum {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {x[1], 9.81 * sin(x[0]) - 0.1 * x[1] + u[0]};
  }
};

int main() {
  const auto cost = [](const auto& x, const auto& u) { return 2 * (1 - cos(x[0])) + 0.01 * u.squaredNorm(); };
  const auto problem = Problem(rk4(Pendulum{}, 0.05), cost).horizon(100).control_limits({-4}, {4}).goal({0, 0});
  const auto regulator = lqr(problem);
  if (!regulator) {
    std::cerr << regulator.status() << '\n';
    return 1;
  }
  std::cout << "gain " << regulator->gain << ", slowest pole " << poles(*regulator)[0] << '\n';
  std::cout << "cost from 0.2 rad: " << simulate(problem, *regulator, {0.2, 0}).cost << '\n';

  const auto plant = linearise(Pendulum{}, {0, 0}, {0});
  std::cout << "continuous gain " << lqr(plant, {1, 0.1}, {0.01})->gain << '\n';

  const Eigen::Matrix2d a{{1, 0.1}, {0, 1}};
  const Eigen::Vector2d b(0.005, 0.1);
  const Eigen::Matrix2d q = Eigen::Matrix2d::Identity();
  const Matrix<double, 1, 1> r(0.5);
  const auto steady = discrete_riccati(a, b, q, r);
  const auto schedule = finite_horizon_riccati(a, b, q, r, 10 * q, 50);
  std::cout << "steady gain " << steady->K << ", first of 50 gains " << schedule->K[0] << '\n';
  std::cout << "sum of squared states\n" << *discrete_lyapunov(a - b * steady->K, q) << '\n';
}
