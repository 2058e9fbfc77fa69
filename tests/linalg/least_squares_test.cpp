#include <costate/core/random.hpp>
#include <costate/linalg/least_squares.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

using namespace costate;

namespace {

Eigen::MatrixXd normal_matrix(Index rows, Index columns, Random& random) {
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return random.normal(); });
}

}  // namespace

TEMPLATE_TEST_CASE("least squares leaves a residual orthogonal to the columns, in any units", "", float, double) {
  using Table = Matrix<TestType, Dynamic, Dynamic>;
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const Index unknowns = 1 + random.index(40);
    const Eigen::MatrixXd a = normal_matrix(2 * unknowns + random.index(100), unknowns, random);
    const Eigen::MatrixXd b = normal_matrix(a.rows(), 2, random);
    const Eigen::VectorXd units =
        Eigen::VectorXd::NullaryExpr(unknowns, [&] { return pow(10, random.uniform(-25, 25)); });
    const auto scaled = least_squares(Table((a * units.asDiagonal()).cast<TestType>()), Table(b.cast<TestType>()));
    REQUIRE(scaled);
    const Eigen::MatrixXd x = units.asDiagonal() * scaled->template cast<double>();
    const Eigen::MatrixXd residual = a.lazyProduct(x) - b;
    CHECK(a.transpose().lazyProduct(residual).norm() <
          10 * std::numeric_limits<TestType>::epsilon() * a.norm() * b.norm());
  }
}

TEST_CASE("least squares names dependent columns and bad entries") {
  Random random(2);
  Eigen::MatrixXd a = normal_matrix(50, 4, random);
  const Eigen::MatrixXd b = normal_matrix(50, 1, random);
  CHECK(fails_with(least_squares(a, normal_matrix(49, 1, random)).status(), "number of targets"));
  CHECK(fails_with(least_squares(Eigen::MatrixXd(a.topRows(2)), Eigen::MatrixXd(b.topRows(2))).status(), "rank 2"));
  a.col(2) = 1e6 * a.col(0) - 1e6 * a.col(1);
  CHECK(fails_with(least_squares(a, b).status(), "rank 3, but 4"));
  a(7, 1) = not_a_number;
  CHECK(least_squares(a, b).status().code() == Code::not_finite);
}

TEST_CASE("least squares takes rows without allocating") {
  LeastSquares<double> line(2, 1);
  Eigen::Vector2d x;
  Status status;
  const long allocations = allocations_in([&] {
    for (int i = 0; i < 1000; ++i) line.add(Eigen::Vector3d(1, i, 3 - 2 * i));
    status = line.solve(x);
  });
  CHECK(allocations == 0);
  CHECK(status);
  CHECK(relative_error(x, Eigen::Vector2d(3, -2)) < 1e-11);
}
