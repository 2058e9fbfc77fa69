#pragma once

#include <costate/core/report.hpp>
#include <costate/ndo/diagnosis.hpp>

namespace costate::ndo {

/// Seong and Widrow's two rules on the size of a network.
struct SizeAdvice {
  int rule = 1;           ///< 1 where time matters; 2 for a regulator, whose horizon stands in for an infinite one
  Index weights = 0;      ///< the policy's
  Index information = 0;  ///< horizon × controls: the size of one trajectory's δu
  bool reads_time = false;

  /// Rule 1 asks for more weights than information, and for the time as an input. Rule 2 asks for no time.
  [[nodiscard]] bool followed() const { return rule == 1 ? weights > information && reads_time : !reads_time; }

  friend std::ostream& operator<<(std::ostream& out, const SizeAdvice& advice) {
    if (advice.rule == 2) {
      report_row(out, "rule 2", "nothing depends on time, so the network need not grow with the horizon");
      if (advice.reads_time) report_row(out, "advice", "drop the time from the policy's inputs");
      return out;
    }
    report_row(out, "rule 1", "time matters, so there should be more than ", advice.information, " weights; there are ",
               advice.weights);
    if (advice.weights <= advice.information) report_row(out, "advice", "widen the network");
    if (!advice.reads_time) report_row(out, "advice", "give the policy the time, with with_time");
    return out;
  }
};

/// Time matters if, at sampled points, there is a terminal cost or the plant or the cost changes with the step.
template <ControlProblem P, TrainablePolicy Policy>
Result<SizeAdvice> size_advice(const P& problem, const Policy& /*policy*/) {
  if (Status status = problem.validate(); !status) return status;
  const P undiscounted = problem.discount(1);
  bool timed = false;
  for (int sample = 0; sample < 16; ++sample) {
    auto scenario = problem.draws(Random())(sample);
    const State<P>& x = scenario.start;
    const Control<P> u =
        problem.task().limits.clamp(make_vector<P::controls>([&](int) { return scenario.random.normal(); }));
    const auto first = problem.context(scenario, 0);
    auto later = problem.context(scenario, (sample + 1) * problem.horizon() / 16);
    later.reference = first.reference;  // the policy is told the reference
    timed = timed || problem.next(x, u, first) != problem.next(x, u, later) ||
            undiscounted.stage(x, u, first) != undiscounted.stage(x, u, later) || problem.final_cost(x, later) != 0;
  }
  return SizeAdvice{timed ? 1 : 2, Policy::ModelType::weight_count, Index{P::controls} * problem.horizon(),
                    reads_time<Policy>};
}

}  // namespace costate::ndo
