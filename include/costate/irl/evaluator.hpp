#pragma once

#include <costate/irl/known_input.hpp>
#include <costate/irl/local_model.hpp>
#include <costate/irl/unknown_input.hpp>

namespace costate::irl {

/// How far a critic can be trusted. Each figure is a fraction.
struct Quality {
  double coverage = 0;            ///< see `Options::min_coverage`
  double uncertainty = infinity;  ///< the standard error of V over the region
  double residual = infinity;     ///< of the equations, against the cost that they explain
  double misfit = infinity;       ///< the part of the residual that is not sensor noise: a poor basis, as a rule

  /// Whether the basis holds V well enough for the theory of policy iteration to apply.
  [[nodiscard]] bool basis_fits() const { return misfit < 0.02; }
};

namespace detail {

/// What a critic is for, which sets how strict its gates are.
enum class Use : std::uint8_t {
  policy,          ///< its policy may reach the plant
  comparison,      ///< it may be five times less certain
  stepping_stone,  ///< and it need be positive only near the goal, which keeps the iteration on the stabilising root
};

/// Evaluates policies on recorded data, and holds the gates that a critic and its policy must pass.
/// With g known, only the constructor allocates.
template <Real S, SetupType P>
class Evaluator {
  static constexpr int n = P::states, m = P::controls, size = P::BasisType::size;
  template <SetupType Known>
  static KnownInputEquations<S, Known> equations_for(const Known&)
    requires Known::input_known;
  template <SetupType Unknown>
  static UnknownInputEquations<S, Unknown> equations_for(const Unknown&)
    requires(!Unknown::input_known);

 public:
  using Equations = decltype(equations_for(std::declval<P>()));
  using Policy = typename Equations::Policy;
  using Data = typename Equations::Data;
  using First = typename Equations::First;
  using Weights = Vector<S, size>;

  /// What a policy is evaluated on.
  struct Evidence {
    const Data& data;
    First first;
  };

  struct Fit {
    Weights critic = Weights::Zero();
    Policy next{};  ///< the improved policy
    Quality quality{};
  };

  /// `setup` and `options` are valid.
  Evaluator(const P& setup, const Options& options)
      : setup_(setup),
        options_(options),
        equations_(setup, options),
        regression_(Equations::unknowns + 1),
        norm_(setup.basis, setup.region),
        local_(setup.input, setup.reach(), options),
        definite_(state_cost_is_definite(setup)) {}

  Status validate() { return first_failure({norm_.validate(), equations_.validate()}); }

  /// The gate on new data, to be passed before anything is fitted to them.
  Status admit(const Data& data) {
    if (data.intervals() < Equations::unknowns) {
      return Status(Code::insufficient_data, "there are ", data.intervals(), " sample intervals, but at least ",
                    Equations::unknowns, " are needed");
    }
    coverage_ = static_cast<double>(norm_.coverage(setup_.basis, data.samples()));
    if (!options_.guard) return {};
    if (coverage_ >= options_.min_coverage) return require_reach(data);
    return Status(Code::insufficient_data, "too little excitation: the data's coverage of the region is ", coverage_,
                  ", but must be ", options_.min_coverage, ", and they have rank ", norm_.data_rank(), " of ", size,
                  "; add runs from other starts, or a probing signal");
  }

  /// Fits the critic of a policy. One that is well determined and not positive definite gives `Code::no_solution`.
  Status evaluate(const Evidence& on, const Policy& policy, S discount, Fit& fit, Use use) {
    equations_.fill(regression_, on.data, on.first, policy, discount);
    if (Status status = regression_.solve(options_.compensate_noise); !status) return status;
    fit.critic = regression_.solution().template head<size>();
    fit.next = {regression_.solution().template tail<Equations::policy_size>(), 1};
    const S error =
        max(norm_.standard_error(regression_) / norm_(fit.critic), equations_.actor_uncertainty(regression_));
    fit.quality = {coverage_, static_cast<double>(error), static_cast<double>(regression_.residual()),
                   static_cast<double>(regression_.misfit())};
    if (!options_.guard) return {};
    if (regression_.surplus() < 2) return Status(Code::insufficient_data, "there are too few samples to check the fit");
    return require_sound(fit, use);
  }

  /// The gates on a critic.
  Status require_sound(const Fit& fit, Use use) {
    if (!options_.guard) return {};
    if (!(fit.quality.uncertainty <= (use == Use::policy ? 1 : 5) * options_.max_uncertainty)) {
      return Status(Code::insufficient_data, "too little excitation for the noise and the basis: the uncertainty is ",
                    fit.quality.uncertainty, ", but must be at most ", options_.max_uncertainty);
    }
    const Critic<S, typename P::BasisType> critic{setup_.basis, fit.critic};
    const S dip = slack(fit.critic);
    if (SymmetricFactor<double, n>(curvature_at_goal(critic, setup_.reach(), dip)).positive_definite() &&
        (use == Use::stepping_stone || is_positive_on(critic, setup_.region, dip))) {
      return {};
    }
    return Status(
        Code::no_solution,
        "the policy does not stabilise the plant, or the basis is too poor: its critic is not positive definite");
  }

