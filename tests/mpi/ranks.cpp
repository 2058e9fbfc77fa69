// Run on two ranks. It is a plain program, since every rank must reach every check.

#include <iostream>

#include <costate/ndo/train.hpp>
#include <costate/sweep/mpi.hpp>

#include "support/problems.hpp"

using namespace costate;

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int failures = 0;
  const auto check = [&](bool holds, const char* claim, const ndo::Summary& summary) {
    if (!holds) std::cerr << "rank " << rank << ": it is not so that " << claim << '\n' << summary;
    failures += holds ? 0 : 1;
  };
  const auto problem = problems::cart().control_limits({-1}, {1});
  const auto fresh = neural_policy<double, 8>(problem);
  const ndo::Options options{.target_gap = 0, .max_iterations = 20, .batch = 37, .validation_starts = 20, .threads = 1};

  auto alone = fresh;
  auto together = fresh;
  const double expected = ndo::train(problem, alone, options).cost;
  auto summary = ndo::train<DistributedSweep>(problem, together, options);
  check(summary.iterations == 20 && abs(summary.cost / expected - 1) < 1e-9 &&
            (together.model.weights() - alone.model.weights()).norm() < 1e-7,
        "two ranks give one process's result", summary);

  summary = ndo::train<DistributedSweep>(problem, together, options,
                                         [&](const ndo::Summary& now) { return rank == 0 || now.iterations < 3; });
  check(summary.stop == ndo::Stop::stopped && summary.iterations == 3, "one rank's observer stops both", summary);

  summary = ndo::train<DistributedSweep>(problem, together, {.batch = rank == 1 ? -5 : 0});
  check(summary.status.message().starts_with("batch is -5"), "one rank's bad option stops both", summary);

  bool broken = false;
  const auto fragile =
      problem.starts([&](Random& random) { return Vector<double, 2>(broken ? not_a_number : random.uniform(), 0); });
  summary = ndo::train<DistributedSweep>(fragile, together, options,
                                         [&](const ndo::Summary& now) { broken = rank == 1 && now.iterations >= 5; });
  check(summary.status.message().starts_with("the start is not finite"), "one rank's failure in mid-run stops both",
        summary);

  MPI_Finalize();
  return failures;
}
