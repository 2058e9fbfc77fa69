#pragma once

#include <costate/irl/evaluator.hpp>
#include <costate/system/integrators.hpp>

namespace costate::irl::detail {

/// A critic that does not fit exactly proves nothing about its policy, least of all where the data are thin, and no
/// trial visits every start. So the policy is first run on a polynomial fit of the recorded motion, from the region's
/// corners and from points inside it. Only the constructor allocates.
template <Real S, SetupType P>
class Rehearsal {
  static constexpr int n = P::states, m = P::controls;
  static constexpr int degree = n <= 3 ? 5 : n <= 6 ? 3 : n <= 12 ? 2 : 1;  // a hundred monomials, at most
  static constexpr int corners = n < 6 ? 1 << n : 64, starts = corners + 16, max_steps = 2000;
  static constexpr double margin = 1.1;  // the corners lie this far out, for the error of the fit
  using E = Evaluator<S, P>;
  using State = Vector<S, n>;

 public:
  /// The policies to run, and the critic whose values their costs must stay near.
  struct Cast {
    E& evaluator;  ///< with its local model fitted
    typename E::First first;
    const typename E::Weights& critic;
    const typename E::Policy& policy;
    const typename E::Policy* rival = nullptr;  ///< if given, the policy may cost no more than this one
  };

  explicit Rehearsal(const E& evaluator)
      : motion_(evaluator.setup().input, evaluator.setup().reach(), evaluator.options()) {}

  Status fit(const typename E::Data& data) { return motion_.fit(data); }

  /// Whether the policy settles from every start, after `fit`.
  Status judge(const Cast& cast) const {
    const P& setup = cast.evaluator.setup();
    const double fastest = max(fastest_rate(cast, cast.policy), cast.rival ? fastest_rate(cast, *cast.rival) : 0);
    const Critic<S, typename P::BasisType> critic{setup.basis, cast.critic};
    const auto typical = static_cast<double>(cast.evaluator.norm()(cast.critic));
    double total = 0;
    double rival_total = cast.rival ? 0 : infinity;
    Random random;
    for (int k = 0; k < starts; ++k) {
      State x = convert<S>(setup.region(random));
      const std::uint64_t sides = n <= 6 ? static_cast<std::uint64_t>(k) : random.bits();
      for (int i = 0; i < n && k < corners; ++i) {
        x[i] = static_cast<S>(margin * ((sides >> (i % 64) & 1U) != 0 ? setup.region.high[i] : setup.region.low[i]));
      }
      const double cost = cost_from(x, cast, cast.policy, 0.3 / fastest);
      if (!(cost <= 3 * static_cast<double>(critic(x)) + typical)) {
        return Status(Code::no_solution,
                      "the basis is too poor, or the data too thin: on a fit of the recorded motion, the new policy "
                      "does not settle from ",
                      x);
      }
      total += cost;
      if (cast.rival) rival_total += cost_from(x, cast, *cast.rival, 0.3 / fastest);
    }
    if (!(total > 1.01 * rival_total)) return {};
    return Status(Code::no_solution, "the basis is too poor: on a fit of the recorded motion, the new policy costs ",
                  100 * (total / rival_total - 1), "% more than the one before");
  }

 private:
  [[nodiscard]] static double fastest_rate(const Cast& cast, const typename E::Policy& policy) {
    const auto at_goal = cast.evaluator.local_model().closed_loop(cast.evaluator.slope(cast.first, policy));
    return max(exp(log_spectral_radius(at_goal)), cast.evaluator.loop_rate(cast.first, policy, cast.critic));
  }

  /// Until the state is near the goal, which the local model answers for, and by the critic from there. It is not
  /// finite for a run that blows up, or if the new policy is still far off at the last step and its value is not
  /// falling.
  [[nodiscard]] double cost_from(const State& start, const Cast& cast, const typename E::Policy& policy,
                                 double longest_step) const {
    const P& setup = cast.evaluator.setup();
    const auto rate = [&](const Vector<S, n + 1>& joint, double time) {
      const State x = slice<0, n>(joint);
      const Vector<S, m> u = cast.evaluator.equations().control(cast.first, policy, x);
      const S cost = exp(static_cast<S>(-setup.discount_rate * time)) * (state_cost_at(setup, x) + effort_of(setup, u));
      return stack(motion_(x, u), Vector<S, 1>(cost));
    };
    const State reach = convert<S>(setup.reach());
    const auto size_of = [&](const Vector<S, n + 1>& joint) {
      return static_cast<double>(slice<0, n>(joint).cwiseQuotient(reach).norm());
    };
    Vector<S, n + 1> joint = stack(start, Vector<S, 1>(S{0}));
    double time = 0;
    const auto to_go = [&] {
      const S value = Critic<S, typename P::BasisType>{setup.basis, cast.critic}(slice<0, n>(joint));
      return exp(-setup.discount_rate * time) * max(static_cast<double>(value), 0);
    };
    double halfway = 0;  // V + cost ÷ 3, which falls if V falls by a third of what is spent
    for (int k = 0; setup.discount_rate * time < 7; ++k) {
      if (k == max_steps / 2) halfway = to_go() + joint[n] / 3;
      if (k == max_steps && &policy == &cast.policy && !(to_go() + joint[n] / 3 < halfway)) return infinity;
      if (k == max_steps) break;
      const double size = size_of(joint);
      if (!(size < 1e4)) return infinity;
      if (size < 0.03) break;
      // The plant may be much faster far from the goal than at it.
      const double step =
          max(min(size / size_of(rate(joint, time)) / 5, longest_step), cast.evaluator.local_model().period() / 4);
      joint = integrate<Rk4>(rate, joint, time, step);
      time += step;
    }
    return static_cast<double>(joint[n]) + to_go();
  }

  Motion<S, typename P::Input, degree> motion_;
};

}  // namespace costate::irl::detail
