#pragma once

#include <costate/cost/constraints.hpp>
#include <costate/policy/task.hpp>
#include <costate/system/plant.hpp>

namespace costate {

/// Minimise J = E[ Σ γᵏ · period · L(x[k], u[k]) + γᴺ φ(x[N]) ] over feedback laws u[k] = g(x[k], r[k + 1], k).
/// Each setter returns a changed copy, so calls chain. Nothing is checked until the problem is used.
template <Object P, Object Cost, Object Terminal = NoCost, Object Constraints = NoConstraints, int References = 0,
          int Parameters = 0>
class Problem {
  static_assert(check_plant_sizes<P>());

 public:
  static constexpr int states = P::states, controls = P::controls;
  static constexpr int reference_size = References, parameter_size = Parameters;
  static constexpr bool constrained = !std::same_as<Constraints, NoConstraints>;
  using ScenarioType = Scenario<states, References, Parameters>;
  template <Number T>
  using At = Context<T, References, Parameters>;

  /// `plant` is discrete. `cost` is the stage cost; if it has a member `terminal(x)`, that is a terminal cost.
  Problem(P plant, Cost cost)
    requires std::same_as<Terminal, NoCost> && (!constrained)
      : plant_(std::move(plant)), cost_(std::move(cost)) {}

  /// N, the number of steps in a trajectory.
  [[nodiscard]] Problem horizon(int steps) const {
    return with([&](Problem& p) { p.task_.horizon = steps; });
  }

  /// Starts uniform in a box, or from any `Sampler`.
  [[nodiscard]] Problem starts(const Values<states>& low, const Values<states>& high) const {
    return starts(Box<states>(low, high));
  }
  template <Sampler Source>
  [[nodiscard]] Problem starts(Source source) const {
    static_assert(sample_size<Source> == states, "costate: a sampler of starts must return a Vector<double, states>");
    return with([&](Problem& p) { p.starts_ = Distribution<states>(std::move(source)); });
  }

  /// Use ±infinity for a side that is free.
  [[nodiscard]] Problem control_limits(const Values<controls>& low, const Values<controls>& high) const {
    return with([&](Problem& p) { p.task_.limits = {low.vector, high.vector}; });
  }

  /// The equilibrium to regulate to. Without `control`, the control that holds it is found by trimming.
  [[nodiscard]] Problem goal(const Values<states>& state) const {
    return with([&](Problem& p) {
      p.task_.goal = state.vector;
      p.task_.goal_control.reset();
    });
  }
  [[nodiscard]] Problem goal(const Values<states>& state, const Values<controls>& control) const {
    return goal(state).with([&](Problem& p) { p.task_.goal_control = control.vector; });
  }

  /// γ, the factor by which each step counts less than the one before.
  [[nodiscard]] Problem discount(double factor) const {
    return with([&](Problem& p) { p.task_.discount = factor; });
  }

  /// Standard deviations of normal noise added to the state after every step.
  [[nodiscard]] Problem process_noise(const Values<states>& deviations) const {
    return with([&](Problem& p) { p.task_.process_noise = deviations.vector; });
  }

  /// Standard deviations of normal noise on the state that the policy sees.
  [[nodiscard]] Problem sensor_noise(const Values<states>& deviations) const {
    return with([&](Problem& p) { p.task_.sensor_noise = deviations.vector; });
  }

  /// φ, callable as `cost(x)` or `cost(x, at)`.
  template <Object NewTerminal>
  [[nodiscard]] auto terminal_cost(NewTerminal cost) const {
    return Problem<P, Cost, NewTerminal, Constraints, References, Parameters>(*this, std::move(cost), constraints_);
  }

  /// Soft constraints `function(x)` ≤ 0 at every step; see `SoftConstraints`.
  template <Object Function>
  [[nodiscard]] auto constraints(Function function, double weight) const {
    return Problem<P, Cost, Terminal, SoftConstraints<Function>, References, Parameters>(*this, terminal_,
                                                                                         {std::move(function), weight});
  }

