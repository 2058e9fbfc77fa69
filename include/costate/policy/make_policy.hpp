#pragma once

#include <costate/policy/neural_policy.hpp>

namespace costate {

/// A state that a policy may meet, with what else it sees there.
template <int States, int References>
struct Situation {
  Vector<double, States> state;
  Context<double, References> at;
};

/// Sets the input scaling so that each feature has unit size over `situation(0)` to `situation(count - 1)`. A policy
/// with biases is centred on them too; one without keeps its centre, where its output is the offset.
template <TrainablePolicy Policy, std::invocable<Index> Source>
void scale_inputs(Policy& policy, Index count, const Source& situation) {
  using S = typename Policy::Scalar;
  using Features = typename Policy::FeatureMap;
  using Z = Vector<double, Policy::ModelType::inputs>;
  Z mean = Z::Zero();
  Z scatter = Z::Zero();
  double seen = 0;
  for (Index i = 0; i < count; ++i) {
    const Situation<Policy::states, Policy::reference_size> sample = situation(i);
    const Z z = features_of(policy.features, sample.state, sample.at);
    if (!is_finite(z)) continue;
    ++seen;
    for (int j = 0; j < z.size(); ++j) {
      const double step = z[j] - mean[j];
      mean[j] += step / seen;
      scatter[j] += step * (z[j] - mean[j]);
    }
  }
  if (Policy::ModelType::wiring.bias) policy.input.offset = convert<S>(mean);
  for (int i = 0; i < mean.size(); ++i) {
    const double size = sqrt(scatter[i] / max(seen, 1.0) + square(mean[i] - policy.input.offset[i]));
    policy.input.unit[i] = static_cast<S>(size > 1e-6 * abs(mean[i]) && size > 1e-30 ? size : max(abs(mean[i]), 1.0));
    if constexpr (BuiltInFeatures<Features>) {  // these cover the circle, however narrow the starts are
      const Feature::Kind kind = Features::list.data()[i].kind;
      if (kind == Feature::Kind::sine || kind == Feature::Kind::cosine)
        policy.input.unit[i] = max(policy.input.unit[i], S{0.25});
    }
  }
}

namespace detail {

template <AngleForm Form, ControlProblem P, Object Map>
[[nodiscard]] Map feature_map(const P& /*problem*/, Map map) {
  return map;
}

template <AngleForm Form, ControlProblem P, Object Angles, Object Observed, bool Time>
[[nodiscard]] auto feature_map(const P& problem, Inputs<Angles, Observed, Time> choice) {
  StandardFeatures<P::states, P::reference_size, decltype(choice), Form> map;
  map.centre = problem.task().goal.value_or(State<P>::Zero());
  map.horizon = max(problem.horizon(), 1);
  return map;
}

template <Real S, Activation Act, Wiring Wired, int... Hidden, ControlProblem P, Object Map>
[[nodiscard]] auto make_policy(const P& problem, Map map) {
  using At = Context<double, P::reference_size>;
  constexpr int inputs = decltype(features_of(map, State<P>(), At()))::RowsAtCompileTime;
  NeuralPolicy<Mlp<S, Layers<inputs, Hidden..., P::controls>, Act, Wired>, Map, P::states, P::reference_size> policy{
      .features = std::move(map)};
  if (!problem.validate()) return policy;  // whatever is asked to use the problem says what is wrong with it

  const auto& limits = problem.task().limits;
  const auto equilibrium = trim(problem);
  const Control<P> rest = equilibrium ? equilibrium->control : limits.clamp(Control<P>::Zero().eval());
  policy.period = problem.period();
  policy.limits = limits.template as<S>();
  policy.fallback = policy.limits.clamp(convert<S>(rest));
  policy.output.offset = convert<S>(rest);
  for (int i = 0; i < P::controls; ++i) {
    const double range = limits.high[i] - limits.low[i];
    policy.output.unit[i] = static_cast<S>(range > 0 && range < infinity ? range / 2 : max(abs(rest[i]), 1.0));
  }
  if (equilibrium) {
    const At at{.reference = problem.context(problem.nominal(equilibrium->state), 0).reference, .parameters = {}};
    policy.input.offset = convert<S>(features_of(policy.features, equilibrium->state, at));
  }
  scale_inputs(policy, 1024, [&](Index i) -> Situation<P::states, P::reference_size> {
    const auto scenario = problem.draws(Random())(i);
    const auto at = problem.context(scenario, static_cast<int>(i * problem.horizon() / 1024));
    return {scenario.start, {at.step, at.time, at.reference, {}}};
  });
  return policy;
}

}  // namespace detail

/// A network policy for a problem, with the given hidden widths. `inputs` is a choice such as `angles<0>`, or the
/// user's own feature map. Its weights are all zero, which tells a trainer to choose where to begin.
template <Real S, int... Hidden, ControlProblem P, Object Map = Inputs<>, Activation Act = Tanh>
[[nodiscard]] auto neural_policy(const P& problem, Map inputs = {}, Act /*activation*/ = {}) {
  return detail::make_policy<S, Act, Wiring{.skip = true}, Hidden...>(
      problem, detail::feature_map<AngleForm::sine_and_cosine>(problem, std::move(inputs)));
}

/// The same in float, which trains twice as fast as double.
template <int First, int... Hidden, ControlProblem P, Object Map = Inputs<>, Activation Act = Tanh>
[[nodiscard]] auto neural_policy(const P& problem, Map inputs = {}, Act activation = {}) {
  return neural_policy<float, First, Hidden...>(problem, std::move(inputs), activation);
}

/// u = u₀ - K (z - z₀), where z are the features, and z₀ and u₀ are the goal's, or zero if there is no goal.
template <Real S = double, ControlProblem P, Object Map = Inputs<>>
[[nodiscard]] auto linear_policy(const P& problem, Map inputs = {}) {
  return detail::make_policy<S, Tanh, Wiring{.bias = false}>(
      problem, detail::feature_map<AngleForm::wrapped>(problem, std::move(inputs)));
}

}  // namespace costate
