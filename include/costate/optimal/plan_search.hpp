#pragma once

#include <functional>
#include <memory>

#include <costate/core/clock.hpp>
#include <costate/optimal/ilqr.hpp>

namespace costate {

enum class OpenLoopMethod : std::uint8_t {
  ilqr,              ///< iterative LQR with control limits
  steepest_descent,  ///< Seong and Widrow's feedforward optimal control: Δu[k] = -μ δu[k]
};

/// How one guess is carried to a local optimum.
struct DescentOptions {
  OpenLoopMethod method = OpenLoopMethod::ilqr;
  int max_iterations = 200;
  double tolerance = 1e-6;  ///< stop when a step would gain less than this share of the cost
  double rate = 0;          ///< steepest descent's μ; 0 finds it by line search at every step
};

namespace detail {

/// Carries guesses to local optima, one in each lane. A lane that finishes takes the next guess at once.
template <ControlProblem P>
class PlanSearch {
 public:
  using L = Lanes<double>;
  static constexpr double bytes_per_step = Rollout<P, L>::bytes_per_step + sizeof(typename PlanLaw<P, L>::Step);

  /// A guess with no states is a control sequence. One with states is a path to follow, from any start and with any
  /// gaps.
  using Guess = std::function<PlanOf<P>(Index)>;

  /// `problem` must have no sensor noise.
  PlanSearch(const P& problem, const Vector<bool, P::states>& periodic, const DescentOptions& options)
      : problem_(&problem), options_(options), rollout_(problem), plan_(problem, periodic) {}

  /// Descends from `guess(i)` for i from `first` to before `end`, and replaces `plans[i]` with what beats it.
  /// Returns how many guesses ended at a cost more than 1% from that of the plan that they were to beat.
  Index improve(Index first, Index end, const typename P::ScenarioType* scenarios, const Guess& guess, PlanOf<P>* plans,
                const Stopwatch& clock) {
    [[maybe_unused]] const packet::FlushToZero flush;
    std::array<Index, L::width> jobs;
    jobs.fill(-1);
    Index dissenters = 0;
    for (Index next = first;; iterate()) {
      const bool late = clock.expired();
      L unrolled = 0;
      for (int lane = 0; lane < L::width; ++lane) {
        Index& job = jobs.data()[lane];
        if (job >= 0 && busy_[lane] > 0 && !late) continue;
        if (job >= 0 && abs(cost_[lane] - plans[job].cost) > 0.01 * abs(plans[job].cost)) ++dissenters;
        if (job >= 0 && cost_[lane] < plans[job].cost) store(lane, plans[job]);
        job = next < end && (!late || plans[next].cost == infinity) ? next++ : -1;
        busy_.set(lane, job >= 0);
        if (job < 0) continue;
        const PlanOf<P> start = guess(job);
        load(lane, scenarios[job], start, plans[job].cost);
        unrolled.set(lane, start.states.cols() == 0 || !newton());
      }
      if (!any(busy_ > 0)) return dissenters;
      if (!any(unrolled > 0)) continue;
      plan_.reach = 0;
      cost_ = select(unrolled > 0, forward(), cost_);
      plan_.adopt(unrolled > 0, rollout_);
    }
  }

 private:
  static constexpr double least_damping = 1e-9;

  [[nodiscard]] bool newton() const { return options_.method == OpenLoopMethod::ilqr; }
  [[nodiscard]] bool fixed_rate() const { return !newton() && options_.rate > 0; }

  void load(int lane, const typename P::ScenarioType& scenario, const PlanOf<P>& guess, double to_beat) {
    rollout_.load(lane, scenario);
    plan_.load(lane, guess);
    for (L* zero : {&converged_, &age_, &momentum_, &pace_}) zero->set(lane, 0);
    cost_.set(lane, infinity);
    to_beat_.set(lane, to_beat);
    damping_.set(lane, least_damping);
    const bool keep = newton() && guess.cost < infinity;  // a real trajectory is first only retraced
    reach_.set(lane, fixed_rate() ? options_.rate : keep ? 0 : 1);
  }

