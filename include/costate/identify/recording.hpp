#pragma once

#include <span>
#include <vector>

#include <costate/identify/plant_model.hpp>

namespace costate::identify {

/// One unbroken run of a plant, a column for each sample. u[k] is applied after y[k] is measured, so the last input is
/// not used and may be left out, as it is in a `Trajectory`.
struct Recording {
  Eigen::MatrixXd inputs;   ///< u
  Eigen::MatrixXd outputs;  ///< y: the measured outputs, or the states

  template <LearntPlant Model>
  Status validate_for() const {
    const auto finite = [](std::string_view name, const Eigen::MatrixXd& signal) {
      for (Index k = 0; k < signal.cols(); ++k) {
        if (!signal.col(k).allFinite())
          return Status(Code::not_finite, "the ", name, " of sample ", k, " is not finite");
      }
      return Status();
    };
    const Index samples = outputs.cols();
    return first_failure({require(inputs.rows() == Model::controls, "the number of rows of inputs", inputs.rows(),
                                  Model::controls, ": each sample is a column"),
                          require(outputs.rows() == Model::outputs, "the number of rows of outputs", outputs.rows(),
                                  Model::outputs, ": each sample is a column"),
                          require(inputs.cols() == samples || inputs.cols() + 1 == samples, "the number of inputs",
                                  inputs.cols(), samples, " or one fewer"),
                          samples > Model::history ? Status()
                                                   : Status(Code::insufficient_data, "there are ", samples,
                                                            " samples, but one prediction takes ", Model::history + 1),
                          finite("input", inputs), finite("output", outputs)});
  }

  /// The window at sample k, which is at least `Model::history - 1`.
  template <LearntPlant Model>
  [[nodiscard]] Vector<double, Model::window_size> window(Index k) const {
    return make_vector<Model::window_size>([&](int i) {
      const int j = i - Model::input_slot;
      return j < 0 ? outputs(i % Model::outputs, k - i / Model::outputs)
                   : inputs(j % Model::controls, k - j / Model::controls);
    });
  }
};

namespace detail {

/// The first fault in any of the recordings.
template <LearntPlant Model>
Status validate(std::span<const Recording> recordings) {
  for (std::size_t i = 0; i < recordings.size(); ++i) {
    const Status status = recordings[i].validate_for<Model>();
    if (!status)
      return recordings.size() == 1 ? status : Status(status.code(), "in recording ", i, ", ", status.message());
  }
  return recordings.empty() ? Status(Code::insufficient_data, "there are no recordings") : Status();
}

/// A step from y[k] to y[k + 1] whose whole window was recorded.
struct Transition {
  const Recording* recording;
  Index k;

  [[nodiscard]] auto next() const { return recording->outputs.col(k + 1); }

  /// This transition and those after it in its recording.
  [[nodiscard]] Index remaining() const { return recording->outputs.cols() - 1 - k; }
};

inline std::vector<Transition> transitions_of(std::span<const Recording> recordings, int history) {
  std::vector<Transition> all;
  for (const Recording& each : recordings) {
    for (Index k = history - 1; k + 1 < each.outputs.cols(); ++k) all.push_back({&each, k});
  }
  return all;
}

}  // namespace detail

}  // namespace costate::identify
