#include <sstream>

#include <costate/analysis/evaluate.hpp>

#include "support/catch.hpp"
#include "support/problems.hpp"

using namespace costate;

namespace {

/// u = bias - gain · x - integral - damping · Δx, where the integral grows by `reset` · x a step.
struct Pid {
  double operator()(const Vector<double, 1>& x) {
    const double rise = x[0] - std::exchange(last, x[0]).value_or(x[0]);
    return bias - gain * x[0] - (integral += reset * x[0]) - damping * rise;
  }
  double gain, bias = 0, reset = 0, damping = 0, integral = 0;
  std::optional<double> last{};
};

auto problem() { return problems::scalar(1.1, 80).goal({0}).constraints(StateBounds<1>({-infinity}, {0.5}), 1e-12); }

}  // namespace

TEST_CASE("a proportional controller's report matches closed forms") {
  const auto report = evaluate(problem(), Pid{0.5}, {.starts = 4000});
  const double value = (1 + 0.25) / (1 - 0.36);  // J = value · x², for x uniform on [-1, 1]
  const double optimum = (1.21 + sqrt(1.21 * 1.21 + 4)) / 2;
  CHECK(report.mean_cost == Approx(value / 3).epsilon(0.05));
  CHECK(report.median_cost == Approx(value * 0.25).epsilon(0.1));
  CHECK(report.quantile_95_cost == Approx(value * 0.9025).epsilon(0.03));
  CHECK(report.worst_cost == Approx(value * square(report.worst_start[0])));
  CHECK(abs(report.worst_start[0]) > 0.99);
  CHECK(report.open_loop_gap == Approx(value / optimum - 1));
  CHECK(report.lqr_gap == Approx(value / optimum - 1));
  CHECK((*report.rest->poles)[0].real() == Approx(0.6));
  CHECK(report.settled == 1);
  CHECK(report.settled_bound == Approx(std::pow(0.05, 1.0 / 4000)));
  CHECK(report.at_limits == 0);
  CHECK(report.violating == Approx(0.25).margin(0.03));
  CHECK(report.worst_violation == Approx(0.5).margin(0.01));
}

TEST_CASE("a bias leaves an offset, which an integrator removes") {
  const auto biased = evaluate(problem(), Pid{0.5, 0.2});
  CHECK(biased.rest->offset[0] == Approx(0.5));
  CHECK(biased.settled == 0);
  CHECK(biased.final_error[0] == Approx(0.5));
  const auto integrating = evaluate(problem(), Pid{0.5, 0.2, 0.1});
  CHECK(integrating.rest->offset[0] == Approx(0).margin(1e-9));
  CHECK_FALSE(integrating.rest->poles.has_value());
  CHECK(integrating.settled == 1);
}

TEST_CASE("a filter that starts from its first measurement counts as memory") {
  const auto report = evaluate(problem(), Pid{.gain = 0.5, .damping = 0.1});
  CHECK_FALSE(report.rest->poles.has_value());
}

TEST_CASE("limits, instability and blow-ups are reported") {
  const auto weak = evaluate(problem().control_limits({-0.05}, {0.05}), Pid{0.5});
  CHECK(weak.settled == Approx(0.5).margin(0.05));  // beyond |x| = 0.5 the limit cannot hold the plant
  CHECK(weak.at_limits > 0.5);
  const auto wild = evaluate(problem().horizon(2000), Pid{-1}, {.starts = 10, .open_loop_starts = 0});
  CHECK(wild.blown_up == 10);
  CHECK(wild.mean_cost == infinity);
  std::ostringstream text;
  text << wild;
  CHECK(text.str().find("NOT STABLE") != std::string::npos);
  CHECK(text.str().find("blew up at step") != std::string::npos);
  CHECK(fails_with(evaluate(problem(), Pid{1}, {.starts = 0}).status, "starts is 0"));
}

TEST_CASE("the confidence bound is Clopper and Pearson's") {
  CHECK(lower_confidence_bound(0, 10) == 0);
  CHECK(lower_confidence_bound(1, 10) == Approx(1 - std::pow(0.95, 0.1)));
  const double p = lower_confidence_bound(9, 10);
  CHECK(10 * std::pow(p, 9) * (1 - p) + std::pow(p, 10) == Approx(0.05));
}
