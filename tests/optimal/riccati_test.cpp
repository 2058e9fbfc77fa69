#include <Eigen/Eigenvalues>
#include <costate/cost/black_box.hpp>
#include <costate/optimal/lqr.hpp>
#include <costate/optimal/lyapunov.hpp>
#include <costate/policy/simulate.hpp>
#include <costate/system/integrators.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

using namespace costate;
using M = Eigen::MatrixXd;
using enum TimeDomain;

namespace {

M normal(Random& random, Index rows, Index columns) {
  return M::NullaryExpr(rows, columns, [&] { return random.normal(); });
}
M eye(Index size) { return M::Identity(size, size); }
M one(double value) { return M::Constant(1, 1, value); }
M mul(const M& a, const M& b) { return a.lazyProduct(b); }
M sandwich(const M& outer, const M& inner) { return mul(outer.transpose(), mul(inner, outer)); }

/// A reflection, which is its own inverse and transpose.
M mirror(Random& random, Index size) {
  const M v = normal(random, size, 1).normalized();
  return eye(size) - 2 * mul(v, v.transpose());
}

struct Case {
  [[nodiscard]] Result<RiccatiSolution<>> solve() const {
    return domain == discrete ? discrete_riccati(a, b, q, r, n) : continuous_riccati(a, b, q, r, n);
  }
  /// The same problem for z, where x = t z.
  [[nodiscard]] Case in_coordinates(const M& t, const M& inverse) const {
    return {
        domain, mul(inverse, mul(a, t)), mul(inverse, b), sandwich(t, q), r, n.size() > 0 ? mul(t.transpose(), n) : n};
  }
  TimeDomain domain;
  M a, b, q, r, n = {};
};

Case random_case(Random& random, TimeDomain domain, Index states, Index controls) {
  const M root = normal(random, states + controls, states + controls);
  const M joint = mul(root, root.transpose());
  return {domain,
          normal(random, states, states) * 1.2 / sqrt(static_cast<double>(states)),
          normal(random, states, controls),
          joint.topLeftCorner(states, states),
          joint.bottomRightCorner(controls, controls),
          joint.topRightCorner(states, controls)};
}

double least_margin(const M& a, TimeDomain domain) {
  double least = infinity;
  for (const auto& pole : poles(a)) least = min(stability_margin(pole, domain), least);
  return least;
}

/// The textbook equations hold, and the loop is stable: only one solution does both.
void check_solves(const Case& c, double tolerance) {
  const auto solution = c.solve();
  INFO(solution.status());
  REQUIRE(solution);
  const auto& [p, k] = *solution;
  M slope = c.domain == discrete ? mul(c.a.transpose(), mul(p, c.b)) : mul(p, c.b);
  if (c.n.size() > 0) slope += c.n;
  const M curvature = c.domain == discrete ? M(c.r + sandwich(c.b, p)) : c.r;
  const M motion = c.domain == discrete ? M(sandwich(c.a, p) - p) : M(mul(c.a.transpose(), p) + mul(p, c.a));
  CHECK(relative_error(mul(curvature, k), slope.transpose()) < tolerance);
  CHECK(relative_error(M(c.q + motion), mul(slope, k), mul(p, c.a).cwiseAbs().maxCoeff()) < tolerance);
  CHECK(least_margin(c.a - mul(c.b, k), c.domain) > 0);
}

void check_gives(const Case& c, const M& p, const M& k, double tolerance = 1e-12) {
  const auto solution = c.solve();
  INFO(solution.status());
  REQUIRE(solution);
  CHECK(relative_error(solution->P, p) < tolerance);
  CHECK(relative_error(solution->K, k, 1e-3) < tolerance);
}

const M integrator{{0, 1}, {0, 0}};
const M force{{0.0}, {1.0}};

}  // namespace

TEST_CASE("poles agree with Eigen's eigenvalues, in any units") {
  Random random(1);
  for (Index size = 1; size <= 24; ++size) {
    const M a = normal(random, size, size);
    const Eigen::VectorXd units = (8 * normal(random, size, 1)).array().exp();
    const Eigen::VectorXcd found = poles(M(units.asDiagonal() * a * units.cwiseInverse().asDiagonal()));
    const Eigen::VectorXcd expected = Eigen::EigenSolver<M>(a, false).eigenvalues();
    for (const auto& pole : expected) CHECK((found.array() - pole).abs().minCoeff() < 1e-11);
    for (Index i = 1; i < size; ++i) CHECK(found[i].real() <= found[i - 1].real());

    M cycle = M::Zero(size, size);  // the ordinary shifts make no progress on this one
    for (Index i = 0; i < size; ++i) cycle((i + 1) % size, i) = 1;
    for (const auto& pole : poles(cycle)) CHECK(abs(pow(pole, static_cast<double>(size)) - 1.0) < 1e-12);
  }
  CHECK(poles(M(M::Zero(5, 5))).isZero());
  CHECK(std::isnan(poles(one(not_a_number))[0].real()));
}

