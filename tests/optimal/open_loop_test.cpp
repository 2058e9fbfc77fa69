#include <costate/optimal/dynamic_programming.hpp>
#include <costate/optimal/open_loop.hpp>
#include <costate/optimal/riccati.hpp>

#include "support/catch.hpp"
#include "support/problems.hpp"
#include "workloads/pendulum.hpp"

using namespace costate;

namespace {

auto deadline() { return problems::cart().horizon(12).terminal_cost(QuadraticStateCost<2>({5, 1})); }

auto schedule() {
  const auto problem = deadline();
  return *finite_horizon_riccati(problem.plant().A, problem.plant().B, problem.cost().state_weight(), problem.cost().R,
                                 Eigen::Matrix2d{{5, 0}, {0, 1}}, 12);
}

/// Starts of the pendulum, with the least cost that CasADi and IPOPT found from each.
struct Known {
  Vector<double, 2> start;
  double cost;
};
const std::vector<Known> swing_ups{
    {{-1.7132, -0.733}, 3.2340},  {{1.8684, 0.705}, 3.3571},    {{-0.6842, -0.6687}, 2.9143},
    {{0.6177, -1.2531}, 0.1271},  {{1.0855, 1.7672}, 2.8768},   {{-1.5818, 1.7955}, 3.4990},
    {{1.0508, -1.6164}, 3.1724},  {{-0.3654, 1.5459}, 0.0349},  {{1.2406, -0.6941}, 3.1989},
    {{1.4698, -1.1195}, 3.3635},  {{-2.6289, -1.3604}, 6.4592}, {{-1.0047, -0.1392}, 3.0323},
    {{-1.4676, 1.2631}, 3.3757},  {{-1.9271, -1.4821}, 3.1896}, {{-2.5656, 0.3943}, 7.2106},
    {{2.2289, 0.4065}, 6.6387},   {{2.7143, 0.8991}, 6.7565},   {{2.2654, 1.7174}, 6.2203},
    {{0.2902, 1.7507}, 2.8063},   {{-0.0315, -0.9049}, 0.0843}, {{-0.303, 0.6602}, 0.0289},
    {{-1.0625, 1.6138}, 3.1780},  {{-1.5263, -0.6407}, 3.1541}, {{-1.5152, -0.5782}, 3.1596},
    {{-3.11, 0.5144}, 9.0788},    {{-1.3673, -1.7276}, 2.9270}, {{0.7341, -1.2947}, 0.2206},
    {{-1.2291, -0.2365}, 3.0946}, {{-2.1978, -1.1283}, 6.3922}, {{-0.1613, -0.0945}, 0.0345},
    {{-1.5379, -0.8097}, 3.1300}, {{-1.3882, -0.9577}, 3.0505}};

}  // namespace

TEST_CASE("both open-loop methods give the Riccati recursion's controls (Theorem 5)") {
  const auto exact = schedule();
  const Vector<double, 2> start(0.8, -0.3);
  const DescentOptions descent = GENERATE(
      DescentOptions{.tolerance = 1e-14},
      DescentOptions{.method = OpenLoopMethod::steepest_descent, .max_iterations = 3000, .tolerance = 1e-15},
      DescentOptions{
          .method = OpenLoopMethod::steepest_descent, .max_iterations = 9000, .tolerance = 1e-15, .rate = 0.008});
  const auto plan = solve_open_loop(deadline(), start, {.descent = descent, .max_rounds = 0});
  REQUIRE(plan.status());
  CHECK(plan->converged);
  CHECK(plan->cost == Approx(start.dot(exact.P[0] * start)).epsilon(1e-10));
  for (std::size_t k = 0; k < 12; ++k) {
    const auto step = static_cast<Index>(k);
    CHECK(plan->controls(0, step) == Approx(-exact.K[k].dot(plan->states.col(step))).margin(1e-5));
    if (descent.method == OpenLoopMethod::ilqr) CHECK(relative_error(plan->gain(step), exact.K[k]) < 1e-7);
  }
}

