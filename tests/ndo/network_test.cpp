#include <pthread.h>

#include <costate/ndo/train.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"
#include "workloads/quadrotor.hpp"

using namespace costate;

TEST_CASE("an anchored policy holds its goal exactly and is locally stable, whatever its weights") {
  const auto problem = workloads::quadrotor::problem();
  auto policy = problems::randomised(workloads::quadrotor::policy<float>(problem), 10);
  REQUIRE(ndo::hold_set_point(problem, policy));
  CHECK(policy(Vector<double, 12>::Zero()).norm() == 0);
  const auto run = simulate(problem.horizon(600), shared(policy), Vector<double, 12>::Constant(0.002));
  CHECK(run.states.col(600).norm() < 1e-6);
  CHECK(fails_with(ndo::hold_set_point(problem.control_limits({0, 0, 0, 0}, {1, 1, 1, 1}), policy), "at a limit"));
}

TEST_CASE("the quadrotor trains past LQR, and its iterations do not allocate") {
  const auto problem = workloads::quadrotor::problem();
  auto policy = workloads::quadrotor::policy<float>(problem);
  ndo::Trainer trainer(problem, policy, {.validation_starts = 32});
  for (int i = 0; i < 3; ++i) trainer.step();
  CHECK(allocations_in([&] {
          for (int i = 0; i < 12; ++i) trainer.step();
        }) == 0);
  const auto summary = ndo::run(trainer, [](const ndo::Summary& now) { return now.iterations < 60; });
  CHECK(summary.status);
  CHECK(policy.anchor.has_value());
  const auto regulator = *lqr(problem);
  double trained = 0;
  double linear = 0;
  for (int i = 0; i < 64; ++i) {
    trained += simulate(problem, shared(policy), problem.draws(Random(9))(i)).cost;
    linear += simulate(problem, regulator, problem.draws(Random(9))(i)).cost;
  }
  CHECK(trained < linear);
}

TEST_CASE("a horizon of 2,000 trains on a 256 KiB stack") {
  ndo::Summary summary;
  const auto train = [](void* result) -> void* {
    const Vector<double, 12> corner = Vector<double, 12>::Constant(0.1);
    const auto problem = workloads::quadrotor::problem().horizon(2000).starts(-corner, corner);
    auto policy = workloads::quadrotor::policy<float>(problem);
    *static_cast<ndo::Summary*>(result) =
        ndo::train(problem, policy, {.max_iterations = 3, .batch = 16, .validation_starts = 16, .threads = 1});
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, 256 << 10) == 0);
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, train, &summary) == 0);
  pthread_join(thread, nullptr);
  CHECK(summary.status);
  CHECK(summary.iterations == 3);
}
