#include <costate/hinf/backprop.hpp>
#include <costate/system/linear.hpp>

#include "plants.hpp"
#include "support/allocations.hpp"

using namespace costate;

namespace {

const DiscreteLinear<2, 1> resonator(Eigen::Matrix2d{{0.95, 0.2}, {-0.2, 0.9}}, Eigen::Vector2d(0.05, 0.3));
const auto blank = identify::narx<1, 1, identify::Lags{2, 2}>(0.1);
const identify::Options one_thread{.threads = 1};

identify::Recording run(int samples, double noise, std::uint64_t seed) {
  Random random(seed);
  return record<1>(resonator, {0, 0}, samples, 1, noise, random);
}

}  // namespace

TEST_CASE("a linear plant is recovered in any units, and the model steps as the plant does") {
  const auto [unit, offset] = GENERATE(std::pair(1.0, 0.0), std::pair(1e-4, 0.0), std::pair(1e4, 3e5));
  const auto in_units = [unit = unit, offset = offset](identify::Recording data) {
    data.outputs = unit * data.outputs.array() + offset;
    data.inputs /= unit;
    return data;
  };
  auto model = blank;
  REQUIRE(identify::fit(model, in_units(run(300, 0, 1)), one_thread).status);
  const identify::Recording test = in_units(run(200, 0, 2));
  CHECK(identify::errors(model, test)->free_run[0] < 1e-6 * unit);
  CHECK(period_of(model) == 0.1);

  State<decltype(model)> x = model.steady_state(offset, 0);
  for (Index k = 0; k + 1 < 200; ++k) x = next_state(model, x, Vector<double, 1>(test.inputs.col(k)));
  CHECK(abs(x[0] - test.outputs(199)) < 1e-5 * unit);
}

TEST_CASE("refinement removes the bias that measurement noise gives a one-step fit") {
  const identify::Recording noisy = run(3000, 0.2, GENERATE(1U, 2U, 3U));
  auto rough = blank;
  auto refined = blank;
  REQUIRE(identify::fit(rough, noisy, {.max_horizon = 0}).status);
  const identify::Summary summary = identify::fit(refined, noisy, one_thread);
  CHECK(summary.horizon == 512);
  CHECK(summary.errors.free_run[0] == Approx(0.2).epsilon(0.1));
  const identify::Recording clean = run(1000, 0, 9);
  CHECK(identify::errors(rough, clean)->free_run[0] > 0.3);
  CHECK(identify::errors(refined, clean)->free_run[0] < 0.05);
}

TEST_CASE("the sweep gives the simulation error and its gradient") {
  const std::array<identify::Recording, 2> runs{run(9, 0.1, 1), run(7, 0.1, 2)};
  auto model = blank;
  model.network.weights() << 0.1, -0.4, 0.2, 0.3, 0.05;
  model.scaled = true;
  const auto transitions = identify::detail::transitions_of(runs, 2);
  identify::detail::SimulationError<decltype(model)> error(transitions, 4, 1);
  const auto by_simulation = [&](const auto& candidate) {
    double squares = 0;
    Index count = 0;
    for (const identify::Recording& each : runs) {
      for (Index first = 0; first + 2 < each.outputs.cols(); ++first) {
        const Index length = min(each.outputs.cols() - first, Index{6});
        const identify::Recording part{each.inputs.middleCols(first, length), each.outputs.middleCols(first, length)};
        squares += (*identify::free_run(candidate, part) - part.outputs).squaredNorm();
        count += length - 2;
      }
    }
    return squares / static_cast<double>(count);
  };
  Eigen::VectorXd gradient;
  CHECK(error.value(identify::detail::Replay<decltype(model)>::policy(model), gradient) ==
        Approx(by_simulation(model)).epsilon(1e-12));
  for (Index j = 0; j < gradient.size(); ++j) {
    auto up = model;
    auto down = model;
    up.network.weights()[j] += 1e-6;
    down.network.weights()[j] -= 1e-6;
    CHECK(gradient[j] == Approx((by_simulation(up) - by_simulation(down)) / 2e-6).margin(1e-8));
  }
}

