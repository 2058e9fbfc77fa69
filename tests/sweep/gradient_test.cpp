#include <costate/cost/black_box.hpp>
#include <costate/sweep/sweep.hpp>
#include <costate/system/integrators.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"

using namespace costate;
using problems::randomised;

namespace {

/// A ring of coupled states, which changes with time.
template <int States>
struct Ring {
  static constexpr int states = States, controls = 2;
  template <class T>
  Vector<T, States> derivative(const Vector<T, States>& x, const Vector<T, 2>& u, const auto& at) const {
    return make_vector<States>(
        [&](int i) { return sin(x[(i + 1) % States]) - (0.5 + 0.2 * at.time) * x[i] + u[i % 2] * cos(x[i]); });
  }
};

template <int States>
auto ring(auto plant) {
  const auto cost = [](const auto& x, const auto& u) {
    return square(x[0] - u[1]) + cos(x[States - 1]) + square(u[0]);
  };
  const Vector<double, States> corner = Vector<double, States>::Ones();
  return Problem(plant, cost)
      .horizon(23)
      .starts(-corner, corner)
      .discount(0.97)
      .control_limits({-0.3, -infinity}, {0.5, infinity});
}

/// Plain-double code with a branch.
struct Tank {
  static constexpr int states = 1, controls = 2;
  [[nodiscard]] double step(const Vector<double, 1>& x, const Vector<double, 2>& u) const {
    return x[0] > 0 ? 0.9 * x[0] + u[0] * u[1] : 0.9 * x[0] + x[0] * x[0] * u[0] + u[0] * u[1];
  }
};

/// Compares the sweep with central differences of `simulate`, which shares none of its code, along random directions.
/// A float policy is differenced through a double twin.
template <class P, class Policy, class Twin>
void check_gradient(const P& problem, const Policy& policy, Twin twin) {
  const double tolerance = std::same_as<typename Policy::Scalar, float> ? 2e-4 : 2e-6;
  constexpr int batch = 19;
  const auto draws = problem.draws(Random(3));
  Sweep<P, Policy> sweep(problem);
  const BatchCost cost = sweep.cost_and_gradient(policy, batch, draws);
  REQUIRE(cost.status);

  const auto simulated = [&](const Eigen::VectorXd& weights) {
    twin.model.weights() = weights;
    double sum = 0;
    for (int i = 0; i < batch; ++i) sum += simulate(problem, shared(twin), draws(i)).cost;
    return sum / batch;
  };
  const Eigen::VectorXd weights = policy.model.weights().template cast<double>();
  CHECK(cost.mean() == Approx(simulated(weights)).epsilon(tolerance));
  Random random(4);
  for (int trial = 0; trial < 4; ++trial) {
    Eigen::VectorXd direction(weights.size());
    for (double& entry : direction) entry = random.normal();
    const double slope = (simulated(weights + 1e-7 * direction) - simulated(weights - 1e-7 * direction)) / 2e-7;
    CHECK(sweep.gradient().dot(direction) == Approx(slope).margin(tolerance * sweep.gradient().norm()));
  }
}

void check_gradient(const auto& problem, const auto& policy) { check_gradient(problem, policy, policy); }

using Scalar = decltype(problems::scalar(1, 1));
using Gain = decltype(linear_policy<float>(problems::scalar(1, 1)));

}  // namespace

TEST_CASE("the sweep agrees with finite differences: 1 state, a black box, a linear policy") {
  const auto problem = ring<1>(black_box(Tank{}));
  check_gradient(problem, randomised(linear_policy(problem)));
}

TEST_CASE("the sweep agrees with finite differences: 9 states, RK4, a deep network, both precisions") {
  const auto problem = ring<9>(rk4(Ring<9>{}, 0.1, 2));
  const auto twin = randomised(neural_policy<double, 13, 8, 5>(problem, angles<2> | with_time));
  check_gradient(problem, twin);
  check_gradient(problem, randomised(neural_policy<float, 13, 8, 5>(problem, angles<2> | with_time)), twin);
}

TEST_CASE("the sweep agrees with finite differences: 20 states, Euler, the user's features, ReLU") {
  const auto problem = ring<20>(euler(Ring<20>{}, 0.1));
  const auto features = []<class T>(const Vector<T, 20>& x) { return Vector<T, 3>{x[0] * x[19], tanh(x[3]), x[7]}; };
  check_gradient(problem, randomised(neural_policy<double, 7>(problem, features, Relu{})));
}

