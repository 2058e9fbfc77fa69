#pragma once

#include <costate/hinf/implicit_equation.hpp>
#include <costate/hinf/online.hpp>

namespace costate::hinf {

/// What a trainer with memory keeps, and how far it solves equation (11).
enum class Recall : std::uint8_t {
  finite,       ///< the last M samples, solved to rounding
  full,         ///< every sample, solved to rounding
  newton_step,  ///< every sample, with one Newton iteration from wᵢ₋₁
};

/// w = z + Σ μⱼεⱼhⱼ(w) over the samples held. z starts at w₋₁, and a sample that leaves is added to it with its
/// gradient frozen. If the solution is not found near the backpropagation step, the guard takes that step and starts
/// afresh.
template <ParametricModel Model, Recall Kind>
class MemoryRule {
  using S = typename Model::Scalar;
  static constexpr int rows = Model::inputs + Model::outputs;

 public:
  using ModelType = Model;
  static constexpr std::string_view name = Kind == Recall::finite ? "finite_memory"
                                           : Kind == Recall::full ? "full_memory"
                                                                  : "newton";
  static constexpr bool least_squares = false;

  explicit MemoryRule(const Options& options)
      : terms_(rows, (Kind == Recall::finite ? options.memory : options.capacity) + 1),
        equation_(Kind == Recall::newton_step || options.solver == Solver::damped_newton) {}

  Outcome propose(const Sample<Model>& sample, const Options& options, PerWeight<Model>& move) {
    const Index leaving = full() ? 1 : 0;
    if (Kind != Recall::finite && full()) return Outcome::full;
    terms_.col(held_) = stack(sample.x, sample.pull());
    if (held_ == 0) {
      next_anchor_ = sample.model.weights();
    } else {
      next_anchor_ = anchor_;
    }
    if (full()) equation_.fold(sample.model, terms_.leftCols(1), next_anchor_);

    const auto terms = terms_.middleCols(leaving, held_ + 1 - leaving);
    Model solution = sample.model;
    const bool solved = Kind == Recall::newton_step
                            ? equation_.newton_step(solution, next_anchor_, terms, options.guard)
                            : equation_.solve(solution, next_anchor_, terms, options);
    if (options.guard && !(solved && equation_.near_backprop(solution))) {
      sample.local.combine(sample.pull(), move);
      return Outcome::guarded;
    }
    move = solution.weights() - sample.model.weights();
    return solved ? Outcome::printed : Outcome::unsolved;
  }

  void accept(const Sample<Model>& /*sample*/, Outcome outcome) {
    anchor_.swap(next_anchor_);
    if (outcome == Outcome::guarded) {
      clear();
    } else if (full()) {
      std::copy(terms_.data() + rows, terms_.data() + terms_.size(), terms_.data());
    } else {
      ++held_;
    }
  }

  void clear() {
    held_ = 0;
    anchor_.setZero();
  }

  void save(Checkpoint& checkpoint) const {
    checkpoint.matrix = terms_.leftCols(held_).template cast<double>();
    checkpoint.vector = anchor_.template cast<double>();
  }
  Status load(const Checkpoint& checkpoint) {
    const Status shape = checkpoint.require_shape(rows, capacity(), Model::weight_count, true);
    if (!shape) return shape;
    held_ = checkpoint.matrix.cols();
    if (held_ > 0) terms_.leftCols(held_) = checkpoint.matrix.cast<S>();
    anchor_ = checkpoint.vector.cast<S>();
    return {};
  }

  [[nodiscard]] Index held() const { return held_; }
  [[nodiscard]] Index capacity() const { return terms_.cols() - 1; }
  [[nodiscard]] bool full() const { return held_ == capacity(); }

 private:
  Matrix<S, Dynamic, Dynamic> terms_;  // (xⱼ, μⱼεⱼ), oldest first, with a column to spare for the proposal
  Index held_ = 0;
  Vector<S, Dynamic> anchor_ = Vector<S, Dynamic>::Zero(Model::weight_count);  // z; with no sample held, z = w instead
  Vector<S, Dynamic> next_anchor_ = anchor_;
  detail::ImplicitEquation<Model> equation_;
};

/// The estimator of Theorem 1, equation (11), for up to `options.capacity` samples. Sample i costs O(i n² + n³).
template <ParametricModel Model>
[[nodiscard]] Online<MemoryRule<Model, Recall::full>> full_memory(Model model, const Options& options = {}) {
  return {std::move(model), options};
}

/// Equation (11) over the last `options.memory` samples. With none it is backpropagation.
template <ParametricModel Model>
[[nodiscard]] Online<MemoryRule<Model, Recall::finite>> finite_memory(Model model, const Options& options = {}) {
  return {std::move(model), options};
}

/// One Newton-Raphson iteration on equation (11) a sample: the step that (18) approximates.
template <ParametricModel Model>
[[nodiscard]] Online<MemoryRule<Model, Recall::newton_step>> newton(Model model, const Options& options = {}) {
  return {std::move(model), options};
}

}  // namespace costate::hinf
