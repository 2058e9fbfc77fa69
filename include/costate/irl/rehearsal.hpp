#pragma once

#include <costate/irl/evaluator.hpp>
#include <costate/system/integrators.hpp>

namespace costate::irl::detail {

/// Stands in for a trial where there is only a recording. A critic that does not fit exactly proves nothing about its
/// policy, least of all where the data are thin. So the policy is run on a polynomial fit of the recorded motion, from
/// the region's corners and from points inside it.
template <Real S, SetupType P>
class Rehearsal {
  static constexpr int n = P::states, m = P::controls;
  static constexpr int degree = n <= 3 ? 5 : n <= 6 ? 3 : n <= 12 ? 2 : 1;  // a hundred monomials, at most
  static constexpr int corners = n < 6 ? 1 << n : 64, starts = corners + 16, max_steps = 2000;
  static constexpr double margin = 1.1;  // the corners lie this far out, for the error of the fit
  using E = Evaluator<S, P>;
  using State = Vector<S, n>;

 public:
  /// The evaluator's local model has been fitted.
  Rehearsal(E& evaluator, const typename E::Evidence& on)
      : evaluator_(evaluator),
        setup_(evaluator.setup()),
        on_(on),
        motion_(setup_.input, setup_.reach(), evaluator.options()) {}

  /// Whether the policy settles at a cost near its critic's, and at no more than that of `first`, if given.
  Status judge(const typename E::Fit& fit, const std::optional<typename E::Policy>& first) {
    if (Status status = motion_.fit(on_.data); !status) return status;
    const double fastest = max(fastest_rate(fit.next, fit), first ? fastest_rate(*first, fit) : 0);
    step_ = max(on_.data.period(), 0.3 / fastest);
    const Critic<S, typename P::BasisType> critic{setup_.basis, fit.critic};
    const auto typical = static_cast<double>(evaluator_.norm()(fit.critic));
    double total = 0;
    double first_total = first ? 0 : infinity;
    Random random;
    for (int k = 0; k < starts; ++k) {
      State x = convert<S>(setup_.region(random));
      const std::uint64_t sides = n <= 6 ? static_cast<std::uint64_t>(k) : random.bits();
      for (int i = 0; i < n && k < corners; ++i) {
        x[i] = static_cast<S>(margin * ((sides >> (i % 64) & 1U) != 0 ? setup_.region.high[i] : setup_.region.low[i]));
      }
      const double cost = cost_from(x, fit.next);
      if (!(cost <= 3 * static_cast<double>(critic(x)) + typical)) {
        return Status(
            Code::no_solution,
            "the basis is too poor, or the data too thin: on the recorded motion, the new policy does not settle from ",
            x, "; use a richer basis, a smaller region, or online trials");
      }
      total += cost;
      if (first) first_total += cost_from(x, *first);
    }
    if (!(total > 1.01 * first_total)) return {};
    return Status(Code::no_solution, "the basis is too poor: on the recorded motion, the new policy costs ",
                  100 * (total / first_total - 1), "% more than the first");
  }

 private:
  [[nodiscard]] double fastest_rate(const typename E::Policy& policy, const typename E::Fit& fit) const {
    const auto at_goal = evaluator_.local_model().closed_loop(evaluator_.slope(on_.first, policy));
    return max(exp(log_spectral_radius(at_goal)), evaluator_.loop_rate(on_.first, policy, fit.critic));
  }

  /// Until the state is near the goal, which the local model answers for. It is not finite for a run that blows up.
  [[nodiscard]] double cost_from(const State& start, const typename E::Policy& policy) const {
    const auto rate = [&](const Vector<S, n + 1>& joint, double time) {
      const State x = slice<0, n>(joint);
      const Vector<S, m> u = evaluator_.equations().control(on_.first, policy, x);
      const S cost = static_cast<S>(exp(-setup_.discount * time)) * (state_cost_at(setup_, x) + effort_of(setup_, u));
      return stack(motion_(x, u), Vector<S, 1>(cost));
    };
    Vector<S, n + 1> joint = stack(start, Vector<S, 1>(S{0}));
    const State reach = convert<S>(setup_.reach());
    double time = 0;
    for (int k = 0; k < max_steps && setup_.discount * time < 7; ++k) {
      const S size = slice<0, n>(joint).cwiseQuotient(reach).norm();
      if (!(size < S{1e4F})) return infinity;
      if (size < S{0.03F}) break;
      // The plant may be much faster far from the goal than at it.
      const S speed = slice<0, n>(rate(joint, time)).cwiseQuotient(reach).norm();
      const double step = clamp(static_cast<double>(size / speed) / 5, on_.data.period(), step_);
      joint = integrate<Rk4>(rate, joint, time, step);
      time += step;
    }
    return static_cast<double>(joint[n]);
  }

  E& evaluator_;
  const P& setup_;
  typename E::Evidence on_;
  Motion<S, typename P::Input, degree> motion_;
  double step_ = 0;
};

}  // namespace costate::irl::detail
