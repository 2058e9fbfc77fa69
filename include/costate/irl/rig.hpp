#pragma once

#include <costate/cost/cost.hpp>
#include <costate/irl/probe.hpp>
#include <costate/irl/recording.hpp>
#include <costate/policy/controller.hpp>
#include <costate/system/integrators.hpp>

namespace costate::irl {

template <int States, int Controls>
struct RigOptions {
  double period = 0.01;  ///< seconds between samples
  double jitter = 0;     ///< each interval is off by up to this fraction of the period
  int substeps = 1;      ///< Runge-Kutta steps an interval
  /// Off, feedback is continuous and noiseless between samples and the cost integral is measured, as in the paper.
  bool held_control = true;
  Vector<double, States> noise = Vector<double, States>::Zero();  ///< the sensors' standard deviations
  Probe<Controls> probe{};                                        ///< added to the control
  Vector<double, Controls> control_limit = Vector<double, Controls>::Constant(infinity);  ///< the actuators clip here
  std::uint64_t seed = 0;

  Status validate() const {
    return first_failure({require(period > 0 && period < infinity, "the period", period, "positive and finite"),
                          require(jitter >= 0 && jitter < 1, "the jitter", jitter, "at least 0 and below 1"),
                          require(substeps >= 1 && substeps <= 100'000, "substeps", substeps, "from 1 to 100000"),
                          require((control_limit.array() > 0).all(), "the control limit", control_limit, "positive"),
                          require_finite("the noise", noise), probe.validate()});
  }
};

/// A simulated test bench: a continuous plant with noisy sensors, which can be reset to any state. Its clock runs on
/// from one run to the next.
template <Plant P, Object Cost>
class Rig {
  static constexpr int n = P::states, m = P::controls;

 public:
  static constexpr double max_samples = 1e8;  ///< in one run

  Rig(P true_plant, Cost cost, const RigOptions<P::states, P::controls>& options = {})
      : plant(std::move(true_plant)), cost_(std::move(cost)), options_(options), random_(options.seed) {}

  /// Runs a learner in the loop for `duration` seconds from `start`.
  template <Object L>
    requires requires(L& learner, const State<P>& x) {
      learner.new_run();
      learner.control(0.0, x);
    }
  Status run(L& learner, const Values<n>& start, double duration) {
    learner.new_run();
    return loop([&](double time, const State<P>& x) { return convert<double>(learner.control(time, x)); },
                [&](const auto&... sample) { return learner.observe(sample...); }, start.vector, duration);
  }

  /// Runs any controller for `duration` seconds from `start`, and adds the run to `recording`.
  template <Real S, Controller<n> C>
  Status record(Recording<S, n, m>& recording, C controller, const Values<n>& start, double duration) {
    recording.new_run();
    return loop([&](double time,
                    const State<P>& x) { return control_from<m>(controller, x, Context<double>{step_, time, {}, {}}); },
                [&](const auto&... sample) { return recording.add(sample...); }, start.vector, duration);
  }

  /// A recording of `runs` runs, from starts drawn from `starts`.
  template <Real S = double, Controller<n> C, Sampler Starts>
  Result<Recording<S, n, m>> record(const C& controller, const Starts& starts, int runs, double duration) {
    Recording<S, n, m> recording;
    for (int i = 0; i < runs; ++i) {
      if (Status status = record(recording, controller, draw(starts), duration); !status) return status;
    }
    return recording;
  }

  /// A start, from the rig's own random numbers.
  template <Sampler Starts>
  State<P> draw(const Starts& starts) {
    return starts(random_);
  }

  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] const State<P>& state() const { return x_; }                 ///< the true one
  [[nodiscard]] double run_cost() const { return spent_; }                   ///< the true cost of the last run
  [[nodiscard]] double worst_excursion() const { return worst_excursion_; }  ///< the largest |x| of all runs

  P plant;  ///< may be changed between runs

 private:
  /// Gives the first fault that `report` names, or stops where the plant blows up.
  template <Object Feedback, Object Report>
  Status loop(const Feedback& feedback, const Report& report, const State<P>& start, double duration) {
    const double intervals = round(duration / options_.period);
    Status first = first_failure({options_.validate(), require_finite("the start", start),
                                  require(intervals >= 0 && intervals <= max_samples, "the duration", duration,
                                          "from 0 to ", max_samples, " periods")});
    if (!first) return first;
    const auto actuate = [&](double time, const State<P>& x) -> Control<P> {
      return (feedback(time, x) + options_.probe(time))
          .cwiseMin(options_.control_limit)
          .cwiseMax(-options_.control_limit);
    };
    x_ = start;
    spent_ = 0;
    for (step_ = 0;; ++step_) {
      worst_excursion_ = max(worst_excursion_, x_.norm());
      const State<P> seen = make_vector<n>(
          [&](int i) { return x_[i] + (options_.noise[i] == 0 ? 0 : options_.noise[i] * random_.normal()); });
      const Control<P> u = actuate(time_, options_.held_control ? seen : x_);
      const Status status = report(time_, seen, u, options_.held_control ? std::nullopt : std::optional(spent_));
      if (first && !status) first = status;
      if (step_ >= intervals) return first;
      advance([&](double time, const State<P>& x) { return options_.held_control ? u : actuate(time, x); });
      if (!x_.allFinite())
        return Status(Code::diverged, "the plant blew up at time ", time_, ", from the start ", start);
    }
  }

  /// One interval of the plant and its cost together.
  template <Object Input>
  void advance(const Input& input) {
    const auto rate = [&](const Vector<double, n + 1>& joint, double time) {
      const State<P> x = slice<0, n>(joint);
      const Control<P> u = input(time, x);
      const Context<double> at{step_, time, {}, {}};
      return stack(state_derivative(plant, x, u, at), Vector<double, 1>(stage_cost(cost_, x, u, at)));
    };
    const double interval =
        options_.period * (1 + (options_.jitter == 0 ? 0 : options_.jitter * random_.uniform(-1, 1)));
    const auto next = integrate<Rk4>(rate, stack(x_, Vector<double, 1>(spent_)), time_, interval, options_.substeps);
    x_ = slice<0, n>(next);
    spent_ = next[n];
    time_ += interval;
  }

  Cost cost_;
  RigOptions<n, m> options_;
  Random random_;
  State<P> x_ = State<P>::Zero();
  double time_ = 0, spent_ = 0, worst_excursion_ = 0;
  int step_ = 0;
};

}  // namespace costate::irl
