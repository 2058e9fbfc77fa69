// The time of one policy call: the library's, the exported C's, and that of the same policy written by hand in Eigen.

#include <benchmark/benchmark.h>
#include <costate/io/export.hpp>

#include "support/chosen_workload.hpp"
#include "support/compiled_c.hpp"

using namespace costate;

namespace {

/// What a careful user would write for a network with two hidden layers: fixed sizes, and Eigen's own tanh.
template <TrainablePolicy Policy>
class PlainEigen {
  using S = typename Policy::Scalar;
  using Features = typename Policy::FeatureMap;
  static constexpr auto widths = Policy::ModelType::widths;
  static_assert(widths.size() == 4);

 public:
  explicit PlainEigen(const Policy& policy)
      : policy_(policy),
        w1_(policy.model.layer(0).leftCols(widths[0])),
        w2_(policy.model.layer(1).leftCols(widths[1])),
        w3_(policy.model.layer(2).leftCols(widths[2])),
        skip_(policy.model.layer(2).middleCols(widths[2], widths[0])),
        b1_(policy.model.layer(0).rightCols(1)),
        b2_(policy.model.layer(1).rightCols(1)),
        b3_(policy.model.layer(2).rightCols(1)) {}

  Vector<S, widths[3]> operator()(const Vector<S, Policy::states>& x,
                                  const Context<S, Policy::reference_size>& at) const {
    const Vector<S, widths[0]> z = (policy_.features(x, at) - policy_.input.offset).cwiseQuotient(policy_.input.unit);
    const Vector<S, widths[1]> h1 = (w1_ * z + b1_).array().tanh();
    const Vector<S, widths[2]> h2 = (w2_ * h1 + b2_).array().tanh();
    const Vector<S, widths[3]> y = w3_ * h2 + skip_ * z + b3_;
    return (policy_.output.offset + policy_.output.unit.cwiseProduct(y))
        .cwiseMax(policy_.limits.low)
        .cwiseMin(policy_.limits.high);
  }

 private:
  const Policy& policy_;
  Matrix<S, widths[1], widths[0]> w1_;
  Matrix<S, widths[2], widths[1]> w2_;
  Matrix<S, widths[3], widths[2]> w3_;
  Matrix<S, widths[3], widths[0]> skip_;
  Vector<S, widths[1]> b1_;
  Vector<S, widths[2]> b2_;
  Vector<S, widths[3]> b3_;
};

template <Real S>
void measure(const char* scalar) {
  const auto problem = workload::problem();
  auto policy = workload::policy<S>(problem);
  using Policy = decltype(policy);
  using X = Vector<S, Policy::states>;
  using U = Vector<S, Policy::controls>;
  using At = Context<S, Policy::reference_size>;
  Random random;
  policy.model.randomise(random, 0.3);

  constexpr int count = 10'000;
  std::vector<std::pair<X, At>> inputs;
  for (int i = 0; i < count; ++i) {
    const auto scenario = problem.draws(random)(i);
    inputs.emplace_back(convert<S>(scenario.start), At{i % problem.horizon(), 0, convert<S>(scenario.reference), {}});
  }

  const bench::CompiledC library(*c_source(policy), "-O2 -march=native -ffp-contract=fast");
  if (!library.passes_self_check()) bench::fail("the exported C fails its self-check");
  constexpr bool timed = has_feature<typename Policy::FeatureMap>(Feature::Kind::progress);
  const auto exported = [control = library.control<S, (Policy::reference_size > 0), timed>()](const X& x,
                                                                                              const At& at) {
    U u;
    control(x.data(), at.reference.data(), at.step, u.data());
    return u;
  };
  const PlainEigen<Policy> plain(policy);

  const auto difference = [&](const auto& other) {
    double most = 0;
    for (const auto& [x, at] : inputs)
      most = max(most, (other(x, at) - policy(x, at)).cwiseQuotient(policy.output.unit).cwiseAbs().maxCoeff());
    return most;
  };
  if (!(max(difference(exported), difference(plain)) < 100 * std::numeric_limits<S>::epsilon())) {
    bench::fail("the three forms of the policy disagree");
  }

  // The forms take turns, so that a slow spell of the machine falls on all of them.
  std::array<std::vector<double>, 3> times;
  const auto time = [&](std::vector<double>& samples, const auto& form) {
    samples.push_back(1e9 / count * bench::seconds_of([&] {
                        for (const auto& [x, at] : inputs) {
                          U u = form(x, at);
                          benchmark::DoNotOptimize(u);
                        }
                      }));
  };
  for (int round = 0; round < 51; ++round) {
    time(times[0], policy);
    time(times[1], exported);
    time(times[2], plain);
  }
  bench::print({{"case", bench::workload_name},
                {"scalar", scalar},
                {"ns_per_call", bench::median(times[0])},
                {"exported_ns_per_call", bench::median(times[1])},
                {"plain_eigen_ns_per_call", bench::median(times[2])},
                {"exported_difference", difference(exported)}});
}

}  // namespace

int main(int count, char** words) {
  const bench::Arguments arguments(count, words, {}, {{"--scalar", "float"}});
  const std::string& scalar = arguments.text("--scalar");
  if (scalar != "float" && scalar != "double") bench::fail("--scalar is '" + scalar + "', but must be float or double");
  scalar == "float" ? measure<float>("float") : measure<double>("double");
}
