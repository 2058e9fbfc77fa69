#pragma once

#include <costate/ndo/diagnosis.hpp>
#include <costate/ndo/fit.hpp>
#include <costate/ndo/options.hpp>
#include <costate/ndo/set_point.hpp>
#include <costate/optimal/dynamic_programming.hpp>
#include <costate/optimal/open_loop.hpp>

namespace costate::ndo {

/// Puts a policy where gradient steps can finish the job. Those steps only go downhill, and which valley a policy is
/// in is far easier to settle for single trajectories, or on a grid. So the guide solves those and fits the policy.
template <ControlProblem P, TrainablePolicy Policy>
class Guide {
 public:
  using S = typename Policy::Scalar;

  /// `clock` holds the time budget.
  Guide(const P& problem, const Options& options, Random random, const Stopwatch& clock)
      : problem_(problem), options_(options), random_(random), clock_(clock), periodic_(periodic_states(problem)) {}

  /// Solves a few starts, cheaply. That shows how large states and controls get, and whether the problem has an answer.
  Status survey() {
    OpenLoopSolver<P> solver = solver_for(fresh_starts(32), 1e-4);
    solver.try_holding();
    if (!solver.status()) solver.try_resting();
    if (!solver.status()) solver.explore(2);
    learn_from(solver, 0);
    spread_ = state_spread(examples_, periodic_);
    surveyed_ = solver.plans();
    survey_starts_ = solver.scenarios();
    const Status status = solver.status();
    return status.code() == Code::diverged && !examples_.empty() ? Status() : status;
  }

  [[nodiscard]] const State<P>& spread() const { return spread_; }

  /// Gives a fresh policy its scaling and first weights, from the survey.
  void initialise(Policy& policy) {
    scale_to(policy, examples_);
    randomise(policy, Random(random_.bits()));
  }

  /// Fits the policy to the survey.
  void imitate_survey(Policy& policy) {
    examples_.clear();
    learn_from(survey_starts_, surveyed_, 0.2);
    refit(policy, 100);
  }

  /// Anchors the policy, on an ellipsoid small enough that handing over to LQR adds almost nothing to the cost of the
  /// surveyed plans. A deadline, for one, can make LQR a poor choice even near the goal.
  Status anchor(Policy& policy) const {
    if (Status status = hold_set_point(problem_, policy, 0.02); !status) return status;
    for (int attempt = 0; attempt < 8 && !is_clairvoyant<Policy>(problem_) && handover_loss(*policy.anchor) > 1e-3;
         ++attempt) {
      policy.anchor->shape *= 2;
    }
    return {};
  }

  /// The `attempt`th try, from 1, at a better valley than the one that `policy` is in.
  void escalate(Policy& policy, int attempt) {
    if constexpr (P::states <= 2 && P::controls <= 2 && P::reference_size == 0) {
      if (attempt == 1 && 1 > 0 && imitate_grid(policy)) return;
    }
    imitate_plans(policy, attempt);
  }

 private:
  using Scenarios = typename OpenLoopSolver<P>::Scenarios;

  [[nodiscard]] Scenarios fresh_starts(int count) {
    Scenarios scenarios;
    for (int i = 0; i < count; ++i) scenarios.push_back(problem_.draw(Random(random_.bits())));
    return scenarios;
  }

  [[nodiscard]] double seconds_left() const { return max(clock_.remaining(), 1e-9); }

  /// Plans that know the noise in advance would teach the policy nothing that it can use.
  [[nodiscard]] OpenLoopSolver<P> solver_for(Scenarios scenarios, double tolerance) {
    return {problem_.process_noise(State<P>::Zero()),
            std::move(scenarios),
            {.descent = {.max_iterations = 100, .tolerance = tolerance},
             .max_seconds = seconds_left(),
             .seed = random_.bits(),
             .threads = options_.threads}};
  }

  void learn_from(const OpenLoopSolver<P>& solver, double jitter) {
    learn_from(solver.scenarios(), solver.plans(), jitter);
  }

  /// A policy that cannot tell the time should not learn how plans let go as the horizon nears.
  void learn_from(const Scenarios& scenarios, const std::vector<PlanOf<P>>& plans, double jitter) {
    const int steps = reads_time<Policy> ? problem_.horizon() : (3 * problem_.horizon() + 3) / 4;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      add_examples(examples_, problem_, scenarios[i], plans[i], 128, steps, reads_time<Policy>,
                   State<P>(jitter * spread_), random_);
    }
  }

