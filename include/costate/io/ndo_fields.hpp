#pragma once

#include <costate/io/policy_fields.hpp>
#include <costate/ndo/trainer.hpp>

// The fields of a training run's checkpoint. Each struct is unpacked whole, so that a member which is added to it and
// forgotten here does not compile.

namespace costate::io {

inline void describe_count(const Archive& file, std::integral auto& count) {
  file.value(count);
  file.require(count >= 0 && count < std::numeric_limits<int>::max() / 2, "from 0 to 2^30");
}

inline void describe_status(const Archive& file, Status& status) {
  Code code = status.code();
  std::string message(status.message());
  file["code"].choice(code, {"ok", "invalid_argument", "not_finite", "no_solution", "diverged", "insufficient_data",
                             "limit_exceeded", "io_error"});
  file["message"].value(message);
  status = Status(code, message);
}

inline void describe_score(const Archive& file, ndo::Score& score) {
  auto& [blown_up, finite_mean] = score;
  file["blown_up"].value(blown_up);
  file["finite_mean"].value(finite_mean, Range::any);
}

inline void describe_summary(const Archive& file, ndo::Summary& summary) {
  auto& [status, stop, cost, open_loop_cost, gap, clairvoyant, set_point, iterations, escalations, seconds, blown_up,
         first_blow_up, lanes, threads, unoptimised] = summary;
  describe_status(file["status"], status);
  file["stop"].choice(
      stop, {"running", "converged", "plateau", "stalled", "time_limit", "iteration_limit", "stopped", "failed"});
  file["cost"].value(cost, Range::any);
  file["open_loop_cost"].value(open_loop_cost, Range::any);
  file["gap"].value(gap, Range::any);
  file["clairvoyant"].value(clairvoyant);
  describe_status(file["set_point"], set_point);
  describe_count(file["iterations"], iterations);
  describe_count(file["escalations"], escalations);
  file["seconds"].value(seconds);
  file["blown_up"].value(blown_up);
  describe_status(file["first_blow_up"], first_blow_up);
  file["lanes"].value(lanes);
  file["threads"].value(threads);
  file["unoptimised"].value(unoptimised);
}

/// Every size is the one that `descent` already has.
template <Real S>
void describe_descent(const Archive& file, ndo::DescentState<S>& descent) {
  auto& [steps, rate, cost_unit, horizon, weights, average, adam, preconditioned] = descent;
  describe_count(file["steps"], steps);
  file["rate"].value(rate);
  file["cost_unit"].value(cost_unit);
  describe_count(file["horizon"], horizon);
  file["weights"].vector(weights);
  file["average"].vector(average);
  describe_count(file["adam"]["steps"], adam.steps);
  file["adam"]["mean"].vector(adam.mean);
  file["adam"]["squares"].vector(adam.squares);

  const Archive kronecker = file["preconditioned"];
  describe_count(kronecker["steps"], preconditioned.steps);
  kronecker["momentum"].vector(preconditioned.momentum);
  const Archive factors = kronecker["factors"];
  factors.list(preconditioned.factors.size());
  for (std::size_t i = 0; i < preconditioned.factors.size(); ++i) {
    factors.entry(i)["mean"].matrix(preconditioned.factors[i]);
    factors.entry(i)["inverse"].matrix(preconditioned.inverses[i]);
  }
}

template <ControlProblem P, TrainablePolicy Policy, SweepEngine Engine>
void describe_checkpoint(const Archive& file, const ndo::Trainer<P, Policy, Engine>& trainer,
                         ndo::Checkpoint<Policy>& saved) {
  auto& [best, current, summary, begun, descent, state_unit, best_score, milestone, before_escalation, idle_checks,
         idle_halvings, open_loop_costs, followed_cost, explored, many_valleys] = saved;
  const ndo::Options& options = trainer.options();
  file["kind"].fixed("ndo_trainer");
  file["method"].fixed(std::array{"automatic", "steepest_descent", "adam"}[static_cast<std::size_t>(options.method)]);
  file["seed"].fixed(options.seed);  // which chose the validation starts that the scores belong to
  file["validation_starts"].fixed(options.validation_starts);
  describe_summary(file["summary"], summary);
  describe(file["best"], best);
  describe(file["current"], current);
  begun = file["descent"].present(begun);
  if (begun && file.reading()) descent = ndo::begin_descent(current, options.method, 0, 0);
  if (begun) describe_descent(file["descent"], descent);
  file["state_unit"].vector(state_unit);
  describe_score(file["best_score"], best_score);
  describe_score(file["milestone"], milestone);
  describe_score(file["before_escalation"], before_escalation);
  describe_count(file["idle_checks"], idle_checks);
  describe_count(file["idle_halvings"], idle_halvings);
  file["open_loop_costs"].resizable(open_loop_costs, Range::any);
  file["followed_cost"].value(followed_cost, Range::any);
  file["explored"].value(explored);
  file["many_valleys"].value(many_valleys);
}

}  // namespace costate::io
