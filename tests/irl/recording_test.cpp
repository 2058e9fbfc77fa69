// Learning from a recording, and the recording itself.

#include <costate/optimal/riccati.hpp>

#include "critic/judge.hpp"
#include "critic/plants.hpp"
#include "support/catch.hpp"

using namespace costate;
using Eigen::Matrix2d;
using Eigen::Vector2d;
using Eigen::Vector3d;
using judge::weight_error;
using Planar = ContinuousLinear<2, 1>;
using Data = irl::Recording<double, 2, 1>;

namespace {

const Planar stable(Matrix2d{{-1, 1}, {0, -2}}, {0, 1});
const irl::NoControl<1> none;

Data record(const Planar& plant, const irl::RigOptions<2, 1>& bench, int runs = 20, double duration = 1) {
  return *irl::Rig(plant, plants::unit_setup(plant).cost, bench).record(none, plants::cube<2>(), runs, duration);
}

/// Built backwards from V* = x₀² + x₀x₁ + x₁² + ½x₂² + ¼x₀⁴. With S skew, f = (S - D + ¼gR⁻¹gᵀ) ∇V* solves the HJB
/// equation for Q = ∇V*ᵀD∇V*. The drift is unstable, and R is not diagonal.
struct Converse {
  static constexpr int states = 3, controls = 2;
  static Matrix2d r() { return Matrix2d{{1, 0.4}, {0.4, 0.8}}; }
  static Vector3d slope(const Vector3d& x) { return {2 * x[0] + x[1] + pow(x[0], 3), x[0] + 2 * x[1], x[2]}; }
  static double state_cost(const Vector3d& x) { return 0.2 * slope(x).squaredNorm(); }
  static Matrix2d control_weight() { return r(); }

  static Matrix<double, 3, 2> input_matrix(const Vector3d& x) {
    return Matrix<double, 3, 2>{{0, 0.3}, {1 + 0.3 * cos(x[0]), 0}, {0.2 * x[1], 1.2}};
  }
  static Vector2d optimal_control(const Vector3d& x) {
    return -0.5 * solve_positive_definite(r(), Vector2d(input_matrix(x).transpose() * slope(x)));
  }
  static Vector3d drift(const Vector3d& x) {
    const Eigen::Matrix3d turn{{-0.2, 0.5, 0}, {-0.5, -0.2, 0.7}, {0, -0.7, -0.2}};
    return turn * slope(x) - 0.5 * input_matrix(x) * optimal_control(x);
  }
};

}  // namespace

TEST_CASE("a converse-HJB plant with two inputs and unstable drift gives its exact V*") {
  const irl::Setup setup(Polynomial<3, 2, 4>(), Converse(), Converse(), plants::cube<3>());
  const irl::NoControl<2> idle;
  irl::Rig rig(Converse(), Converse(), {.period = 1e-3, .jitter = 0.5});
  const auto summary = irl::learn(setup, *rig.record(idle, setup.region, 40, 0.3));
  INFO(summary);
  REQUIRE(summary);
  CHECK_FALSE(summary->first_policy_stabilises);
  Vector<double, 21> optimum = Vector<double, 21>::Zero();
  optimum.head<7>() << 1, 1, 0, 1, 0, 0.5, 0.25;
  CHECK(weight_error(summary->critic.weights, optimum) < 1e-4);
  const Vector3d x(0.7, -0.4, 0.9);
  CHECK(relative_error(summary->actor(x), Converse::optimal_control(x)) < 1e-4);
  CHECK(summary->actor({not_a_number, 0, 0}).isZero(0));
  CHECK(fails_with(summary->actor.checked({0, infinity, 0}).status(), "no finite control"));
}

namespace {

/// ẋ = sin x + u and Q = x², for which V*' = 2 (sin x + sign(x) √(sin²x + x²)) is no polynomial.
struct Sine : irl::ConstantInput<1, 1> {
  Sine() : ConstantInput{Vector<double, 1>(1)} {}
  static double drift(const Vector<double, 1>& x) { return sin(x[0]); }
};

template <Basis B>
auto learn_sine(const B& basis, double limit = infinity) {
  irl::Setup setup(basis, irl::constant_input(Sine().B), QuadraticCost<1, 1>({1}, {1}), plants::cube<1>(1.5));
  setup.control_limit[0] = limit;
  irl::Rig rig(Sine(), setup.cost, {.period = 2e-3, .control_limit = setup.control_limit});
  const plants::Gain<1, 1> first{Vector<double, 1>(3)};
  return irl::learn(setup, *rig.record(first, setup.region, 40, 0.5), first);
}

template <Basis B>
double error_on_sine(const B& basis) {
  const auto summary = learn_sine(basis);
  INFO(summary);
  REQUIRE(summary);
  double worst = 0;
  for (int i = 1; i <= 14; ++i) {
    const double x = 0.1 * i;
    worst = max(worst, abs(summary->actor({x})[0] + sin(x) + hypot(sin(x), x)));
  }
  return worst;
}

}  // namespace

