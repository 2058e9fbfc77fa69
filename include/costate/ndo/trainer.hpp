#pragma once

#include <costate/ndo/guide.hpp>
#include <costate/ndo/yardstick.hpp>

namespace costate::ndo {

/// Training as a state with `step()`. The policy that it is given always holds the best weights so far, and is
/// untouched if the input is bad.
template <ControlProblem P, TrainablePolicy Policy, SweepEngine Engine = Sweep<P, Policy>>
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
        descent_(options.method, options.validate() ? batch_size(true) : 0) {
    const Status status = sweep_.first_failure_anywhere(
        first_failure({problem.validate(), options.validate(), sweep_.status(), validate(problem, policy)}));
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
    // Processes must do the same work, so they heed their clocks only between steps.
    clock_ = Stopwatch(Engine::distributed ? infinity : options_.max_seconds - summary.seconds);
    if (!state_->begun) {
      begin();
    } else if (summary.iterations < options_.max_iterations && !clock_.expired()) {
      descend();
    }
    summary.seconds += clock_.seconds();
    const Status failure = sweep_.first_failure_anywhere(summary.stop == Stop::failed ? summary.status : Status());
    if (!failure) fail(failure);
    if (summary.stop == Stop::running && sweep_.anywhere(summary.seconds >= options_.max_seconds))
      finish(Stop::time_limit);
    if (summary.stop == Stop::running && summary.iterations >= options_.max_iterations) finish(Stop::iteration_limit);
    return summary.stop == Stop::running;
  }

