#pragma once

#include <atomic>

#include <costate/irl/recursive_critic.hpp>
#include <costate/irl/supervisor.hpp>

namespace costate::irl {

/// Learns the optimal controller while it runs the plant, knowing g and not f. Make one with `make_learner`.
///
/// Each tick, call `control`, apply it, and call `observe` with what was applied; `step` makes both calls. Nothing
/// allocates after construction.
///
/// By default the `observe` that completes a batch also solves it, which takes as long as thousands of ticks. In a
/// real-time loop, attach a `SolverThread`, or turn `solve_in_tick` off and call `solve` where there is time. One
/// other thread may then call `solve` and `ready` while the ticks go on; every other member belongs to the thread
/// that ticks.
template <Real S, KnownInputSetup P, Controller<P::states> First>
class Learner {
  using Supervisor = detail::Supervisor<S, P>;
  using FirstRef = detail::ControllerRef<S, P::states, P::controls>;

 public:
  using Scalar = S;
  static constexpr int states = P::states, controls = P::controls;
  using PolicyType = BlendedPolicy<ActorOf<S, P>, First>;

  Learner(detail::Evaluator<S, P> evaluator, const First& first)
      : running_{first, make_actor<S>(evaluator.setup())},
        studied_(first),
        reach_(convert<S>(evaluator.setup().reach())),
        recording_(evaluator.options().capacity),
        recursive_(make_recursive(evaluator)),
        supervisor_(std::move(evaluator)),
        orders_(supervisor_.orders()),
        solve_in_tick_(supervisor_.evaluator().options().solve_in_tick) {}

  /// The control for the state `x`. A state outside the envelope ends a trial here and now. For a state that is not
  /// finite, it is zero. It never solves, so the fallback is never late.
  Vector<S, controls> control(double time, const Values<states, S>& x) {
    collect_orders();
    if (x.vector.allFinite()) guard(x.vector);
    const Context<double> at{ticks_, time, {}, {}};
    const bool may_return = orders_.adopted.share < 1 || (orders_.probation && orders_.probation->fallback.share < 1);
    if (running_.share == 1 && may_return && x.vector.allFinite()) {
      FirstRef::to(running_.first, at)(x.vector);  // keeps its memory current, if it has any
    }
    return running_.control(x.vector, at);
  }

  /// Records the state and the control applied from now on, which may be probed, clipped or anyone's. `cost`, if
  /// measured, is the running integral of Q(x) + uᵀRu. The status is this sample's: a bad one cuts the run and changes
  /// nothing else.
  Status observe(double time, const Values<states, S>& x, const Values<controls, S>& applied,
                 std::optional<double> cost = {}) {
    catch_up();
    ticks_ = min(ticks_, std::numeric_limits<int>::max() - 1) + 1;
    if (turn_.get() != Turn::tick || recovering_) {
      interrupted_ = true;
      return first_failure({require_finite("the state", x.vector), require_finite("the control", applied.vector)});
    }
    if (std::exchange(interrupted_, false)) recording_.new_run();
    const Index before = recording_.size();
    const Status status = recording_.add(time, x, applied, cost);
    if (recursive_ && recording_.size() > before) {
      const auto& evaluator = supervisor_.evaluator();
      const auto discount = static_cast<S>(evaluator.setup().discount_rate);
      recursive_->add(evaluator.equations().terms(FirstRef::to(studied_), orders_.running, discount),
                      recording_.samples().back());
    }
    if (recording_.intervals() >= orders_.intervals || recording_.full()) {
      hand_over();
      catch_up();
    }
    return status;
  }

  /// `control`, and `observe` with that control. `sample_status()` says how the sample fared.
  Vector<S, controls> step(double time, const Values<states, S>& x) {
    const Vector<S, controls> u = control(time, x);
    const Status status = observe(time, x, u);
    if (!status || !sample_status_) sample_status_ = status;
    return u;
  }

  /// Says that the plant was reset: the next sample does not follow from the last one.
  void new_run() {
    interrupted_ = true;
    ticks_ = 0;
  }

  /// Whether a batch waits for `solve`. Until then the adopted policy runs, and samples are not recorded.
  [[nodiscard]] bool ready() const { return turn_.get() == Turn::solver; }

  /// Changes `Options::solve_in_tick`, and gives what it was. No other thread may call `solve` while it is on.
  bool set_solve_in_tick(bool on) { return std::exchange(solve_in_tick_, on); }

  /// Works through the waiting batch, if there is one. The next tick acts on the outcome.
  [[gnu::noinline]] void solve() {
    if (!ready()) return;
    const typename Supervisor::Batch batch{recording_, FirstRef::to(studied_), recursive_ ? &tracked_ : nullptr};
    breach_ ? supervisor_.abort(batch, *breach_) : supervisor_.review(batch);
    turn_.set(Turn::solved);
  }

  [[nodiscard]] const Progress& progress() const { return orders_.progress; }
  [[nodiscard]] const Status& sample_status() const { return sample_status_; }

  /// The latest critic that passed the gates; with the recursive solver, the running policy's as of the last row.
  [[nodiscard]] Critic<S, typename P::BasisType> critic() const {
    return {running_.actor.critic.basis, recursive_ ? recursive_->weights() : orders_.critic};
  }

