#include "reference.hpp"
#include "trainers.hpp"

using namespace costate;

namespace {

template <hinf::Trainer T>
void check_run(T trainer, const reference::Run& expected) {
  INFO(trainer.rule().name);
  for (std::size_t i = 0; i < expected.errors.size(); ++i) {
    const auto update = trainer.update({reference::inputs[2 * i], reference::inputs[2 * i + 1]}, reference::outputs[i]);
    REQUIRE(update.status);
    CHECK(abs(update.error[0] - expected.errors[i]) < 1e-12);
    CHECK(abs(trainer.weights()[0] - expected.weights[2 * i]) < 1e-12);
    CHECK(abs(trainer.weights()[1] - expected.weights[2 * i + 1]) < 1e-12);
    CHECK_FALSE(update.guarded);
  }
}

/// Runs (11) on a counter-example, and returns its gain. `slope(x w)` is g′, for the residual.
template <ParametricModel Model>
double gain_of(Model model, const reference::CounterExample& example, double (*slope)(double)) {
  model.weights()[0] = example.first_weight;
  auto trainer = hinf::full_memory(model, {.rate = example.rate, .guard = false});
  model.weights()[0] = example.true_weight;
  hinf::EnergyMeter meter(example.rate, example.true_weight - example.first_weight);
  std::vector<double> errors;
  for (std::size_t i = 0; i < example.inputs.size(); ++i) {
    const auto update = trainer.update(example.inputs[i], example.outputs[i]);
    REQUIRE(update.status);
    meter.add(update, example.outputs[i] - model(Vector<double, 1>(example.inputs[i]))[0]);
    errors.push_back(update.error[0]);
    const double w = trainer.weights()[0];
    double residual = w - example.first_weight;
    for (std::size_t j = 0; j <= i; ++j)
      residual -= example.rate * errors[j] * example.inputs[j] * slope(example.inputs[j] * w);
    CHECK(abs(residual) < 1e-12);
    if (std::cmp_less(i, example.unique_roots)) CHECK(abs(w - example.weights[i]) < 1e-10);
  }
  return meter.gain();
}

double tanh_slope(double z) { return 1 - square(tanh(z)); }

}  // namespace

TEST_CASE("every trainer reproduces its printed recursion") {
  const auto neuron = tanh_neuron<2>({0.2, -0.1});
  const bool guard = GENERATE(false, true);  // no guard has cause to act on this run
  hinf::Options options{.rate = 0.4, .guard = guard};
  check_run(hinf::backprop(neuron, options), reference::backprop);
  check_run(hinf::second_order(neuron, options), reference::second_order);
  check_run(hinf::accumulated_newton(neuron, options), reference::accumulated_newton);
  check_run(hinf::newton(neuron, options), reference::newton);
  for (const hinf::Solver solver : {hinf::Solver::damped_newton, hinf::Solver::fixed_point}) {
    options.solver = solver;
    check_run(hinf::full_memory(neuron, options), reference::full_memory);
    for (const auto& [memory, run] : {std::pair(0, reference::backprop), std::pair(1, reference::memory_1),
                                      std::pair(3, reference::memory_3), std::pair(8, reference::full_memory)}) {
      options.memory = memory;
      check_run(hinf::finite_memory(neuron, options), run);
    }
  }
}

TEST_CASE("Theorem 1 fails on a neuron") {
  const auto neuron = tanh_neuron<1>({0});
  const auto sine = function_model<1, 1>([](const auto& w, const auto& x) { return sin(w[0] * x[0]); }, {0});
  CHECK(abs(gain_of(neuron, reference::tanh_4, tanh_slope) - reference::tanh_4.gain) < 1e-10);
  CHECK(abs(gain_of(neuron, reference::tanh_3, tanh_slope) - reference::tanh_3.gain) < 1e-10);
  CHECK(abs(gain_of(sine, reference::sin_3, [](double z) { return cos(z); }) - reference::sin_3.gain) < 1e-10);
  CHECK(gain_of(neuron, reference::tanh_noise_free, tanh_slope) > 1);
}

TEST_CASE("Theorem 1 fails for every estimator") {
  const auto model = function_model<1, 1>(
      [](const auto& w, const auto& x) { return select(x[0] < 1.5, cos(w[0]), 2 * sin(w[0] / 2)); }, {0});
  const hinf::Disturbance truth{Vector<double, 1>(pi / 2), Eigen::MatrixXd::Zero(1, 2)};
  const auto meter =
      hinf::measure_gain(hinf::backprop(model, {.rate = 0.9, .guard = false}), Eigen::RowVector2d(1, 2), truth);
  CHECK(abs(meter->gain() - 1.09426878333725) < 1e-10);
}

