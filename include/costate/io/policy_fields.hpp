#pragma once

#include <costate/io/model_fields.hpp>
#include <costate/optimal/lqr.hpp>
#include <costate/policy/neural_policy.hpp>

// The fields of policies and regulators.

namespace costate::io {

template <Real S, int Size>
void describe_scaling(const Archive& file, Scaling<S, Size>& scaling) {
  file["offset"].vector(scaling.offset);
  file["unit"].vector(scaling.unit);
}

/// They pass through double, so that a policy in float rounds them inwards.
template <Real S, int Controls>
void describe_limits(const Archive& file, Limits<S, Controls>& limits) {
  Limits<double, Controls> wide = limits.template as<double>();
  file["low"].vector(wide.low, Range::any);
  file["high"].vector(wide.high, Range::any);
  file.require(wide.validate());
  const Limits<float, Controls> before = limits.template as<float>();
  const Limits<float, Controls> after = wide.template as<float>();
  if ((after.low.array() < before.low.array()).any() || (after.high.array() > before.high.array()).any()) {
    file.require(Status(Code::invalid_argument, wide.low, " to ", wide.high, " is wider than the object's ", limits.low,
                        " to ", limits.high));
  }
  limits = wide.template as<S>();
}

/// The fields that an `Anchor` and a `Regulator` share.
template <Object Law>
void describe_linear_law(const Archive& file, Law& law) {
  file["goal"].vector(law.goal);
  const Archive periodic = file["periodic"];
  periodic.list(static_cast<std::size_t>(law.periodic.size()));
  for (Index i = 0; i < law.periodic.size(); ++i) periodic.entry(static_cast<std::size_t>(i)).value(law.periodic[i]);
  file["control"].vector(law.control);
  file["gain"].matrix(law.gain);
}

template <TrainablePolicy Policy>
void describe_features(const Archive& file, Policy& policy) {
  using Features = typename Policy::FeatureMap;
  if constexpr (BuiltInFeatures<Features>) {
    constexpr std::array names{"state", "sine", "cosine", "wrapped", "reference", "progress"};
    file["kind"].fixed("built_in");
    const Archive list = file["list"];
    list.list(Features::list.size());
    for (std::size_t i = 0; i < Features::list.size(); ++i) {
      const Feature& feature = Features::list[i];
      list.entry(i).fixed(Json::array({names[static_cast<std::size_t>(feature.kind)], feature.index}));
    }
    file["centre"].vector(policy.features.centre);
    file["horizon"].value(policy.features.horizon);
    file["horizon"].require(policy.features.horizon >= 1, "at least 1");
  } else {
    const Context<double, Policy::reference_size> at{1, policy.period, probe_point<Policy::reference_size>() / 3, {}};
    file["kind"].fixed("user");
    file["fingerprint"].fingerprint(features_of(policy.features, probe_point<Policy::states>(), at));
  }
}

template <TrainablePolicy Policy>
void describe(const Archive& file, Policy& policy) {
  file["kind"].fixed("policy");
  file["states"].fixed(Policy::states);
  file["references"].fixed(Policy::reference_size);
  file["controls"].fixed(Policy::controls);
  file["period"].value(policy.period);
  file["period"].require(policy.period > 0, "positive");
  describe_features(file["features"], policy);
  describe_scaling(file["input"], policy.input);
  file["input"]["unit"].require((policy.input.unit.array() != 0).all(), "free of zeros");
  describe_scaling(file["output"], policy.output);

  describe_limits(file["limits"], policy.limits);
  file["fallback"].vector(policy.fallback);
  const auto inside = policy.limits.clamp(policy.fallback);
  const auto rounding = 2 * std::numeric_limits<typename Policy::Scalar>::epsilon() * inside.array().abs();
  file["fallback"].require(((inside - policy.fallback).array().abs() <= rounding).all(), "within the limits");
  policy.fallback = inside;

  if (const Archive anchor = file["anchor"]; anchor.present(policy.anchor.has_value())) {
    if (!policy.anchor) policy.anchor.emplace();
    describe_linear_law(anchor, *policy.anchor);
    anchor["shape"].matrix(policy.anchor->shape);
  } else {
    policy.anchor.reset();
  }
  describe(file["network"], policy.model);
}

template <int States, int Controls>
void describe(const Archive& file, Regulator<States, Controls>& regulator) {
  file["kind"].fixed("regulator");
  describe_linear_law(file, regulator);
  describe_limits(file["limits"], regulator.limits);
  file["value"].matrix(regulator.value);
  file["A"].matrix(regulator.A);
  file["B"].matrix(regulator.B);
}

}  // namespace costate::io
