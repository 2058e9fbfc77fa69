#pragma once

#include <costate/irl/iteration.hpp>
#include <costate/irl/progress.hpp>
#include <costate/irl/rehearsal.hpp>

namespace costate::irl::detail {

/// Decides, after each batch, which policy runs next: the flowchart of the paper's Figure 2, with a trial between
/// finding a policy and adopting it. Only the constructor allocates.
template <Real S, KnownInputSetup P>
class Supervisor {
  using E = Evaluator<S, P>;
  using Fit = typename E::Fit;
  using Weights = typename E::Weights;
  using State = Vector<S, P::states>;
  static constexpr double significant = 3;  // standard errors
  // Where the basis is poor, only measured cost speaks for a policy. This many segments of it are wanted, and fewer
  // than the second number never do.
  static constexpr double wanted_segments = 25, fewest_segments = 6;

 public:
  using OrdersType = Orders<S, P::states, P::BasisType::size>;
  using BreachType = Breach<S, P::states, P::BasisType::size>;

  struct Batch {
    typename E::Data& data;
    typename E::First first;
    const Weights* tracked;  ///< the recursive solver's critic, if it is in use
  };

  explicit Supervisor(E evaluator) : evaluator_(std::move(evaluator)), rehearsal_(evaluator_) {
    orders_.intervals = options().batch;
  }

  [[nodiscard]] const OrdersType& orders() const { return orders_; }
  [[nodiscard]] const E& evaluator() const { return evaluator_; }

  /// Takes a complete batch, and leaves in it what is still of use.
  void review(const Batch& batch) {
    if (!options().guard) return update_unguarded(batch);
    if (Status status = evaluator_.admit(batch.data); !status) return wait_for_more(batch, status);
    switch (progress().phase) {
      case Phase::collecting:
        return propose(batch);
      case Phase::trial:
        return judge(batch);
      case Phase::watching:
        return watch(batch);
    }
  }

  /// Takes the news that the state left an envelope.
  void abort(const Batch& batch, const BreachType& breach) {
    const Status cause(Code::diverged, "the state ", breach.state, " left the envelope ",
                       breach.probation ? breach.probation->envelope : orders_.envelope);
    if (!breach.probation) return roll_back(batch, cause, true);
    orders_.adopted = breach.probation->fallback;
    orders_.probation.reset();
    reference_ = earlier_reference_;
    roll_back(batch, cause, false);
  }

 private:
  [[nodiscard]] const Options& options() const { return evaluator_.options(); }
  [[nodiscard]] Progress& progress() { return orders_.progress; }
  [[nodiscard]] S discount() const { return static_cast<S>(evaluator_.setup().discount_rate); }
  [[nodiscard]] static typename E::Evidence evidence(const Batch& batch) { return {batch.data, batch.first}; }

  void publish(const Fit& fit) {
    orders_.critic = fit.critic;
    progress().quality = fit.quality;
  }

  /// Puts the recursive solver's critic in the place of the batch's.
  static void prefer_tracked(const Batch& batch, Fit& fit) {
    if (batch.tracked) fit.critic = fit.next.weights = *batch.tracked;
  }

  /// The paper's loop: evaluate, and improve unless the critic stands still.
  void update_unguarded(const Batch& batch) {
    Fit fit;
    progress().status = evaluator_.admit(batch.data);
    if (progress().status)
      progress().status = evaluator_.evaluate(evidence(batch), orders_.adopted, discount(), fit, Use::policy);
    batch.data.clear();
    if (!progress().status) return;
    prefer_tracked(batch, fit);
    const double change = evaluator_.distance(fit.critic, orders_.adopted.weights);
    publish(fit);
    if (progress().converged && change <= max(options().change_threshold, options().tolerance)) return;
    if (progress().converged) ++progress().plant_changes;
    progress().converged = change <= max(options().tolerance, 100.0 * std::numeric_limits<S>::epsilon());
    progress().phase = progress().converged ? Phase::watching : Phase::collecting;
    orders_.adopted = orders_.running = fit.next;
    ++progress().updates;
  }

  /// Finds a better policy than the adopted one, and starts its trial.
  void propose(const Batch& batch) {
    const auto on = evidence(batch);
    Iteration<S, P> iteration(evaluator_, on);
    if (Status status = iteration.start(orders_.adopted); !status) return refuse(batch, status);
    stabilises_ = iteration.first_policy_stabilises();
    reference_ = target_ = iteration.fit();
    if (Status status = choose_target(batch, iteration); !status) return refuse(batch, status);
    publish(target_);
    if (stabilises_ && orders_.adopted.share == 1) {
      const double change = evaluator_.distance(target_.critic, orders_.adopted.weights);
      if (change <= options().change_threshold) orders_.adopted = target_.next;
      if (change <= max(options().change_threshold, significant * target_.quality.uncertainty)) return rest(batch, {});
    }
    prepare_trial(batch);
  }