  /// A reference drawn once a trajectory, seen as `at.reference` and fed to the policy.
  template <Sampler Source>
  [[nodiscard]] auto references(Source source) const {
    auto next = resized<sample_size<Source>, Parameters>();
    next.references_ = Distribution<sample_size<Source>>(std::move(source));
    return next;
  }

  /// A reference that moves: `signal(time)`, or `signal(time, scenario)` to vary it between trajectories through
  /// `scenario.reference` or a copy of `scenario.random`.
  template <Object Signal>
  [[nodiscard]] auto reference_signal(Signal signal) const {
    const auto value = [signal = std::move(signal)](double time, [[maybe_unused]] const Object auto& scenario) {
      if constexpr (std::invocable<const Signal&, double>) {
        return detail::as_vector<double>(signal(time));
      } else {
        return detail::as_vector<double>(signal(time, scenario));
      }
    };
    auto next = resized<decltype(value(0.0, ScenarioType()))::RowsAtCompileTime, Parameters>();
    next.signal_ = value;
    next.signal_thread_safe_ = thread_safe<Signal>;
    return next;
  }

  /// Plant parameters drawn once a trajectory, seen as `at.parameters` and hidden from the policy.
  template <Sampler Source>
  [[nodiscard]] auto parameters(Source source) const {
    static_assert(References == 0 || Parameters == sample_size<Source>,
                  "costate: call .parameters() before .references() and .reference_signal()");
    auto next = resized<References, sample_size<Source>>();
    next.parameters_ = Distribution<sample_size<Source>>(std::move(source));
    return next;
  }

  [[nodiscard]] const P& plant() const { return plant_; }
  [[nodiscard]] const Cost& cost() const { return cost_; }
  [[nodiscard]] const Constraints& constraints() const { return constraints_; }
  [[nodiscard]] const Task<states, controls>& task() const { return task_; }
  [[nodiscard]] int horizon() const { return task_.horizon; }
  [[nodiscard]] double period() const { return period_of(plant_); }
  [[nodiscard]] bool has_reference_signal() const { return static_cast<bool>(signal_); }

  /// How many threads may share this problem. `requested` = 0 asks for all.
  [[nodiscard]] int threads(int requested = 0) const {
    const bool safe = thread_safe<P> && thread_safe<Cost> && thread_safe<Terminal> && thread_safe<Constraints> &&
                      starts_.thread_safe() && references_.thread_safe() && parameters_.thread_safe() &&
                      signal_thread_safe_;
    return safe ? available_threads(requested) : 1;
  }

  /// One trajectory's draws. The start is the first thing drawn from `scenario.random`, so a reference signal can
  /// repeat that draw.
  [[nodiscard]] ScenarioType draw(Random random) const {
    ScenarioType scenario{.random = random};
    scenario.start = starts_(random);
    scenario.reference = references_(random);
    scenario.parameters = parameters_(random);
    return scenario;
  }

  /// The `ScenarioSource` of a seed.
  [[nodiscard]] auto draws(Random random) const {
    return [this, random](Index index) { return draw(random.fork(static_cast<std::uint64_t>(index))); };
  }

  /// The trajectory from `start` with the mean reference and parameters.
  [[nodiscard]] ScenarioType nominal(const Values<states>& start) const {
    return {.start = start.vector, .reference = references_.mean(), .parameters = parameters_.mean()};
  }

  /// What the plant and the cost see at a step.
  [[nodiscard]] At<double> context(const ScenarioType& scenario, int step) const {
    const double time = step * period();
    return {step, time, signal_ ? signal_(time, scenario) : scenario.reference, scenario.parameters};
  }

  /// x[k + 1], before noise.
  template <Number T>
  [[nodiscard]] Vector<T, states> next(const Vector<T, states>& x, const Vector<T, controls>& u,
                                       const At<T>& at) const {
    return next_state(plant_, x, u, at);
  }

