#pragma once

#include <vector>

#include <costate/autodiff/tape.hpp>
#include <costate/core/memory.hpp>
#include <costate/policy/problem.hpp>

// The neural Euler-Lagrange equations (Seong and Widrow, 19 to 21), for a lane number's worth of trajectories:
//
//     x[k + 1] = f(x[k], u[k])                                u[k] = g(x[k]; W)
//     δu[k] = ∂L/∂u + (∂f/∂u)ᵀ λ[k + 1]                       λ[N] = ∂φ/∂x
//     λ[k] = ∂L/∂x + (∂f/∂x)ᵀ λ[k + 1] + (∂g/∂x)ᵀ δu[k]       ∂J/∂W = Σ (∂g/∂W)ᵀ δu[k]

namespace costate {

/// The owner of the parameters W. `control(x, at)` is g, where `at` is what a policy sees.
template <class Law, class P, class L>
concept ControlLaw = requires(Law& law, const State<P, L>& x, const Context<L, P::reference_size>& at) {
  { law.control(x, at) } -> std::same_as<Control<P, L>>;
};

/// `pull_back(x, at, δu, λ)` takes δu[k] into the law's gradient, and adds (∂g/∂x)ᵀ δu to λ.
template <class Law, class P, class L>
concept DifferentiableLaw =
    ControlLaw<Law, P, L> && requires(Law& law, State<P, L>& x, Control<P, L>& u,
                                      const Context<L, P::reference_size>& at) { law.pull_back(x, at, u, x); };

/// Where no entry is NaN or infinite: a product with zero is zero for finite numbers alone.
template <LaneNumber L, int Size>
[[nodiscard]] Mask<L> all_finite(const Vector<L, Size>& values) {
  L probe = 0;
  for (int i = 0; i < Size; ++i) probe = multiply_add(values[i], 0, probe);
  return probe == 0;
}

template <ControlProblem P, LaneNumber L>
class Rollout {
 public:
  static constexpr int n = P::states, m = P::controls;
  using At = typename P::template At<L>;
  using Seen = Context<L, P::reference_size>;

  /// `problem` must outlive this.
  explicit Rollout(const P& problem)
      : problem_(&problem),
        states_(slots(true), State<P, L>::Zero()),
        controls_(slots(true), Control<P, L>::Zero()),
        references_(slots(P::reference_size > 0), Vector<L, P::reference_size>::Zero()),
        disturbances_(slots(problem.task().has_process_noise()), State<P, L>::Zero()),
        sensor_errors_(slots(problem.task().has_sensor_noise()), State<P, L>::Zero()) {}

  /// An upper bound on the bytes that one step takes.
  static constexpr double bytes_per_step = sizeof(L) * (3.0 * n + m + P::reference_size);

  /// Puts a scenario in a lane, with all its noise and references.
  [[gnu::noinline]] void load(int lane, const typename P::ScenarioType& scenario) {
    const auto& task = problem_->task();
    set_lane(states_[0], lane, scenario.start);
    set_lane(parameters_, lane, scenario.parameters);
    const std::size_t references = problem_->has_reference_signal() ? references_.size() : P::reference_size > 0;
    for (std::size_t k = 0; k < references; ++k) {
      set_lane(references_[k], lane, problem_->context(scenario, static_cast<int>(k)).reference);
    }
    for (std::size_t k = 0; k < disturbances_.size(); ++k) {
      set_lane(disturbances_[k], lane, task.disturbance(scenario.random, static_cast<int>(k)));
    }
    for (std::size_t k = 0; k < sensor_errors_.size(); ++k) {
      set_lane(sensor_errors_[k], lane, task.sensor_error(scenario.random, static_cast<int>(k)));
    }
  }

  /// The forward sweep over `steps` steps. It returns each lane's J, which is infinite where the lane blew up.
  template <ControlLaw<P, L> Law>
  L forward(Law& law, int steps) {
    steps_ = steps;
    L cost = 0;
    Mask<L> finite = cost == 0;
    lifetime_ = 0;
    for (int k = 0; k < steps; ++k) {
      controls_.data()[k] = law.control(measured(k), seen(k));
      cost += advance(k);
      finite = finite && all_finite(state(k + 1)) && 0 * cost == 0;
      lifetime_ += select(finite, 1, 0);
    }
    cost += terminal_cost();
    return select(finite && 0 * cost == 0, cost, infinity);
  }