TEST_CASE("where V* is outside the basis, the error falls as the degree rises") {
  const double quadratic = error_on_sine(Polynomial<1, 2>());
  const double quartic = error_on_sine(Polynomial<1, 2, 4>());
  const double sextic = error_on_sine(Polynomial<1, 2, 4, 6>());
  CHECK(quartic < quadratic / 3);
  CHECK(sextic < quartic / 3);
  CHECK(sextic < 0.01);
}

TEST_CASE("a saturated policy keeps its limit and solves its HJB equation") {
  const auto summary = learn_sine(Polynomial<1, 2, 4, 6>(), 2);
  INFO(summary);
  REQUIRE(summary);
  CHECK(abs(summary->actor({1e3})[0]) <= 2);
  for (const double x : {0.3, 0.8, 1.3}) {
    // The minimum over u of the Hamiltonian is Q + V' f - 2λ² ln cosh(V' / 2λ).
    const double slope = summary->critic.gradient({x})[0];
    CHECK(x * x + slope * sin(x) == Approx(8 * log(cosh(slope / 4))).epsilon(0.01));
  }
}

TEMPLATE_TEST_CASE("the cost of a saturated control is finite at the limit", "", float, double) {
  for (const auto& [z, cost] : {std::pair(1, 0.6556266509454755), std::pair(10, 1.3862942745514386),
                                std::pair(20, 1.3862943611198904), std::pair(800, 1.3862943611198906)}) {
    const auto effort = irl::saturated_effort<TestType>(tanh(static_cast<TestType>(z)), 1);
    CHECK(abs(effort - cost) < 20 * std::numeric_limits<TestType>::epsilon());
  }
}

TEST_CASE("Kleinman's iteration gives the reference iterates") {
  const auto plant = plants::power_system();
  const auto iterates = irl::kleinman(plant, plants::unit_setup(plant).cost);
  REQUIRE(iterates);
  CHECK(relative_error((*iterates)[1].K, Eigen::RowVector4d(4.11553542132, 40.5638771623, 7.88276739268, 0.5)) < 1e-10);
  CHECK((*iterates)[2].P(1, 1) == Approx(5.45053629664).epsilon(1e-10));
  CHECK(weight_error(irl::quadratic_weights(iterates->back().P), plants::power_system_optimum()) < 1e-10);
  const auto pendulum = plants::Pendulum::linearised();
  CHECK(fails_with(irl::kleinman(pendulum, plants::unit_setup(pendulum).cost).status(), "does not stabilise"));
}

TEST_CASE("with g unknown, the diesel engine's critics are Kleinman's") {
  const auto plant = plants::diesel_engine();
  const auto setup = plants::diesel_setup();
  irl::Rig rig(plant, setup.cost, {.period = 1e-3, .probe = {{1, 1}, 1, 100}});
  const auto summary = irl::learn(setup, *rig.record(irl::NoControl<2>(), setup.region, 20, 1));
  REQUIRE(summary);
  const auto iterates = *irl::kleinman(plant, setup.cost);
  for (std::size_t i = 0; i < 3; ++i)
    CHECK(weight_error(summary->history[i], irl::quadratic_weights(iterates[i].P)) < 1e-5);
  CHECK(weight_error(summary->critic.weights, plants::diesel_optimum()) < 1e-5);
  CHECK(relative_error(summary->actor.weights, -iterates.back().K) < 1e-4);

  irl::Rig unprobed(plant, setup.cost, {.period = 1e-3});
  const auto blind = irl::learn(setup, *unprobed.record(irl::NoControl<2>(), setup.region, 20, 0.2));
  CHECK(fails_with(blind.status(), "too little excitation"));
}

