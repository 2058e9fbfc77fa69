// The online trainers' time a sample, against liquid-dsp and JAX, and identification of a measured plant.

#include <complex>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <unistd.h>

#include <costate/hinf.hpp>
#include <costate/identify.hpp>

#ifdef COSTATE_HAS_LIQUID
#include <liquid/liquid.h>
// Version 1.5 marks eqlms_rrrf_push as deprecated, with a note that was meant for the function declared before it.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif

#include "support/harness.hpp"

namespace {

using namespace costate;
using bench::Json;
using Net = Mlp<float, Layers<4, 16, 1>>;

constexpr Index record_length = 4096;
constexpr double rate = 0.05;

/// A white signal, whose windows are the regressors, and a noisy response to each window.
struct Record {
  Record(int taps, bool linear) : signal(record_length + taps), response(record_length) {
    Random random(1);
    for (float& value : signal) value = static_cast<float>(random.normal());
    const Eigen::VectorXf filter = signal.tail(taps).normalized();
    for (Index i = 0; i < record_length; ++i) {
      const float clean = filter.dot(signal.segment(i, taps));
      response[i] = (linear ? clean : std::sin(clean)) + static_cast<float>(0.05 * random.normal());
    }
  }

  Eigen::VectorXf signal, response;
};

/// One pass over the record. Returns the mean squared error.
template <hinf::Trainer T>
double pass(T& trainer, const Record& record, Index count = record_length) {
  float squares = 0;
  for (Index i = 0; i < count; ++i) {
    const auto update = trainer.update(record.signal.segment<T::inputs>(i), record.response[i]);
    if (!update) bench::fail(std::string(update.status.message()));
    squares += update.error.squaredNorm();
  }
  return squares / static_cast<double>(count);
}

double ns_per_sample(const std::invocable auto& work, Index count = record_length) {
  return 1e9 * bench::median_seconds(work, 0.2) / static_cast<double>(count);
}

/// Times a trainer that goes on learning. `slowdown` compares the last tenth of `samples` updates with the first.
template <hinf::Trainer T>
Json time_trainer(const std::string& name, T trainer, const Record& record, Index samples,
                  Index count = record_length) {
  double squares = 0;
  std::vector<double> times;
  for (Index done = 0; done < samples || times.size() < 10; done += count) {
    times.push_back(1e9 * bench::seconds_of([&] { squares = pass(trainer, record, count); }) /
                    static_cast<double>(count));
  }
  const auto tenth = std::ssize(times) / 10;
  return {{"case", name},
          {"ns_per_sample", bench::median(times)},
          {"peer_ns_per_sample", nullptr},
          {"rmse", std::sqrt(squares)},
          {"samples", trainer.samples()},
          {"slowdown",
           bench::median({times.end() - tenth, times.end()}) / bench::median({times.begin(), times.begin() + tenth})}};
}

#ifdef COSTATE_HAS_LIQUID
/// Adds the time of one of liquid-dsp's equalisers, which keep their own window of the signal.
void add_liquid(Json& result, const Record& record, auto create, auto push, auto execute, auto adapt, auto destroy) {
  const Index taps = record.signal.size() - record_length;
  auto* const filter = create(nullptr, static_cast<unsigned>(taps));
  float squares = 0;
  result["peer_ns_per_sample"] = ns_per_sample([&] {
    squares = 0;
    for (Index i = 0; i + 1 < taps; ++i) push(filter, record.signal[i]);
    for (Index i = 0; i < record_length; ++i) {
      float prediction = 0;
      push(filter, record.signal[i + taps - 1]);
      execute(filter, &prediction);
      adapt(filter, record.response[i], prediction);
      squares += square(record.response[i] - prediction);
    }
  });
  result["peer_rmse"] = std::sqrt(squares / record_length);
  destroy(filter);
}
#endif

template <int Taps>
void lms_case(const bench::Arguments& arguments) {
  const std::string name = "lms" + std::to_string(Taps);
  if (!arguments.wants(name)) return;
  const Record record(Taps, true);
  Json result = time_trainer(name, hinf::lms<Taps, float>(), record, arguments.count("--samples"));
#ifdef COSTATE_HAS_LIQUID
  add_liquid(result, record, eqlms_rrrf_create, eqlms_rrrf_push, eqlms_rrrf_execute, eqlms_rrrf_step,
             eqlms_rrrf_destroy);
#endif
  bench::print(result);
}

template <int Taps>
void rls_case(const bench::Arguments& arguments) {
  const std::string name = "rls" + std::to_string(Taps);
  if (!arguments.wants(name)) return;
  const Record record(Taps, true);
  Json result = time_trainer(name, hinf::rls<Taps, float>({.forgetting = 0.99}), record, arguments.count("--samples"));
#ifdef COSTATE_HAS_LIQUID
  add_liquid(result, record, eqrls_rrrf_create, eqrls_rrrf_push, eqrls_rrrf_execute, eqrls_rrrf_step,
             eqrls_rrrf_destroy);
#endif
  bench::print(result);
}

/// Runs the JAX peer on the same weights and samples, if COSTATE_PEER_PYTHON names its interpreter.
template <hinf::Trainer T>
void add_jax(Json& result, T trainer, const Record& record) {
  const char* const python = std::getenv("COSTATE_PEER_PYTHON");
  if (python == nullptr || *python == '\0') return;
  const auto list = [](const auto& values) { return std::vector<float>(values.begin(), values.end()); };
  Json job{{"weights", list(trainer.weights())},
           {"outputs", list(record.response)},
           {"rate", rate},
           {"cap", trainer.options().cap}};
  for (Index i = 0; i < record_length; ++i) job["inputs"].push_back(list(record.signal.segment<T::inputs>(i)));
  const auto path = std::filesystem::temp_directory_path() / ("costate_estimate_" + std::to_string(getpid()) + ".json");
  std::ofstream(path) << job;

  // Paths go through the environment, so that the shell never parses them.
  setenv("COSTATE_PEER_SCRIPT", COSTATE_SOURCE_DIR "/benchmarks/peers/estimate_peer.py", 1);
  setenv("COSTATE_PEER_JOB", path.c_str(), 1);
  const std::string name = result["case"];
  std::FILE* const peer =
      popen((R"("$COSTATE_PEER_PYTHON" "$COSTATE_PEER_SCRIPT" )" + name + R"( "$COSTATE_PEER_JOB")").c_str(), "r");
  if (peer == nullptr) bench::fail("the JAX peer could not be started");
  const Json answer = Json::parse(peer, nullptr, false);
  const bool ran = pclose(peer) == 0 && answer.is_object();
  std::filesystem::remove(path);
  if (!ran) bench::fail("the JAX peer failed under " + std::string(python));

  pass(trainer, record);
  const std::vector<float> weights = answer["weights"];
  result["peer_ns_per_sample"] = answer["ns_per_sample"];
  result["peer_weight_difference"] = (trainer.weights() - Eigen::VectorXf::Map(weights.data(), T::weight_count)).norm();
}

void network_cases(const bench::Arguments& arguments) {
  const Record record(Net::inputs, false);
  const Index samples = arguments.count("--samples");
  Random random(2);
  Net net;
  net.randomise(random);
  const auto with_peer = [&](const auto& trainer) {
    const std::string name(trainer.rule().name);
    if (!arguments.wants(name)) return;
    Json result = time_trainer(name, trainer, record, samples);
    add_jax(result, trainer, record);
    bench::print(result);
  };
  with_peer(hinf::backprop(net, {.rate = rate}));
  with_peer(hinf::second_order(net, {.rate = rate}));

  // These have no peer, and cost more, so they run for a fraction of the samples.
  const auto alone = [&](const auto& trainer, Index share) {
    const std::string name(trainer.rule().name);
    if (arguments.wants(name)) bench::print(time_trainer(name, trainer, record, samples / share, 256));
  };
  alone(hinf::gauss_newton(net), 100);
  alone(hinf::accumulated_newton(net), 1000);
  alone(hinf::finite_memory(net), 1000);
}

/// The columns of a CSV file with one line of names: training input, test input, training output, test output.
Eigen::MatrixXd read_columns(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) bench::fail("tanks needs --data FILE, and '" + path + "' cannot be read");
  std::vector<double> values;
  for (int number = 2; std::getline(file, line); ++number) {
    std::ranges::replace(line, ',', ' ');
    if (line.find_first_not_of(" \r") == std::string::npos) continue;
    std::istringstream fields(line);
    for (int column = 0; column < 4; ++column) {
      if (!(fields >> values.emplace_back()))
        bench::fail(path + ", line " + std::to_string(number) + ": four numbers are needed");
    }
  }
  return Eigen::MatrixXd::Map(values.data(), 4, std::ssize(values) / 4);
}

