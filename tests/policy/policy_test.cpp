#include <sstream>

#include <costate/cost/quadratic.hpp>
#include <costate/policy/make_policy.hpp>
#include <costate/policy/simulate.hpp>
#include <costate/system/integrators.hpp>
#include <costate/system/linear.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

using namespace costate;

namespace {

struct Pendulum {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u) const {
    return {x[1], 9.81 * sin(x[0]) - 0.1 * x[1] + u[0]};
  }
};

struct Unshared {
  static constexpr bool thread_safe = false;
  Vector<double, 1> operator()(Random& /*random*/) const { return Vector<double, 1>(1); }
  double operator()(double time) const { return time; }
};

auto pendulum() {
  const auto cost = [](const auto& x, const auto& u) { return 2 * (1 - cos(x[0])) + 0.01 * u.squaredNorm(); };
  return Problem(rk4(Pendulum{}, 0.05), cost).horizon(20).starts({-pi, -2}, {pi, 2}).control_limits({-4}, {4});
}

auto scalar(double a) {
  const DiscreteLinear<1, 1> plant{Vector<double, 1>(a), Vector<double, 1>(1)};
  return Problem(plant, QuadraticCost<1, 1>({1}, {1})).horizon(3).starts({-1}, {1});
}

auto randomised(auto policy, double gain = 1) {
  Random random(7);
  policy.model.randomise(random, gain);
  return policy;
}

}  // namespace

TEST_CASE("limits hold by construction, in the user's precision") {
  const auto policy = randomised(neural_policy<8>(pendulum().control_limits({-0.1}, {0.3})), 100);
  Random random(1);
  double lowest = infinity;
  double highest = -infinity;
  for (int i = 0; i < 1000; ++i) {
    const double u = policy({random.normal(), 100 * random.normal()})[0];
    lowest = min(lowest, u);
    highest = max(highest, u);
  }
  CHECK((lowest >= -0.1 && lowest < -0.0999));
  CHECK((highest <= 0.3 && highest > 0.2999));
}

TEST_CASE("a non-finite state gives the fallback, and a checked call says so") {
  const auto policy = randomised(neural_policy<8>(pendulum().goal({0.2, 0}), angles<0>));
  for (const double bad : {not_a_number, infinity, -1e300}) {
    CHECK(policy({0, bad})[0] == Approx(-9.81 * sin(0.2)));
    CHECK(fails_with(policy.checked({bad, 0}).status(), "no finite control"));
  }
  CHECK(*policy.checked({0.1, 0.2}) == policy({0.1, 0.2}));
}

TEST_CASE("a policy call does not allocate") {
  const auto policy = randomised(neural_policy<32, 32>(pendulum(), angles<0>));
  double u = 0;
  CHECK(allocations_in([&] { u = policy({0.3, 0})[0] + policy.checked({0.3, 0})->sum(); }) == 0);
  CHECK(u == 2 * policy({0.3, 0})[0]);
}

TEST_CASE("a policy on angles is the same after a full turn") {
  const auto network = randomised(neural_policy<double, 8>(pendulum(), angles<0>));
  CHECK(network({0.4, 1})[0] == Approx(network({0.4 + 2 * pi, 1})[0]).epsilon(1e-12));

  auto linear = linear_policy(pendulum().goal({3.1, 0}), angles<0>);
  linear.set_gain({10, 0});
  const double holding = -9.81 * sin(3.1);
  CHECK(linear({-3.1, 0})[0] - holding == Approx(-0.8318530717958605).epsilon(1e-9));
  CHECK(linear({-3.1 + 2 * pi, 0})[0] == Approx(linear({-3.1, 0})[0]).epsilon(1e-12));
  CHECK(relative_error(linear.gain(), Eigen::RowVector2d(10, 0)) < 1e-14);
}