TEST_CASE("random linear plants in any units give the Riccati solution, stable or not") {
  Random random(1);
  for (int trial = 0; trial < 25; ++trial) {
    const Vector2d units(pow(10, random.uniform(-3, 3)), pow(10, random.uniform(-3, 3)));
    const Matrix2d a{{random.normal(), 1}, {2 * random.normal(), random.normal()}};
    const Planar plant(units.asDiagonal() * a * units.cwiseInverse().asDiagonal(), {0, units[1]});
    const QuadraticCost<2, 1> cost(units.cwiseAbs2().cwiseInverse(), {random.uniform(0.2, 5)});
    const irl::Setup setup(Polynomial<2, 2>(), irl::constant_input(plant.B), cost, Box<2>(Vector2d(-units), units));
    irl::Rig rig(plant, cost, {.period = 2e-3, .seed = random.bits()});
    const auto summary = irl::learn(setup, *rig.record(none, setup.region, 10, 0.5));
    INFO("trial " << trial << ": " << summary);
    REQUIRE(summary);
    const Matrix2d p = continuous_riccati(plant.A, plant.B, cost.state_weight(), cost.R)->P;
    CHECK(summary->critic.weights.cwiseQuotient(irl::quadratic_weights(p)).isOnes(1e-3));
  }
}

TEST_CASE("sensor noise leaves no bias, and plain least squares has one") {
  const auto setup = plants::unit_setup(stable);
  Vector3d compensated = Vector3d::Zero();
  Vector3d plain = Vector3d::Zero();
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Data data = record(stable, {.noise = {0.04, 0.04}, .seed = seed});
    compensated += irl::evaluate_policy(setup, data, none)->critic.weights / 20;
    plain += irl::evaluate_policy(setup, data, none, {.compensate_noise = false, .guard = false})->critic.weights / 20;
  }
  const Vector3d truth(0.5, 1.0 / 3, 1.0 / 3);
  CHECK(weight_error(compensated, truth) < 0.02);
  CHECK(weight_error(plain, truth) > 3 * weight_error(compensated, truth));
}

TEST_CASE("a probing signal does not bias the evaluation of a policy") {
  const auto setup = plants::unit_setup(stable);
  const auto probing = [](const Vector2d&, const Context<double>& at) {
    return 2 * sin(3 * at.time) + sin(7 * at.time);
  };
  Data data;
  REQUIRE(irl::Rig(stable, setup.cost, {.period = 1e-3}).record(data, probing, {1, 1}, 6));
  const Vector3d truth(0.5, 1.0 / 3, 1.0 / 3);
  CHECK(weight_error(irl::evaluate_policy(setup, data, none)->critic.weights, truth) < 1e-5);
  const auto printed = irl::evaluate_policy(setup, data, none, {.rows = irl::Rows::paper, .guard = false});
  CHECK(weight_error(printed->critic.weights, truth) > 0.5);
}

TEST_CASE("a first policy that does not stabilise is named, or replaced by discounting") {
  const auto plant = plants::Pendulum::linearised();
  const auto setup = plants::unit_setup(plant);
  const Data data = record(plant, {.period = 1e-3}, 10, 0.6);
  const Status refusal = irl::learn(setup, data, {.search_discount = false}).status();
  CHECK(refusal.code() == Code::no_solution);
  CHECK(fails_with(refusal, "does not stabilise"));
  CHECK(weight_error(irl::learn(setup, data)->critic.weights, plants::pendulum_optimum()) < 1e-4);

  const Planar unreachable(Matrix2d{{1, 0}, {0, -1}}, {0, 1});
  CHECK_FALSE(irl::learn(setup, record(unreachable, {})));
}

TEST_CASE("a poor basis never gives a policy that is unstable or worse than the first") {
  const auto first = plants::Pendulum::first_policy();
  int learnt = 0;
  for (const double size : {1.0, 2.0, 3.0}) {
    const auto setup = plants::unit_setup(plants::Pendulum::linearised(), size);
    const double first_cost = judge::simulate(plants::Pendulum(), setup, first).cost;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      irl::Rig rig(plants::Pendulum(), setup.cost, {.seed = seed});
      const auto summary = irl::learn(setup, *rig.record(first, setup.region, 30, 1), first);
      if (!summary) continue;
      ++learnt;
      CHECK(judge::simulate(plants::Pendulum(), setup, summary->actor).cost < first_cost);
    }
  }
  CHECK(learnt >= 4);
}

TEST_CASE("discounted tracking matches the shifted Riccati equation, and reports its steady error") {
  const Vector<double, 1> one(1);
  const Planar joint(Matrix2d{{-1, 0}, {0, 0}}, {1, 0});  // ẋ = -x + u, and a constant r
  const auto setup = irl::tracking_setup(Polynomial<2, 2>(), irl::constant_input(one), QuadraticCost<1, 1>({10}, {1}),
                                         one, plants::cube<2>(), 0.1);
  const auto summary = irl::learn(setup, record(joint, {.period = 2e-3}));
  REQUIRE(summary);
  const auto exact =
      *continuous_riccati(Matrix2d(joint.A - 0.05 * Matrix2d::Identity()), joint.B, setup.cost.state_weight(), one);
  CHECK(weight_error(summary->critic.weights, irl::quadratic_weights(exact.P)) < 1e-4);
  CHECK(*summary->growth_rate == Approx(-1 - exact.K[0]).epsilon(0.01));
  CHECK(*summary->steady_error == Approx(1 + exact.K[1] / (1 + exact.K[0])).epsilon(0.01));
}

