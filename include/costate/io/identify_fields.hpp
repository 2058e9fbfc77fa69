#pragma once

#include <costate/identify/plant_model.hpp>
#include <costate/io/policy_fields.hpp>

// The fields of a plant model that was learnt from data.

namespace costate::io {

template <identify::LearntPlant Model>
void describe(const Archive& file, Model& model) {
  auto& [period, network, input, output, scaled] = model;
  file["kind"].fixed("plant_model");
  file["outputs"].fixed(Model::outputs);
  file["controls"].fixed(Model::controls);
  file["lags"]["outputs"].fixed(Model::lags.outputs);
  file["lags"]["inputs"].fixed(Model::lags.inputs);
  file["period"].value(period);
  describe_scaling(file["input"], input);
  describe_scaling(file["output"], output);
  describe(file["network"], network);
  scaled = scaled || file.reading();
  file.require(model.validate());
}

}  // namespace costate::io