  /// Ends the run for now if any process asks, and says whether it has ended. `step` takes it up again.
  bool stop_if(bool wanted) {
    if (summary().stop == Stop::running && sweep_.anywhere(wanted)) finish(Stop::stopped);
    return summary().stop != Stop::running;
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

  [[nodiscard]] Yardstick<P, Policy> yardstick() const {
    return {problem_, options_, random(Stream::validation), clock_, *state_};
  }

  /// A problem that needs escalating has sharp edges, where a policy fails rarely but badly. It takes more starts to
  /// see that.
  [[nodiscard]] Index scored_starts() const {
    return options_.validation_starts * Index{summary().escalations > 0 ? 8 : 1};
  }

  /// Those sharp edges make the gradient noisy too.
  [[nodiscard]] int batch_size(bool escalated) const {
    return options_.batch > 0 ? options_.batch : table_one() ? 1 : escalated ? 256 : 64;
  }

  void fail(const Status& status) {
    state_->summary.status = status;
    state_->summary.stop = Stop::failed;
  }

  void finish(Stop stop) {
    state_->summary.stop = stop;
    const bool gave_up = stop == Stop::stalled || stop == Stop::plateau;
    if (!state_->begun) return;
    if (state_->best_score.blown_up == 0) {
      if (!gave_up || state_->best.anchor) return;
      if (const Status status = require_stable_goal(problem_, state_->best); !status) fail(status);
      return;
    }
    const BatchCost cost = sweep_.cost(state_->best, scored_starts(), validation_starts());
    state_->summary.status = Status(cost.status.code(), "under the best policy found, ", cost.blown_up, " of ",
                                    cost.count, " validation rollouts blow up; ", cost.status.message());
    if (gave_up) state_->summary.stop = Stop::failed;
  }

  void begin() {
    Checkpoint<Policy>& state = *state_;
    Summary& summary = state.summary;
    if (Status status = check_starts(); !status) return fail(status);
    if (Status status = require_controllable(problem_); !status) return fail(status);
    if (Status status = require_made_for(problem_, policy_); !status) return fail(status);
    if (automatic()) {
      auto guide = this->guide();
      if (Status status = guide.survey(); !status) return fail(status);
      state.state_unit = guide.spread();
      summary.set_point = anchor(guide);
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

  /// Anchors the current policy if it can be, or says why not. A linear policy holds its goal as it is.
  Status anchor(const Guide<P, Policy>& guide) {
    Policy& policy = state_->current;
    if (!options_.hold_set_point || !problem_.task().goal || policy.anchor || Policy::ModelType::layers.size() == 1)
      return {};
    if constexpr (sees_whole_state<Policy> && !reads_time<Policy> && P::reference_size == 0) {
      return guide.anchor(policy);
    } else {
      return Status(Code::no_solution, "that needs built-in features of the whole state, with no reference or time");
    }
  }

  /// The better of a policy that does nothing and one fitted to the survey.
  void make_first_policy(Guide<P, Policy>& guide) {
    Policy& policy = state_->current;
    guide.initialise(policy);
    keep_if_best();
    guide.imitate_survey(policy);
    keep_if_best();
    policy.take_parameters(state_->best);
  }

  void begin_run() {
    Checkpoint<Policy>& state = *state_;
    // A fit to clairvoyant plans is a rough start, and any other needs only polishing.
    const double after_fit = state.summary.clairvoyant ? 0.005 : 0.002;
    const double usual = automatic() ? (state.summary.escalations ? after_fit : 0.01) : table_one() ? 1e-3 : 3e-3;
    state.descent =
        begin_descent(state.current, options_.method, options_.rate > 0 ? options_.rate : usual, problem_.horizon());
    state.before_escalation = state.best_score;
    state.milestone = keep_if_best();
    state.idle_checks = state.idle_halvings = 0;
  }

  Score score(const Policy& policy) {
    const BatchCost batch = sweep_.cost(policy, scored_starts(), validation_starts());
    return batch.count > 0 ? Score{batch.blown_up, batch.finite_sum / static_cast<double>(batch.count)} : Score{};
  }

  /// Steps that gain a little on most starts can lose much on a few, by moving a switch. A sample holds too few of
  /// those to weigh them, so a gain counts only beyond three standard errors of the losses.
  double doubt() {
    const auto count = static_cast<std::size_t>(scored_starts());
    each_.resize(2 * count);
    const std::span<double> now = std::span(each_).first(count);
    const std::span<double> before = std::span(each_).last(count);
    static_cast<void>(sweep_.cost(state_->current, scored_starts(), validation_starts(), now));
    static_cast<void>(sweep_.cost(state_->best, scored_starts(), validation_starts(), before));
    double squares = 0;
    for (std::size_t i = 0; i < count; ++i)
      squares += before[i] < now[i] && now[i] < infinity ? square(now[i] - before[i]) : 0;
    return 3 * sqrt(squares) / static_cast<double>(count);
  }

  /// Validates the current policy.
  Score keep_if_best() {
    Checkpoint<Policy>& state = *state_;
    Summary& summary = state.summary;
    const Score score = this->score(state.current);
    const bool polishing = summary.escalations > 0 && state.descent.steps > 0;
    if (score.beats(state.best_score) && (!polishing || score.beats(state.best_score, doubt()))) {
      state.best_score = score;
      state.best.take_parameters(state.current);
      policy_.take_parameters(state.current);
      summary.cost = score.cost();
      if (summary.escalations > 0) {
        // The gap is measured on the first starts alone, so their cost stands unless it hides failures on the rest.
        const double first = sweep_.cost(state.best, options_.validation_starts, validation_starts()).mean();
        if (summary.cost <= first + 4 * yardstick().standard_error()) summary.cost = first;
      }
      yardstick().publish();
    }
    return score;
  }

  void descend() {
    Checkpoint<Policy>& state = *state_;
    Summary& summary = state.summary;
    const BatchCost batch = descent_.step(state.descent, sweep_, state.current,
                                          problem_.draws(random(Stream::batches, summary.iterations++)),
                                          batch_size(summary.escalations > 0), state.state_unit, problem_.horizon());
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
    set_weights(state.current, state.descent.average);
    const Score score = keep_if_best();
    const double believed = yardstick().gap();
    if (closed(options_.target_gap)) return;
    if (automatic() && summary.escalations == 0 && yardstick().gap() > max(believed, 0.0) + options_.acceptable_gap) {
      return on_plateau();  // a better valley exists
    }
    if (table_one() && score.blown_up > state.best_score.blown_up) {
      return fail(Status(Code::diverged, "steepest descent diverged at rate ", state.descent.rate,
                         "; the policy is the best before that"));
    }

    // Progress is real if it closes a twentieth of what is left to gain, or of 2% while that is not known.
    const double level = state.milestone.finite_mean;
    const double behind = yardstick().gap() + relative_gap(level, state.best_score.finite_mean);
    const double left = abs(level) * (behind >= 0 && !summary.clairvoyant ? min(behind, 0.2) : 0.02);
    if (score.beats(state.milestone, 0.05 * max(left, 1e-12 * abs(level)))) {
      state.milestone = score;
      state.idle_checks = state.idle_halvings = 0;
    } else if (++state.idle_checks >= (table_one() ? 10 : automatic() ? 2 : 8)) {
      state.idle_checks = 0;
      if (state.open_loop_costs.size() == 0) yardstick().follow();
      if (table_one() || ++state.idle_halvings >= 3) return on_plateau();
      state.descent.rate /= 2;
    }
  }

  /// Ends training if the gap is within `share`, and says whether it has ended.
  bool closed(double share) {
    if (yardstick().confirms(share) && summary().stop == Stop::running) finish(Stop::converged);
    return summary().stop != Stop::running;
  }

  void on_plateau() {
    Checkpoint<Policy>& state = *state_;
    Summary& summary = state.summary;
    if (closed(max(options_.acceptable_gap, options_.target_gap)) || clock_.expired()) return;
    const bool helped = state.best_score.beats(state.before_escalation, 0.01 * abs(summary.cost));
    const bool hopeless = summary.clairvoyant && summary.escalations > 0 && !helped;
    if (!automatic() || summary.escalations >= options_.max_escalations || hopeless) {
      if (summary.escalations > 0) yardstick().follow();
      yardstick().explore(infinity);
      if (summary.stop == Stop::running) finish(summary.clairvoyant ? Stop::plateau : Stop::stalled);
      return;
    }
    ++summary.escalations;
    state.current.take_parameters(state.best);
    auto guide = this->guide();
    if (summary.escalations == 1) state.best_score = score(state.best);
    guide.escalate(state.current, summary.escalations, sweep_);
    state.state_unit = guide.spread();
    begin_run();
  }

  P problem_;
  Policy& policy_;
  Options options_;
  std::unique_ptr<Checkpoint<Policy>> state_;  // on the heap, since it holds two networks
  Engine sweep_;
  Descent<P, Policy> descent_;
  Stopwatch clock_;
  std::vector<double> each_;
};

}  // namespace costate::ndo
