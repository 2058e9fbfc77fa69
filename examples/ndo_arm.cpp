// A two-link arm follows joint angles that move. Its equations are M(q) q̈ = τ - c(q, q̇), solved in the plant.

#include <iostream>

#include <costate/costate.hpp>

#include "support/plot.hpp"

using namespace costate;

struct Arm {
  static constexpr int states = 4, controls = 2;

  template <Number T>
  Vector<T, 4> derivative(const Vector<T, 4>& x, const Vector<T, 2>& u) const {
    const T coupling = 0.35 + 0.3 * cos(x[1]);
    const Matrix<T, 2, 2> mass{{0.8 + 2 * coupling, coupling}, {coupling, 0.35}};
    const T forearm = 2.9 * cos(x[0] + x[1]);
    const Vector<T, 2> load{8.8 * cos(x[0]) + forearm - 0.3 * sin(x[1]) * x[3] * (2 * x[2] + x[3]),
                            forearm + 0.3 * sin(x[1]) * square(x[2])};
    const Vector<T, 2> acceleration = solve_positive_definite(mass, u - load);
    return {x[2], x[3], acceleration[0], acceleration[1]};
  }
};

int main() {
  // Each joint follows a sine of its own, drawn for each trajectory. The reference holds the angles and their rates.
  const auto motion = [](double time, const auto& scenario) {
    Random random = scenario.random.fork(1);
    Vector<double, 4> reference;
    for (int joint = 0; joint < 2; ++joint) {
      const double size = random.uniform(0.3, 1);
      const double frequency = random.uniform(1, 3);
      const double phase = frequency * time + random.uniform(-pi, pi);
      reference[joint] = size * sin(phase);
      reference[joint + 2] = size * frequency * cos(phase);
    }
    return reference;
  };
  const auto problem = Problem(rk4(Arm{}, 0.02), TrackingCost<4, 2>({100, 100, 1, 1}, {0.002, 0.002}))
                           .horizon(150)
                           .starts({-1, -1, -1, -1}, {1, 1, 1, 1})
                           .control_limits({-30, -12}, {30, 12})
                           .reference_signal(motion);
  auto policy = neural_policy<32, 32>(problem);
  std::cout << ndo::train(problem, policy);

  const auto run = simulate(problem.horizon(300), policy, problem.draw(Random(1)));
  const double error = (run.states - run.references).topRightCorner(2, 200).cwiseAbs().maxCoeff();
  std::cout << "After 2 s, the joints are within " << error << " rad of their references.\n";

  plot::Figure figure(2);
  const Eigen::VectorXd time = plot::times(run.states.cols(), problem.period());
  for (const int joint : {0, 1}) {
    figure.panel(joint == 0 ? "Shoulder" : "Elbow", "time (s)", "angle (rad)")
        .line(time, run.states.row(joint), "arm")
        .line(time, run.references.row(joint), "reference", "lines dt 2 lc 'black'");
  }
  return figure.save("ndo_arm.png") && error < 0.1 ? 0 : 1;
}
