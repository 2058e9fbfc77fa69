// The online critic learns the optimal cost of a plant whose drift it is never told.

#include <costate/cost/quadratic.hpp>
#include <costate/irl/learner.hpp>
#include <costate/model/polynomial.hpp>
#include <costate/system/integrators.hpp>

#include "embedded/report.h"

using namespace costate;

int run() {
  using X = Vector<float, 2>;
  constexpr double period = 0.01;
  const irl::Setup setup(Polynomial<2, 2>(), irl::constant_input(Vector<double, 2>(0, 1)),
                         QuadraticCost<2, 1>({1, 1}, {1}), Box<2>({-1, -1}, {1, 1}));
  auto learner = irl::make_learner<float>(setup, {.batch = 500, .capacity = 1024});
  if (!learner) return 1;

  Random random(1);
  int tick = 0;
  for (int episode = 0; episode < 40; ++episode) {
    X x = make_vector<2>([&](int) { return static_cast<float>(random.uniform(-1, 1)); });
    learner->new_run();
    for (int k = 0; k < 100; ++k) {
      const float u = learner->step(period * tick++, x)[0];
      x = integrate<Rk4>([&](const X& at, double /*time*/) { return X(at[1] - at[0], u - 2 * at[1]); }, x, 0, period);
    }
  }
  const Vector<float, 3> weights = learner->critic().weights;
  for (const float weight : weights) report("weight", weight);
  const Vector<float, 3> riccati(0.4890288F, 0.2962590F, 0.3013602F);
  return (weights - riccati).norm() < 1e-3F ? 0 : 1;
}