TEST_CASE("a policy reads what it is told to") {
  const auto blind = randomised(neural_policy<8>(pendulum(), angles<0> | observe<0> | with_time), 0.1);
  CHECK(blind({0.3, not_a_number}, 5) == blind({0.3, 1}, 5));
  CHECK(blind({0.3, 1}, 5) != blind({0.3, 1}, 6));
  CHECK(blind({0.3, 1}, 19) == blind({0.3, 1}, 500));

  const auto energy = [](const auto& x) { return 0.5 * square(x[1]) + 9.81 * cos(x[0]); };
  const auto own = randomised(neural_policy<8>(pendulum(), energy, Relu{}), 0.1);
  CHECK(own({0.3, 1}) == own({-0.3, -1}));
  const auto side =
      linear_policy(pendulum(), []<class T>(const Vector<T, 2>& x) { return select(x[0] > 0, T(1), T(-1)); });
  CHECK_FALSE(side.checked({not_a_number, 0}));

  const auto tracking = randomised(neural_policy<8>(pendulum().references(Box<1>({-1}, {1}))), 0.1);
  CHECK(tracking({0.3, 1}, {0.5}) != tracking({0.3, 1}, {0.4}));
}

TEST_CASE("inputs are standardised from the starts") {
  const auto policy = neural_policy<8>(pendulum().starts(Gaussian<2>({300, 0}, {5, 1e-3})));
  CHECK(policy.input.offset[0] == Approx(300).margin(0.5));
  CHECK(policy.input.unit[0] == Approx(5).epsilon(0.1));
  CHECK(policy.input.unit[1] == Approx(1e-3).epsilon(0.1));
}

TEST_CASE("trimming finds the holding control, or says that there is none") {
  CHECK(trim(pendulum().goal({0.3, 0}))->control[0] == Approx(-9.81 * sin(0.3)).epsilon(1e-12));
  CHECK(trim(pendulum().goal({3.1416, 0}, {0})).ok());
  CHECK(fails_with(trim(pendulum().goal({1, 0})).status(), "not an equilibrium"));
  CHECK(fails_with(trim(pendulum().goal({0, 1})).status(), "not an equilibrium"));
  CHECK(fails_with(trim(pendulum().goal({0, 0}, {1})).status(), "under the given control"));
  CHECK(fails_with(trim(pendulum()).status(), "no goal"));
}

TEST_CASE("an untrained policy gives the control nearest zero") {
  CHECK(neural_policy<8>(pendulum().control_limits({0}, {5000}))({1, 1})[0] == 0);
}

TEST_CASE("the nominal parameters are the exact mean where the sampler knows it") {
  const auto mean = [](const auto& sampler) { return scalar(1).parameters(sampler).nominal({0}).parameters[0]; };
  CHECK(mean(Box<1>({-0.5}, {0.5})) == 0);
  CHECK(mean(Gaussian<1>({2}, {3})) == 2);
  CHECK(mean(FixedSet<1>({{1}, {2}, {6}})) == 3);
  CHECK(mean([](Random& random) { return Vector<double, 1>(square(random.uniform())); }) ==
        Approx(1.0 / 3).epsilon(0.05));
}

TEST_CASE("any part that is not thread-safe leaves a problem one thread") {
  const auto safe = scalar(1);
  CHECK(safe.threads(3) == available_threads(3));
  CHECK(safe.starts(Unshared()).threads(3) == 1);
  CHECK(safe.parameters(Unshared()).threads(3) == 1);
  CHECK(safe.references(Unshared()).threads(3) == 1);
  CHECK(safe.reference_signal(Unshared()).terminal_cost(NoCost()).threads(3) == 1);
  CHECK(safe.constraints(Unshared(), 1).threads(3) == 1);
  CHECK(Problem(safe.plant(), separable_cost<1>(Unshared(), {1})).threads(3) == 1);
}