  void store(int lane, PlanOf<P>& plan) const {
    plan_.store(lane, plan);
    plan.cost = cost_[lane];
    plan.converged = converged_[lane] > 0;
  }

  void iterate() {
    const Mask<L> fresh = cost_ == infinity;
    const L promise = newton() ? pass_.run(*problem_, rollout_, plan_, damping_, momentum_, fresh) : steepest_change();
    const L small = options_.tolerance * abs(cost_);
    const Mask<L> trusted = !fresh && damping_ < 1;
    const Mask<L> settled = trusted && promise <= small;
    const Mask<L> known = trusted && promise + abs(cost_ - to_beat_) < 1e-4 * abs(cost_) && cost_ > to_beat_ + small;

    const L before = cost_;
    const Mask<L> moved = line_search(busy_ > 0 && !settled && !known && (fresh || age_ < options_.max_iterations));
    const L gain = select(fresh, 0, before - cost_);
    age_ += select(fresh && moved, 0, 1);
    pace_ = select(age_ <= 1, gain, pace_ + 0.25 * (gain - pace_));
    if (newton()) {
      // A step that gains more than it promised is going down a valley that the convex model takes for a bowl.
      momentum_ = select(moved && reach_ == 1 && gain > 1.2 * promise && !fresh, 0.9, 0);
      const Mask<L> lost = !moved && reach_ < 0.01;
      damping_ = select(lost, max(10 * damping_, 1e-2), select(moved, max(0.2 * damping_, least_damping), damping_));
      reach_ = select(reach_ == 0, 1, select(lost, 0.25, select(moved, min(2 * reach_, 1), 0.4 * reach_)));
    } else if (!fixed_rate()) {
      reach_ *= 2;
    }
    const Mask<L> flat = !moved && !newton() && trial_ - cost_ <= max(small, 1e-14 * abs(cost_));
    const Mask<L> spent = (age_ >= 10 && pace_ <= 0.1 * small) || flat;
    const Mask<L> hopeless = age_ >= 6 && cost_ - to_beat_ > 30 * max(pace_, gain);
    converged_ = select((settled || spent) && !fresh, 1, 0);
    const Mask<L> done =
        settled || known || spent || hopeless || age_ >= options_.max_iterations || (!moved && !newton());
    busy_ = select(done, 0, busy_);
  }

  L forward() { return rollout_.forward(plan_, problem_->horizon()); }

  L steepest_change() {
    plan_.reach = 0;
    forward();
    rollout_.backward(plan_, 1, [](int /*k*/, State<P, L>& /*costate*/) {});
    return infinity;
  }

  /// Shortens each lane's step until it lowers the cost, and says where one did.
  Mask<L> line_search(const Mask<L>& active) {
    Mask<L> searching = active;

    const int attempts = fixed_rate() ? 1 : newton() ? 3 : 60;
    for (int attempt = 0; attempt < attempts && any(searching); ++attempt) {
      if (attempt > 0) reach_ = select(searching, 0.4 * reach_, reach_);
      plan_.reach = reach_;
      trial_ = forward();
      searching = searching && !(trial_ < cost_);
    }
    const Mask<L> moved = active && !searching;
    if (any(moved)) plan_.adopt(moved, rollout_);
    cost_ = select(moved, trial_, cost_);
    return moved;
  }

  L busy_ = 0, converged_ = 0, age_ = 0;
  L cost_ = infinity, trial_ = infinity, to_beat_ = infinity;
  L pace_ = 0;  // a running mean of what a step gains
  L damping_ = least_damping, momentum_ = 0, reach_ = 1;
  const P* problem_;
  DescentOptions options_;
  Rollout<P, L> rollout_;
  PlanLaw<P, L> plan_;
  RiccatiPass<P, L> pass_;
};

}  // namespace detail
}  // namespace costate