TEST_CASE("random Riccati equations are solved, in any units") {
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const Index states = 1 + random.index(trial < 190 ? 14 : 50);
    const Case c =
        random_case(random, trial % 2 == 0 ? discrete : continuous, states, 1 + states / 4 + random.index(3));
    CAPTURE(trial, states);
    check_solves(c, 1e-9);

    const Eigen::VectorXd units = (7 * normal(random, states, 1)).array().exp();
    const M inverse = units.cwiseInverse().asDiagonal();
    const auto scaled = c.in_coordinates(units.asDiagonal(), inverse).solve();
    REQUIRE(scaled);
    CHECK(relative_error(sandwich(inverse, scaled->P), c.solve()->P) < 1e-8);
  }
}

TEST_CASE("a singular A is solved") {
  const M delay{{0, 1, 0}, {0, 0, 1}, {0, 0, 0}};
  check_gives({discrete, delay, eye(3).col(2), eye(3), one(1)}, Eigen::Vector3d(1, 2, 3).asDiagonal(), M::Zero(1, 3));
  check_gives({discrete, one(0), one(1), one(5), one(1)}, one(5), one(0));
  check_gives({continuous, one(0), one(1), one(4), one(1)}, one(2), one(2));
}

TEST_CASE("an unstable mode that costs nothing is still stabilised") {
  check_gives({discrete, one(2), one(1), one(0), one(1)}, one(3), one(1.5));
  check_gives({continuous, one(2), one(1), one(0), one(1)}, one(4), one(4));
  check_gives({discrete, one(0.5), one(1), one(0), one(1)}, one(0), one(0));
  Random random(3);
  for (int trial = 0; trial < 100; ++trial) {
    Case c = random_case(random, trial % 2 == 0 ? discrete : continuous, 5, 2);
    c.n = M();
    c.a.topRightCorner(3, 2).setZero();  // the last two states move no others
    c.a.bottomRightCorner(2, 2) += 2 * eye(2);
    c.q.rightCols(2).setZero();
    c.q.bottomRows(2).setZero();
    CAPTURE(trial);
    check_solves(c, 1e-9);
    const M turn = mirror(random, 5);
    check_solves(c.in_coordinates(turn, turn), 1e-9);
  }
}

TEST_CASE("where no stabilising solution exists, the mode to blame is named") {
  const M speed_only{{0, 0}, {0, 1}};
  const M spring{{0, 2}, {-2, 0}};
  const M none = M::Zero(2, 2);
  const std::vector<std::pair<Case, std::string_view>> cases{
      {{continuous, integrator, force, speed_only, one(1)}, "not seen by Q"},
      {{continuous, integrator, force, none, one(1)}, "not seen by Q"},
      {{continuous, spring, force, none, one(1)}, "mode at 0 +/- 2i is on the edge"},
      {{discrete, eye(2) + integrator, force, speed_only, one(1)}, "mode at 1 is on the edge"},
      {{continuous, M{{1, 0}, {0, -1}}, force, eye(2), one(1)}, "not stabilisable: no control reaches its mode at 1"},
      {{discrete, M{{-3, 0}, {1, 2}}, force, speed_only, one(1)}, "no control reaches its mode at -3"},
      {{discrete, eye(2), force, eye(2), one(1)}, "no control reaches its mode at 1"}};
  Random random(4);
  for (const auto& [c, words] : cases) {
    CAPTURE(c.a, c.q);
    CHECK(fails_with(c.solve().status(), words));
    for (int trial = 0; trial < 20; ++trial) {
      const M turn = mirror(random, 2);
      CHECK(fails_with(c.in_coordinates(turn, turn).solve().status(), words));
    }
  }
  // The cost (x + u)² is zero under u = -x, which leaves ẋ = 0.
  CHECK(fails_with(Case{continuous, one(1), one(1), one(1), one(1), one(1)}.solve().status(), "not seen by Q"));
}

TEST_CASE("weights are judged up to rounding") {
  check_gives({continuous, integrator, force, M{{2, 0.300000000000001}, {0.3, 1}}, one(1)},
              M{{2.4671021393313954, 1.4142135623730945}, {1.4142135623730945, 1.9566366869570315}},
              M{{1.4142135623730945, 1.9566366869570315}});
  const Case rank_one{discrete, M{{1, 0.1}, {0, 1}}, M{{0.005}, {0.1}}, M{{0.09, 0.27}, {0.27, 0.81}}, one(1)};
  const M gain{{0.28271182778133314, 1.1334714172266602}};
  check_gives(rank_one, M{{0.9083537201458307, 3.1380359638206228}, {3.1380359638206228, 12.288115970457627}}, gain);
  const Eigen::Matrix2f in_float = rank_one.q.cast<float>();
  CHECK(relative_error(discrete_riccati(rank_one.a, rank_one.b, in_float, one(1))->K, gain) < 1e-6);
}