TEST_CASE("an unstable plant is identified under feedback, from short simulations") {
  Random random(1);
  identify::Recording data{Eigen::MatrixXd(1, 2000), Eigen::MatrixXd(1, 2000)};
  double x = 0;
  for (Index k = 0; k < 2000; ++k) {
    data.outputs(k) = x + 0.01 * random.normal();
    data.inputs(k) = -0.7 * data.outputs(k) + random.normal();
    x = 1.2 * x + data.inputs(k);
  }
  auto model = identify::state_space<1, 1>();
  const identify::Summary summary = identify::fit(model, data, one_thread);
  CHECK(summary.horizon < 64);
  CHECK(linearise(model, {0}, {0}).A(0) == Approx(1.2).margin(2e-3));

  data.inputs = -0.7 * data.outputs;
  CHECK(fails_with(identify::fit(model, data).status, "add a probing signal"));
}

TEST_CASE("bad recordings are refused by name, and the model is kept") {
  const identify::Recording good = run(100, 0.01, 1);
  auto model = blank;
  CHECK(fails_with(identify::errors(model, good).status(), "fit it first"));
  REQUIRE(identify::fit(model, good, one_thread).status);
  const Eigen::MatrixXd before = *identify::one_step(model, good);
  const auto refused = [&](const identify::Recording& data, std::string_view words) {
    return fails_with(identify::fit(model, data).status, words);
  };
  identify::Recording holed = good;
  holed.outputs(17) = not_a_number;
  CHECK(refused(holed, "output of sample 17 is not finite"));
  CHECK(refused({good.inputs.transpose(), good.outputs.transpose()}, "each sample is a column"));
  CHECK(refused({good.inputs.leftCols(50), good.outputs}, "number of inputs is 50"));
  CHECK(refused({Eigen::MatrixXd::Ones(1, 100), good.outputs}, "input 0 never changes"));
  CHECK(refused({good.inputs, Eigen::MatrixXd::Ones(1, 100)}, "no output ever changes"));
  CHECK(refused({good.inputs, 1e200 * good.outputs}, "overflow"));
  CHECK(refused(run(2, 0, 1), "one prediction takes 3"));
  CHECK(refused(run(8, 0, 1), "this model needs 10"));
  CHECK(fails_with(identify::fit(model, std::vector{good, holed}).status, "in recording 1"));
  CHECK(fails_with(identify::fit(model, std::vector<identify::Recording>()).status, "no recordings"));
  CHECK(fails_with(identify::fit(model, good, {.decay = -1}).status, "decay is -1"));
  CHECK(*identify::one_step(model, good) == before);
}

TEST_CASE("a stream scales itself, tracks a change, survives a bad sample and resumes exactly") {
  auto stream =
      identify::stream(blank, [](const auto& network) { return hinf::gauss_newton(network, {.forgetting = 0.98}); });
  identify::Recording data = run(2000, 0, 1);
  data.outputs = 1e-3 * data.outputs.array() + 300;
  data.inputs.rightCols(1000) *= 2;  // the plant's gain halves
  const auto feed = [&](auto& target, Index first, Index end) {
    double last = 0;
    for (Index k = first; k < end; ++k) last = target.update(data.outputs(k), data.inputs(k)).error[0];
    return last;
  };
  feed(stream, 0, 50);
  CHECK(fails_with(stream.model().validate(), "no data"));
  CHECK(allocations_in([&] { feed(stream, 50, 1000); }) == 0);
  CHECK(abs(stream.predict()[0] - data.outputs(1000)) < 1e-9);

  identify::Stream resumed(stream.model(), stream.trainer(), stream.state());
  CHECK(abs(feed(stream, 1000, 1010)) > 1e-6);
  feed(resumed, 1000, 1010);
  CHECK(fails_with(stream.update(not_a_number, 0).status, "the output is not finite"));
  CHECK(stream.model().network.weights() == resumed.model().network.weights());
  CHECK_FALSE(stream.update(data.outputs(1011), data.inputs(1011)).learnt);
  CHECK(abs(feed(stream, 1012, 2000)) < 1e-9);
}

TEST_CASE("any trainer can make the one-step fit") {
  auto model = blank;
  const auto lms = [](const auto& network) { return hinf::backprop(network); };
  REQUIRE(identify::fit(model, run(500, 0, 1), {.updates = 20000, .max_horizon = 0}, lms).status);
  CHECK(identify::errors(model, run(500, 0, 2))->free_run[0] < 1e-3);
}
