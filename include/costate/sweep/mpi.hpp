#pragma once

#include <mpi.h>

#include <costate/sweep/sweep.hpp>

namespace costate {

/// A `Sweep` whose batches are split among the ranks of MPI_COMM_WORLD: `ndo::train<DistributedSweep>(problem,
/// policy)`. Every rank makes the same calls with the same arguments, and gets the same results. Each call begins by
/// asking whether any rank has failed; once one has, all return its status and none communicates again.
template <ControlProblem P, TrainablePolicy Policy>
class DistributedSweep {
 public:
  using S = typename Policy::Scalar;
  static constexpr int lanes = Sweep<P, Policy>::lanes;
  static constexpr bool distributed = true;

  /// The program calls MPI_Init. `threads` is for each rank.
  explicit DistributedSweep(const P& problem, int threads = 0) : local_(problem, threads) {
    int initialised = 0;
    MPI_Initialized(&initialised);
    if (initialised == 0) {
      failure_ = Status(Code::invalid_argument, "MPI is not initialised: call MPI_Init first");
      return;
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  }

  [[nodiscard]] const Status& status() const { return failure_ ? local_.status() : failure_; }
  [[nodiscard]] int threads() const { return local_.threads(); }
  [[nodiscard]] const Eigen::VectorXd& gradient() const { return gradient_; }
  [[nodiscard]] const Moments<S>& moments() const { return moments_; }

  Status first_failure_anywhere(const Status& here) {
    if (failure_) failure_ = lowest_ranked(here);
    return failure_;
  }

  [[nodiscard]] bool anywhere(bool here) {
    int count = here ? 1 : 0;
    if (first_failure_anywhere({})) add_up(&count, 1, MPI_INT);
    return count > 0;
  }

  template <ScenarioSource<typename P::ScenarioType> Source>
  BatchCost cost(const Policy& policy, Index count, const Source& source, std::span<double> each = {}) {
    return share_out(count, each, [&](Index first, Index mine, std::span<double> costs) {
      return local_.cost(policy, mine, [&](Index i) { return source(first + i); }, costs);
    });
  }

  template <ScenarioSource<typename P::ScenarioType> Source>
  BatchCost cost_and_gradient(const Policy& policy, Index count, const Source& source,
                              const Tempering<P::states>& tempering = {}, bool with_moments = false,
                              std::span<double> each = {}) {
    gradient_.setZero();
    moments_.clear();
    const BatchCost total = share_out(count, each, [&](Index first, Index mine, std::span<double> costs) {
      const BatchCost part = local_.cost_and_gradient(
          policy, mine, [&](Index i) { return source(first + i); }, tempering, with_moments, costs);
      gradient_ = local_.gradient() * (static_cast<double>(mine) / static_cast<double>(count));
      if (with_moments && part.count > 0) moments_.add(local_.moments());
      return part;
    });
    if (!failure_) return total;
    add_up(gradient_.data(), gradient_.size(), MPI_DOUBLE);
    if (!with_moments) return total;
    add_up(&moments_.samples, 1, MPI_DOUBLE);
    for (auto* sums : {&moments_.inputs, &moments_.deltas}) {
      for (auto& sum : *sums) add_up(sum.data(), sum.size(), std::same_as<S, float> ? MPI_FLOAT : MPI_DOUBLE);
    }
    return total;
  }

 private:
  static void add_up(void* values, Index count, MPI_Datatype type) {
    MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(count), type, MPI_SUM, MPI_COMM_WORLD);
  }

  /// The status of the first rank on which it is a failure.
  [[nodiscard]] Status lowest_ranked(Status here) const {
    static_assert(std::is_trivially_copyable_v<Status>);
    int first = here ? ranks_ : rank_;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first < ranks_) MPI_Bcast(&here, sizeof(Status), MPI_BYTE, first, MPI_COMM_WORLD);
    return here;
  }

  /// Gives each rank a run of whole blocks, so that each block is the one that a single process would form.
  template <std::invocable<Index, Index, std::span<double>> Work>
  BatchCost share_out(Index count, std::span<double> each, const Work& work) {
    const Index blocks = (count + lanes - 1) / lanes;
    const Index first = min(blocks * rank_ / ranks_ * lanes, count);
    const Index mine = min(blocks * (rank_ + 1) / ranks_ * lanes, count) - first;
    BatchCost total{
        first_failure({failure_, require(count >= 1, "the batch", count, "at least 1"),
                       require(each.empty() || std::ssize(each) == count, "the room for costs", each.size(), count)})};
    std::ranges::fill(each, 0);
    if (total && mine > 0) {
      total = work(first, mine,
                   each.empty() ? each : each.subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(mine)));
    }
    if (!first_failure_anywhere(total.status.code() == Code::diverged ? Status() : total.status)) return {failure_};

    std::array sums{static_cast<double>(total.blown_up), static_cast<double>(total.overflowed), total.finite_sum};
    add_up(sums.data(), std::ssize(sums), MPI_DOUBLE);
    if (!each.empty()) add_up(each.data(), count, MPI_DOUBLE);
    return {sums[0] > 0 ? lowest_ranked(total.status) : Status(), count, static_cast<Index>(sums[0]),
            static_cast<Index>(sums[1]), sums[2]};
  }

  Sweep<P, Policy> local_;
  Status failure_;
  int rank_ = 0, ranks_ = 1;
  Eigen::VectorXd gradient_ = Eigen::VectorXd::Zero(Policy::ModelType::weight_count);
  Moments<S> moments_{Policy::ModelType::layers};
};

}  // namespace costate
