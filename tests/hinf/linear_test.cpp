#include "trainers.hpp"

using namespace costate;

TEST_CASE("on a linear model every H-infinity trainer is LMS") {
  Random random(1);
  const Eigen::MatrixXd data = normal_matrix(random, 4, 60);
  const bool guard = GENERATE(false, true);
  for_robust_trainers(LinearModel<double, 3, 1>(), {.rate = 0.1, .guard = guard}, [&](auto& trainer) {
    Eigen::Vector3d w = Eigen::Vector3d::Zero();
    for (Index i = 0; i < data.cols(); ++i) {
      const Eigen::Vector3d x = data.col(i).head<3>();
      w += (guard ? min(0.1, 0.5 / x.squaredNorm()) : 0.1) * (data(3, i) - w.dot(x)) * x;
      REQUIRE(trainer.update(x, data(3, i)));
    }
    CHECK((trainer.weights() - w).norm() < 1e-13);
  });
}

TEST_CASE("the exact norms are the reference values, and their disturbances attain them") {
  Eigen::MatrixXd alternating(1, 50);
  Eigen::MatrixXd circling(3, 50);
  for (int i = 0; i < 50; ++i) {
    alternating(0, i) = i % 2 == 0 ? 1 : -1;
    circling.col(i) << 1, cos(0.7 * i), sin(0.7 * i);
  }
  const auto check = [](const auto& trainer, const Eigen::MatrixXd& inputs, double norm) {
    const auto worst = hinf::worst_case(trainer, inputs);
    CHECK(abs(worst->norm() - norm) < 1e-10);
    const auto meter = hinf::measure_gain(trainer, inputs, worst->disturbance);
    CHECK(abs(meter->gain() - square(norm)) < 1e-10);
    CHECK(meter->disturbance_energy() == Approx(1));
  };
  check(hinf::lms<1>({.rate = 0.9, .guard = false}), alternating, 0.99994054891035);
  check(hinf::rls<1>({.rate = 0.9}), alternating, 1.56014879559729);
  check(hinf::lms<3>({.rate = 0.45, .guard = false}), circling, 0.999769820283759);
  check(hinf::rls<3>({.rate = 0.45}), circling, 1.49874514341745);
  CHECK(*hinf::rate_bound(LinearModel<double, 3, 1>(), circling) == Approx(0.5));

  // Outputs that share an input are separate problems, whatever the first weights.
  LinearModel<double, 3, 2> pair;
  pair.weights().setConstant(0.3);
  check(hinf::gauss_newton(pair, {.rate = 0.45}), circling, 1.49874514341745);

  const double found = hinf::search_disturbance(hinf::rls<3>({.rate = 0.45}), circling)->norm();
  CHECK(found <= 1.49874514341745);
  CHECK(found > 1.4);
}

TEST_CASE("LMS's gain is at most 1 under (13), and is certified") {
  Random random(2);
  for (int trial = 0; trial < 60; ++trial) {
    const Eigen::MatrixXd inputs = normal_matrix(random, 3, 1 + random.index(80)) * std::pow(10, random.uniform(-3, 4));
    const double rate = random.uniform(0.05, 0.999) * *hinf::rate_bound(LinearModel<double, 3, 1>(), inputs);
    auto trainer = hinf::lms<3>({.rate = rate, .guard = false});
    const hinf::Disturbance disturbance{normal_matrix(random, 3, 1),
                                        normal_matrix(random, 1, inputs.cols()).array().cube()};
    CHECK(hinf::measure_gain(trainer, inputs, disturbance)->peak_gain() <= 1);
    CHECK(hinf::worst_case(trainer, inputs)->gain <= 1 + 1e-12);
    hinf::Certificate certificate(trainer.model(), rate);
    for (Index i = 0; i < inputs.cols(); ++i) {
      const auto update =
          certificate.update(trainer, inputs.col(i), inputs.col(i).dot(disturbance.weights) + disturbance.noise(i));
      REQUIRE((certificate.certified() && !update.bound_void));
    }
  }
}

