// The time of one cost and gradient.

#include <costate/sweep/sweep.hpp>

#include "support/chosen_workload.hpp"
#include "support/peak.hpp"

using namespace costate;

template <Real S>
void measure(const char* scalar, int batch) {
  const auto problem = workload::problem();
  auto policy = workload::policy<S>(problem);
  Random random;
  policy.model.randomise(random, 0.01);
  const double peak = bench::peak_flops<S>();
  for (const int threads : {1, 2}) {
    Sweep<std::remove_const_t<decltype(problem)>, decltype(policy)> sweep(problem, threads);
    const double seconds = bench::median_seconds([&] {
      const BatchCost cost = sweep.cost_and_gradient(policy, batch, problem.draws(random));
      if (!cost) bench::fail(std::string(cost.status.message()));
    });
    const double per_step = seconds / batch / problem.horizon();
    bench::print({{"case", bench::workload_name},
                  {"scalar", scalar},
                  {"batch", batch},
                  {"threads", sweep.threads()},
                  {"ns_per_step", 1e9 * per_step},
                  {"peak_fraction", 6.0 * decltype(policy.model)::weight_count / per_step / (peak * sweep.threads())},
                  {"peak_gflops_per_core", peak / 1e9}});
  }
}

int main(int count, char** words) {
  const bench::Arguments arguments(count, words, {}, {{"--batch", "256"}});
  measure<float>("float", arguments.count("--batch"));
  measure<double>("double", arguments.count("--batch"));
}
