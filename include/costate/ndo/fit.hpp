#pragma once

#include <memory>

#include <costate/core/clock.hpp>
#include <costate/ndo/examples.hpp>
#include <costate/ndo/update_rules.hpp>
#include <costate/sweep/backpropagation.hpp>
#include <costate/sweep/sweep.hpp>

// Supervised training: a policy is made to give the controls of examples or of another controller.

namespace costate::ndo {

struct FitOptions {
  int iterations = 1500;          ///< steps, each on 512 examples
  double max_seconds = infinity;  ///< stop after this long
  std::uint64_t seed = 0;

  Status validate() const {
    return first_failure({require(iterations >= 1, "iterations", iterations, "at least 1"),
                          require(max_seconds > 0, "max_seconds", max_seconds, "positive")});
  }
};

struct [[nodiscard]] FitSummary {
  Status status;
  double rms_error = infinity;  ///< over the examples and the controls, in the controls' units

  explicit operator bool() const { return status.ok(); }
};

/// Scales a fresh policy's inputs and outputs to those of the examples.
template <TrainablePolicy Policy>
void scale_to(Policy& policy, const ExamplesFor<Policy>& examples) {
  using S = typename Policy::Scalar;
  scale_inputs(policy, std::ssize(examples), [&](Index i) { return examples.data()[i].situation; });
  for (int i = 0; i < Policy::controls; ++i) {
    double mean = 0;
    double squares = 0;
    for (const auto& example : examples) mean += example.control[i] / static_cast<double>(examples.size());
    if (Policy::ModelType::wiring.bias) policy.output.offset[i] = static_cast<S>(mean);
    for (const auto& example : examples) squares += square(example.control[i] - policy.output.offset[i]);
    const double size = sqrt(squares / static_cast<double>(examples.size()));
    if (size > 1e-6 * abs(mean) && size > 1e-30) policy.output.unit[i] = static_cast<S>(size);
  }
}

/// Random hidden layers under an output near zero. That is moved off a limit, where it would have no gradient.
template <TrainablePolicy Policy>
void randomise(Policy& policy, Random random) {
  policy.model.randomise(random, Policy::ModelType::layers.size() > 1 ? 0.01 : 0);
  for (int i = 0; i < Policy::controls && Policy::ModelType::wiring.bias; ++i) {
    auto& offset = policy.output.offset[i];
    if (offset <= policy.limits.low[i] || offset >= policy.limits.high[i]) offset = policy.limits.neutral()[i];
  }
}

namespace detail {

/// Examples in a network's own units, a column each: its inputs, then the least and greatest right output. Those
/// differ where the control is at a limit, since a demand beyond the limit is then right too. It may go only `slack`
/// beyond, or gradient steps could never bring it back.
template <TrainablePolicy Policy>
[[nodiscard]] auto scaled_examples(const Policy& policy, const ExamplesFor<Policy>& examples,
                                   typename Policy::Scalar slack = 1) {
  using S = typename Policy::Scalar;
  constexpr int inputs = Policy::ModelType::inputs;
  constexpr int m = Policy::controls;

  Matrix<S, Dynamic, Dynamic> table(inputs + 2 * m, std::ssize(examples));
  for (Index j = 0; j < table.cols(); ++j) {
    const auto& [situation, control] = examples.data()[j];
    const auto z = policy.scaled_features(convert<Single<S>>(situation.state), situation.at.template as<Single<S>>());
    for (int i = 0; i < inputs; ++i) table(i, j) = z[i].raw;
    const Vector<S, m> u = policy.limits.clamp(convert<S>(control));
    for (int i = 0; i < m; ++i) {
      const S y = (u[i] - policy.output.offset[i]) / policy.output.unit[i];
      table(inputs + i, j) = u[i] <= policy.limits.low[i] ? y - slack : y;
      table(inputs + m + i, j) = u[i] >= policy.limits.high[i] ? y + slack : y;
    }
  }
  return table;
}

/// Minimises Huber's loss, so that where examples disagree the network sides with one group, not with their mean.
template <Real S, Activation Act>
void fit_network(std::span<const Layer> layers, S* weights, const Matrix<S, Dynamic, Dynamic>& table,
                 const FitOptions& options) {
  using L = Block<S>;
  constexpr int blocks = 512 / L::width;
  const int inputs = layers.front().columns;
  const int outputs = layers.back().rows;
  const Stopwatch clock(options.max_seconds);
  [[maybe_unused]] const packet::FlushToZero flush;
  Backpropagation<S, Act> network(layers, blocks);
  Preconditioned<S> rule(layers);
  Random random(options.seed);
  Eigen::VectorXd gradient(layers.back().end());
  Eigen::VectorXd change(gradient.size());
  for (int iteration = 0; iteration < options.iterations && !clock.expired(); ++iteration) {
    network.begin(weights, rule.wants_moments());
    for (int block = blocks - 1; block >= 0; --block) {
      std::array<const S*, L::width> columns;
      for (const S*& column : columns) column = &table(0, random.index(table.cols()));
      const auto row = [&](int i) { return L::generate([&](int lane) { return columns.data()[lane][i]; }); };
      for (int i = 0; i < inputs; ++i) network.inputs(block)[i] = row(i);
      network.forward(block);
      for (int i = 0; i < outputs; ++i) {
        const L y = network.outputs(block)[i];
        network.by_outputs(block)[i] = clamp(y - clamp(y, row(inputs + i), row(inputs + outputs + i)), -0.05, 0.05);
      }
      network.backward(block);
    }
    if (rule.wants_moments()) rule.refresh(network.moments());
    std::copy_n(network.gradient().data(), gradient.size(), gradient.data());
    const double left = 1 - static_cast<double>(iteration) / options.iterations;
    rule.step(gradient, 0.02 * square(left), change);
    for (Index i = 0; i < change.size(); ++i) weights[i] += static_cast<S>(change[i]);
  }
}

}  // namespace detail

/// Fits a policy's network to examples. A fresh policy first takes its scaling from them. An anchor stays as it is.
template <TrainablePolicy Policy>
FitSummary fit(Policy& policy, const ExamplesFor<Policy>& examples, const FitOptions& options = {}) {
  using Model = typename Policy::ModelType;
  FitSummary summary{
      first_failure({options.validate(), require(!examples.empty(), "the number of examples", 0, "at least 1")})};
  for (std::size_t i = 0; summary.status && i < examples.size(); ++i) {
    const auto& [situation, control] = examples[i];
    if (is_finite(features_of(policy.features, situation.state, situation.at)) && is_finite(control)) continue;
    summary.status = Status(Code::not_finite, "example ", i, " is not finite: its state is ", situation.state,
                            " and its control ", control);
  }
  if (!summary.status) return summary;

  const auto fitted = std::make_unique<Policy>(policy);
  if (is_fresh(policy)) {
    scale_to(*fitted, examples);
    randomise(*fitted, Random(options.seed));
  }
  detail::fit_network<typename Policy::Scalar, typename Model::ActivationType>(
      Model::layers, fitted->model.weights().data(), detail::scaled_examples(*fitted, examples), options);
  if (!is_finite(fitted->model.weights())) return {Status(Code::diverged, "the fit left the finite numbers")};
  policy.take_parameters(*fitted);
  double squares = 0;
  for (const auto& [situation, control] : examples)
    squares += (policy(situation.state, situation.at) - control).squaredNorm();
  summary.rms_error = sqrt(squares / static_cast<double>(examples.size() * Policy::controls));
  return summary;
}

/// Fits a policy to recorded states and controls, a column a sample.
template <TrainablePolicy Policy, MatrixLike States, MatrixLike Controls>
  requires(Policy::reference_size == 0)
FitSummary fit(Policy& policy, const States& states, const Controls& controls, const FitOptions& options = {}) {
  const Status shape = first_failure(
      {require(states.rows() == Policy::states, "the number of rows of states", states.rows(), Policy::states),
       require(controls.rows() == Policy::controls, "the number of rows of controls", controls.rows(),
               Policy::controls),
       require(controls.cols() == states.cols(), "the number of controls", controls.cols(), "that of states, ",
               states.cols())});
  if (!shape) return {shape};
  ExamplesFor<Policy> examples;
  for (int k = 0; k < states.cols(); ++k) {
    examples.push_back({{states.col(k).template cast<double>(), {k, k * policy.period, {}, {}}},
                        controls.col(k).template cast<double>()});
  }
  return fit(policy, examples, options);
}

/// Adds what `teacher` would do at about a hundred states of a rollout.
template <ControlProblem P, Object Teacher>
void add_lessons(ExamplesFor<P>& examples, const P& problem, const typename P::ScenarioType& scenario,
                 const TrajectoryOf<P>& run, Teacher teacher) {
  Random random = scenario.random.fork(~0ULL);
  for (int k = 0; k < run.controls.cols(); ++k) {
    const Situation<P::states, P::reference_size> situation{column_of(run.states, k), seen_at(problem, scenario, k)};
    const Control<P> u = problem.task().limits.clamp(control_from<P::controls>(teacher, situation.state, situation.at));
    if (is_finite(u) && random.uniform() * problem.horizon() < 100) examples.push_back({situation, u});
  }
}

/// Fits a policy to any controller: first on the states that the controller visits, and then also on those that the
/// policy visits, so that it learns to recover from its own errors.
template <ControlProblem P, TrainablePolicy Policy, Object Teacher>
FitSummary fit(const P& problem, Policy& policy, const Teacher& teacher, FitOptions options = {}) {
  FitSummary summary{first_failure({problem.validate(), validate(problem, policy), options.validate()})};
  if (!summary.status) return summary;
  const Stopwatch clock(options.max_seconds);
  const auto draws = problem.draws(Random(options.seed));
  constexpr Index runs = 256;
  ExamplesFor<P> examples;
  options.iterations = (options.iterations + 1) / 2;
  for (Index i = 0; i < runs; ++i)
    add_lessons(examples, problem, draws(i), simulate(problem, shared(teacher), draws(i)), shared(teacher));
  summary = fit(policy, examples, options);
  if (!summary || clock.expired()) return summary;
  for (Index i = runs; i < 2 * runs; ++i) {
    if (const auto run = simulate(problem, shared(policy), draws(i)))
      add_lessons(examples, problem, draws(i), run, shared(teacher));
  }
  options.max_seconds = max(clock.remaining(), 1e-9);
  return fit(policy, examples, options);
}

}  // namespace costate::ndo
