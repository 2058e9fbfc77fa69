#include <Eigen/LU>
#include <costate/autodiff/check.hpp>
#include <costate/core/random.hpp>
#include <costate/linalg/solve.hpp>

#include "support/catch.hpp"

using namespace costate;

namespace {

template <int Rows, int Columns>
Matrix<double, Rows, Columns> random_matrix(Random& random) {
  return Matrix<double, Rows, Columns>::NullaryExpr([&] { return random.normal(); });
}

}  // namespace

TEMPLATE_TEST_CASE_SIG("products with double matrices work at any size", "", ((int N), N), 2, 9, 20) {
  Random random(N);
  const auto a = random_matrix<N, N>(random);
  const auto x = random_matrix<N, 1>(random);
  const auto linear = [&]<class T>(const Vector<T, N>& v) -> Vector<T, N> { return a * v + 2 * (a.transpose() * v); };
  const auto quadratic = [&]<class T>(const Vector<T, N>& v) -> T { return v.transpose() * a * v + v.transpose() * v; };
  const Eigen::MatrixXd slope = a + 2 * a.transpose();
  CHECK(relative_error(jacobian(linear, x), slope) < 1e-14);
  CHECK(relative_error(check_derivatives(linear, x).automatic, slope) < 1e-14);
  CHECK(relative_error(lane_of(linear(convert<Lanes<float>>(x)), 0), linear(x)) < 1e-5);
  CHECK(relative_error(hessian(quadratic, x), a + a.transpose() + 2 * a.Identity()) < 1e-14);
}

TEST_CASE("solves have the right derivative where the right side is zero") {
  constexpr int n = 10;
  Random random(4);
  Matrix<double, n, n> general = random_matrix<n, n>(random);
  general(0, 0) = 0;
  const Matrix<double, n, n> mass = general * general.transpose() + general.Identity();
  const Vector<double, n> origin = Vector<double, n>::Zero();
  const auto symmetric = [&](const auto& b) { return solve_positive_definite(mass, b); };
  const auto pivoted = [&](const auto& b) { return solve_general(general, b); };
  CHECK(relative_error(jacobian(symmetric, origin), mass.inverse()) < 1e-12);
  CHECK(relative_error(check_derivatives(symmetric, origin).automatic, mass.inverse()) < 1e-12);
  CHECK(relative_error(check_derivatives(pivoted, origin).automatic, general.inverse()) < 1e-11);
}

TEST_CASE("a mass matrix that depends on the state is differentiated") {
  const auto acceleration = []<class T>(const Vector<T, 2>& q) {
    Matrix<T, 2, 2> mass;
    mass << 1.5 + 0.6 * cos(q[1]), 0.3 * cos(q[1]), 0.3 * cos(q[1]), 0.35;
    return solve_positive_definite(mass, normalized(q));
  };
  CHECK(check_derivatives(acceleration, Vector<double, 2>(0.4, -1.1)));
}
