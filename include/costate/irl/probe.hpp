#pragma once

#include <costate/core/math.hpp>
#include <costate/core/random.hpp>
#include <costate/core/result.hpp>
#include <costate/core/values.hpp>

namespace costate::irl {

/// A probing signal to add to the control: for each control, `Sines` sines of equal size and random phase. Their
/// frequencies are spread over a band on a logarithmic scale, and no two are alike.
template <int Controls, int Sines = 10>
  requires(Controls > 0 && Sines > 0)
class Probe {
 public:
  /// No signal.
  Probe() = default;

  /// `rms` is each control's root mean square. The band, in rad/s, should span the plant's modes.
  Probe(const Values<Controls>& rms, double lowest, double highest, std::uint64_t seed = 0)
      : amplitude_(rms.vector * sqrt(2.0 / Sines)), lowest_(lowest), highest_(highest) {
    Random random(seed);
    for (int k = 0; k < Controls * Sines; ++k) {
      frequency_(k) = lowest * pow(highest / lowest, (k + random.uniform(0.1, 0.9)) / (Controls * Sines));
      phase_(k) = random.uniform(0, 2 * pi);
    }
  }

  /// The signal at `time` seconds.
  Vector<double, Controls> operator()(double time) const {
    return make_vector<Controls>([&](int j) {
      double sum = 0;
      for (int k = 0; k < Sines && amplitude_[j] != 0; ++k) sum += sin(frequency_(j, k) * time + phase_(j, k));
      return amplitude_[j] * sum;
    });
  }

  Status validate() const {
    return first_failure({require_finite("the probe's size", amplitude_),
                          require(lowest_ > 0, "the probe's lowest frequency", lowest_, "positive"),
                          require(highest_ > lowest_ && highest_ < infinity, "the probe's highest frequency", highest_,
                                  "finite and above ", lowest_)});
  }

 private:
  using Table = Matrix<double, Controls, Sines>;

  Vector<double, Controls> amplitude_ = Vector<double, Controls>::Zero();
  Table frequency_ = Table::Zero(), phase_ = Table::Zero();
  double lowest_ = 1, highest_ = 2;
};

}  // namespace costate::irl
