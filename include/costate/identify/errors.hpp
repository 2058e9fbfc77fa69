#pragma once

#include <costate/identify/recording.hpp>

// What a model makes of a recording, and how far off it is.

namespace costate::identify {

/// Root-mean-square errors of each output, in its own units. The samples that fill the first window are left out.
struct Errors {
  Eigen::VectorXd one_step;  ///< of y[k + 1], predicted from the measurements up to k
  Eigen::VectorXd free_run;  ///< of a simulation from the first window and the inputs alone; infinite if it blew up

  friend std::ostream& operator<<(std::ostream& out, const Errors& errors) {
    const auto list = [&](std::string_view name, const Eigen::VectorXd& values) {
      out << name;
      for (const double value : values) out << ' ' << value;
    };
    list("RMS error one step ahead:", errors.one_step);
    list("; in free run:", errors.free_run);
    return out << '\n';
  }
};

namespace detail {

/// The model's outputs over a checked recording. In a free run it reads them back in place of the measured ones.
template <LearntPlant Model>
Eigen::MatrixXd respond(const Model& model, const Recording& recording, bool free) {
  Recording own = recording;
  const Recording& source = free ? own : recording;
  for (Index k = Model::history - 1; k + 1 < own.outputs.cols(); ++k)
    own.outputs.col(k + 1) = model.predict(source.window<Model>(k));
  return std::move(own.outputs);
}

template <LearntPlant Model>
Result<Eigen::MatrixXd> checked_response(const Model& model, const Recording& recording, bool free) {
  if (const Status usable = first_failure({model.validate(), recording.validate_for<Model>()}); !usable) return usable;
  Eigen::MatrixXd response = respond(model, recording, free);
  for (Index k = 0; k < response.cols(); ++k) {
    if (!response.col(k).allFinite()) return Status(Code::diverged, "the model's output blew up at sample ", k);
  }
  return response;
}

}  // namespace detail

/// Each output, predicted one step ahead. The first `Model::history` columns are the measured ones.
template <LearntPlant Model>
Result<Eigen::MatrixXd> one_step(const Model& model, const Recording& recording) {
  return detail::checked_response(model, recording, false);
}

/// The outputs, simulated from the inputs. Only the first `Model::history` measured outputs are used.
template <LearntPlant Model>
Result<Eigen::MatrixXd> free_run(const Model& model, const Recording& recording) {
  return detail::checked_response(model, recording, true);
}

/// Both errors over all the recordings. Use ones that the model was not fitted to.
template <LearntPlant Model>
Result<Errors> errors(const Model& model, std::span<const Recording> recordings) {
  if (const Status usable = first_failure({model.validate(), detail::validate<Model>(recordings)}); !usable)
    return usable;
  const auto root_mean_square = [&](bool free) {
    Eigen::VectorXd squares = Eigen::VectorXd::Zero(Model::outputs);
    Index count = 0;
    for (const Recording& each : recordings) {
      squares += (detail::respond(model, each, free) - each.outputs).rowwise().squaredNorm();
      count += each.outputs.cols() - Model::history;
    }
    for (double& entry : squares) entry = std::isnan(entry) ? infinity : sqrt(entry / static_cast<double>(count));
    return squares;
  };
  return Errors{root_mean_square(false), root_mean_square(true)};
}

template <LearntPlant Model>
Result<Errors> errors(const Model& model, const Recording& recording) {
  return errors(model, std::span(&recording, 1));
}

}  // namespace costate::identify