TEST_CASE("optima that are unsafe to run are refused") {
  const auto plant = plants::Pendulum::linearised();
  auto myopic = plants::unit_setup(plant);
  myopic.discount_rate = 10;
  CHECK(fails_with(irl::learn(myopic, record(plant, {})).status(), "lower the discount"));

  auto cheap = plants::unit_setup(stable);
  cheap.cost.R(0, 0) = 1e-5;
  CHECK(fails_with(irl::learn(cheap, record(stable, {})).status(), "too fast for the sample period"));
}

TEST_CASE("small motions do not vouch for a large region") {
  const Data data = record(stable, {});
  CHECK(fails_with(irl::learn(plants::unit_setup(stable, 3), data).status(), "half the region"));
}

TEST_CASE("bad setups and options are refused by name") {
  const Data data = record(stable, {}, 5, 0.5);
  const auto good = plants::unit_setup(stable);
  const auto refusal = [&](void (*spoil)(std::remove_const_t<decltype(good)>&)) {
    auto setup = good;
    spoil(setup);
    return irl::learn(setup, data).status();
  };
  CHECK(fails_with(refusal([](auto& setup) { setup.cost.R(0, 0) = 0; }), "R is not positive"));
  CHECK(fails_with(refusal([](auto& setup) { setup.cost.state.target[0] = 1; }), "Q(0)"));
  CHECK(fails_with(refusal([](auto& setup) { setup.region.low[0] = 0.5; }), "holds the origin"));
  CHECK(fails_with(refusal([](auto& setup) { setup.input.B[0] = not_a_number; }), "B is not finite"));
  CHECK(fails_with(refusal([](auto& setup) { setup.discount_rate = -1; }), "discount"));
  CHECK(fails_with(refusal([](auto& setup) { setup.control_limit[0] = 0; }), "control limit"));
  CHECK(fails_with(irl::learn(good, data, {.max_iterations = 0}).status(), "max_iterations"));
  CHECK(fails_with(irl::learn(good, data, {.max_iterations = 1}).status(), "still changes"));
  CHECK(fails_with(irl::learn(good, Data()).status(), "0 sample intervals"));
}

TEST_CASE("a fault in the stream costs one interval") {
  Data data;
  for (int k = 0; k < 5; ++k) CHECK(data.add(0.1 * k, {1, 2}, {3}));
  CHECK(data.add(0.5, {not_a_number, 2}, {3}).code() == Code::not_finite);
  CHECK(data.add(0.6, {1, 2}, {3}));
  CHECK(fails_with(data.add(0.2, {1, 2}, {3}), "time runs backwards"));
  CHECK(data.add(0.3, {1, 2}, {3}));
  CHECK(fails_with(data.add(2, {1, 2}, {3}), "gap of 1.7 s"));
  CHECK(data.add(2.1, {1, 2}, {3}));
  CHECK(data.runs() == 4);
  CHECK(data.duration() == Approx(0.6));

  Data late;
  const Status gap =
      late.add_run(Eigen::Vector4d(0, 9, 9.1, 9.2), Eigen::MatrixXd::Ones(2, 4), Eigen::RowVector4d::Ones());
  CHECK(fails_with(gap, "gap of 9 s"));
  CHECK(late.duration() == Approx(0.2));
  CHECK(fails_with(late.add_run(Vector2d(0, 1), Eigen::MatrixXd::Ones(3, 2), Eigen::RowVector2d::Ones()),
                   "states of 2 by 2"));

  Data bounded(1);
  CHECK(bounded.add(0, {1, 2}, {3}));
  CHECK(bounded.add(1, {1, 2}, {3}).code() == Code::limit_exceeded);
}

TEST_CASE("a probe has the size asked for, and its controls are unrelated") {
  const irl::Probe<2> probe({1, 3}, 1, 50);
  Matrix2d moments = Matrix2d::Zero();
  for (int k = 0; k < 40'000; ++k) moments += probe(0.02 * k) * probe(0.02 * k).transpose() / 40'000;
  CHECK(relative_error(moments, Matrix2d{{1, 0}, {0, 9}}) < 0.02);
  CHECK(fails_with(irl::Probe<1>({1}, 5, 2).validate(), "highest frequency"));
}
