#include "support/allocations.hpp"
#include "trainers.hpp"

using namespace costate;

namespace {

template <Network Model>
Model random_network(std::uint64_t seed) {
  Random random(seed);
  Model model;
  model.randomise(random);
  return model;
}

using Deep = Mlp<double, Layers<2, 3, 4, 2, 2>, Tanh, Wiring{.skip = true}>;
using Unbiased = Mlp<double, Layers<3, 5, 1>, Softplus, Wiring{.bias = false}>;
using Affine = Mlp<double, Layers<3, 2>>;
using Small = Mlp<float, Layers<2, 5, 1>>;
using TwoOutputs = Mlp<double, Layers<2, 4, 2>, Tanh, Wiring{.skip = true}>;

/// A smooth function of order 1, at an input of order `scale`.
template <Network Model>
std::pair<InputOf<Model>, OutputOf<Model>> draw(Random& random, double scale = 1) {
  using S = typename Model::Scalar;
  const Eigen::Vector2d x(random.normal(), random.normal());
  return {(scale * x).cast<S>(),
          make_vector<Model::outputs>([&](int k) { return static_cast<S>(tanh(x[k] - 0.5 * x[1 - k])); })};
}

}  // namespace

TEMPLATE_TEST_CASE("a network's gradients and Hessian are those of forward mode", "", Deep, Unbiased, Affine) {
  constexpr int size = TestType::weight_count;
  Random random(1);
  TestType model;
  model.weights() = normal_matrix(random, size, 1);
  const InputOf<TestType> x = normal_matrix(random, TestType::inputs, 1);
  const OutputOf<TestType> seed = normal_matrix(random, TestType::outputs, 1);
  Linearisation<TestType> local;
  CHECK(relative_error(local.at(model, x), model(x)) < 1e-14);
  Eigen::MatrixXd sum = Eigen::MatrixXd::Ones(size, size);
  local.add_hessian(model, x, seed, sum);

  using T = Dual<Dual<double, 1>, 1>;
  for (int j = 0; j < size; ++j) {
    for (int i = 0; i <= j; ++i) {
      const auto w = make_vector<size>([&](int k) { return T(Dual<double, 1>(model.weights()[k], k - i), k - j); });
      const T y = TestType::evaluate(w.data(), convert<T>(x)).dot(convert<T>(seed));
      REQUIRE(abs(local.gradients().row(j).dot(seed) - y.tangent[0].value) < 1e-12);
      REQUIRE(abs(sum(i, j) - 1 - y.tangent[0].tangent[0]) < 1e-12);
    }
  }
}

TEMPLATE_TEST_CASE("with default options every trainer learns, and none diverges", "", Small, TwoOutputs) {
  using S = typename TestType::Scalar;
  for_all_trainers(random_network<TestType>(2), {}, [](auto& trainer) {
    const int count = trainer.rule().name == "full_memory" || trainer.rule().name == "newton" ? 120 : 600;
    for (const double scale : {1e-3, 1.0, 1e2, 1e4}) {
      for (const auto& [bias, burst] : {std::pair(0.0, 0.0), std::pair(3.0, 0.0), std::pair(0.0, 100.0)}) {
        INFO("scale " << scale << ", bias " << bias << ", burst " << burst);
        Random random(3);
        trainer.reset();
        double untrained = 0;
        double disturbance = 0;
        double error = 0;
        const TestType first = trainer.model();
        for (int i = 0; i < count; ++i) {
          const auto [x, y] = draw<TestType>(random, scale);
          const auto noise =
              OutputOf<TestType>::Constant(static_cast<S>(bias + (i % 50 > 44 ? burst : 0.01) * random.normal()))
                  .eval();
          const auto update = trainer.update(x, y + noise);
          REQUIRE(update.status);
          untrained += (y - first(x)).squaredNorm();
          disturbance += noise.squaredNorm();
          error += (update.error - noise).squaredNorm();
        }
        const bool easy = scale == 1 && bias + burst == 0;
        CHECK(error < (easy ? 0.25 * untrained : 2 * (untrained + disturbance)));
      }
    }
  });
}

