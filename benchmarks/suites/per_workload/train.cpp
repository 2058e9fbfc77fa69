// Training with default options, judged on starts that it never sees.

#include <costate/ndo/train.hpp>

#include "support/chosen_workload.hpp"

using namespace costate;

int main(int count, char** words) {
  const bench::Arguments arguments(count, words, {}, {{"--seeds", "3"}});
  const auto problem = workload::problem();
  const bench::Judge judge(problem);
  for (int seed = 0; seed < arguments.count("--seeds"); ++seed) {
    const Stopwatch clock;
    auto policy = workload::policy<float>(problem);
    double judging = 0;
    double judged_cost = not_a_number;
    double gap = infinity;
    bench::Json seconds_to_target;
    const auto watch = [&](const ndo::Summary& progress) {
      if (std::exchange(judged_cost, progress.cost) == progress.cost) return;
      const double now = clock.seconds() - judging;
      judging += bench::seconds_of([&] {
        double sum = 0;
        for (const auto& scenario : judge.scenarios) sum += simulate(problem, shared(policy), scenario).cost;
        gap = judge.gap_percent(sum / static_cast<double>(judge.scenarios.size()));
      });
      if (seconds_to_target.is_null() && gap <= judge.target_gap_percent) seconds_to_target = now;
    };
    const ndo::Summary summary = ndo::train(problem, policy, {.seed = static_cast<std::uint64_t>(seed)}, watch);
    bench::print({{"case", bench::workload_name},
                  {"seed", seed},
                  {"gap_percent", gap},
                  {"seconds", clock.seconds() - judging},
                  {"seconds_to_target", seconds_to_target},
                  {"own_gap_percent", 100 * summary.gap},
                  {"iterations", summary.iterations},
                  {"escalations", summary.escalations},
                  {"stop", describe(summary.stop)},
                  {"status", summary.status.message()}});
  }
}
