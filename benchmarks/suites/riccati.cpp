// The algebraic Riccati solvers, through the public call. peers/riccati_peer.py times SciPy and SLICOT on the same
// matrices, and `trace` shows that all find the same solution.

#include <benchmark/benchmark.h>
#include <costate/optimal/riccati.hpp>

#include "support/harness.hpp"

namespace {

/// Entries spread over (-1, 1) by a formula that the peer repeats.
Eigen::MatrixXd scattered(int rows, int columns, int salt) {
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&](Eigen::Index i, Eigen::Index j) {
    const Eigen::Index k = i * columns + j + salt;
    return static_cast<double>((k * k * k * 7919 + k * 104729) % 10007) / 5003.5 - 1;
  });
}

/// A few modes of each plant are unstable.
void time_case(const std::string& name, bool discrete, int states) {
  const int controls = std::max(states / 3, 1);
  const Eigen::MatrixXd a = scattered(states, states, 1) * (2 / std::sqrt(states));
  const Eigen::MatrixXd b = scattered(states, controls, 5000);
  const Eigen::MatrixXd q = Eigen::MatrixXd::Identity(states, states);
  const Eigen::MatrixXd r = Eigen::MatrixXd::Identity(controls, controls);
  const auto solve = [&] {
    return discrete ? costate::discrete_riccati(a, b, q, r) : costate::continuous_riccati(a, b, q, r);
  };
  const double seconds = bench::median_seconds([&] { benchmark::DoNotOptimize(solve()); });
  bench::print({{"case", name}, {"microseconds", 1e6 * seconds}, {"trace", solve()->P.trace()}});
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> cases{"discrete_4",   "discrete_12",   "discrete_50",
                                       "continuous_4", "continuous_12", "continuous_50"};
  const bench::Arguments arguments(count, words, cases);
  for (const std::string& name : cases) {
    if (arguments.wants(name))
      time_case(name, name.starts_with("discrete"), std::stoi(name.substr(name.find('_') + 1)));
  }
}
