#pragma once

#include <functional>

#include <costate/core/parallel.hpp>
#include <costate/policy/simulate.hpp>
#include <costate/sweep/batch_cost.hpp>
#include <costate/sweep/policy_law.hpp>

namespace costate {

/// Departures from the exact gradient that keep training stable. The defaults make none.
template <int States>
struct Tempering {
  double cost_unit = 1;             ///< J is divided by this, and the limits are multiples of it
  double cost_limit = infinity;     ///< a trajectory that costs more is scaled down to this cost
  double costate_limit = infinity;  ///< each λ[k] is scaled down until |state_unit ∘ λ| is at most this
  Vector<double, States> state_unit = Vector<double, States>::Ones();

  int horizon = 0;  ///< stop after this many steps; 0 runs them all
};

/// One trajectory's sweep, a column a step.
template <int States, int Controls>
struct [[nodiscard]] Costates {
  BatchCost cost;
  Matrix<double, States, Dynamic> states;        ///< x[0] to x[N]
  Matrix<double, States, Dynamic> costates;      ///< λ[0] to λ[N], the derivative of J by each state
  Matrix<double, Controls, Dynamic> by_control;  ///< δu[0] to δu[N - 1], the derivative of J by each control
  Eigen::VectorXd gradient;                      ///< ∂J/∂W
};

/// Whether a policy can act on a problem: its sizes agree, its weights are finite and it keeps to the limits.
template <ControlProblem P, TrainablePolicy Policy>
Status validate(const P& problem, const Policy& policy) {
  static_assert(
      Policy::states == P::states && Policy::controls == P::controls && Policy::reference_size == P::reference_size,
      "costate: this policy was made for a problem with other numbers of states, controls or references");
  const auto allowed = problem.task().limits.template as<typename Policy::Scalar>();
  if (!for_all<P::controls>(
          [&](int i) { return policy.limits.low[i] >= allowed.low[i] && policy.limits.high[i] <= allowed.high[i]; })) {
    return Status(Code::invalid_argument, "the policy's limits, ", policy.limits.low, " to ", policy.limits.high,
                  ", are wider than the problem's: make the policy after setting them");
  }
  return is_finite(policy.model.weights()) ? policy.limits.validate()
                                           : Status(Code::not_finite, "a weight of the policy is not finite");
}

/// A policy's mean cost over a batch of trajectories, and its gradient by the weights. Trajectories run a block at a
/// time in SIMD lanes, and blocks run on threads. Memory is linear in the horizon and independent of the batch, and
/// the result is the same on any number of threads.
template <ControlProblem P, TrainablePolicy Policy>
class Sweep {
 public:
  using S = typename Policy::Scalar;
  using L = Block<S>;
  using Model = typename Policy::ModelType;
  static constexpr int lanes = L::width;

  /// `problem` must outlive this. `threads` = 0 asks for all.
  explicit Sweep(const P& problem, int threads = 0) : problem_(&problem) {
    threads = thread_safe<typename Policy::FeatureMap> ? problem.threads(threads) : 1;
    const double step_bytes = Rollout<P, L>::bytes_per_step + Backpropagation<S, Tanh>::bytes_per_step(Model::layers);
    status_ =
        first_failure({problem.validate_dynamics(),
                       require_memory(step_bytes * problem.horizon(), "a horizon of ", problem.horizon(), " steps")});
    if (!status_) return;
    threads = static_cast<int>(min(threads, max_workspace_bytes / (step_bytes * problem.horizon())));
    workers_.reserve(static_cast<std::size_t>(threads));
    for (int i = 0; i < threads; ++i) workers_.emplace_back(problem);
  }
  Sweep(const P&& problem, int threads = 0) = delete;

  [[nodiscard]] const Status& status() const { return status_; }
  [[nodiscard]] int threads() const { return static_cast<int>(workers_.size()); }

  /// The cost over `source(0)` to `source(count - 1)`. If `each` is not empty, it takes every trajectory's J.
  template <ScenarioSource<typename P::ScenarioType> Source>
  BatchCost cost(const Policy& policy, Index count, const Source& source, std::span<double> each = {}) {
    return run({.policy = policy, .count = count, .source = std::cref(source), .each = each});
  }

