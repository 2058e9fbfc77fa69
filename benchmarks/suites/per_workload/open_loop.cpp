// The best control sequences from the judged starts.

#include <costate/optimal/open_loop.hpp>

#include "support/chosen_workload.hpp"

using namespace costate;

int main(int count, char** words) {
  const bench::Arguments arguments(count, words, {}, {{"--seeds", "1"}});
  const auto problem = workload::problem();
  const bench::Judge judge(problem);
  for (int seed = 0; seed < arguments.count("--seeds"); ++seed) {
    const Stopwatch clock;
    const auto solution = solve_open_loop(problem, judge.scenarios, {.seed = static_cast<std::uint64_t>(seed)});
    const double seconds = clock.seconds();
    if (!solution) bench::fail(std::string(solution.status.message()));
    bench::print({{"case", bench::workload_name},
                  {"seed", seed},
                  {"gap_percent", judge.gap_percent(solution.mean_cost())},
                  {"seconds", seconds}});
  }
}