  /// Whether V is a Lyapunov function for the next policy: the equations hold all but exactly, and V goes on rising
  /// well beyond the region. Under a discount it never is.
  [[nodiscard]] bool proves_stability(const Fit& fit) const {
    const Critic<S, typename P::BasisType> critic{setup_.basis, fit.critic};
    bool proven = fit.quality.residual < 1e-3 && setup_.discount_rate == 0;
    for_points_in<S>(setup_.region, 64 + 4 * size,
                     [&](const Vector<S, n>& x) { proven = proven && critic(2 * x) > critic(x * S{1.5F}); });
    return proven;
  }

  Status fit_local_model(const Data& data) { return local_.fit(data); }

  /// After `fit_local_model`. A critic that fits has the benefit of the model's doubt.
  Status require_stable_goal(const First& first, const Policy& policy, const Quality& quality) const {
    const double rate = local_.growth_rate(slope(first, policy), setup_.references);
    if (rate < (quality.basis_fits() && setup_.discount_rate == 0 ? 3 * local_.error() : 0)) return {};
    return Status(Code::no_solution, "the new policy does not stabilise the goal: a mode there grows at ", rate, "/s",
                  setup_.discount_rate > 0 ? "; lower the discount" : "; the basis may be too poor");
  }

  /// ∂u/∂x at the goal.
  [[nodiscard]] Matrix<double, m, n> slope(const First& first, const Policy& policy) const {
    return slope_at_origin<S>([&](const Vector<S, n>& x) { return equations_.control(first, policy, x); },
                              setup_.reach());
  }

  /// The spectral radius of (∂u/∂x) g in 1/s, at its largest over the region. With g unknown it is that at the goal,
  /// where u = -½R⁻¹Bᵀ∇V gives B away.
  [[nodiscard]] double loop_rate(const First& first, const Policy& policy, [[maybe_unused]] const Weights& critic) {
    Matrix<double, m, m> loop;
    double largest = -infinity;
    if constexpr (P::input_known) {
      const auto visit = [&](const Vector<S, n>& x) {
        const auto near = [&](const Vector<S, n>& dx) { return equations_.control(first, policy, x + dx); };
        loop = slope_at_origin<S>(near, setup_.reach()).lazyProduct(input_at(setup_.input, x).template cast<double>());
        largest = max(largest, log_spectral_radius(loop));
      };
      visit(Vector<S, n>::Zero());
      for_points_in<S>(setup_.region, 32, visit);
    } else {
      const Critic<S, typename P::BasisType> value{setup_.basis, critic};
      const Matrix<double, n, n> curvature = curvature_at_goal(value, setup_.reach(), slack(critic));
      const Matrix<double, m, n> k = slope(first, policy);
      const Matrix<double, n, m> pulled = k.transpose().lazyProduct(Matrix<double, m, m>(setup_.cost.control_weight()));
      loop = 2 * k.lazyProduct(solve_positive_definite(curvature, pulled));
      largest = log_spectral_radius(loop);
    }
    return exp(largest);
  }

  Status require_slow_loop(double gain, double limit) const {
    if (gain <= limit || !options_.held_control) return {};
    return Status(Code::no_solution, "the new policy is too fast for the sample period: its loop gain is ", gain,
                  ", but must be at most ", limit, "; sample faster, or raise R");
  }

  /// |a - b| ÷ |a|, over the region.
  [[nodiscard]] double distance(const Weights& a, const Weights& b) {
    return static_cast<double>(norm_(Weights(a - b)) / norm_(a));
  }

  [[nodiscard]] const P& setup() const { return setup_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Equations& equations() { return equations_; }
  [[nodiscard]] const Equations& equations() const { return equations_; }
  [[nodiscard]] RegionNorm<S>& norm() { return norm_; }
  [[nodiscard]] const auto& local_model() const { return local_; }

 private:
  /// Small motions can fit exactly and say nothing of large ones.
  Status require_reach(const Data& data) const {
    const Vector<S, n> wanted = convert<S>(setup_.reach()) / 2;
    Vector<S, n> reached = Vector<S, n>::Zero();
    for (const auto& sample : data.samples()) {
      reached = reached.cwiseMax(sample.x.cwiseAbs());
      if ((reached.array() >= wanted.array()).all()) return {};
    }
    return Status(Code::insufficient_data, "too little excitation: the states reach ", reached, ", but must reach ",
                  wanted, ", half the region; excite them more, or shrink the region");
  }

  /// Where Q is only semidefinite V may be too, and its estimate then dips this far below zero.
  [[nodiscard]] S slack(const Weights& critic) { return definite_ ? 0 : norm_(critic) / 1000; }

  P setup_;
  Options options_;
  Equations equations_;
  Regression<S> regression_;
  RegionNorm<S> norm_;
  LocalModel<S, typename P::Input> local_;
  bool definite_;
  double coverage_ = 0;
};

/// An evaluator for valid arguments.
template <Real S, SetupType P>
Result<Evaluator<S, P>> make_evaluator(const P& setup, const Options& options) {
  if (Status status = first_failure({setup.validate(), options.validate()}); !status) return status;
  Evaluator<S, P> evaluator(setup, options);
  if (Status status = evaluator.validate(); !status) return status;
  return evaluator;
}

}  // namespace detail

}  // namespace costate::irl