TEMPLATE_TEST_CASE("every trainer refuses bad samples, never allocates, and resumes exactly", "", Small, TwoOutputs) {
  using S = typename TestType::Scalar;
  for_all_trainers(random_network<TestType>(4), {.forgetting = 0.99, .memory = 3}, [](auto& trainer) {
    auto resumed = std::remove_reference_t<decltype(trainer)>(random_network<TestType>(5), {.rate = 1});
    Random random(6);
    const auto feed = [&](auto&... each) {
      for (int i = 0; i < 20; ++i) {
        const auto [x, y] = draw<TestType>(random);
        (each.update(x, y), ...);
      }
    };
    CHECK(allocations_in([&] { feed(trainer); }) == 0);
    hinf::Checkpoint saved = trainer.checkpoint();
    REQUIRE(resumed.restore(saved));

    const OutputOf<TestType> ones = OutputOf<TestType>::Ones();
    CHECK(fails_with(trainer.update({not_a_number, 0}, ones).status, "the input is not finite"));
    CHECK(fails_with(trainer.update({0, infinity}, ones).status, "the input is not finite"));
    CHECK(fails_with(trainer.update({1, 1}, ones * static_cast<S>(infinity)).status, "the measured output"));
    CHECK(fails_with(trainer.update({1, 1}, ones * std::numeric_limits<S>::max()).status, "overflows"));
    CHECK(fails_with(trainer.update(Eigen::VectorXd::Ones(3), ones).status, "has 3 entries"));
    saved.vector = Eigen::VectorXd::Ones(99);
    CHECK_FALSE(resumed.restore(saved));
    saved.weights[0] = not_a_number;
    CHECK(fails_with(resumed.restore(saved), "not finite"));
    saved.rule = "another";
    CHECK(fails_with(resumed.restore(saved), "rule is another"));

    feed(trainer, resumed);
    CHECK(trainer.samples() == 40);
    CHECK(trainer.weights() == resumed.weights());
    resumed.reset();
    CHECK(resumed.weights() == random_network<TestType>(4).weights());
  });
}

TEST_CASE("the matrices of a 193-weight network are on the heap") {
  const auto model = random_network<Mlp<double, Layers<4, 32, 1>>>(7);
  const auto check = [](auto trainer) {
    STATIC_REQUIRE(sizeof(trainer) < 16384);
    const double before = abs(1 - trainer.predict({1, 0, -1, 0})[0]);
    CHECK(allocations_in([&] { trainer.update({1, 0, -1, 0}, 1); }) == 0);
    CHECK(abs(1 - trainer.predict({1, 0, -1, 0})[0]) < before);
  };
  check(hinf::gauss_newton(model));
  check(hinf::accumulated_newton(model));
}

TEST_CASE("no update of a ReLU network makes its own sample's error larger") {
  auto trainer = hinf::backprop(random_network<Mlp<double, Layers<2, 4, 4, 1>, Relu>>(9));
  Random random(10);
  for (int i = 0; i < 500; ++i) {
    const Eigen::Vector2d x = normal_matrix(random, 2, 1);
    const double d = (i % 50 == 0 ? 1e3 : 1) * random.normal();
    const double before = abs(trainer.update(x, d).error[0]);
    REQUIRE(abs(d - trainer.predict(x)[0]) <= before * (1 + 1e-9));
  }
}

TEST_CASE("nothing is promised for a network") {
  const auto model = random_network<Small>(8);
  const Eigen::MatrixXf inputs = Eigen::MatrixXf::Ones(2, 1);
  CHECK(fails_with(hinf::rate_bound(model, inputs).status(), "no known bound"));
  auto trainer = hinf::backprop(model, {.rate = 1e3, .cap = 1});
  hinf::Certificate certificate(model, 1e-6);
  CHECK(certificate.update(trainer, {1, 1}, 0.5).rate == Approx(*hinf::local_rate_bound(model, inputs)));
  CHECK(fails_with(certificate.status(), "curvature has no known bound"));
  CHECK(fails_with(hinf::backprop(Small()).update({1, 1}, 1).status, "call randomise"));
}
