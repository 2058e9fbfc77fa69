#include <sstream>

#include <costate/ndo.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"

using namespace costate;
using ndo::Method;
using ndo::Stop;
using problems::cart;

namespace {

Matrix<double, 1, 2> riccati_gain() {
  const auto problem = cart();
  return discrete_riccati(problem.plant().A, problem.plant().B, problem.cost().state_weight(), problem.cost().R)->K;
}

}  // namespace

TEST_CASE("a linear policy converges to the Riccati gain and the open-loop optimum (Theorems 4, 6 and 7)") {
  auto policy = linear_policy(cart());
  const Method method = GENERATE(Method::automatic, Method::steepest_descent, Method::adam);
  if (method == Method::steepest_descent) policy.set_gain({0.5, 1});  // Table I needs a stable start
  const auto summary = ndo::train(
      cart(), policy,
      {.method = method, .target_gap = 1e-9, .rate = method == Method::automatic ? 0 : 0.02, .validation_starts = 32});
  INFO(summary);
  CHECK(summary.stop == Stop::converged);
  CHECK(abs(summary.gap) < 1e-7);
  CHECK(relative_error(policy.gain(), riccati_gain()) < 1e-3);
}

TEST_CASE("a step of Table I is ΔW = -μ Gwᵀ δu") {
  const auto problem = cart().starts(FixedSet<2>{{0.8, -0.3}});
  auto policy = linear_policy(problem);
  policy.set_gain({0.5, 1});
  const Eigen::VectorXd before = policy.model.weights();
  const auto learning = ndo::learning_operator(problem, policy, {0.8, -0.3});
  const auto sweep = Sweep<decltype(cart()), decltype(policy)>(problem).costates(policy, problem.nominal({0.8, -0.3}));
  CHECK(ndo::train(problem, policy, {.method = Method::steepest_descent, .max_iterations = 1, .rate = 1e-3}).stop ==
        Stop::iteration_limit);
  CHECK(relative_error(policy.model.weights() - before, -1e-3 * learning->matrix * sweep.by_control.reshaped()) <
        1e-10);
  CHECK(relative_error(ndo::time_shift_operator(policy, {1, 1}), -policy.gain().transpose()) < 1e-14);
}

TEST_CASE("the learning operator's rank is bounded (Theorems 2 and 3), and its subspaces are what they say") {
  const int horizon = GENERATE(4, 40);
  const auto problem = cart().horizon(horizon);
  const auto policy = problems::randomised(neural_policy<double, 4>(problem));
  const ndo::LearningOperator learning = *ndo::learning_operator(problem, policy, {0.8, -0.3});
  const Eigen::MatrixXd& g = learning.matrix;
  CHECK(learning.rank <= std::min(g.rows(), g.cols()));
  CHECK(learning.has_full_column_rank() == (g.rows() >= g.cols()));
  CHECK(learning.receiving.cols() + learning.blocking.cols() == horizon);
  CHECK(learning.memorising.cols() + learning.uninfluenced.cols() == policy.model.weight_count);
  CHECK(g.lazyProduct(learning.blocking).norm() < 1e-12 * g.norm());
  CHECK(learning.uninfluenced.transpose().lazyProduct(g).norm() < 1e-12 * g.norm());
  const auto sweep = Sweep<decltype(cart()), std::remove_const_t<decltype(policy)>>(problem).costates(
      policy, problem.nominal({0.8, -0.3}));
  CHECK(relative_error(g * sweep.by_control.reshaped(), sweep.gradient) < 1e-10);
}

TEST_CASE("Rule 1 applies under a deadline, and Rule 2 to a regulator") {
  const auto timed = cart().terminal_cost(QuadraticStateCost<2>({1, 1}));
  CHECK(ndo::size_advice(cart(), linear_policy(cart()))->rule == 2);
  CHECK(ndo::size_advice(cart(), linear_policy(cart()))->followed());
  CHECK_FALSE(ndo::size_advice(cart(), linear_policy(cart(), with_time))->followed());
  CHECK(ndo::size_advice(timed, neural_policy<16>(timed, with_time))->followed());
  CHECK_FALSE(ndo::size_advice(timed, neural_policy<4>(timed, with_time))->followed());
}

TEST_CASE("rollouts that overflow double never reach the weights") {
  const auto problem = problems::planar(Eigen::Matrix2d{{1.5, 0}, {0, 0}}, {1, 0}).horizon(1000);
  const double optimum = lqr(problem.plant(), {1, 0.5}, {0.2})->gain(0);
  auto policy = linear_policy(problem);
  SECTION("the default recovers, even from a policy that it may not replace") {
    if (GENERATE(false, true)) policy.set_gain({1e-3, 0});
    CHECK(ndo::train(problem, policy, {.target_gap = 1e-5, .validation_starts = 16}).stop == Stop::converged);
    CHECK(policy.gain()(0) == Approx(optimum).epsilon(0.01));
  }
  SECTION("Table I reports it") {
    const auto summary = ndo::train(
        problem, policy, {.method = Method::steepest_descent, .max_iterations = 50, .validation_starts = 16});
    CHECK(fails_with(summary.status, "validation rollouts blow up"));
    CHECK(summary.blown_up == 50);
    CHECK(fails_with(summary.first_blow_up, "blew up at step"));
    CHECK(policy.model.weights().allFinite());
  }
}

TEST_CASE("Adam scales a gradient whose square overflows to unit length") {
  ndo::Adam adam(1);
  Eigen::VectorXd change(1);
  adam.step(Eigen::VectorXd::Constant(1, GENERATE(-8.392721171420415e22, -1e200)), 0.1, change);
  CHECK(adam.mean[0] == Approx(-0.1));
  CHECK(change[0] == Approx(0.1));
}

