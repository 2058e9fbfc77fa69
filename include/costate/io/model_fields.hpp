#pragma once

#include <costate/io/archive.hpp>
#include <costate/model/basis.hpp>
#include <costate/model/mlp.hpp>
#include <costate/model/parametric.hpp>

// The fields of networks, other models and bases.

namespace costate::io {

/// The point at which the user's own code is fingerprinted.
template <int Size>
[[nodiscard]] Vector<double, Size> probe_point() {
  return make_vector<Size>([](int i) { return 0.3 + 0.5 * (i + 1) / (Size + 1); });
}

/// What a model's type fixes.
template <ParametricModel Model>
void describe_shape(const Archive& file, const Model& model) {
  if constexpr (Network<Model>) {
    file["kind"].fixed("network");
    file["widths"].fixed(Model::widths);
    file["activation"].fixed(Model::ActivationType::name);
    file["bias"].fixed(Model::wiring.bias);
    file["skip"].fixed(Model::wiring.skip);
  } else {
    using S = typename Model::Scalar;
    file["kind"].fixed("model");
    file["inputs"].fixed(Model::inputs);
    Model probed = model;
    for (int i = 0; i < Model::weight_count; ++i) probed.weights()[i] = static_cast<S>(0.25 + 0.5 / (i + 1));
    file["fingerprint"].fingerprint(convert<double>(probed(convert<S>(probe_point<Model::inputs>()))));
  }
}

template <ParametricModel Model>
void describe(const Archive& file, Model& model) {
  describe_shape(file, model);
  if constexpr (Network<Model>) {
    const Archive layers = file["layers"];
    layers.list(Model::layers.size());
    for (std::size_t i = 0; i < Model::layers.size(); ++i) {
      const int columns = Model::layers[i].columns;
      layers.entry(i)["weights"].matrix(model.layer(i).leftCols(columns));
      if (Model::wiring.bias) layers.entry(i)["biases"].vector(model.layer(i).col(columns));
    }
  } else {
    file["weights"].vector(model.weights());
  }
}

template <Basis B>
void describe_basis(const Archive& file, const B& basis) {
  if constexpr (requires { B::exponents; }) {
    file["kind"].fixed("polynomial");
    file["exponents"].fixed(B::exponents);
  } else {
    file["kind"].fixed("user");
    file["inputs"].fixed(B::inputs);
    file["fingerprint"].fingerprint(basis(probe_point<B::inputs>()));
  }
}

}  // namespace costate::io