  /// The backward sweep of Σ weight · J over the lanes. `inspect(k, λ)` sees each co-state, and may change it.
  template <DifferentiableLaw<P, L> Law, std::invocable<int, State<P, L>&> Inspect>
  void backward(Law& law, const L& weight, const Inspect& inspect) {
    State<P, L> costate = terminal_slope(weight);
    inspect(steps_, costate);
    for (int k = steps_ - 1; k >= 0; --k) {
      const Outcome outcome = record(k);
      for (int i = 0; i < n; ++i) tape_.seed(outcome[i], costate[i]);
      tape_.seed(outcome[n], weight);
      const Vector<L, n + m> by = tape_.template reverse<n + m>();
      costate = slice<0, n>(by);
      Control<P, L> by_control = slice<n, m>(by);
      law.pull_back(measured(k), seen(k), by_control, costate);
      inspect(k, costate);
    }
  }

  /// x[k + 1] before noise, then the stage cost.
  using Outcome = Vector<Taped<L>, n + 1>;

  /// Records one step from any point on `tape()`, as a function of (x, u).
  [[nodiscard, gnu::noinline, gnu::flatten]] Outcome record(int k, const State<P, L>& x, const Control<P, L>& u) {
    using T = Taped<L>;
    const auto at = context(k).template as<T>();
    return tape_.record(stack(x, u), [&](const Vector<T, n + m>& xu) {
      const State<P, T> from = slice<0, n>(xu);
      const Control<P, T> under = slice<n, m>(xu);
      return stack(problem_->next(from, under, at),
                   make_vector<1>([&](int) { return problem_->stage(from, under, at); }));
    });
  }

  /// What the plant and the cost see at a step.
  [[nodiscard]] At context(int k) const { return {k, k * problem_->period(), reference(k), parameters_}; }
  [[nodiscard]] const State<P, L>& state(int k) const { return states_.data()[k]; }
  [[nodiscard]] const Control<P, L>& control(int k) const { return controls_.data()[k]; }
  /// How many steps of the last forward sweep ended on finite numbers.
  [[nodiscard]] const L& lifetime() const { return lifetime_; }
  [[nodiscard]] Tape<L>& tape() { return tape_; }

 private:
  [[nodiscard]] std::size_t slots(bool needed) const {
    return needed ? static_cast<std::size_t>(problem_->horizon()) + 1 : 0;
  }

  [[nodiscard]] Vector<L, P::reference_size> reference([[maybe_unused]] int k) const {
    if constexpr (P::reference_size > 0) return references_.data()[problem_->has_reference_signal() ? k : 0];
    return {};
  }
  [[nodiscard]] Seen seen(int k) const { return {k, k * problem_->period(), reference(k + 1), {}}; }

  [[nodiscard]] const State<P, L>& measured(int k) {
    if (sensor_errors_.empty()) return state(k);
    return noisy_ = make_vector<n>([&](int i) { return state(k)[i] + sensor_errors_.data()[k][i]; });
  }

  /// Sets x[k + 1], and returns the stage cost.
  [[nodiscard, gnu::noinline, gnu::flatten]] L advance(int k) {
    const At at = context(k);
    State<P, L>& next = states_.data()[k + 1] = problem_->next(state(k), control(k), at);
    for (int i = 0; i < n && !disturbances_.empty(); ++i) next[i] += disturbances_.data()[k][i];
    return problem_->stage(state(k), control(k), at);
  }

  [[nodiscard]] Outcome record(int k) { return record(k, state(k), control(k)); }

  [[nodiscard, gnu::noinline]] L terminal_cost() const { return problem_->terminal(state(steps_), context(steps_)); }

  [[nodiscard, gnu::noinline]] State<P, L> terminal_slope(const L& weight) {
    const auto at = context(steps_).template as<Taped<L>>();
    tape_.seed(tape_.record(state(steps_), [&](const State<P, Taped<L>>& x) { return problem_->terminal(x, at); }),
               weight);
    return tape_.template reverse<n>();
  }

  L lifetime_ = 0;
  State<P, L> noisy_ = State<P, L>::Zero();
  Vector<L, P::parameter_size> parameters_ = Vector<L, P::parameter_size>::Zero();
  const P* problem_;
  std::vector<State<P, L>> states_;
  std::vector<Control<P, L>> controls_;
  std::vector<Vector<L, P::reference_size>> references_;
  std::vector<State<P, L>> disturbances_, sensor_errors_;
  Tape<L> tape_;
  int steps_ = 0;
};

}  // namespace costate
