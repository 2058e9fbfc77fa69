#include <atomic>
#include <thread>

#include <costate/cost/black_box.hpp>
#include <costate/system/check.hpp>
#include <costate/system/integrators.hpp>
#include <costate/system/zero_order_hold.hpp>

#include "support/catch.hpp"

using namespace costate;

namespace {

/// ẋ = x cos t + u, which from 1 with no control is exp(sin t).
struct Seasonal {
  static constexpr int states = 1, controls = 1;
  template <class T>
  T derivative(const Vector<T, 1>& x, const Vector<T, 1>& u, const auto& at) const {
    return x[0] * cos(at.time) + u[0];
  }
};

struct Affine {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> drift(const Vector<T, 2>& x) const {
    return {x[1], -sin(x[0])};
  }
  template <class T>
  Vector<T, 2> input_matrix(const Vector<T, 2>& x) const {
    return {0, cos(x[0])};
  }
};

struct Tank {
  static constexpr int states = 1, controls = 1;
  static double derivative(const Vector<double, 1>& level, const Vector<double, 1>& inflow) {
    if (level[0] <= 0) return inflow[0];
    return inflow[0] - std::sqrt(level[0]);
  }
};

struct TankWithJacobian : Tank {
  double mistake = 0;
  [[nodiscard]] Eigen::RowVector2d jacobian(const Vector<double, 1>& level, const Vector<double, 1>& /*inflow*/) const {
    return {-0.5 / std::sqrt(level[0]), 1 + mistake};
  }
};

double order_of(const auto& integrator) {
  const auto error = [&](int substeps) {
    const Context<double> at{.time = 0.5, .reference = {}, .parameters = {}};
    const Vector<double, 1> x(exp(sin(0.5)));
    return abs(next_state(integrator(substeps), x, Vector<double, 1>(0), at)[0] - exp(sin(2.5)));
  };
  return log2(error(128) / error(256));
}

}  // namespace

TEST_CASE("integrators have their stated order on a time-varying plant") {
  CHECK(order_of([](int substeps) { return euler(Seasonal{}, 2, substeps); }) == Approx(Euler::order).margin(0.1));
  CHECK(order_of([](int substeps) { return rk4(Seasonal{}, 2, substeps); }) == Approx(Rk4::order).margin(0.1));
  CHECK(fails_with(rk4(Seasonal{}, -1).validate(), "period is -1"));
  CHECK(fails_with(rk4(Seasonal{}, 1, 0).validate(), "substeps is 0"));
}

TEST_CASE("a held control is discretised exactly") {
  const double w = 40;
  const double h = 0.3;
  const auto sampled = zero_order_hold(ContinuousLinear<2, 1>(Eigen::Matrix2d{{0, 1}, {-w * w, 0}}, {0, 1e9}), h);
  const Eigen::Matrix2d a{{cos(w * h), sin(w * h) / w}, {-w * sin(w * h), cos(w * h)}};
  CHECK(relative_error(sampled.A, a) < 1e-12);
  CHECK(relative_error(sampled.B, 1e9 * Eigen::Vector2d((1 - cos(w * h)) / (w * w), sin(w * h) / w)) < 1e-12);
  CHECK(sampled.period() == h);
}

TEST_CASE("a control-affine plant is a continuous plant, and linearises") {
  STATIC_REQUIRE(ControlAffinePlant<Affine>);
  STATIC_REQUIRE(ControlAffinePlant<ContinuousLinear<2, 1>>);
  STATIC_REQUIRE(!DiscretePlant<Affine>);
  const ContinuousLinear<2, 1> linear = linearise(Affine{}, {0.5, 0}, {2});
  CHECK(relative_error(linear.A, Eigen::Matrix2d{{0, 1}, {-cos(0.5) - 2 * sin(0.5), 0}}) < 1e-15);
  CHECK(relative_error(linear.B, Eigen::Vector2d(0, cos(0.5))) < 1e-15);

  const auto sampled = linearise(rk4(Affine{}, 0.1, 20), {0, 0}, {0});
  CHECK(relative_error(sampled.A, zero_order_hold(linearise(Affine{}, {0, 0}, {0}), 0.1).A) < 1e-11);
}

TEST_CASE("a plant in plain double runs on lanes and has derivatives") {
  using L = Lanes<float>;
  const auto tank = black_box(Tank{});
  const Vector<L, 1> levels(L::generate([](int lane) { return lane * lane - 0.5 * (lane == 0); }));
  const Vector<L, 1> rate = state_derivative(tank, levels, Vector<L, 1>(1));
  for (int lane = 0; lane < L::width; ++lane) CHECK(rate[0][lane] == static_cast<float>(1 - lane));

  CHECK(linearise(tank, {4}, {0}).A[0] == Approx(-0.25).epsilon(1e-9));
  CHECK(linearise(black_box(TankWithJacobian{}), {4}, {0}).A[0] == -0.25);
  const auto rate_of = [&](const auto& xu) { return stacked_dynamics(tank)(xu)[0]; };
  CHECK(hessian(rate_of, Vector<double, 2>(4, 0))(0, 0) == Approx(1.0 / 32).epsilon(1e-5));
  CHECK(check_derivatives(rk4(tank, 0.1), {4}, {1}));
  STATIC_REQUIRE(!thread_safe<decltype(rk4(tank, 0.1))>);
}

TEST_CASE("threads take turns in plain double code, however it is wrapped") {
  std::atomic<int> inside = 0;
  std::atomic<int> clashes = 0;
  const auto legacy = black_box_terminal_cost([&](const Vector<double, 1>& x) {
    if (++inside > 1) ++clashes;
    std::this_thread::yield();
    --inside;
    return x[0];
  });
  const auto nested = black_box_terminal_cost([&](const Vector<double, 1>& x) { return legacy(x); });
  parallel_for(2000, available_threads(4), [&](Index, int) { nested(Vector<double, 1>(1)); });
  CHECK(clashes == 0);
}

TEST_CASE("a cost in plain double has derivatives") {
  const auto cost = black_box_cost(
      [](const Vector<double, 1>& x, const Vector<double, 1>& u) { return x[0] > 0 ? std::pow(x[0], 3) * u[0] : 0.0; });
  const auto stacked = [&](const auto& xu) { return stage_cost(cost, slice<0, 1>(xu), slice<1, 1>(xu)); };
  CHECK(relative_error(gradient(stacked, Vector<double, 2>(2, 3)), Eigen::Vector2d(36, 8)) < 1e-9);
}

TEST_CASE("the checker finds a wrong Jacobian") {
  CHECK(check_derivatives(black_box(TankWithJacobian{}), {4}, {1}));
  CHECK(fails_with(check_derivatives(black_box(TankWithJacobian{{}, 0.01}), {4}, {1}).status,
                   "output 0 by input 1 is 1.01"));
}
