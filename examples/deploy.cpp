// From training to firmware: a checkpoint, a saved policy, and C. The files go to the working folder.

#include <iostream>

#include <costate/io/export.hpp>
#include <costate/io/files.hpp>
#include <costate/ndo/train.hpp>
#include <costate/policy/make_policy.hpp>
#include <costate/system/integrators.hpp>

using namespace costate;

struct Pendulum {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {x[1], 9.81 * sin(x[0]) - 0.1 * x[1] + u[0]};
  }
};

int fail(const Status& status) {
  std::cerr << status << '\n';
  return 1;
}

int main() {
  const auto cost = [](const auto& x, const auto& u) { return 2 * (1 - cos(x[0])) + 0.01 * u.squaredNorm(); };
  const auto problem = Problem(rk4(Pendulum{}, 0.05), cost)
                           .horizon(60)
                           .starts({-0.5, -1}, {0.5, 1})
                           .control_limits({-10}, {10})
                           .goal({0, 0});
  auto policy = neural_policy<16, 16>(problem, angles<0>);

  ndo::Trainer trainer(problem, policy);
  trainer.step();
  if (const Status saved = save("run.json", trainer); !saved) return fail(saved);

  ndo::Trainer resumed(problem, policy);
  if (const Status loaded = load("run.json", resumed); !loaded) return fail(loaded);
  std::cout << ndo::run(resumed);

  if (const Status saved = save("pendulum.json", policy); !saved) return fail(saved);
  auto copy = neural_policy<16, 16>(problem, angles<0>);
  if (const Status loaded = load("pendulum.json", copy); !loaded) return fail(loaded);
  std::cout << "control at (0.3, 0): " << copy({0.3, 0}) << '\n';

  if (const Status written = export_c("pendulum.c", policy, {.name = "pendulum"}); !written) return fail(written);
}
