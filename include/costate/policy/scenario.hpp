#pragma once

#include <functional>

#include <costate/core/samplers.hpp>

namespace costate {

/// Everything that is drawn for one trajectory.
template <int States, int References = 0, int Parameters = 0>
struct Scenario {
  Vector<double, States> start = Vector<double, States>::Zero();
  Vector<double, References> reference = Vector<double, References>::Zero();
  Vector<double, Parameters> parameters = Vector<double, Parameters>::Zero();
  Random random{};  ///< fixes this trajectory's noise; a reference signal may draw from a copy

  Status validate() const {
    return first_failure({require_finite("the start", start), require_finite("the reference", reference),
                          require_finite("the parameter vector", parameters)});
  }
};

/// Gives the scenario with a given number. Threads share it.
template <class Source, class ScenarioType>
concept ScenarioSource = requires(const Source& source, Index index) {
  { source(index) } -> std::convertible_to<ScenarioType>;
};

/// Any `Sampler` behind one type. It is called once a trajectory, so the indirect call costs nothing that matters,
/// and the sweep is not compiled again for each kind of distribution.
template <int Size>
class Distribution {
 public:
  Distribution() = default;

  template <Sampler Source>
  explicit Distribution(Source source) : status_(costate::validate(source)), draw_(std::move(source)) {}

  [[nodiscard]] bool given() const { return static_cast<bool>(draw_); }

  /// Zero if there is no valid distribution.
  Vector<double, Size> operator()(Random& random) const {
    return given() && status_ ? draw_(random) : Vector<double, Size>::Zero();
  }

  Status validate(std::string_view name) const {
    return status_ ? status_ : Status(status_.code(), "in the ", name, ", ", status_.message());
  }

 private:
  Status status_;
  std::function<Vector<double, Size>(Random&)> draw_;
};

}  // namespace costate
