#pragma once

#include <costate/irl/iteration.hpp>
#include <costate/irl/rehearsal.hpp>

// Learning from a recording, which any controller may have made.

namespace costate::irl {

/// The critic of one policy.
template <Real S, Basis B>
struct Evaluation {
  Critic<S, B> critic;
  Quality quality;
};

template <Real S, SetupType P>
struct Summary {
  ActorOf<S, P> actor;
  Critic<S, typename P::BasisType> critic;
  Quality quality{};
  std::vector<Vector<S, P::BasisType::size>> history{};  ///< the critic's weights after each iteration
  bool first_policy_stabilises = true;                   ///< if not, the iteration began by discounting
  /// With a discount: the largest real part of the closed loop's poles at the goal, in 1/s, as the data show it.
  std::optional<double> growth_rate{};
  /// With references: the tracking error that remains, as a fraction of that with the plant at rest.
  std::optional<double> steady_error{};

  friend std::ostream& operator<<(std::ostream& out, const Summary& summary) {
    out << "Converged in " << summary.history.size() << " iterations"
        << (summary.first_policy_stabilises ? "" : ", from a first policy that does not stabilise") << ".\nCoverage "
        << summary.quality.coverage << ", uncertainty " << summary.quality.uncertainty << ", misfit "
        << summary.quality.misfit << ".\n";
    if (summary.growth_rate) out << "The slowest pole has real part " << *summary.growth_rate << "/s.\n";
    if (summary.steady_error) out << "The steady tracking error is " << 100 * *summary.steady_error << "%.\n";
    return out;
  }
};

namespace detail {

/// √(Q once the loop has settled ÷ Q with the plant at rest), over a start of each reference state.
template <SetupType P>
[[nodiscard]] double steady_error(const P& setup, Matrix<double, P::states, P::states> step, double decay_per_step) {
  for (int squaring = 0; squaring < 60 && decay_per_step < 20; ++squaring, decay_per_step *= 2) {
    step = step.lazyProduct(step).eval();
    step /= step.norm();
  }
  double remaining = 0;
  double at_rest = 0;
  for (int j = P::states - setup.references; j < P::states; ++j) {
    Vector<double, P::states> x = step.col(j) * setup.reach()[j];
    remaining += setup.cost.state_cost(x);
    x = make_vector<P::states>([&](int i) { return i < P::states - setup.references ? 0 : x[i]; });
    at_rest += setup.cost.state_cost(x);
  }
  return sqrt(max(remaining, 0) / at_rest);
}

/// The gates on the final policy.
template <Real S, SetupType P>
Status vet(Evaluator<S, P>& evaluator, const typename Evaluator<S, P>::Evidence& on,
           const typename Evaluator<S, P>::Fit& fit, const typename Evaluator<S, P>::Policy& first) {
  const double gain = on.data.period() * evaluator.loop_rate(on.first, fit.next, fit.critic);
  if (Status status = evaluator.require_slow_loop(gain, evaluator.options().max_loop_gain); !status) return status;
  if (evaluator.proves_stability(fit)) return {};
  Rehearsal<S, P> rehearsal(evaluator);
  if (Status status = first_failure({evaluator.fit_local_model(on.data), rehearsal.fit(on.data)}); !status)
    return status;
  if (Status status = evaluator.require_stable_goal(on.first, fit.next, fit.quality); !status) return status;
  return rehearsal.judge({evaluator, on.first, fit.critic, fit.next, &first});
}

template <Real S, SetupType P>
Result<Summary<S, P>> learn(Evaluator<S, P>& evaluator, const typename Evaluator<S, P>::Evidence& on) {
  const P& setup = evaluator.setup();
  const Options& options = evaluator.options();
  if (options.rows == Rows::paper) {
    return Status(Code::invalid_argument, "the paper's rows need new data for each policy: use them online");
  }
  if (Status status = evaluator.admit(on.data); !status) return status;
  Iteration<S, P> iteration(evaluator, on);
  const auto first = evaluator.equations().name_of(on.first);
  if (Status status = iteration.start(first); !status) return status;
  std::vector history{iteration.fit().critic};
  if (Status status = iteration.converge([&](const auto& critic) { history.push_back(critic); }); !status)
    return status;

  const auto& fit = iteration.fit();
  if (options.guard) {
    if (Status status = vet(evaluator, on, fit, first); !status) return status;
  }
  Summary<S, P> summary{evaluator.equations().actor(fit.next.weights),
                        {setup.basis, fit.critic},
                        fit.quality,
                        std::move(history),
                        iteration.first_policy_stabilises()};
  if (setup.discount_rate > 0 && (options.guard || evaluator.fit_local_model(on.data))) {
    const auto& model = evaluator.local_model();
    const auto slope = evaluator.slope(on.first, fit.next);
    summary.growth_rate = model.growth_rate(slope, setup.references);
    if (setup.references > 0 && *summary.growth_rate < 0) {
      summary.steady_error = steady_error(setup, model.transition(slope), -*summary.growth_rate * model.period());
    }
  }
  return summary;
}

}  // namespace detail

/// Iterates on the recording from `first`, and gives only the result. A policy that fails a gate is not given at all.
template <SetupType P, Real S, Controller<P::states> First>
Result<Summary<S, P>> learn(const P& setup, const Recording<S, P::states, P::controls>& recording, First first,
                            const Options& options = {}) {
  auto evaluator = detail::make_evaluator<S>(setup, options);
  if (!evaluator) return evaluator.status();
  return detail::learn(*evaluator, {recording, detail::ControllerRef<S, P::states, P::controls>::to(first)});
}

/// The same from u = 0, which need not stabilise the plant.
template <SetupType P, Real S>
Result<Summary<S, P>> learn(const P& setup, const Recording<S, P::states, P::controls>& recording,
                            const Options& options = {}) {
  return learn(setup, recording, NoControl<P::controls>(), options);
}

/// The cost to go of `policy`, whatever control the recording was made with.
template <SetupType P, Real S, Controller<P::states> C>
Result<Evaluation<S, typename P::BasisType>> evaluate_policy(const P& setup,
                                                             const Recording<S, P::states, P::controls>& recording,
                                                             C policy, const Options& options = {}) {
  auto evaluator = detail::make_evaluator<S>(setup, options);
  if (!evaluator) return evaluator.status();
  if (Status status = evaluator->admit(recording); !status) return status;
  const auto named = detail::ControllerRef<S, P::states, P::controls>::to(policy);
  typename detail::Evaluator<S, P>::Fit fit;
  const Status status = evaluator->evaluate({recording, named}, evaluator->equations().name_of(named),
                                            static_cast<S>(setup.discount_rate), fit, detail::Use::policy);
  if (!status) return status;
  return Evaluation<S, typename P::BasisType>{{setup.basis, fit.critic}, fit.quality};
}

}  // namespace costate::irl
