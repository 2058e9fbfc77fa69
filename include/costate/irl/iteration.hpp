#pragma once

#include <costate/irl/evaluator.hpp>

namespace costate::irl::detail {

/// Policy iteration on one set of data: equations (21) and (22) in turn, with no new samples. None of the policies on
/// the way reaches the plant, so their overshoot does no harm.
template <Real S, SetupType P>
class Iteration {
  using E = Evaluator<S, P>;

 public:
  Iteration(E& evaluator, const typename E::Evidence& on)
      : evaluator_(evaluator), on_(on), target_(static_cast<S>(evaluator.setup().discount_rate)), discount_(target_) {}

  /// Evaluates the first policy. If that has no positive critic, the iteration starts from u = 0 instead, under a
  /// discount that outweighs the plant's growth.
  Status start(const typename E::Policy& first) {
    const Status own = attempt(first, target_, Use::comparison);
    stabilises_ = own.ok();
    if (own || own.code() == Code::not_finite || !evaluator_.options().search_discount) return own;
    return search_from(slowest() / 2) ? Status() : own;
  }

  /// Improves the policy and evaluates it, lowering the discount as far as the critic stays positive.
  Status advance() {
    const typename E::Fit before = fit_;
    const S extra = discount_ - target_;
    for (const S kept : {S{0}, S{0.5F}, S{0.75F}, S{0.9F}}) {
      if (kept == 0 && cautious_ && extra > slowest() / 8) continue;
      if (extra > 0 && attempt(before.next, target_ + kept * extra, Use::comparison)) return {};
    }
    Status status;
    // Noise or a poor basis can spoil a full step, where a shorter one succeeds.
    const typename E::Policy from = policy_;
    for (S step = 1; step > S{0.1F}; step /= 2) {
      status = attempt(from.towards(before.next.weights, step), discount_);
      if (!status) continue;
      const double last_change = std::exchange(change_, evaluator_.distance(fit_.critic, before.critic));
      const bool at_rounding = change_ >= last_change && change_ < sqrt(std::numeric_limits<S>::epsilon());
      const double small = max(evaluator_.options().tolerance, fit_.quality.uncertainty / 100);
      converged_ = extra == 0 && step == 1 && (change_ <= small || at_rounding);
      break;
    }
    return status;
  }

  /// Advances until the critic stands still. `observe` sees each critic.
  template <std::invocable<const typename E::Weights&> Observer>
  Status converge(const Observer& observe) {
    while (!converged_) {
      if (exhausted()) {
        if (discount_ > target_) {
          return Status(Code::no_solution, "no policy was found that stabilises the plant: the discount stays at ",
                        discount_, "/s");
        }
        return Status(Code::diverged, "the critic still changes after ", evaluations_, " evaluations; the misfit is ",
                      fit_.quality.misfit);
      }
      if (const Status status = advance(); !status) {
        // Terms of high degree need a larger discount than the goal does, and smaller steps away from it.
        cautious_ = true;
        if (stabilises_ || !search_from(4 * first_extra_))
          return Status(status.code(), "in the course of the iteration, ", status.message());
      }
      observe(fit_.critic);
    }
    return evaluator_.require_sound(fit_, Use::policy);
  }

  /// The last evaluation that passed the gates.
  [[nodiscard]] const typename E::Fit& fit() const { return fit_; }
  [[nodiscard]] bool first_policy_stabilises() const { return stabilises_; }

 private:
  [[nodiscard]] bool exhausted() const { return evaluations_ >= evaluator_.options().max_iterations; }

  /// The inverse of a run's length.
  [[nodiscard]] S slowest() const { return static_cast<S>(static_cast<double>(on_.data.runs()) / on_.data.duration()); }

  /// Doubles the extra discount until u = 0 has a positive critic, or the samples could no longer resolve it.
  bool search_from(S extra) {
    for (; static_cast<double>(extra) * on_.data.period() <= 2 && !exhausted(); extra *= 2) {
      first_extra_ = extra;
      if (attempt({.share = 1}, target_ + extra)) return true;
    }
    return false;
  }

  Status attempt(const typename E::Policy& policy, S discount, Use use = Use::stepping_stone) {
    ++evaluations_;
    typename E::Fit fit;
    const Status status = evaluator_.evaluate(on_, policy, discount, fit, use);
    if (status) {
      fit_ = fit;
      policy_ = policy;
      discount_ = discount;
    }
    return status;
  }

  E& evaluator_;
  typename E::Evidence on_;
  typename E::Fit fit_;
  typename E::Policy policy_;
  S target_, discount_, first_extra_ = 0;
  double change_ = infinity;
  int evaluations_ = 0;
  bool stabilises_ = false, converged_ = false, cautious_ = false;
};

}  // namespace costate::irl::detail