TEST_CASE("the sweep agrees with finite differences: references, parameters, noise, constraints and an anchor") {
  const auto cost = [](const auto& x, const auto& u, const auto& at) {
    return at.parameters[0] * square(x[0] - at.reference[0]) + square(u[0]);
  };
  const auto problem = Problem(problems::cart().plant(), cost)
                           .horizon(21)
                           .starts({-1, -1}, {1, 1})
                           .parameters(Box<1>({1}, {2}))
                           .reference_signal([](double time) { return sin(0.3 * time); })
                           .terminal_cost(QuadraticStateCost<2>({3, 1}))
                           .constraints(StateBounds<2>({-0.5, -infinity}, {0.5, 0.4}), 10)
                           .process_noise({0.01, 0.02})
                           .sensor_noise({0.03, 0});
  auto policy = randomised(neural_policy<double, 6>(problem, {}, Softplus{}));
  policy.anchor = {{0.1, 0}, {false, false}, Vector<double, 1>(0.2), {1, 2}, Eigen::Matrix2d{{1, 0.3}, {0, 0.8}}};
  check_gradient(problem, policy);
}

TEST_CASE("a seed gives the same bits on any number of threads, and no sweep allocates after the first") {
  const auto problem = problems::scalar(0.9, 30);
  const auto policy = randomised(linear_policy<float>(problem));
  Sweep<Scalar, Gain> one(problem, 1);
  Sweep<Scalar, Gain> three(problem, 3);
  CHECK(one.cost_and_gradient(policy, 1001, problem.draws(Random())).mean() ==
        three.cost_and_gradient(policy, 1001, problem.draws(Random())).mean());
  CHECK(one.gradient() == three.gradient());
  bool finite = false;
  CHECK(allocations_in(
            [&] { finite = three.cost_and_gradient(policy, 20'000, problem.draws(Random())).status.ok(); }) == 0);
  CHECK(finite);
}

TEST_CASE("memory is linear in the horizon, and refused past the limit") {
  const auto bytes = [](int horizon) {
    const auto problem = problems::scalar(0.9, horizon);
    const long before = allocated_bytes();
    const Sweep<Scalar, Gain> sweep(problem, 1);
    return static_cast<double>(allocated_bytes() - before);
  };
  CHECK(bytes(20'000) - bytes(10'000) == Approx(10 * (bytes(2000) - bytes(1000))));
  const auto endless = problems::scalar(0.9, 20'000'000);
  CHECK(fails_with(Sweep<Scalar, Gain>(endless).status(), "the limit is"));
}

TEST_CASE("co-states are the slopes of the cost to go") {
  const auto problem = problems::scalar(0.9, 200);
  auto policy = linear_policy<float>(problem);
  policy.set_gain(Vector<double, 1>(0.4));
  const auto sweep = Sweep<Scalar, Gain>(problem).costates(policy, problem.nominal({0.7}));
  const double value = (1 + 0.4 * 0.4) / (1 - 0.5 * 0.5);  // V = value · x²
  for (int k = 0; k < 10; ++k) {
    CHECK(sweep.states(k) == Approx(0.7 * std::pow(0.5, k)));
    CHECK(sweep.costates(k) == Approx(2 * value * sweep.states(k)));
    CHECK(sweep.by_control(k) == Approx(-2 * 0.4 * sweep.states(k) + sweep.costates(k + 1)));
  }
}

TEST_CASE("a gradient that fits float while its square does not is right") {
  const auto problem = problems::scalar(1.5, 60);
  const auto policy = linear_policy<float>(problem);
  Sweep<Scalar, Gain> sweep(problem);
  CHECK(sweep.cost_and_gradient(policy, 1, [&](Index) { return problem.nominal({1}); }).mean() ==
        Approx(1.0815362334304658e21));
  CHECK(-sweep.gradient()[0] * policy.input.unit[0] / policy.output.unit[0] ==
        Approx(-8.392721171420415e22).epsilon(1e-4));
}

TEST_CASE("a rollout that blows up is counted and named, and stays out of the gradient") {
  const auto problem = problems::scalar(1.5, 100);
  const auto policy = linear_policy<float>(problem);
  Sweep<Scalar, Gain> sweep(problem);
  REQUIRE(sweep.cost_and_gradient(policy, 1, [&](Index) { return problem.nominal({1e-10}); }).status);
  const double alone = sweep.gradient()[0];
  const BatchCost cost =
      sweep.cost_and_gradient(policy, 4, [&](Index i) { return problem.nominal({i == 2 ? 1e10 : 1e-10}); });
  CHECK(cost.blown_up == 1);
  CHECK(cost.mean() == infinity);
  CHECK(fails_with(cost.status, "from [1e+10] blew up at step 52"));
  CHECK(sweep.gradient()[0] == Approx(0.75 * alone));

  CHECK(fails_with(sweep.cost(policy, 1, [&](Index) { return problem.nominal({not_a_number}); }).status,
                   "start is not finite"));
  CHECK(fails_with(sweep.cost(policy, 0, problem.draws(Random())).status, "batch is 0"));
  const auto limited = problem.control_limits({-1}, {1});
  CHECK(fails_with(Sweep<Scalar, Gain>(limited).cost(policy, 1, problem.draws(Random())).status,
                   "wider than the problem's"));
}
