#pragma once

#include <costate/identify/plant_model.hpp>

namespace costate::identify::detail {

/// The running mean and spread of a model's features and changes, from which it gets its scaling.
template <LearntPlant Model>
struct Calibration {
  static constexpr int features = Model::window_size;
  using Row = Vector<double, features + Model::outputs>;

  void add(const Vector<double, features>& window, const Vector<double, Model::outputs>& next) {
    const Row row = stack(Model::features(window), (next - window.template head<Model::outputs>()).eval());
    const Row step = row - mean;
    mean += step / static_cast<double>(++count);
    scatter += step.cwiseProduct(row - mean);
  }

  /// Nothing can be learnt about an input that never moves, or from outputs that all stand still.
  Status excitation() const {
    for (int i = 0; i < Model::controls; ++i) {
      if (!varies(Model::input_slot + i)) {
        return Status(Code::insufficient_data, "input ", i, " never changes, so its effect cannot be learnt");
      }
    }
    if (!scatter.allFinite()) return Status(Code::not_finite, "the squares of the signals overflow");
    for (int i = 0; i < Model::outputs; ++i) {
      if (varies(i)) return {};
    }
    return Status(Code::insufficient_data, "no output ever changes");
  }

  /// Gives the network's inputs and outputs zero mean and unit size.
  void scale(Model& model) const {
    using S = typename Model::Scalar;
    const Row unit = make_vector<Row::RowsAtCompileTime>([&](int i) { return varies(i) ? deviation(i) : 1; });
    model.input = {convert<S>(slice<0, features>(mean)), convert<S>(slice<0, features>(unit))};
    model.output = {convert<S>(slice<features, Model::outputs>(mean)),
                    convert<S>(slice<features, Model::outputs>(unit))};
    model.scaled = true;
  }

  Row mean = Row::Zero(), scatter = Row::Zero();
  Index count = 0;

 private:
  [[nodiscard]] double deviation(int i) const { return sqrt(scatter[i] / static_cast<double>(max(count, Index{1}))); }
  [[nodiscard]] bool varies(int i) const { return deviation(i) > max(1e-12 * abs(mean[i]), 1e-30); }
};

/// Random hidden layers, whose bends are spread over the data, and which add little to the output at first.
template <LearntPlant Model>
void draw_weights(Model& model, Random random) {
  model.network.randomise(random, 0.1);
  for (std::size_t i = 0; i + 1 < Model::NetworkType::layers.size(); ++i) {
    for (auto& bias : model.network.layer(i).template rightCols<1>())
      bias = static_cast<typename Model::Scalar>(0.5 * random.normal());
  }
}

}  // namespace costate::identify::detail