  /// Step k's term of J.
  template <Number T>
  [[nodiscard]] T stage(const Vector<T, states>& x, const Vector<T, controls>& u, const At<T>& at) const {
    T rate = stage_cost(cost_, x, u, at);
    if constexpr (constrained) rate += constraints_.penalty(x, at);
    return static_cast<ScalarOf<T>>(period() * discount_at(at.step)) * rate;
  }

  /// φ alone.
  template <Number T>
  [[nodiscard]] T final_cost(const Vector<T, states>& x, const At<T>& at) const {
    T sum = costate::terminal_cost(terminal_, x, at);
    if constexpr (requires { cost_.terminal(x, at); }) {
      sum += detail::as_cost<T>(cost_.terminal(x, at));
    } else if constexpr (requires { cost_.terminal(x); }) {
      sum += detail::as_cost<T>(cost_.terminal(x));
    }
    return sum;
  }

  /// The last term of J. The constraints hold for x[N] too.
  template <Number T>
  [[nodiscard]] T terminal(const Vector<T, states>& x, const At<T>& at) const {
    T sum = final_cost(x, at);
    if constexpr (constrained) sum += static_cast<ScalarOf<T>>(period()) * constraints_.penalty(x, at);
    return static_cast<ScalarOf<T>>(discount_at(at.step)) * sum;
  }

  /// Checks all that a rollout from a given start needs.
  Status validate_dynamics() const {
    return first_failure({costate::validate(plant_), costate::validate(cost_), costate::validate(terminal_),
                          costate::validate(constraints_), task_.validate(), references_.validate("references"),
                          parameters_.validate("parameters")});
  }

  /// Checks the distribution of starts too.
  Status validate() const {
    const Status missing(Code::invalid_argument, "the problem has no starts: give them with .starts(low, high)");
    return first_failure({validate_dynamics(), starts_.given() ? starts_.validate("starts") : missing});
  }

 private:
  template <Object, Object, Object, Object, int, int>
  friend class Problem;

  template <Object Source>
  Problem(const Source& source, Terminal terminal, Constraints constraints)
      : plant_(source.plant_),
        cost_(source.cost_),
        terminal_(std::move(terminal)),
        constraints_(std::move(constraints)),
        task_(source.task_),
        starts_(source.starts_),
        signal_thread_safe_(source.signal_thread_safe_) {
    if constexpr (Source::reference_size == References) references_ = source.references_;
    if constexpr (Source::parameter_size == Parameters) parameters_ = source.parameters_;
    if constexpr (std::same_as<typename Source::ScenarioType, ScenarioType>) signal_ = source.signal_;
  }

  template <int NewReferences, int NewParameters>
  [[nodiscard]] auto resized() const {
    static_assert(References == 0 || NewReferences == References,
                  "costate: .references() and .reference_signal() must give vectors of one size");
    return Problem<P, Cost, Terminal, Constraints, NewReferences, NewParameters>(*this, terminal_, constraints_);
  }

  template <std::invocable<Problem&> Change>
  [[nodiscard]] Problem with(const Change& change) const {
    Problem copy = *this;
    change(copy);
    return copy;
  }

  [[nodiscard]] double discount_at(int step) const { return task_.discount == 1 ? 1 : std::pow(task_.discount, step); }

  P plant_;
  Cost cost_;
  Terminal terminal_;
  Constraints constraints_;
  Task<states, controls> task_;
  Distribution<states> starts_;
  Distribution<References> references_;
  Distribution<Parameters> parameters_;
  std::function<Vector<double, References>(double, const ScenarioType&)> signal_;
  bool signal_thread_safe_ = true;
};

/// A `Problem`.
template <class T>
concept ControlProblem = Plant<T> && requires(const T& problem, Random random) {
  { problem.draw(random) } -> std::same_as<typename T::ScenarioType>;
  problem.task();
};

}  // namespace costate
