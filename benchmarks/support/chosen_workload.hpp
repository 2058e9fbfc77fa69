#pragma once

#include <fstream>

#include WORKLOAD_HEADER
#include "support/harness.hpp"

// The workload that this program was built for, and the starts and optimal costs that judge it.

#define COSTATE_SPELL(name) #name
#define COSTATE_SPELL_VALUE(name) COSTATE_SPELL(name)

namespace workload = workloads::WORKLOAD;

namespace bench {

inline const std::string workload_name = COSTATE_SPELL_VALUE(WORKLOAD);

template <costate::ControlProblem P>
struct Judge {
  explicit Judge(const P& /*problem*/) {
    const Json optimum =
        Json::parse(std::ifstream(COSTATE_SOURCE_DIR "/benchmarks/peers/optima.json")).at(workload_name);
    optimal_cost = optimum.at("mean_cost");
    target_gap_percent = optimum.at("target_gap_percent");
    for (const std::vector<double> numbers : optimum.at("starts")) {  // the state, then the reference
      auto& scenario = scenarios.emplace_back();
      std::copy_n(numbers.begin(), P::states, scenario.start.data());
      std::copy_n(numbers.begin() + P::states, P::reference_size, scenario.reference.data());
    }
  }

  [[nodiscard]] double gap_percent(double mean_cost) const { return 100 * (mean_cost / optimal_cost - 1); }

  std::vector<typename P::ScenarioType> scenarios;
  double optimal_cost, target_gap_percent;
};

}  // namespace bench