  void refit(Policy& policy, int iterations) {
    if (examples_.empty()) return;
    detail::fit_network<S, typename Policy::ModelType::ActivationType>(
        Policy::ModelType::layers, policy.model.weights().data(), detail::scaled_examples(policy, examples_),
        {.iterations = iterations, .max_seconds = seconds_left(), .seed = random_.bits()});
  }

  [[nodiscard]] double handover_loss(const Anchor<S, P::states, P::controls>& anchor) const {
    double planned = 0;
    double loss = 0;
    for (std::size_t i = 0; i < surveyed_.size(); ++i) {
      const PlanOf<P>& plan = surveyed_[i];
      if (plan.cost == infinity) continue;
      const auto blended = [&](const State<P>& x, const Context<double, P::reference_size>& at) {
        const Control<P> u = plan.controls.col(at.step) - plan.gain(at.step).lazyProduct(x - plan.states.col(at.step));
        return convert<double>(anchor.blend(convert<S>(x), convert<S>(u)));
      };
      planned += abs(plan.cost);
      loss += min(simulate(problem_, blended, survey_starts_[i]).cost - plan.cost, abs(plan.cost));
    }
    return loss / planned;
  }

  /// Dynamic programming over the region that the policy and the plans visit.
  bool imitate_grid(Policy& policy) {
    if (!survey()) return false;
    for (const auto& scenario : fresh_starts(64)) {
      if (const auto run = simulate(problem_, shared(policy), scenario))
        add_lessons(examples_, problem_, scenario, run, shared(policy));
    }
    State<P> low = State<P>::Constant(infinity);
    State<P> high = -low;
    Control<P> reach = Control<P>::Zero();
    const Control<P> rest = convert<double>(policy.fallback);
    for (const auto& example : examples_) {
      low = low.cwiseMin(example.situation.state);
      high = high.cwiseMax(example.situation.state);
      reach = reach.cwiseMax(1.5 * (example.control - rest).cwiseAbs());
    }
    const State<P> margin = 0.15 * (high - low);
    const auto& limits = problem_.task().limits;
    const auto grid = solve_on_grid(
        problem_.control_limits(limits.low.cwiseMax(rest - reach), limits.high.cwiseMin(rest + reach)), low - margin,
        high + margin,
        {.points = 160, .stationary = !reads_time<Policy>, .max_seconds = seconds_left(), .threads = options_.threads});
    if (!grid) return false;

    examples_.clear();
    for (const auto& scenario : fresh_starts(1024)) {
      const auto run = simulate(problem_, shared(*grid), scenario);
      for (int i = 0; i < 64 && run; ++i) {
        const int k = reads_time<Policy> ? static_cast<int>(random_.index(problem_.horizon()))
                                         : early_step(early_step(problem_.horizon(), random_) + 1, random_);
        const State<P> x =
            make_vector<P::states>([&](int j) { return run.states(j, k) + 0.05 * spread_[j] * random_.normal(); });
        examples_.push_back({{x, seen_at(problem_, scenario, k)}, (*grid)(x, k)});
      }
    }
    if (1 > 0) initialise(policy);
    refit(policy, 3000);
    return true;
  }

  /// Fits the policy to the best plans from many starts, and then also to plans from the states that it strays to.
  void imitate_plans(Policy& policy, int attempt) {
    OpenLoopSolver<P> solver = solver_for(fresh_starts(128 * attempt), 1e-4);
    solver.follow(policy);
    solver.try_holding();
    solver.explore(3 + attempt);
    examples_.clear();
    learn_from(solver, 0);
    spread_ = state_spread(examples_, periodic_);
    if (examples_.empty()) return;
    initialise(policy);
    examples_.clear();
    learn_from(solver, 0.05);
    refit(policy, 1000);
  }

  const P& problem_;
  const Options& options_;
  Random random_;
  const Stopwatch& clock_;
  Vector<bool, P::states> periodic_;
  State<P> spread_ = State<P>::Ones();
  Scenarios survey_starts_;
  std::vector<PlanOf<P>> surveyed_;
  ExamplesFor<P> examples_;
};

}  // namespace costate::ndo