TEST_CASE("the certificate refuses RLS under its worst disturbance") {
  const Eigen::MatrixXd inputs = Eigen::MatrixXd::Ones(1, 50);
  auto trainer = hinf::rls<1>({.rate = 0.9});
  const hinf::Disturbance worst = hinf::worst_case(trainer, inputs)->disturbance;
  hinf::Certificate certificate(trainer.model(), 0.9);
  for (Index i = 0; i < inputs.cols(); ++i) certificate.update(trainer, 1, worst.weights[0] + worst.noise(i));
  CHECK(fails_with(certificate.status(), "not certified"));
}

TEST_CASE("under the capped rate LMS's weighted gain is at most 1") {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    auto trainer =
        hinf::lms<3>({.rate = trial % 2 == 0 ? std::optional(10.0) : std::nullopt, .cap = trial % 3 == 0 ? 1 : 0.5});
    const Eigen::Vector3d truth = normal_matrix(random, 3, 1);
    hinf::EnergyMeter meter(10, truth.norm());
    for (int i = 0; i < 100; ++i) {
      const Eigen::Vector3d x = normal_matrix(random, 3, 1) * std::pow(10, random.uniform(-3, 4));
      // Noise that hides the error is the worst kind.
      const double noise = random.uniform(0.5, 1.5) * (trainer.predict(x)[0] - truth.dot(x));
      meter.add(trainer.update(x, truth.dot(x) + noise), noise);
      REQUIRE(meter.weighted_gain() <= 1 + 1e-12);
    }
  }
}

TEMPLATE_TEST_CASE("the default LMS and RLS learn at any scale of the signals", "", float, double) {
  const double scale = GENERATE(1e-6, 1e-3, 1.0, 1e4);
  Random random(4);
  const Eigen::Vector3d truth(1, -2, 0.5);
  auto lms = hinf::lms<3, TestType>();
  auto rls = hinf::rls<3, TestType>();
  for (int i = 0; i < 5000; ++i) {
    const Eigen::Vector3d x = scale * normal_matrix(random, 3, 1);
    const double d = truth.dot(x) + 1e-3 * scale * random.normal();
    REQUIRE((lms.update(x, d) && rls.update(x, d)));
  }
  CHECK(relative_error(lms.weights(), truth) < 1e-3);
  CHECK(relative_error(rls.weights(), truth) < 1e-4);
}

TEMPLATE_TEST_CASE("RLS does not wind up in a direction that is never excited", "", float, double) {
  auto trainer = hinf::rls<3, TestType>({.rate = 1, .forgetting = 0.95});
  auto printed = hinf::rls<3, TestType>({.rate = 1, .guard = false, .forgetting = 0.95});
  Status last;
  for (int i = 0; i < 20000; ++i) {
    REQUIRE(trainer.update({1, 0, 0}, 2).guarded);
    last = printed.update({1, 0, 0}, 2).status;
  }
  CHECK(last.code() == Code::diverged);
  CHECK(relative_error(trainer.weights(), Eigen::Vector3d(2, 0, 0)) < 2e-6);
  for (int i = 0; i < 400; ++i) REQUIRE(trainer.update({0, 1, 0}, -3));
  CHECK(relative_error(trainer.weights(), Eigen::Vector3d(2, -3, 0)) < (std::same_as<TestType, float> ? 2e-6 : 1e-7));
  CHECK(trainer.rule().covariance().matrix().maxCoeff() <= 1);
}

