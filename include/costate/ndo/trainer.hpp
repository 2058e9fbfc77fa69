#pragma once

#include <costate/ndo/checkpoint.hpp>
#include <costate/ndo/guide.hpp>

namespace costate::ndo {

/// Training as a state with `step()`. The policy that it is given always holds the best weights so far, and is
/// untouched if the input is bad. `Engine` computes costs and gradients: a `Sweep`, or what offers the same calls.
template <ControlProblem P, TrainablePolicy Policy, Object Engine = Sweep<P, Policy>>
class Trainer {
 public:
  using S = typename Policy::Scalar;

  /// `policy` must outlive this.
  Trainer(const P& problem, Policy& policy, const Options& options = {})
      : problem_(problem),
        policy_(policy),
        options_(options),
        state_(new Checkpoint<Policy>{policy, policy}),
        sweep_(problem_, max(options.threads, 0)),
        descent_(options.method, options.validate() && options.batch > 0 ? options.batch
                                 : table_one()                           ? 1
                                                                         : 64) {
    const Status status =
        first_failure({problem.validate(), options.validate(), sweep_.status(), validate(problem, policy)});
    if (!status) fail(status);
  }
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  [[nodiscard]] const Summary& summary() const { return state_->summary; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Checkpoint<Policy>& checkpoint() const { return *state_; }

  /// Continues from a checkpoint, and puts its best policy in the policy. If that is refused, nothing changes.
  Status restore(const Checkpoint<Policy>& saved) {
    const auto expected = begin_descent(saved.current, options_.method, 1, 1);
    const bool same_method = saved.descent.adam.mean.size() == expected.adam.mean.size() &&
                             saved.descent.preconditioned.factors.size() == expected.preconditioned.factors.size();
    const Index starts = saved.open_loop_costs.size();
    const Status status = first_failure(
        {problem_.validate(), options_.validate(), sweep_.status(), validate(problem_, saved.best),
         same_method || !saved.begun ? Status() : Status(Code::invalid_argument, "the checkpoint is of another method"),
         require(starts == 0 || starts == options_.validation_starts, "validation_starts", options_.validation_starts,
                 "the checkpoint's, ", starts)});
    if (!status) return status;
    state_ = std::make_unique<Checkpoint<Policy>>(saved);
    policy_.take_parameters(saved.best);
    return {};
  }

  /// One gradient step, and whatever check or escalation is due. It returns whether there is more to do. After a limit,
  /// a trainer with a larger one can `restore` the checkpoint and go on.
  bool step() {
    Summary& summary = state_->summary;
    if (summary.stop == Stop::time_limit || summary.stop == Stop::iteration_limit || summary.stop == Stop::stopped) {
      summary.stop = Stop::running;
      summary.status = {};
    }
    if (summary.stop != Stop::running) return false;
    clock_ = Stopwatch(options_.max_seconds - summary.seconds);
    if (!state_->begun) {
      begin();
    } else if (summary.iterations < options_.max_iterations && !clock_.expired()) {
      descend();
    }
    if (summary.stop == Stop::running && clock_.expired()) finish(Stop::time_limit);
    if (summary.stop == Stop::running && summary.iterations >= options_.max_iterations) finish(Stop::iteration_limit);
    summary.seconds += clock_.seconds();
    return summary.stop == Stop::running;
  }

  /// Ends the run for now. `step` takes it up again.
  void stop() {
    if (summary().stop == Stop::running) finish(Stop::stopped);
  }

 private:
  enum class Stream : std::uint8_t { validation, batches, guide, weights };

  [[nodiscard]] Random random(Stream stream, int index = 0) const {
    return Random(options_.seed).fork(static_cast<std::uint64_t>(stream)).fork(static_cast<std::uint64_t>(index));
  }
  [[nodiscard]] auto validation_starts() const { return problem_.draws(random(Stream::validation)); }
  [[nodiscard]] bool table_one() const { return options_.method == Method::steepest_descent; }
  [[nodiscard]] bool automatic() const { return options_.method == Method::automatic; }
  [[nodiscard]] Guide<P, Policy> guide() const {
    return {problem_, options_, random(Stream::guide, summary().escalations), clock_};
  }

  void fail(const Status& status) {
    state_->summary.status = status;
    state_->summary.stop = Stop::failed;
  }

  void finish(Stop stop) {
    state_->summary.stop = stop;
    if (!state_->begun || state_->best_score.blown_up == 0) return;
    const BatchCost cost = sweep_.cost(state_->best, options_.validation_starts, validation_starts());
    state_->summary.status = Status(cost.status.code(), "under the best policy found, ", cost.blown_up, " of ",
                                    cost.count, " validation rollouts blow up; ", cost.status.message());
    if (stop == Stop::stalled || stop == Stop::plateau) state_->summary.stop = Stop::failed;
  }

  void begin() {
    Checkpoint<Policy>& state = *state_;
    Summary& summary = state.summary;
    if (Status status = check_starts(); !status) return fail(status);
    if (Status status = require_controllable(problem_); !status) return fail(status);
    if (automatic()) {
      auto guide = this->guide();
      if (Status status = guide.survey(); !status) return fail(status);
      state.state_unit = guide.spread();
      if (is_fresh(state.current)) make_first_policy(guide);
    } else if (is_fresh(state.current)) {
      randomise(state.current, random(Stream::weights));
    }
    summary.clairvoyant = is_clairvoyant<Policy>(problem_);
    summary.lanes = Engine::lanes;
    summary.threads = sweep_.threads();
#ifndef __OPTIMIZE__
    summary.unoptimised = true;
#endif
    state.begun = true;
    begin_run();
  }

  [[nodiscard]] Status check_starts() const {
    for (int i = 0; i < options_.validation_starts; ++i) {
      if (Status status = validation_starts()(i).validate(); !status) return status;
    }
    return {};
  }

  /// The better of a policy that does nothing and one fitted to the survey.
  void make_first_policy(Guide<P, Policy>& guide) {
    Policy& policy = state_->current;
    constexpr bool can_anchor = Policy::ModelType::layers.size() > 1 && sees_whole_state<Policy> &&
                                !reads_time<Policy> && P::reference_size == 0;
    if constexpr (can_anchor) {
      if (options_.hold_set_point && problem_.task().goal && !policy.anchor)
        state_->summary.set_point = guide.anchor(policy);
    }
    guide.initialise(policy);
    keep_if_best();
    guide.imitate_survey(policy);
    keep_if_best();
    policy.take_parameters(state_->best);
  }

  void begin_run() {
    Checkpoint<Policy>& state = *state_;
    const double usual = automatic() ? (state.summary.escalations ? 0.003 : 0.01) : table_one() ? 1e-3 : 3e-3;
    state.descent =
        begin_descent(state.current, options_.method, options_.rate > 0 ? options_.rate : usual, problem_.horizon());
    state.before_escalation = state.best_score;
    state.milestone = keep_if_best();
    state.idle_checks = state.idle_halvings = 0;
  }

  /// Validates the current policy.
  Score keep_if_best() {
    Checkpoint<Policy>& state = *state_;
    const BatchCost batch = sweep_.cost(state.current, options_.validation_starts, validation_starts());
    const Score score =
        batch.count > 0 ? Score{batch.blown_up, batch.finite_sum / static_cast<double>(batch.count)} : Score{};
    if (score.beats(state.best_score)) {
      state.best_score = score;
      state.best.take_parameters(state.current);
      policy_.take_parameters(state.current);
      state.summary.cost = score.cost();
      state.summary.gap = relative_gap(score.cost(), state.summary.open_loop_cost);
    }
    return score;
  }

  void descend() {
    Checkpoint<Policy>& state = *state_;
    Summary& summary = state.summary;
    const BatchCost batch = descent_.step(state.descent, sweep_, state.current,
                                          problem_.draws(random(Stream::batches, summary.iterations++)),
                                          state.state_unit, problem_.horizon());
    if (!batch && batch.status.code() != Code::diverged) return fail(batch.status);
    if (summary.blown_up == 0) summary.first_blow_up = batch.status;
    summary.blown_up += batch.blown_up;
    const int between_checks = table_one() ? 200 : automatic() ? 10 : 25;
    if (state.descent.steps % between_checks == 0 || summary.iterations == options_.max_iterations) check();
  }

  /// Validates, and then decides whether to go on, to slow down, to escalate or to stop.
  void check() {
    Checkpoint<Policy>& state = *state_;
    const Summary& summary = state.summary;
    state.current.model.weights() = state.descent.average.template cast<S>();
    const Score score = keep_if_best();
    if (closed(options_.target_gap)) return;
    if (table_one() && score.blown_up > state.best_score.blown_up) {
      return fail(Status(Code::diverged, "steepest descent diverged at rate ", state.descent.rate,
                         "; the policy is the best before that"));
    }

    // Progress is real if it closes a twentieth of what is left to gain, or of 2% while that is not known.
    const double level = state.milestone.finite_mean;
    const double left = std::isnan(summary.gap) || summary.clairvoyant
                            ? 0.02 * abs(level)
                            : min(level - summary.open_loop_cost, 0.2 * abs(level));
    if (score.beats(state.milestone, 0.05 * max(left, 1e-12 * abs(level)))) {
      state.milestone = score;
      state.idle_checks = state.idle_halvings = 0;
    } else if (++state.idle_checks == (table_one() ? 10 : automatic() ? 2 : 8)) {
      state.idle_checks = 0;
      if (state.open_loop_costs.size() == 0) measure(false);
      if (table_one() || ++state.idle_halvings == 3) return on_plateau();
      state.descent.rate /= 2;
    }
  }

  /// Whether the gap is within `share`, once every kind of guess has been tried. If it is, training has converged.
  bool closed(double share) {
    if (summary().gap <= share && !state_->explored) measure(true);
    if (summary().stop == Stop::running && summary().gap <= share && state_->explored) finish(Stop::converged);
    return summary().stop != Stop::running;
  }

  void on_plateau() {
    Checkpoint<Policy>& state = *state_;
    Summary& summary = state.summary;
    if (summary.escalations > 0) measure(false);
    if (closed(max(options_.acceptable_gap, options_.target_gap)) || clock_.expired()) return;
    const bool helped = state.best_score.beats(state.before_escalation, 0.01 * abs(summary.cost));
    const bool hopeless = summary.clairvoyant && summary.escalations > 0 && !helped;
    if (!automatic() || summary.escalations == options_.max_escalations || hopeless) {
      if (!state.explored) measure(true);
      if (summary.stop == Stop::running) finish(summary.clairvoyant ? Stop::plateau : Stop::stalled);
      return;
    }
    ++summary.escalations;
    state.current.take_parameters(state.best);
    auto guide = this->guide();
    guide.escalate(state.current, summary.escalations);
    state.state_unit = guide.spread();
    begin_run();
  }

  /// Solves the validation starts open-loop from what the best policy does. With `explore`, other guesses are tried on
  /// a few of them, and on all if they do better there.
  void measure(bool explore) {
    Checkpoint<Policy>& state = *state_;
    Eigen::VectorXd& costs = state.open_loop_costs;
    if (costs.size() == 0) costs = Eigen::VectorXd::Constant(options_.validation_starts, infinity);
    const auto solve = [&](int count) {
      typename OpenLoopSolver<P>::Scenarios scenarios;
      for (int i = 0; i < count; ++i) scenarios.push_back(validation_starts()(i));
      OpenLoopSolver<P> solver(problem_, std::move(scenarios),
                               {.descent = {.tolerance = clamp(options_.target_gap / 100, 1e-12, 1e-5)},
                                .max_seconds = max(clock_.remaining(), 1e-9),
                                .seed = options_.seed,
                                .threads = options_.threads});
      solver.follow(state.best);
      const double saved = explore ? solver.try_holding() + solver.explore(count < costs.size() ? 1 : 3) : 0;
      if (const Status status = solver.status(); !status && status.code() != Code::diverged) fail(status);
      for (int i = 0; i < std::ssize(solver.plans()); ++i) costs[i] = min(costs[i], solver.plans().data()[i].cost);
      return saved;
    };
    const int few = explore ? min(options_.validation_starts, 32) : options_.validation_starts;
    if (solve(few) > 1e-3 && few < options_.validation_starts) solve(options_.validation_starts);
    state.explored = state.explored || (explore && !clock_.expired());
    state.summary.open_loop_cost = costs.allFinite() ? costs.mean() : not_a_number;
    state.summary.gap = relative_gap(state.summary.cost, state.summary.open_loop_cost);
  }

  P problem_;
  Policy& policy_;
  Options options_;
  std::unique_ptr<Checkpoint<Policy>> state_;  // on the heap, since it holds two networks
  Engine sweep_;
  Descent<P, Policy> descent_;
  Stopwatch clock_;
};

}  // namespace costate::ndo