  /// The cost, leaving the gradient of its mean in `gradient()`, and each layer's moments in `moments()` if asked.
  template <ScenarioSource<typename P::ScenarioType> Source>
  BatchCost cost_and_gradient(const Policy& policy, Index count, const Source& source,
                              const Tempering<P::states>& tempering = {}, bool with_moments = false,
                              std::span<double> each = {}) {
    return run({.policy = policy,
                .count = count,
                .source = std::cref(source),
                .each = each,
                .tempering = &tempering,
                .with_moments = with_moments});
  }

  /// In the order of `policy.model.weights()`. It is always finite.
  [[nodiscard]] const Eigen::VectorXd& gradient() const { return gradient_; }
  [[nodiscard]] const Moments<S>& moments() const { return moments_; }

  /// What a trainer asks of the other processes that share its batches. Here there are none; see `DistributedSweep`.
  static constexpr bool distributed = false;
  static Status first_failure_anywhere(const Status& here) { return here; }
  [[nodiscard]] static bool anywhere(bool here) { return here; }

  /// The whole sweep of one trajectory.
  Costates<P::states, P::controls> costates(const Policy& policy, const typename P::ScenarioType& scenario) {
    Costates<P::states, P::controls> result;
    result.cost = cost(policy, 1, [&](Index) { return scenario; });
    if (!result.cost) return result;
    result.states.resize(P::states, problem_->horizon() + 1);
    result.costates.resizeLike(result.states);
    result.by_control.resize(P::controls, problem_->horizon());
    Worker& worker = workers_.front();
    Recorder recorder{worker.law, result.by_control};
    worker.rollout.backward(recorder, L::generate([](int lane) { return lane == 0; }),
                            [&](int k, State<P, L>& costate) {
                              set_column(result.states, k, lane_of(worker.rollout.state(k), 0));
                              set_column(result.costates, k, lane_of(costate, 0));
                            });
    result.gradient = worker.law.network().gradient().template cast<double>();
    return result;
  }

 private:
  struct Job {
    const Policy& policy;
    Index count;
    std::function<typename P::ScenarioType(Index)> source;  // called once a trajectory, and holds only a reference
    std::span<double> each{};
    const Tempering<P::states>* tempering = nullptr;  // null for no gradient
    bool with_moments = false;
  };

  struct Worker {
    explicit Worker(const P& problem) : rollout(problem), law(problem.horizon()) {}

    Rollout<P, L> rollout;
    PolicyLaw<Policy> law;
    BatchCost cost;
  };

  struct Recorder {
    using Seen = typename PolicyLaw<Policy>::Seen;
    Control<P, L> control(const State<P, L>& x, const Seen& at) { return law.control(x, at); }
    void pull_back(const State<P, L>& x, const Seen& at, Control<P, L>& by_control, State<P, L>& by_state) {
      set_column(record, at.step, lane_of(by_control, 0));
      law.pull_back(x, at, by_control, by_state);
    }

    PolicyLaw<Policy>& law;
    Matrix<double, P::controls, Dynamic>& record;
  };

  BatchCost run(const Job& job) {
    BatchCost total;
    const bool room = job.each.empty() || std::ssize(job.each) == job.count;
    total.status = first_failure({status_, require(job.count >= 1, "the batch", job.count, "at least 1"),
                                  require(room, "the room for costs", job.each.size(), job.count),
                                  validate(*problem_, job.policy)});
    if (job.tempering != nullptr) gradient_.setZero();
    if (!total.status) return total;
    if (job.with_moments && moments_.inputs.empty()) {
      moments_ = Moments<S>(Model::layers);
      for (Worker& worker : workers_) worker.law.network().reserve_moments();
    }
    if (job.with_moments) moments_.clear();

    parallel_reduce((job.count + lanes - 1) / lanes, threads(),
                    [&](Index block, int thread) { run_block(job, block * lanes, workers_.data()[thread]); },
                    [&](Index /*block*/, int thread) {
                      Worker& worker = workers_.data()[thread];
                      const auto& network = worker.law.network();
                      if (job.tempering != nullptr && is_finite(network.gradient())) {
                        const double share = 1 / static_cast<double>(job.count);
                        for (int i = 0; i < Model::weight_count; ++i) gradient_[i] += share * network.gradient()[i];
                        if (job.with_moments) moments_.add(network.moments());
                      } else if (job.tempering != nullptr) {
                        worker.cost.overflowed = worker.cost.count - worker.cost.blown_up;
                      }
                      total.add(worker.cost);
                    });
    return total;
  }