TEST_CASE("bad matrices are refused by name") {
  const auto refused = [](const M& a, const M& b, const M& q, const M& r, const M& n = {}) {
    return continuous_riccati(a, b, q, r, n).status();
  };
  CHECK(fails_with(refused(one(-2), one(1), one(-1), one(1)), "Q is not positive semidefinite"));
  CHECK(fails_with(refused(one(1), one(1), one(1), one(0)), "R is not positive definite"));
  CHECK(fails_with(refused(one(1), one(1), one(1), one(1), one(2)), "the cross term is too large"));
  CHECK(fails_with(refused(one(not_a_number), one(1), one(1), one(1)), "A is not finite"));
  CHECK(fails_with(refused(integrator, one(1), eye(2), one(1)), "B is 1 by 1, but must be 2 by 1"));
  CHECK(fails_with(refused(integrator, force, eye(2) + integrator, one(1)), "Q is not symmetric"));
  CHECK(fails_with(refused(M(), M(), M(), M()), "A is empty"));
  CHECK(fails_with(refused(one(1), one(1e200), one(1), one(1e-200)), "overflow"));
  CHECK(refused(M::Zero(2001, 1), one(1), one(1), one(1)).code() == Code::limit_exceeded);
}

TEST_CASE("fast sampling, stiffness and extreme weights keep their accuracy") {
  check_gives({discrete, M{{1, 0.001}, {0, 1}}, M{{5e-7}, {0.001}}, eye(2), one(1)},
              M{{1732.550951907746, 1000.0001250007494}, {1000.0001250007494, 1732.5511684133105}},
              M{{0.9991343495247951, 1.73105116835081}}, 1e-10);
  const double dt = 1e-7;  // the gain is within a step of the continuous one
  const auto fast = discrete_riccati(M{{1, dt}, {0, 1}}, M{{dt * dt / 2}, {dt}}, eye(2), one(1));
  CHECK(relative_error(fast->K, M{{1, sqrt(3)}}) < 1e-6);

  for (int exponent = -16; exponent <= 16; exponent += 2) {
    CAPTURE(exponent);
    const double r = pow(10, exponent);
    const double k0 = 1 / sqrt(r);
    const double k1 = sqrt(1 / r + 2 * k0);
    check_gives({continuous, integrator, force, eye(2), one(r)}, r * M{{k0 * k1, k0}, {k0, k1}}, M{{k0, k1}}, 1e-9);
    check_solves({discrete, M{{1.1, 0.1}, {0.2, 1}}, M{{0.3}, {0.1}}, eye(2), one(r)}, 1e-10);
  }
  check_solves({continuous, M{{-1e-9, 0}, {1, 1}}, force, eye(2), one(1)}, 1e-10);  // a slow bias, out of reach
}