TEST_CASE("bad input names its cause and leaves the policy untouched") {
  auto policy = linear_policy(cart());
  policy.set_gain({0.5, 1});
  const Eigen::VectorXd before = policy.model.weights();
  const auto refused = [&](const decltype(cart())& problem, std::string_view words, const ndo::Options& options = {}) {
    const auto summary = ndo::train(problem, policy, options);
    return fails_with(summary.status, words) && summary.stop == Stop::failed && policy.model.weights() == before;
  };
  CHECK(refused(cart(), "batch is -1", {.batch = -1}));
  CHECK(refused(cart(), "max_seconds is nan", {.max_seconds = not_a_number}));
  CHECK(refused(cart().control_limits({1}, {-1}), "inverted"));
  CHECK(refused(cart().starts({not_a_number, 0}, {1, 1}), "not finite"));
  CHECK(refused(cart().starts([](Random&) { return Vector<double, 2>(not_a_number, 0); }), "start is not finite"));
  CHECK(refused(Problem(cart().plant(), QuadraticCost<2, 1>({1, 1}, {0})).horizon(5).starts({0, 0}, {1, 1}),
                "R is not positive definite"));
  const QuadraticCost<2, 1> too_small(Eigen::MatrixXd::Identity(1, 1), {1});
  CHECK(refused(Problem(cart().plant(), too_small).horizon(5).starts({0, 0}, {1, 1}), "wrong size"));
  CHECK(refused(cart().goal({0, 1}), "not an equilibrium"));
  CHECK(refused(problems::planar(Eigen::Matrix2d::Identity(), {0, 0}), "uncontrollable"));
  CHECK(refused(problems::planar(Eigen::Matrix2d{{1, 0.1}, {0.1, 1}}, {1, -1}), "grows by a factor of 1.1"));
}

TEST_CASE("hidden noise ends in a plateau, and limits stop and resume") {
  auto policy = linear_policy(cart());
  const auto noisy = ndo::train(cart().process_noise({0.1, 0.1}), policy, {.validation_starts = 64});
  CHECK(noisy.stop == Stop::plateau);
  CHECK(noisy.clairvoyant);
  CHECK(relative_error(policy.gain(), riccati_gain()) < 0.1);
  std::ostringstream text;
  text << noisy;
  CHECK(text.str().find("clairvoyant") != std::string::npos);

  policy = linear_policy(cart());
  CHECK(ndo::train(cart(), policy, {.max_seconds = 1e-9}).stop == Stop::time_limit);
  const ndo::Options options{.target_gap = 0, .max_iterations = 30, .threads = 1};
  auto whole = policy = linear_policy(cart());
  ndo::Trainer trainer(cart(), policy, options);
  CHECK(ndo::run(trainer, [](const ndo::Summary& now) { return now.iterations < 7; }).stop == Stop::stopped);
  CHECK(allocations_in([&] {
          for (int i = 0; i < 6; ++i) trainer.step();
        }) == 0);
  CHECK(ndo::run(trainer).iterations == 30);
  CHECK(ndo::train(cart(), whole, {.target_gap = 0, .max_iterations = 30, .threads = 3}).cost ==
        trainer.summary().cost);
  CHECK(whole.model.weights() == policy.model.weights());
}

TEST_CASE("a policy that cannot close its gap is not called converged") {
  const auto problem = cart().horizon(2);  // the best gain changes with the step, and the policy cannot tell the time
  auto policy = linear_policy(problem.starts({-1, -3}, {1, 3}));
  const auto summary =
      ndo::train(problem.starts({-1, -3}, {1, 3}), policy, {.acceptable_gap = 0.002, .max_escalations = 1});
  CHECK(summary.stop == Stop::stalled);
  CHECK(summary.gap > 0.002);
}

TEST_CASE("a policy that gives up unstable at the goal is a failure") {
  const auto problem = problems::planar(Eigen::Matrix2d{{1.2, 0}, {0, 0.5}}, {0.01, 1}).horizon(2).goal({0, 0});
  auto policy = linear_policy(problem);  // in two steps, steering the first state does not pay
  const auto summary = ndo::train(problem, policy, {.target_gap = 0, .acceptable_gap = 0, .max_escalations = 0});
  CHECK(summary.stop == Stop::failed);
  CHECK(fails_with(summary.status, "does not stabilise the goal"));
}

TEST_CASE("a policy can be fitted to a controller or to a recording") {
  const auto teacher = [](const Vector<double, 2>& x) { return -2 * x[0] - x[1] - 0.5 * tanh(x[1]); };
  auto policy = neural_policy<double, 4>(cart());
  CHECK(ndo::fit(cart(), policy, teacher, {.iterations = 400}).rms_error < 0.01);
  CHECK(policy({0.5, -0.4})[0] == Approx(teacher({0.5, -0.4})).margin(0.02));

  auto linear = linear_policy(cart());
  Eigen::MatrixXd states{{1, 0, 2, -1}, {0, 1, 3, 4}};
  const Eigen::MatrixXd controls = -Eigen::RowVector2d(3, 5).lazyProduct(states);
  CHECK(ndo::fit(linear, states, controls).rms_error < 1e-3);
  CHECK(relative_error(linear.gain(), Eigen::RowVector2d(3, 5)) < 1e-3);
  CHECK(fails_with(ndo::fit(linear, controls, controls).status, "rows of states is 1"));
  states(1, 2) = not_a_number;
  CHECK(fails_with(ndo::fit(linear, states, controls).status, "example 2 is not finite"));
}
