#include <costate/core/random.hpp>
#include <costate/linalg/recursive_least_squares.hpp>
#include <costate/linalg/solve.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

using namespace costate;

TEMPLATE_TEST_CASE("the recursive update solves the weighted normal equations", "", float, double) {
  using S = TestType;
  constexpr int size = 11;
  constexpr double variance = 1e3;
  const double forgetting = GENERATE(1.0, 0.96875);
  Random random(1);
  RecursiveLeastSquares<S> fit(size, variance, static_cast<S>(forgetting));
  Matrix<double, size, size> information = Matrix<double, size, size>::Identity() / variance;
  Vector<double, size> moment = Vector<double, size>::Zero();
  for (int i = 0; i < 2000; ++i) {
    const auto x = make_vector<size>([&](int) { return static_cast<S>(random.normal()); });
    const auto y = static_cast<S>(x.sum() + random.normal());
    REQUIRE(allocations_in([&] { (void)fit.update(x, y); }) == 0);
    information = forgetting * information + convert<double>(x).lazyProduct(convert<double>(x).transpose());
    moment = forgetting * moment + y * convert<double>(x);
  }
  const double tolerance = 500 * std::numeric_limits<S>::epsilon();
  const Matrix<double, size, size> identity = Matrix<double, size, size>::Identity();
  CHECK(relative_error(fit.weights(), solve_positive_definite(information, moment)) < tolerance);
  CHECK(relative_error(fit.covariance().matrix(), solve_positive_definite(information, identity)) < tolerance);
}

TEMPLATE_TEST_CASE("forgetting goes on tracking while a mixed direction is never excited", "", float, double) {
  using S = TestType;
  RecursiveLeastSquares<S> fit(2, 1, static_cast<S>(0.95));
  const Vector<S, 2> x(1, 1);
  for (int i = 0; i < 20000; ++i) (void)fit.update(x, i < 19700 ? 2 : 5);
  CHECK(fit.weights().sum() == Approx(5).margin(1e-4));
  CHECK(fit.covariance().matrix().maxCoeff() < 1.1);
}

TEST_CASE("the recursive update refuses a bad sample and keeps its state") {
  RecursiveLeastSquares<float> fit(2, 1, 0.9F);
  REQUIRE(fit.update(Eigen::Vector2f(1, 2), 3));
  const RecursiveLeastSquares<float> before = fit;
  CHECK(fails_with(fit.update(Eigen::Vector2f(1, NAN), 3), "not finite"));
  CHECK(fails_with(fit.update(Eigen::Vector2f(1, 2), INFINITY), "not finite"));
  CHECK(fails_with(fit.update(Eigen::Vector2f(2e25F, -1e25F), 0), "overflows"));
  CHECK(fails_with(fit.update(Eigen::Vector3f(1, 2, 3), 0), "size is 3"));
  CHECK(fit.update(Eigen::Vector2f(0, 0), 7));
  CHECK(fit.weights() == before.weights());
  CHECK(fit.covariance().matrix() == before.covariance().matrix());
  CHECK(fails_with(RecursiveLeastSquares<float>(2, 1, 0).update(Eigen::Vector2f(1, 2), 0), "forgetting"));
}