TEST_CASE("fixed-point iteration says when it fails, where damped Newton succeeds") {
  auto plain =
      hinf::full_memory(tanh_neuron<1>({1.7}), {.rate = 0.9, .guard = false, .solver = hinf::Solver::fixed_point});
  auto damped = hinf::full_memory(tanh_neuron<1>({1.7}), {.rate = 0.9, .guard = false});
  Status last;
  for (int i = 0; i < 40; ++i) {
    CHECK(damped.update(1, 0.5));
    const double before = plain.weights()[0];
    last = plain.update(1, 0.5).status;
    if (!last) CHECK(plain.weights()[0] == before);
  }
  CHECK(fails_with(last, "(11) was not solved"));
}

TEST_CASE("Theorem 3: for small disturbances backpropagation has the gain of LMS on the gradients") {
  Random random(3);
  const Eigen::MatrixXd inputs = normal_matrix(random, 2, 30);
  const auto neuron = tanh_neuron<2>({0.9, -0.7});
  const auto trainer = hinf::backprop(neuron, {.rate = 0.99 * *hinf::rate_bound(neuron, inputs), .guard = false});
  Eigen::MatrixXd gradients = inputs;
  for (Index i = 0; i < inputs.cols(); ++i) gradients.col(i) *= tanh_slope(neuron.weights().dot(inputs.col(i)));
  const double linearised = hinf::worst_case(hinf::lms<2>(trainer.options()), gradients)->gain;
  CHECK(linearised < 1);
  for (const double size : {1e-1, 1e-2, 1e-3}) {
    const auto worst = hinf::search_disturbance(trainer, inputs, {.runs = 2000, .max_energy = square(size)});
    CHECK(worst->gain < linearised + size);
    CHECK(worst->gain > 0.95 * linearised);
  }
}

TEST_CASE("the search finds a counter-example to Theorem 1, and reports its true gain") {
  const auto trainer = hinf::full_memory(tanh_neuron<1>({1.6}), {.rate = 0.9, .guard = false});
  const Eigen::MatrixXd inputs = Eigen::MatrixXd::Ones(1, 4);
  const auto worst = hinf::search_disturbance(trainer, inputs);
  CHECK(worst->gain >= reference::tanh_4.gain);
  CHECK(hinf::measure_gain(trainer, inputs, worst->disturbance)->gain() == worst->gain);
}

TEST_CASE("the certificate passes a neuron at a small rate, and never passes a violation") {
  Random random(4);
  int certified = 0;
  int violations = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const bool gentle = trial % 3 == 0;
    const double rate = gentle ? 0.01 : random.uniform(0.85, 1);
    const bool saturated = trial % 3 == 1;  // where the counter-examples are
    const double first = saturated ? random.uniform(1.5, 2) : random.uniform(-2, 2);
    const double truth = saturated ? random.uniform(0, 0.6) : random.uniform(-2, 2);
    auto trainer = hinf::full_memory(tanh_neuron<1>({first}), {.rate = rate, .guard = false});
    hinf::Certificate certificate(trainer.model(), rate);
    // The data could have come from any weight: keep the surplus of error energy for a grid of them.
    const Eigen::ArrayXd weights = Eigen::ArrayXd::LinSpaced(201, -5, 5);
    Eigen::ArrayXd surplus = -(weights - first).square() / rate;
    for (int i = 0; i < 12; ++i) {
      const double x = random.uniform(0.95, 1);
      const double d = tanh(truth * x) + 0.1 * random.normal();
      const double prediction = trainer.predict(x)[0];
      REQUIRE(certificate.update(trainer, x, d));
      for (Index j = 0; j < weights.size(); ++j)
        surplus[j] += square(tanh(weights[j] * x) - prediction) - square(d - tanh(weights[j] * x));
      REQUIRE(certificate.margin() <= -surplus.maxCoeff());
      violations += surplus.maxCoeff() > 0 ? 1 : 0;
      certified += !gentle && certificate.certified() ? 1 : 0;
      if (gentle) REQUIRE(certificate.status());
    }
  }
  CHECK(violations > 100);
  CHECK(certified > 100);
}

TEST_CASE("a user's function gets exact second derivatives, and cannot be thrown into overflow") {
  const auto model =
      function_model<2, 1, float>([](const auto& w, const auto& x) { return w[0] * exp(w[1] * x[0]); }, {2, 0.5});
  Linearisation<std::remove_const_t<decltype(model)>> local;
  const Vector<float, 1> x(2);
  Eigen::MatrixXf hessian = Eigen::MatrixXf::Zero(2, 2);
  CHECK(local.at(model, x)[0] == Approx(2 * exp(1.0)));
  local.add_hessian(model, x, Vector<float, 1>(3), hessian);
  CHECK(relative_error(local.gradients(), Eigen::Vector2d(1, 4) * exp(1.0)) < 1e-6);
  CHECK(relative_error(hessian, Eigen::Matrix2d{{0, 6}, {0, 24}} * exp(1.0)) < 1e-6);

  auto trainer = hinf::backprop(model);
  CHECK(trainer.update(1, 1e4).guarded);
  for (int i = 0; i < 200; ++i) REQUIRE(trainer.update(1, 3));
  CHECK(trainer.predict(1)[0] == Approx(3).margin(1e-3));
}
