// What communication adds to one cost and gradient on two ranks.

#include <costate/sweep/mpi.hpp>

#include "support/harness.hpp"
#include "workloads/quadrotor.hpp"

using namespace costate;

int main(int count, char** words) {
  const bench::Arguments arguments(count, words, {});
  MPI_Init(&count, &words);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (const int horizon : {1, 100}) {  // at one step, nearly all the difference is communication
    const auto problem = workloads::quadrotor::problem().horizon(horizon);
    auto policy = workloads::quadrotor::policy<float>(problem);
    Random random;
    policy.model.randomise(random, 0.01);
    const auto median_time = [&](auto& sweep, int batch) {
      std::vector<double> times(300);
      for (double& time : times) {
        time = bench::seconds_of(
            [&] { static_cast<void>(sweep.cost_and_gradient(policy, batch, problem.draws(random))); });
      }
      return bench::median(times);
    };
    Sweep<std::remove_const_t<decltype(problem)>, decltype(policy)> alone(problem, 1);
    DistributedSweep<std::remove_const_t<decltype(problem)>, decltype(policy)> together(problem, 1);
    const double half = median_time(alone, 32);
    const double both = median_time(together, 64);
    if (rank > 0) continue;
    bench::print({{"case", "horizon" + std::to_string(horizon)},
                  {"weights", policy.model.weight_count},
                  {"half_batch_microseconds", 1e6 * half},
                  {"two_ranks_microseconds", 1e6 * both}});
  }
  MPI_Finalize();
}