TEST_CASE("a rate beyond the bound is capped, or else reported") {
  const Eigen::Vector3d x(3, 4, 0);
  CHECK(*hinf::rate_bound(LinearModel<double, 3, 1>(), x) == Approx(0.04));
  auto capped = hinf::lms<3>({.rate = 0.1});
  auto printed = hinf::lms<3>({.rate = 0.1, .guard = false});
  for (int i = 0; i < 20; ++i) {
    const auto safe = capped.update(x, 1);
    const auto unsafe = printed.update(x, 1);
    CHECK((safe.guarded && !safe.bound_void && !unsafe.guarded && unsafe.bound_void));
  }
  CHECK(abs(1 - capped.predict(x)[0]) < 1e-6);
  CHECK(1 - printed.predict(x)[0] == Approx(3325.256730079651));
  for (int i = 0; i < 2000; ++i) printed.update(x, 1);
  CHECK_FALSE(printed.update(x, 1));
  CHECK(printed.weights().allFinite());
}

TEST_CASE("a zero regressor changes nothing") {
  LinearModel<double, 3, 1> model;
  model.weights() << 1, -1, 0;
  for_all_trainers(model, {.forgetting = 0.9}, [](auto& trainer) {
    REQUIRE(trainer.update({1, 2, 3}, 1));
    auto untouched = trainer;
    CHECK(trainer.update({0, 0, 0}, 1).error[0] == 1);
    CHECK(trainer.weights() == untouched.weights());
    REQUIRE((trainer.update({3, 2, 1}, 1) && untouched.update({3, 2, 1}, 1)));
    CHECK(trainer.weights() == untouched.weights());
  });
}

TEST_CASE("a move that would overflow leaves RLS's covariance as it was") {
  auto trainer = hinf::rls<2, float>();
  REQUIRE(trainer.update({1, 0}, 1));
  const auto before = trainer.rule().covariance().matrix();
  CHECK(fails_with(trainer.update({0, 1e-4}, 1e18).status, "overflows"));
  CHECK(trainer.rule().covariance().matrix() == before);
}

TEST_CASE("the full-memory estimator says when it is full") {
  auto trainer = hinf::full_memory(LinearModel<double, 3, 1>(), {.capacity = 5});
  for (int i = 0; i < 5; ++i) REQUIRE(trainer.update({1, i, 0}, 1));
  const Eigen::VectorXd before = trainer.weights();
  const Status status = trainer.update({1, 1, 1}, 1).status;
  CHECK((status.code() == Code::limit_exceeded && fails_with(status, "capacity is 5")));
  CHECK(trainer.weights() == before);
  trainer.reset();
  CHECK(trainer.update({1, 1, 1}, 1));
}

TEST_CASE("bad options and arguments are refused by name") {
  const LinearModel<double, 3, 1> model;
  CHECK(fails_with(hinf::lms<3>({.rate = -1}).update({1, 2, 3}, 1).status, "rate is -1"));
  CHECK(fails_with(hinf::lms<3>({.cap = 2}).validate(), "cap is 2"));
  CHECK(fails_with(hinf::rls<3>({.forgetting = 0}).validate(), "forgetting is 0"));
  CHECK(fails_with(hinf::finite_memory(model, {.memory = -1}).validate(), "memory is -1"));
  CHECK(hinf::full_memory(model, {.capacity = 2'000'000'000}).validate().code() == Code::limit_exceeded);
  const Eigen::MatrixXd inputs = Eigen::MatrixXd::Ones(3, 4);
  CHECK(fails_with(hinf::worst_case(hinf::lms<3>(), inputs).status(), "set the trainer's rate"));
  CHECK(
      fails_with(hinf::worst_case(hinf::lms<3>({.rate = 1}), inputs.transpose()).status(), "each sample is a column"));
  CHECK(fails_with(hinf::rate_bound(model, inputs * not_a_number).status(), "not finite"));
  CHECK(fails_with(hinf::measure_gain(hinf::lms<3>({.rate = 1}), inputs, {}).status(), "true weights"));
  CHECK(fails_with(hinf::worst_case(hinf::lms<3>({.rate = 9, .guard = false}), Eigen::MatrixXd::Ones(3, 400)).status(),
                   "unstable"));
}
