#include <set>

#include <costate/core/random.hpp>
#include <costate/model/basis.hpp>
#include <costate/model/polynomial.hpp>

#include "support/catch.hpp"

using namespace costate;

namespace {

using Line = Polynomial<1, 1>;
using Even = Polynomial<4, 2, 4>;
using Mixed = Polynomial<3, 5, 1, 2>;

static_assert(Basis<Line> && Line::size == 1 && Even::size == 45 && Mixed::size == 21 + 3 + 6);
static_assert(Polynomial<2, 2, 4>::exponents ==
              std::array<std::array<int, 2>, 8>{{{2, 0}, {1, 1}, {0, 2}, {4, 0}, {3, 1}, {2, 2}, {1, 3}, {0, 4}}});

}  // namespace

TEMPLATE_TEST_CASE("a polynomial basis equals the powers that it lists", "", Line, Even, Mixed) {
  constexpr int n = TestType::inputs;
  const TestType basis;
  CHECK(std::set(basis.exponents.begin(), basis.exponents.end()).size() == TestType::size);
  Random random(1);
  const auto x = make_vector<n>([&](int) { return random.normal(); });
  Eigen::VectorXd values = Eigen::VectorXd::Ones(TestType::size);
  Eigen::MatrixXd slopes(TestType::size, n);
  for (int j = 0; j < TestType::size; ++j) {
    const int* powers = basis.exponents.data()[j].data();
    for (int i = 0; i < n; ++i) values[j] *= pow(x[i], powers[i]);
    for (int i = 0; i < n; ++i) slopes(j, i) = powers[i] * values[j] / x[i];
  }
  CHECK(relative_error(basis(x), values) < 1e-14);
  CHECK(relative_error(basis.jacobian(x), slopes) < 1e-14);
  CHECK(relative_error(basis.jacobian(convert<float>(x)), slopes) < 1e-6);
}

TEST_CASE("a feature basis vanishes at the origin and is differentiated automatically") {
  const auto basis =
      feature_basis<2>([]<class T>(const Vector<T, 2>& x) { return Vector<T, 2>(cos(x[0]), 0.5 * x[0] * x[1]); });
  CHECK(relative_error(basis(Eigen::Vector2d(0.3, 2)), Eigen::Vector2d(cos(0.3) - 1, 0.3)) < 1e-15);
  CHECK(relative_error(basis.jacobian(Eigen::Vector2f(0.3F, 2)), Eigen::Matrix2d{{-sin(0.3), 0}, {1, 0.15}}) < 1e-6);
}
