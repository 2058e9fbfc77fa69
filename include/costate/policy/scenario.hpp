#pragma once

#include <functional>
#include <optional>

#include <costate/core/parallel.hpp>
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
  explicit Distribution(Source source)
      : status_(costate::validate(source)), thread_safe_(costate::thread_safe<Source>) {
    if constexpr (requires { source.expectation(); }) expectation_ = source.expectation();
    draw_ = std::move(source);
  }

  [[nodiscard]] bool given() const { return static_cast<bool>(draw_); }
  [[nodiscard]] bool thread_safe() const { return thread_safe_; }

  /// Zero if there is no valid distribution.
  Vector<double, Size> operator()(Random& random) const {
    return given() && status_ ? draw_(random) : Vector<double, Size>::Zero();
  }

  /// Exact if the sampler knows it, and otherwise that of 4,096 draws.
  [[nodiscard]] Vector<double, Size> mean() const {
    if (expectation_) return *expectation_;
    Vector<double, Size> mean = Vector<double, Size>::Zero();
    Random random;
    for (int count = 1; count <= 4096 && given(); ++count) {
      const Vector<double, Size> sample = (*this)(random);
      for (int i = 0; i < Size; ++i) mean.data()[i] += (sample.data()[i] - mean.data()[i]) / count;
    }
    return mean;
  }

  Status validate(std::string_view name) const {
    return status_ ? status_ : Status(status_.code(), "in the ", name, ", ", status_.message());
  }

 private:
  Status status_;
  bool thread_safe_ = true;
  std::optional<Vector<double, Size>> expectation_;
  std::function<Vector<double, Size>(Random&)> draw_;
};

}  // namespace costate
