#include <costate/autodiff/check.hpp>
#include <costate/core/random.hpp>

#include "support/catch.hpp"

using namespace costate;

namespace {

/// Every function of one or two variables, on arguments in (0.1, 0.9).
const auto everything = []<class T>(const Vector<T, 2>& v) {
  const T& x = v[0];
  const T& y = v[1];
  Vector<T, 48> out;
  out << x + y, x - y, x * y, x / y, 2 + x, x - 0.5, 3 - x, 2.5f * x, x / 4, 2 / x, -x, sin(9 * x), cos(9 * x), tan(x),
      asin(x), acos(x), atan(9 * x - 4), atan2(x - 0.5, y - 0.5), sinh(x), cosh(x), tanh(9 * x - 4), asinh(x),
      acosh(1 + x), atanh(x), exp(x), exp2(x), expm1(x), log(x), log2(x), log10(x), log1p(x), sqrt(x), cbrt(-x),
      pow(x, y), pow(-x, 3), pow(x, -2), pow(x, 1.5), pow(2, x), hypot(x, y), erf(x), erfc(x), abs(x - 0.5),
      fmod(7 * x, y), clamp(x, 0.3, y + 0.3), softplus(20 * x - 10), wrap_angle(30 * x), copysign(x, y - 0.5),
      x * (floor(5 * y) + ceil(-5 * y) * round(3 * y) + sign(y - 0.5));
  return out;
};

Vector<double, 2> point(Random& random) { return {random.uniform(0.1, 0.9), random.uniform(0.1, 0.9)}; }

}  // namespace

TEMPLATE_TEST_CASE("lanes agree with <cmath> in every lane", "", Lanes<float>, Lanes<double>, Single<float>) {
  using L = TestType;
  const double tolerance = 200 * std::numeric_limits<ScalarOf<L>>::epsilon();
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const auto x = make_vector<2>([&](int) { return L::generate([&](int) { return random.uniform(0.1, 0.9); }); });
    const auto y = everything(x);
    for (int lane = 0; lane < L::width; ++lane) {
      const Vector<double, 48> expected = everything(lane_of(x, lane));
      const Vector<double, 48> error = (lane_of(y, lane) - expected).cwiseAbs().array() / (1 + expected.array().abs());
      INFO(error.transpose());
      REQUIRE((error.array() < tolerance).all());
    }
  }
}

TEMPLATE_TEST_CASE("sin, cos, tanh and atan2 are accurate over their whole range", "", float, double) {
  using L = Lanes<TestType>;
  const double ulp = std::numeric_limits<TestType>::epsilon();
  Random random(2);
  double trigonometric = 0;
  double hyperbolic = 0;
  double arctangent = 0;
  for (int trial = 0; trial < 100'000; ++trial) {
    const auto x = static_cast<TestType>(random.uniform(-1, 1) * std::pow(10, random.uniform(-4, 4)));
    const auto y = static_cast<TestType>(random.normal());
    const double exact = x;
    trigonometric = std::max({trigonometric, abs(sin(L(x))[0] - sin(exact)), abs(cos(L(x))[0] - cos(exact))});
    hyperbolic = std::max(hyperbolic, abs(tanh(L(x))[0] / tanh(exact) - 1));
    arctangent = std::max(arctangent, abs(atan2(L(y), L(x))[0] / atan2(double{y}, exact) - 1));
  }
  CHECK(trigonometric < 3 * ulp);
  CHECK(hyperbolic < 5 * ulp);
  CHECK(arctangent < 4 * ulp);
  CHECK(std::isnan(sin(L(infinity))[0]));
  CHECK(std::isnan(tanh(L(not_a_number))[0]));
  CHECK(tanh(L(-infinity))[0] == Approx(-1));
  CHECK(abs(cos(L(1e30))[0]) < 1.01);
  CHECK(atan2(L(0), L(0))[0] == 0);
}

TEST_CASE("first and second derivatives of every function agree with finite differences") {
  Random random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const Vector<double, 2> x = point(random);
    const DerivativeCheck reverse = check_derivatives(everything, x);
    INFO(reverse.status);
    REQUIRE(reverse);
    REQUIRE(relative_error(jacobian(everything, x), reverse.automatic) < 1e-12);

    const auto total = [](const auto& v) { return everything(v).sum(); };
    const auto slope = [&](const Vector<double, 2>& v) { return gradient(total, v); };
    REQUIRE(relative_error(hessian(total, x), finite_difference(slope, x)) < 1e-6);
  }
}

TEST_CASE("quadratic drag has the right derivative at rest") {
  const auto drag = []<class T>(const Vector<T, 2>& v) -> Vector<T, 2> { return v - 0.1 * v.norm() * v; };
  const Vector<double, 2> rest(0, 0);
  CHECK(jacobian(drag, rest) == Eigen::Matrix2d::Identity());
  CHECK(check_derivatives(drag, rest).automatic == Eigen::Matrix2d::Identity());
}

TEST_CASE("singular points give finite derivatives") {
  const auto singular = []<class T>(const Vector<T, 2>& v) -> Vector<T, 7> {
    return {sqrt(v[0]),        cbrt(v[0]),     pow(v[0], 0.5), hypot(v[0], v[1]),
            atan2(v[0], v[1]), pow(v[0], 1.5), asin(v[0] + 1)};
  };
  const Vector<double, 2> origin(0, 0);
  CHECK(jacobian(singular, origin).allFinite());
  CHECK(check_derivatives(singular, origin).automatic.allFinite());
}

TEST_CASE("the branch that select drops stays out of the derivative") {
  const auto outflow = []<class T>(const Vector<T, 1>& h) { return select(h[0] > 0, sqrt(h[0]), 0); };
  const auto deeper = []<class T>(const Vector<T, 1>& h) { return select(h[0] > 0, log(h[0]) * sqrt(h[0]) / h[0], 0); };
  for (const auto& [level, slope] : {std::pair(-1.0, 0.0), std::pair(0.0, 0.0), std::pair(4.0, 0.25)}) {
    const Vector<double, 1> h(level);
    CHECK(jacobian(outflow, h)[0] == slope);
    CHECK(check_derivatives(outflow, h).automatic(0, 0) == slope);
    CHECK(check_derivatives(deeper, h).automatic(0, 0) == Approx(jacobian(deeper, h)[0]));
  }
}

TEST_CASE("an angle's error is taken across the cut") {
  const auto cost = [](const auto& theta) { return square(wrap_angle(theta[0] - 3.1)); };
  const Vector<double, 1> theta(-3.1);
  CHECK(wrap_angle(-3.1 - 3.1) == Approx(0.08318530717958605).epsilon(1e-13));
  CHECK(cost(theta) == Approx(0.006919795330562091).epsilon(1e-13));
  CHECK(gradient(cost, theta)[0] == Approx(0.1663706143591721).epsilon(1e-13));
}

TEST_CASE("unqualified abs keeps the fraction") { CHECK(costate::abs(-0.7) == 0.7); }
