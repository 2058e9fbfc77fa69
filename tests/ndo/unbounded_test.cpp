#include <costate/ndo/train.hpp>

#include "support/catch.hpp"
#include "support/problems.hpp"

using namespace costate;

TEST_CASE("a cost with no lower bound gets a status, not a policy") {
  const int kind = GENERATE(0, 1, 2, 3);
  const auto cost = [kind](const auto& x, const auto& u) {
    if (kind == 0) return square(x[0]) - 5 * square(u[0]);
    if (kind == 1) return -square(x[0]) + 0.01 * square(u[0]);
    return kind == 2 ? 1 * x[0] : square(x[0]) + u[0];
  };
  const auto problem = Problem(problems::scalar(0.9, 1).plant(), cost).horizon(20).starts({-1}, {1});
  auto policy = linear_policy(problem);
  INFO(kind);
  CHECK(fails_with(ndo::train(problem, policy).status, "no lower bound"));
  CHECK(is_fresh(policy));
}
