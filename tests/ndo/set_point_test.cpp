#include <costate/ndo/train.hpp>

#include "support/catch.hpp"
#include "support/problems.hpp"

using namespace costate;

namespace {

/// x⁺ = x / 2 + u at a cost of (x - 1)² + effort · u², whose goal 1 needs u = ½.
auto heater(double effort) {
  return Problem(problems::scalar(0.5, 1).plant(), QuadraticCost<1, 1>({1}, {effort}, {1}))
      .horizon(40)
      .starts({0}, {2})
      .goal({1});
}

auto network() { return neural_policy<8>(heater(1)); }

}  // namespace

TEST_CASE("the cheapest rest is the closed form's") {
  // At rest u = x / 2, and (x - 1)² + x² / 4 is least at 0.8. Under a discount γ, x = 1 / (1 + (1 / γ - ½) / 2).
  CHECK(cheapest_rest(heater(1), *trim(heater(1)))[0] == Approx(-0.2));
  CHECK(cheapest_rest(heater(1).discount(0.5), *trim(heater(1)))[0] == Approx(1 / 1.75 - 1));
  CHECK(cheapest_rest(heater(1).goal({0.8}), *trim(heater(1).goal({0.8})))[0] == Approx(0).margin(1e-8));
}

TEST_CASE("a goal is anchored only if the cost lets every start reach it") {
  auto held = network();
  CHECK(ndo::train(heater(0.01), held).set_point);
  CHECK(simulate(heater(0.01), held, {0.3}).states(0, 40) == Approx(1).epsilon(1e-6));

  auto thrifty = network();
  CHECK(fails_with(ndo::train(heater(1), thrifty, {.max_escalations = 0}).set_point, "cheaper to rest about [-0.2]"));
  CHECK(simulate(heater(1), thrifty, {1}).states(0, 40) == Approx(0.8).margin(0.02));
}

TEST_CASE("a policy that is not fresh is anchored too, and is not trained for another goal") {
  auto policy = problems::randomised(network());
  CHECK(ndo::train(heater(0.01), policy, {.max_iterations = 10}));
  CHECK(policy({1})[0] == Approx(0.5));
  CHECK(fails_with(ndo::train(heater(0.01).goal({1.5}), policy).status, "made for the goal [1], not [1.5]"));
  policy.period = 0.1;
  CHECK(fails_with(ndo::train(heater(0.01), policy).status, "made for the period 0.1, not 1"));
}

TEST_CASE("each kind of escalation brings a bad policy near the optimum, with no gradient step") {
  const auto problem = problems::scalar(1.1, 30);
  auto policy = problems::randomised(neural_policy<8>(problem), 3);
  const auto cost = [&](const auto& law) { return simulate(problem, law, {0.7}).cost; };
  const double optimum = 0.49 * (1.21 + sqrt(1.21 * 1.21 + 4)) / 2;
  REQUIRE(cost(policy) > 2 * optimum);
  const ndo::Options options;
  const Stopwatch clock;
  Sweep<std::remove_const_t<decltype(problem)>, decltype(policy)> sweep(problem);
  ndo::Guide<std::remove_const_t<decltype(problem)>, decltype(policy)> guide(problem, options, Random(), clock);
  guide.escalate(policy, GENERATE(1, 2), sweep);  // the grid, and then open-loop plans
  CHECK(cost(policy) < 1.02 * optimum);
}