  /// The end of the iteration if the basis holds it. If not, one step from the adopted policy's critic is still a way
  /// down, unless that policy does not stabilise.
  Status choose_target(const Batch& batch, Iteration<S, P>& iteration) {
    const bool iterates = !stabilises_ || (options().rows != Rows::paper && !batch.tracked);
    if (iterates) {
      const Status status = iteration.converge([](const Weights&) {});
      trusted_ = status && iteration.fit().quality.basis_fits();
      if (status && (trusted_ || !stabilises_)) {
        target_ = iteration.fit();
        return {};
      }
      if (!stabilises_) {
        return Status(status.code(),
                      "the running policy does not stabilise the plant, and no other was found: ", status.message());
      }
      if (status.code() == Code::insufficient_data && reference_.quality.basis_fits()) return status;
    }
    prefer_tracked(batch, target_);
    trusted_ = !iterates && target_.quality.basis_fits();
    return evaluator_.require_sound(target_, Use::policy);
  }

  /// Keeps what the trial will be measured against, since the adopted policy's data make way for it.
  void prepare_trial(const Batch& batch) {
    const auto on = evidence(batch);
    if (stabilises_) {
      const auto audit = evaluator_.equations().audit(on.data, on.first, orders_.adopted, reference_.critic);
      if (!trusted_ && !enough(batch, audit.segments())) return wait_for_more(batch, too_few_runs());
      baseline_ = audit.excess();
      baseline_variance_ = audit.variance();
    }
    doubtful_ = !trusted_ || !evaluator_.proves_stability(target_);
    if (doubtful_) {
      const Status status = first_failure({evaluator_.fit_local_model(batch.data), rehearsal_.fit(batch.data)});
      if (!status) return refuse(batch, status);
    }
    period_ = batch.data.period();
    trial_intervals_ = batch.data.intervals();
    reach_ = convert<S>(evaluator_.setup().reach());
    for (const auto& sample : batch.data.samples()) reach_ = reach_.cwiseMax(sample.x.cwiseAbs());
    if (!stabilises_) reach_ *= 4;  // a rollback then leads to no safety, and is the last resort
    step_ = trusted_ || !stabilises_ ? 1 : S{0.5F};
    halvings_ = 0;
    const Status cause = stabilises_ ? progress().status
                                     : Status(Code::no_solution,
                                              "the running policy does not stabilise the plant, as far as the data "
                                              "show; one found by discounting is "
                                              "on trial");
    start_trial(batch, cause);
  }

  /// Halves the step until the policy passes the gates, and runs it.
  void start_trial(const Batch& batch, Status cause) {
    const auto loop_gain = [&](const typename E::Policy& policy) {
      return period_ * evaluator_.loop_rate(batch.first, policy, target_.critic);
    };
    // A first policy may pass the limit, and the way from it to a slower one then begins there.
    const double limit = max(options().max_loop_gain, loop_gain(orders_.adopted));
    // Part of the way from a policy that does not stabilise, nothing is known to be safe.
    for (; halvings_ <= (stabilises_ ? options().max_halvings : 0); ++halvings_, step_ /= 2) {
      const auto candidate = orders_.adopted.towards(target_.critic, step_);
      Status status = evaluator_.require_slow_loop(loop_gain(candidate), limit);
      if (status && doubtful_) status = evaluator_.require_stable_goal(batch.first, candidate, target_.quality);
      if (status && !trusted_ && stabilises_) {  // with a margin of half the step again
        status = evaluator_.require_stable_goal(batch.first, orders_.adopted.towards(target_.critic, step_ * S{1.5F}),
                                                target_.quality);
      }
      if (status && doubtful_) {
        // Without a critic of the adopted policy, the trial cannot compare costs, so the rehearsal does.
        const auto* rival = stabilises_ ? nullptr : &orders_.adopted;
        status =
            rehearsal_.judge({evaluator_, batch.first, (stabilises_ ? reference_ : target_).critic, candidate, rival});
      }
      if (!status) {
        cause = status;
        continue;
      }
      enter(batch, Phase::trial, cause);
      orders_.running = candidate;
      const auto& given = evaluator_.setup().envelope;
      orders_.envelope = given ? convert<S>(*given) : State(static_cast<S>(options().envelope_factor) * reach_);
      orders_.intervals = trial_intervals_;
      return;
    }
    rest(batch, cause);
  }