TEST_CASE("an obstacle charges for the square of the depth inside it") {
  const auto free = pendulum();
  const auto blocked = free.constraints(Obstacle<2>({3, 4}, 6), 10);
  const auto added = [&](const Vector<double, 2>& x) {
    const Vector<double, 1> u(0);
    return blocked.stage(x, u, {}) - free.stage(x, u, {});
  };
  CHECK(added({0, 0}) == Approx(0.05 * 10));
  CHECK(added({3, 1}) == Approx(0.05 * 10 * 9));
  CHECK(added({-3, 0}) == 0);
}

TEST_CASE("angles are recognised") { CHECK(periodic_states(pendulum()) == Vector<bool, 2>(true, false)); }

TEST_CASE("simulate sums a discrete cost, and clips the control") {
  const auto problem = scalar(2).discount(0.5).control_limits({-1}, {1}).terminal_cost(QuadraticStateCost<1>({8}));
  const auto run = simulate(problem, [](const auto& x) { return -2 * x[0]; }, {1.5});
  REQUIRE(run);
  CHECK(run.states == Eigen::RowVector4d(1.5, 2, 3, 5));
  CHECK(run.cost == 3.25 + 0.5 * 5 + 0.25 * 10 + 0.125 * 8 * 25);

  std::ostringstream csv;
  CHECK(run.write_csv(csv).ok());
  CHECK(csv.str() == "time,x0,u0\n0,1.5,-1\n1,2,-1\n2,3,-1\n3,5,\n");
}

TEST_CASE("a controller sees the next reference, and the cost the present one") {
  const auto miss = [](const auto& x, const auto&, const auto& at) { return square(x[0] - at.reference[0]); };
  const auto problem = Problem(scalar(0).plant(), miss).horizon(4).reference_signal([](double t) { return t * t; });
  const auto run = simulate(problem, [](const auto&, const auto& at) { return at.reference; }, {0});
  CHECK(run.cost == 0);
  CHECK(run.states(4) == 16);
}

TEST_CASE("noise has the stated size") {
  const auto problem = scalar(0).horizon(20'000).process_noise({0.3}).sensor_noise({0.4});
  const auto run = simulate(problem, [](const auto& x) { return 0.5 * x[0]; }, {0});
  CHECK(run.states.squaredNorm() / 20'000 == Approx((0.09 + 0.25 * 0.16) / 0.75).epsilon(0.04));
}

TEST_CASE("a rollout that blows up says where") {
  const auto run = simulate(scalar(1e100).horizon(10), [](const auto&) { return 0.0; }, {1});
  CHECK(fails_with(run.status, "from [1] blew up at step 2"));
  CHECK(run.cost == infinity);
  CHECK(run.states.allFinite());
}

TEST_CASE("a bad problem is named") {
  CHECK(fails_with(scalar(1).horizon(0).validate(), "horizon is 0"));
  CHECK(fails_with(scalar(1).horizon(2'000'000'000).validate(), "the limit is"));
  CHECK(fails_with(scalar(1).control_limits({1}, {-1}).validate(), "control 0 are inverted"));
  CHECK(fails_with(scalar(1).starts({not_a_number}, {1}).validate(), "in the starts, the low corner is not finite"));
  CHECK(fails_with(scalar(1).starts(FixedSet<1>{}).validate(), "number of points"));
  CHECK(fails_with(scalar(1).discount(1.5).validate(), "discount is 1.5"));
  CHECK(fails_with(scalar(1).sensor_noise({-1}).validate(), "sensor noise"));
  CHECK(fails_with(scalar(not_a_number).validate(), "A is not finite"));
  CHECK(fails_with(Problem(scalar(1).plant(), QuadraticCost<1, 1>({1}, {0})).validate(), "R is not positive definite"));
  CHECK(fails_with(Problem(scalar(1).plant(), QuadraticCost<1, 1>({1}, {1})).horizon(1).validate(), "no starts"));
  CHECK(fails_with(simulate(scalar(1), [](const auto&) { return 0.0; }, {not_a_number}).status, "start is not finite"));
}
