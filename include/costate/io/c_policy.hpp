#pragma once

#include <costate/io/c_network.hpp>
#include <costate/optimal/lqr.hpp>
#include <costate/policy/neural_policy.hpp>

// Policies and regulators in C.

namespace costate::io {

template <TrainablePolicy Policy>
class PolicyInC {
  using S = typename Policy::Scalar;
  using T = Symbol<S>;
  using Features = typename Policy::FeatureMap;
  static constexpr int states = Policy::states, references = Policy::reference_size;
  static constexpr int inputs = Policy::ModelType::inputs;
  static constexpr bool takes_context =
      !BuiltInFeatures<Features> &&
      std::invocable<const Features&, const Vector<T, states>&, const Context<T, references>&>;

 public:
  PolicyInC(const Policy& policy, const ExportOptions& options)
      : policy_(policy), options_(options), supplied_(takes_context && !options.timeless_features) {}

  Result<std::string> source() const {
    if (Status status = validate(); !status) return status;
    CFile<S> file(options_.name, {states, Policy::controls, references, timed()});
    if (policy_.period != 1) file.notes += fill("\n * Call it every $ s.", {c_literal(policy_.period)});
    if (references > 0) file.notes += "\n * `reference` is the one to reach at the next step.";
    if (timed()) file.notes += "\n * `step` counts from 0.";

    const auto x = symbols<S, states>(file.body, "state");
    if (!BuiltInFeatures<Features>) file.guard(x);
    Vector<T, inputs> z =
        supplied_ ? file.template supplied<inputs>("features", "the values of the policy's feature map, before scaling")
                  : features(file.body, 0);
    for (int i = 0; i < inputs; ++i) z[i] = (z[i] - policy_.input.offset[i]) / policy_.input.unit[i];
    file.guard(z);
    const auto u = policy_.demand(x, network_in_c(file, policy_.model, z));
    file.guard(u);
    store(file.body, "control", policy_.limits.clamp(u));

    add_vectors(file);
    const auto last = policy_.model.layer(Policy::ModelType::layers.size() - 1);
    return file.text(policy_.fallback, make_vector<Policy::controls>([&](int i) {
                       return abs(policy_.output.unit[i]) * last.row(i).cwiseAbs().sum();
                     }));
  }

 private:
  [[nodiscard]] bool timed() const {
    if constexpr (BuiltInFeatures<Features>) return has_feature<Features>(Feature::Kind::progress);
    return supplied_;
  }

  [[nodiscard]] Vector<T, inputs> features(CBlock& block, int step) const {
    const Context<T, references> at{step, step * policy_.period, symbols<S, references>(block, "reference"), {}};
    Vector<T, inputs> z = features_of(policy_.features, symbols<S, states>(block, "state"), at);
    if constexpr (BuiltInFeatures<Features>) {
      const std::string last = std::to_string(policy_.features.horizon - 1);
      const T held(block, fill("($)(step < 0 ? 0 : step > $ ? $ : step)", {c_type<S>, last, last}));
      if (timed()) z[inputs - 1] = held / policy_.features.horizon;
    }
    return z;
  }

  Status validate() const {
    const auto& anchor = policy_.anchor;
    const bool finite = policy_.model.weights().allFinite() && policy_.fallback.allFinite() &&
                        stack(policy_.input.offset, policy_.input.unit).allFinite() &&
                        stack(policy_.output.offset, policy_.output.unit).allFinite() &&
                        (!anchor || (stack(anchor->goal, anchor->control).allFinite() && anchor->gain.allFinite() &&
                                     anchor->shape.allFinite()));
    if (Policy::ModelType::layers.size() > 1 && is_fresh(policy_) && !anchor) {
      return Status(Code::invalid_argument, "the policy has not been trained: its weights are all zero");
    }
    if (takes_context && options_.timeless_features) {  // the user's word, put to the test at some steps
      const auto text_at = [&](int step) {
        CBlock block("t");
        store(block, "z", features(block, step));
        return block.text(0);
      };
      const std::string first = text_at(0);
      for (int step = 1; step < Task<1, 1>::max_horizon; step += 1 + step / 8) {
        if (text_at(step) == first) continue;
        return Status(Code::invalid_argument, "timeless_features is set, but the feature map changes by step ", step);
      }
    }
    return first_failure({require_finite_numbers(finite), policy_.limits.validate()});
  }

  /// The built-in features' scaling says where the states and references lie.
  void add_vectors(CFile<S>& file) const {
    Scaling<S, states> x;
    Scaling<S, references> r;
    int horizon = 16;
    if constexpr (BuiltInFeatures<Features>) {
      horizon = policy_.features.horizon;
      x.offset = convert<S>(policy_.features.centre);
      for (int i = 0; i < inputs; ++i) {
        const auto [kind, index] = Features::list.data()[i];
        if (kind == Feature::Kind::state) {
          x.offset[index] = policy_.input.offset[i];
          x.unit[index] = policy_.input.unit[i];
        } else if (kind == Feature::Kind::reference) {
          r.offset.data()[index] = policy_.input.offset[i];
          r.unit.data()[index] = policy_.input.unit[i];
        }
      }
    }
    if (policy_.anchor) x.offset = policy_.anchor->goal;
    Random random(1);
    for (const Vector<S, states>& state : check_states(x.offset, x.unit, options_)) {
      const auto step = static_cast<int>(random.index(horizon + 2));
      const auto reference = make_vector<references>(
          [&](int i) { return r.offset.data()[i] + r.unit.data()[i] * static_cast<S>(random.normal()); });
      file.expect(state, Eigen::Map<const Vector<S, Dynamic>>(reference.data(), references), step,
                  policy_(state, Context<S, references>{step, step * policy_.period, reference, {}}));
    }
  }

  const Policy& policy_;
  const ExportOptions& options_;
  bool supplied_;  // the caller must write the features
};

template <TrainablePolicy Policy>
Result<std::string> translate(const Policy& policy, const ExportOptions& options) {
  return PolicyInC<Policy>(policy, options).source();
}

template <int States, int Controls>
Result<std::string> translate(const Regulator<States, Controls>& regulator, const ExportOptions& options) {
  const bool finite = stack(regulator.goal, regulator.control).allFinite() && regulator.gain.allFinite();
  if (Status status = first_failure({require_finite_numbers(finite), regulator.limits.validate()}); !status)
    return status;
  CFile<double> file(options.name, {States, Controls});
  const auto error = deviation(symbols<double, States>(file.body, "state"), regulator.goal, regulator.periodic);
  const Vector<Symbol<double>, Controls> u = regulator.control - regulator.gain.lazyProduct(error);
  file.guard(u);
  store(file.body, "control", regulator.limits.clamp(u));
  for (const auto& x : check_states<double, States>(regulator.goal, Vector<double, States>::Ones(), options)) {
    file.expect(x, {}, 0, regulator(x));
  }
  return file.text(regulator.limits.clamp(regulator.control), regulator.gain.cwiseAbs().rowwise().sum());
}

}  // namespace costate::io