TEST_CASE("dynamic programming on a grid approaches the Riccati recursion") {
  const auto exact = schedule();
  const auto problem = deadline().control_limits({-6}, {6});
  const Vector<double, 2> start(0.8, -0.3);
  const double optimum = start.dot(exact.P[0] * start);
  const auto coarse = solve_on_grid(problem, {-2, -2}, {2, 2}, {.points = 21});
  const auto fine = solve_on_grid(problem, {-2, -2}, {2, 2}, {.points = 81});
  CHECK(abs(fine->cost_to_go(start) - optimum) < abs(coarse->cost_to_go(start) - optimum) / 8);
  CHECK(simulate(problem, shared(*fine), start).cost == Approx(optimum).epsilon(1e-3));
  CHECK((*fine)(start, 11)[0] == Approx(-exact.K[11].dot(start)).margin(0.05));
  CHECK((*fine)({not_a_number, 0})[0] == 0);
}

TEST_CASE("the box-constrained step meets the optimality conditions") {
  using L = Lanes<double>;
  Random random(5);
  for (int trial = 0; trial < 300; ++trial) {
    const auto draw = [&] { return make_vector<3>([&](int) { return random.normal(); }); };
    Eigen::Matrix3d root;
    root << draw(), draw(), draw();
    const Eigen::Matrix3d h = root * root.transpose() + Eigen::Matrix3d::Identity();
    const Eigen::Vector3d g = 3 * draw();
    const Eigen::Vector3d low = draw().cwiseMin(0);
    const Eigen::Vector3d high = draw().cwiseMax(0);
    const Eigen::Vector3d d =
        lane_of(BoxQuadratic<L, 3>(h.cast<L>(), convert<L>(g), convert<L>(low), convert<L>(high)).step, 0);
    CHECK(((d - (h * d + g)).cwiseMax(low).cwiseMin(high) - d).norm() < 1e-10);
  }
}

TEST_CASE("swing-ups reach CasADi's optima, open-loop on any number of threads, and on a periodic grid") {
  const auto problem = workloads::pendulum::problem();
  std::vector<Scenario<2>> scenarios;
  double optimum = 0;
  for (const Known& known : swing_ups) {
    scenarios.push_back(problem.nominal(known.start));
    optimum += known.cost / static_cast<double>(swing_ups.size());
  }
  const auto solution = solve_open_loop(problem, scenarios, {.threads = 1});
  CHECK(solution.mean_cost() == Approx(optimum).epsilon(5e-3));
  CHECK(solve_open_loop(problem, scenarios, {.threads = 2}).mean_cost() == solution.mean_cost());

  const auto grid = solve_on_grid(problem, {-pi, -8}, {pi, 8}, {.points = 100, .stationary = true});
  double mean = 0;
  for (const auto& scenario : scenarios)
    mean += simulate(problem, shared(*grid), scenario).cost / static_cast<double>(scenarios.size());
  CHECK(mean == Approx(optimum).epsilon(0.02));
  CHECK((*grid)({0.2 - 4 * pi, 1})[0] == Approx((*grid)({0.2, 1})[0]));
}

TEST_CASE("open-loop and grid solvers refuse bad input by name") {
  CHECK(fails_with(solve_open_loop(deadline(), {not_a_number, 0}).status(), "start is not finite"));
  CHECK(fails_with(solve_open_loop(deadline(), {1, 0}, {.max_rounds = -1}).status(), "max_rounds is -1"));
  CHECK(
      fails_with(solve_open_loop(deadline().horizon(10'000'000), std::vector(64, Scenario<2>{})).status, "would need"));
  const auto limited = deadline().control_limits({-1}, {1});
  CHECK(fails_with(solve_on_grid(limited, {-1, -1}, {1, 1}, {.points = 100'000}).status(),
                   "1e+10 points with 12 tables of controls would need 596.046 GiB"));
  CHECK(fails_with(solve_on_grid(deadline(), {-1, -1}, {1, 1}).status(), "control_limits"));
  CHECK(fails_with(solve_on_grid(limited, {1, -1}, {1, 1}).status(), "low corner"));
}