  /// Ends a trial by what it cost, or lets it go on.
  void judge(const Batch& batch) {
    const auto on = evidence(batch);
    Fit own;
    Status status = evaluator_.evaluate(on, orders_.running, discount(), own, Use::comparison);
    if (status.code() == Code::insufficient_data) return wait_for_more(batch, status);
    if (status && doubtful_) status = evaluator_.fit_local_model(batch.data);
    if (status && doubtful_) status = evaluator_.require_stable_goal(batch.first, orders_.running, own.quality);
    if (!status) return roll_back(batch, status, true);

    const auto audit = evaluator_.equations().audit(on.data, on.first, orders_.running, reference_.critic);
    const double rise = stabilises_ ? audit.excess() - baseline_ : -infinity;
    const double doubt = sqrt(audit.variance() + baseline_variance_);
    const bool proven = trusted_ && own.quality.basis_fits();
    if (!(rise <= (proven ? significant * doubt + options().change_threshold : doubt))) {
      return roll_back(batch, Status(Code::no_solution, "it cost ", 100 * rise, "% more"), true);
    }
    if (!proven && !enough(batch, audit.segments())) return wait_for_more(batch, too_few_runs());
    if (!proven && rise > -significant * doubt) {
      const Status unproven(Code::no_solution,
                            "it was not clearly cheaper, and the basis is too poor to vouch for it: the misfit is ",
                            own.quality.misfit);
      return roll_back(batch, unproven, false);
    }
    // A policy that only its cost speaks for stays on probation.
    orders_.probation.reset();
    if (!proven) orders_.probation = {orders_.adopted, 2 * orders_.envelope};
    earlier_reference_ = reference_;
    orders_.adopted = orders_.running;
    ++progress().updates;
    progress().status = {};
    progress().phase = Phase::collecting;
    propose(batch);
  }

  /// Section 5: learns again once the adopted policy's critic has moved by more than noise and misfit explain.
  void watch(const Batch& batch) {
    Fit now;
    const Status status = evaluator_.evaluate(evidence(batch), orders_.adopted, discount(), now, Use::comparison);
    const double noise = 2 * significant * hypot(now.quality.uncertainty, reference_.quality.uncertainty);
    const double misfit = significant * min(now.quality.misfit, reference_.quality.misfit);
    if (status && stabilises_ &&
        evaluator_.distance(now.critic, reference_.critic) <= max(options().change_threshold, noise + misfit)) {
      return enter(batch, Phase::watching, verdict_);
    }
    // The batch may hold both plants, so learning starts on a new one.
    if (status.code() != Code::insufficient_data) ++progress().plant_changes;
    progress().converged = false;
    enter(batch, Phase::collecting, status);
  }

  [[nodiscard]] static bool enough(const Batch& batch, double segments) {
    return segments >= (batch.data.full() ? fewest_segments : wanted_segments);
  }
  [[nodiscard]] static Status too_few_runs() {
    return Status(Code::insufficient_data,
                  "too little excitation: with so poor a basis, more runs are needed to compare policies");
  }

  /// More data cure a lack of them. Any other refusal starts afresh.
  void refuse(const Batch& batch, const Status& cause) {
    if (cause.code() == Code::insufficient_data) return wait_for_more(batch, cause);
    enter(batch, Phase::collecting, cause);
  }

  void wait_for_more(const Batch& batch, const Status& cause) {
    if (batch.data.full() && progress().phase == Phase::trial) {
      return enter(batch, Phase::collecting, count_rollback(cause));
    }
    if (batch.data.full()) batch.data.drop(batch.data.size() / 2);
    progress().status = cause;
    orders_.intervals = max(options().batch, batch.data.intervals() + batch.data.intervals() / 2 + 1);
  }

  Status count_rollback(const Status& cause) {
    ++progress().rollbacks;
    return Status(cause.code(), "the new policy was rolled back: ", cause.message());
  }

  void roll_back(const Batch& batch, const Status& cause, bool retry) {
    if (!retry) return rest(batch, count_rollback(cause));
    ++halvings_;
    step_ /= 2;
    start_trial(batch, count_rollback(cause));
  }

  /// Stops learning: converged, or for the cause given.
  void rest(const Batch& batch, const Status& cause) {
    verdict_ = cause;
    enter(batch, stabilises_ ? Phase::watching : Phase::collecting, cause);
    progress().converged = cause.ok();
  }

  /// Starts a new batch under the adopted policy.
  void enter(const Batch& batch, Phase phase, const Status& status) {
    batch.data.clear();
    progress().phase = phase;
    progress().status = status;
    orders_.intervals = options().batch;
    orders_.running = orders_.adopted;
  }

  E evaluator_;
  Rehearsal<S, P> rehearsal_;
  OrdersType orders_;
  Fit reference_, earlier_reference_;  // the critics of the adopted policy and of the one before
  Fit target_;                         // what the step is towards

  Status verdict_;  // why learning stopped
  State reach_ = State::Zero();
  double baseline_ = 0, baseline_variance_ = 0, period_ = 0;
  Index trial_intervals_ = 0;
  S step_ = 1;
  int halvings_ = 0;
  bool stabilises_ = true;  // the adopted policy does
  bool trusted_ = false;    // the target's critic fits
  bool doubtful_ = false;   // the target's critic does not prove its policy stable
};

}  // namespace costate::irl::detail