TEST_CASE("the finite-horizon schedule gives the cost that it predicts, and tends to the algebraic solution") {
  Random random(5);
  const Case c = random_case(random, discrete, 4, 2);
  const auto schedule = finite_horizon_riccati(c.a, c.b, c.q, c.r, 3 * eye(4), 6, c.n);
  REQUIRE(schedule->K.size() == 6);
  const M start = normal(random, 4, 1);
  const auto cost_with = [&](const M& change) {
    M x = start;
    M cost = one(0);
    for (const M& gain : schedule->K) {
      const M u = -mul(gain + change, x);
      cost += sandwich(x, c.q) + sandwich(u, c.r) + 2 * mul(x.transpose(), mul(c.n, u));
      x = mul(c.a, x) + mul(c.b, u);
    }
    return cost(0) + 3 * x.squaredNorm();
  };
  const double best = cost_with(M::Zero(2, 4));
  CHECK(best == Approx(sandwich(start, schedule->P[0])(0)).epsilon(1e-12));
  for (int trial = 0; trial < 20; ++trial) CHECK(cost_with(1e-4 * normal(random, 2, 4)) > best);

  const auto run = [&](const M& a, const M& b, const M& terminal, int steps) {
    return finite_horizon_riccati(a, b, c.q, c.r, terminal, steps, c.n);
  };
  CHECK(relative_error(run(c.a, c.b, eye(4), 300)->K[0], c.solve()->K) < 1e-10);
  CHECK(fails_with(run(c.a, c.b, eye(4), 0).status(), "the horizon is 0"));
  CHECK(fails_with(run(c.a, c.b, -eye(4), 5).status(), "the terminal weight is not positive"));
  CHECK(fails_with(run(10 * eye(4), 0 * c.b, eye(4), 500).status(), "overflows at step"));
  CHECK(run(c.a, c.b, eye(4), 2'000'000'000).status().code() == Code::limit_exceeded);
}

TEST_CASE("Lyapunov equations are solved for a stable A and any symmetric Q") {
  Random random(6);
  for (Index size = 1; size <= 20; ++size) {
    const M root = normal(random, size, size);
    const M q = root + root.transpose();
    const M any = normal(random, size, size);
    const M flow = any + (least_margin(any, continuous) - 0.01) * eye(size);
    const M p = *continuous_lyapunov(flow, q);
    CHECK(relative_error(M(-mul(flow.transpose(), p) - mul(p, flow)), q) < 1e-9);
    const M map = any * 0.99 / (1 - least_margin(any, discrete));
    const M sum = *discrete_lyapunov(map, q);
    CHECK(relative_error(M(sum - sandwich(map, sum)), q) < 1e-9);
  }
  CHECK(fails_with(continuous_lyapunov(integrator, eye(2)).status(), "A is not stable: it has a pole at 0"));
  CHECK(fails_with(discrete_lyapunov(one(-1.5), one(0)).status(), "pole at -1.5"));
  CHECK(fails_with(discrete_lyapunov(integrator, integrator).status(), "Q is not symmetric"));
}

TEST_CASE("lqr of a linear plant") {
  const auto regulator = lqr(ContinuousLinear<2, 1>(integrator, force), {1, 1}, {1});
  CHECK(relative_error(regulator->gain, M{{1, sqrt(3)}}) < 1e-13);
  CHECK(abs(poles(*regulator)[0] - std::complex(-sqrt(3) / 2, 0.5)) < 1e-13);
  double u = 0;
  CHECK(allocations_in([&] { u = (*regulator)({2, 0})[0]; }) == 0);
  CHECK(u == Approx(-2));
  CHECK((*regulator)({not_a_number, 0})[0] == 0);

  const double golden = (1 + sqrt(5)) / 2;
  CHECK(lqr(DiscreteLinear<1, 1>(one(1), one(1)), {1}, {1})->value(0) == Approx(golden));
  CHECK(lqr(SampledLinear<1, 1>(one(1), one(1), 0.1), {1}, {1})->value(0) == Approx(0.1 * golden));
}

namespace {

struct Pendulum {
  static constexpr int states = 2, controls = 1;
  template <class T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 1>& u, const auto& at) const {
    return {x[1], at.parameters[0] * sin(x[0]) + u[0]};
  }
};

}  // namespace

TEST_CASE("lqr of a problem predicts the cost near the goal, with a cross term and a discount") {
  const double hold = -10 * sin(0.3);
  const auto cost = [&](const auto& x, const auto& u) {
    return 2 * (1 - cos(x[0] - 0.3)) + square(x[1]) + 0.1 * square(u[0] - hold) + 0.3 * x[1] * (u[0] - hold);
  };
  const auto pose = [](const auto& stage) {
    return Problem(rk4(Pendulum{}, 0.05), stage)
        .parameters(FixedSet<1>{{10}})
        .horizon(400)
        .discount(0.98)
        .starts({-1, -1}, {1, 1})
        .control_limits({-8}, {8});
  };
  const auto problem = pose(cost).goal({0.3, 0});
  const auto regulator = *lqr(problem);
  CHECK(regulator.control[0] == Approx(hold));
  CHECK(regulator({0.4 + 2 * pi, 0})[0] == Approx(regulator({0.4, 0})[0]));
  CHECK(regulator({0.3, 100})[0] == -8);

  const Vector<double, 2> offset(1e-4, -2e-4);
  const auto cost_of = [&](const Regulator<2, 1>& law) { return simulate(problem, law, law.goal + offset).cost; };
  CHECK(cost_of(regulator) == Approx(offset.dot(regulator.value * offset)).epsilon(1e-3));
  for (const double factor : {0.97, 1.03}) {
    auto other = regulator;
    other.gain *= factor;
    CHECK(cost_of(other) > cost_of(regulator));
  }

  CHECK(relative_error(lqr(pose(black_box_cost(cost)).goal({0.3, 0}))->gain, regulator.gain) < 1e-5);
  CHECK(fails_with(lqr(pose(cost)).status(), "has no goal"));
  CHECK(fails_with(lqr(problem.goal({pi, 0})).status(), "linearised at the goal, Q is not positive semidefinite"));
}