  void run_block(const Job& job, Index first, Worker& worker) const {
    [[maybe_unused]] const packet::FlushToZero flush;
    const Tempering<P::states> exact;
    const Tempering<P::states>& tempering = job.tempering != nullptr ? *job.tempering : exact;
    const int steps = tempering.horizon > 0 ? min(tempering.horizon, problem_->horizon()) : problem_->horizon();
    const int used = static_cast<int>(min(job.count - first, lanes));
    for (int lane = 0; lane < lanes; ++lane) worker.rollout.load(lane, job.source(first + min(lane, used - 1)));
    worker.law.begin(job.policy, job.with_moments);
    const L costs = worker.rollout.forward(worker.law, steps);

    worker.cost = {.status = {}, .count = used};
    int sound = -1;
    for (int lane = 0; lane < used; ++lane) {
      if (!job.each.empty()) job.each.data()[first + lane] = costs[lane];
      if (costs[lane] < infinity) {
        worker.cost.finite_sum += costs[lane];
        sound = lane;
      } else if (worker.cost.blown_up++ == 0) {
        const auto scenario = job.source(first + lane);
        const auto step = static_cast<int>(worker.rollout.lifetime()[lane]);
        worker.cost.status = first_failure({scenario.validate(), blow_up(scenario.start, step)});
      }
    }
    if (job.tempering == nullptr || sound < 0) return;

    if (worker.cost.blown_up >
        0) {  // even at weight zero their NaNs would reach the gradient, so a sound lane stands in
      for (int lane = 0; lane < lanes; ++lane) {
        if (costs[lane] == infinity) worker.rollout.load(lane, job.source(first + sound));
      }
      worker.rollout.forward(worker.law, steps);
    }
    const L weight = L::generate([&](int lane) {
      if (lane >= used || costs[lane] == infinity) return 0.0;
      return min(1 / tempering.cost_unit, tempering.cost_limit / abs(costs[lane]));
    });
    const auto unit = make_vector<P::states>(
        [&](int i) { return static_cast<S>(tempering.state_unit[i] / tempering.costate_limit); });
    worker.rollout.backward(worker.law, weight, [&](int /*k*/, State<P, L>& costate) {
      if (tempering.costate_limit == infinity) return;
      L squares = 0;
      for (int i = 0; i < P::states; ++i) squares += square(unit[i] * costate[i]);
      const L shrink = 1 / sqrt(max(squares, 1));
      for (int i = 0; i < P::states; ++i) costate[i] *= shrink;
    });
    worker.cost.overflowed = static_cast<Index>(select(weight > 0, worker.law.overflowed(), 0).sum());
  }

  const P* problem_;
  Status status_;
  std::vector<Worker> workers_;
  Eigen::VectorXd gradient_ = Eigen::VectorXd::Zero(Model::weight_count);
  Moments<S> moments_;
};

/// Computes a trainer's costs and gradients: a `Sweep`, or what offers the same calls.
template <class T>
concept SweepEngine = requires(T& engine, const Status& status) {
  { T::lanes } -> std::convertible_to<int>;
  { T::distributed } -> std::convertible_to<bool>;
  { engine.gradient() } -> std::same_as<const Eigen::VectorXd&>;
  { engine.first_failure_anywhere(status) } -> std::same_as<Status>;
  { engine.anywhere(true) } -> std::same_as<bool>;
};

}  // namespace costate
