#include <costate/cost/quadratic.hpp>
#include <costate/ndo/train.hpp>
#include <costate/policy/make_policy.hpp>

#include "plants.hpp"

using namespace costate;

namespace {

struct Pendulum {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {x[1], -9.81 * sin(x[0]) - 0.3 * x[1] + u[0]};
  }
};

}  // namespace

TEST_CASE("a policy trained through a model of noisy states controls the true plant") {
  const auto plant = rk4(Pendulum(), 0.05);
  Random random(1);
  const auto runs = [&](double noise) {
    std::vector<identify::Recording> all;
    all.reserve(30);
    for (int i = 0; i < 30; ++i)
      all.push_back(record<2>(plant, {random.uniform(-2.3, 2.3), random.uniform(-1, 1)}, 60, 5, noise, random));
    return all;
  };
  auto model = identify::state_space<float, 2, 1, 8>(0.05);
  const identify::Summary fitted = identify::fit(model, runs(0.03), {.threads = 1});
  REQUIRE(fitted.status);
  const identify::Errors errors = *identify::errors(model, runs(0));
  INFO(errors);
  CHECK(errors.one_step.maxCoeff() < 0.015);  // half the noise
  CHECK(errors.free_run[0] < 0.1);

  const auto cost = [](const auto& x, const auto& u) { return x.squaredNorm() + 0.1 * u.squaredNorm(); };
  const auto task = [&](const auto& dynamics) {
    return Problem(dynamics, cost).horizon(60).starts({-2, -1}, {2, 1}).control_limits({-5}, {5});
  };
  auto policy = neural_policy<16>(task(model));
  const auto untrained = policy;
  REQUIRE(ndo::train(task(model), policy, {.method = ndo::Method::adam, .max_iterations = 300, .threads = 1}).status);
  for (const double angle : {-1.8, 0.7, 1.5}) {
    const auto real = simulate(task(plant), policy, {angle, 0});
    CHECK(real.cost == Approx(simulate(task(model), policy, {angle, 0}).cost).epsilon(0.03));
    CHECK(real.cost < 0.5 * simulate(task(plant), untrained, {angle, 0}).cost);
  }
}