/// The cascaded tanks of M. Schoukens, P. Mattsson, T. Wigren and J.-P. Noël (DOI 10.4121/12960104.v1), in volts at
/// 4 s a sample. The fit has the default options and sees the training columns alone.
void tanks_case(const bench::Arguments& arguments) {
  const Eigen::MatrixXd columns = read_columns(arguments.text("--data"));
  const identify::Recording training{columns.row(0), columns.row(2)};
  const identify::Recording test{columns.row(1), columns.row(3)};
  std::vector<double> one_step, free_run, seconds;
  for (int seed = 0; seed < arguments.count("--seeds"); ++seed) {
    auto model = identify::narx<1, 1, identify::Lags{12, 12}, 16>(4);
    seconds.push_back(bench::seconds_of([&] {
      const auto summary = identify::fit(model, training, {.seed = static_cast<std::uint64_t>(seed)});
      if (!summary) bench::fail(std::string(summary.status.message()));
    }));
    const auto errors = identify::errors(model, test);
    if (!errors) bench::fail(std::string(errors.status().message()));
    one_step.push_back(errors->one_step[0]);
    free_run.push_back(errors->free_run[0]);
  }
  bench::print({{"case", "tanks"},
                {"one_step_rmse", bench::median(one_step)},
                {"free_run_rmse", bench::median(free_run)},
                {"seconds", bench::median(seconds)},
                {"one_step_by_seed", one_step},
                {"free_run_by_seed", free_run}});
}

}  // namespace

int main(int count, char** words) {
  const bench::Arguments arguments(count, words,
                                   {"lms8", "lms32", "lms128", "rls8", "rls32", "backprop", "second_order",
                                    "gauss_newton", "accumulated_newton", "finite_memory", "tanks"},
                                   {{"--samples", "10000000"}, {"--data", ""}, {"--seeds", "5"}});
  lms_case<8>(arguments);
  lms_case<32>(arguments);
  lms_case<128>(arguments);
  rls_case<8>(arguments);
  rls_case<32>(arguments);
  network_cases(arguments);
  if (arguments.names("tanks") || (arguments.wants("tanks") && !arguments.text("--data").empty()))
    tanks_case(arguments);
}