  /// A copy of the adopted policy, never one on trial.
  [[nodiscard]] PolicyType policy() const {
    PolicyType adopted = running_;
    adopted.actor.critic.weights = orders_.adopted.weights;
    adopted.share = orders_.adopted.share;
    return adopted;
  }

  /// The adopted policy as an actor, to save or export. It fails while that policy is partly the first one, since its
  /// actor alone has then passed no trial.
  Result<ActorOf<S, P>> actor() const {
    if (orders_.adopted.share == 1) return policy().actor;
    return Status(Code::no_solution, "the actor is only ", 100 * orders_.adopted.share,
                  "% of the adopted policy, and the first policy is the rest");
  }

 private:
  enum class Turn : std::uint8_t { tick, solver, solved };

  /// Whose turn it is to touch the recording and the supervisor. Unlike a bare atomic, it can be copied.
  class SharedTurn {
   public:
    SharedTurn() = default;
    SharedTurn(const SharedTurn& other) : turn_(other.get()) {}
    SharedTurn& operator=(const SharedTurn& other) {
      set(other.get());
      return *this;
    }
    [[nodiscard]] Turn get() const { return turn_.load(std::memory_order_acquire); }
    void set(Turn turn) { turn_.store(turn, std::memory_order_release); }

   private:
    std::atomic<Turn> turn_ = Turn::tick;
  };

  [[nodiscard]] static std::optional<detail::RecursiveCritic<S, P>> make_recursive(detail::Evaluator<S, P>& evaluator) {
    if (evaluator.options().solver == Solver::batch) return std::nullopt;
    return detail::RecursiveCritic<S, P>(evaluator.options(), evaluator.norm());
  }

  void run(const Blend<S, P::BasisType::size>& policy) {
    running_.actor.critic.weights = policy.weights;
    running_.share = policy.share;
  }

  /// Falls back at once outside an envelope. After a trial that left its own, the next waits until the state is back in
  /// the region.
  void guard(const Vector<S, states>& x) {
    const auto inside = [&](const Vector<S, states>& bound) { return (x.cwiseAbs().array() <= bound.array()).all(); };
    if (recovering_ && inside(reach_)) {
      recovering_ = false;
      run(orders_.running);
    }
    if (orders_.progress.phase == Phase::trial && !recovering_ && turn_.get() == Turn::tick) {
      if (inside(orders_.envelope)) return;
      breach_ = {x, std::nullopt};
      hand_over();
    } else if (orders_.probation && !inside(orders_.probation->envelope)) {
      lapse_ = {x, orders_.probation};
      revoke();
    }
  }

  /// Drops the policy that broke its probation, and tells the supervisor unless it is busy.
  [[gnu::cold]] void revoke() {
    orders_.adopted = lapse_->probation->fallback;
    orders_.probation.reset();
    recovering_ = false;
    run(orders_.adopted);
    if (turn_.get() != Turn::tick) return;
    breach_ = std::exchange(lapse_, std::nullopt);
    hand_over();
  }

  [[gnu::cold]] void hand_over() {
    run(orders_.adopted);
    if (recursive_) tracked_ = recursive_->weights();
    turn_.set(Turn::solver);
  }

  void catch_up() {
    if (solve_in_tick_ && ready()) solve();
    collect_orders();
  }

  void collect_orders() {
    if (turn_.get() != Turn::solved) return;
    const auto& next = supervisor_.orders();
    if (recursive_ &&
        (next.running.share != orders_.running.share || next.running.weights != orders_.running.weights)) {
      recursive_->restart();
    }
    orders_ = next;
    recovering_ = breach_ && orders_.progress.phase == Phase::trial;
    run(recovering_ ? orders_.adopted : orders_.running);
    breach_.reset();
    turn_.set(Turn::tick);
    if (lapse_) revoke();
  }

  PolicyType running_;
  First studied_;  // the solver's own copy of the first policy
  Vector<S, states> reach_;
  Recording<S, states, controls> recording_;
  std::optional<detail::RecursiveCritic<S, P>> recursive_;
  Supervisor supervisor_;
  typename Supervisor::OrdersType orders_;
  bool solve_in_tick_;
  Vector<S, P::BasisType::size> tracked_ = decltype(tracked_)::Zero();
  std::optional<typename Supervisor::BreachType> breach_;  // handed to the solver
  std::optional<typename Supervisor::BreachType> lapse_;   // of a probation, while the solver was busy
  Status sample_status_;
  SharedTurn turn_;
  int ticks_ = 0;
  bool interrupted_ = false;  // the next sample starts a run
  bool recovering_ = false;   // a trial was aborted, and the next has not begun
};

/// A learner that starts from the controller `first`, or the reason that the setup or the options are refused.
template <Real S = double, KnownInputSetup P, Controller<P::states> First>
Result<Learner<S, P, First>> make_learner(const P& setup, const First& first, const Options& options = {}) {
  auto evaluator = detail::make_evaluator<S>(setup, options);
  if (!evaluator) return evaluator.status();
  return Learner<S, P, First>(std::move(*evaluator), first);
}

/// A learner that starts from u = 0.
template <Real S = double, KnownInputSetup P>
auto make_learner(const P& setup, const Options& options = {}) {
  return make_learner<S>(setup, NoControl<P::controls>(), options);
}

}  // namespace costate::irl
