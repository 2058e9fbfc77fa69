#pragma once

#include <costate/core/math.hpp>
#include <costate/core/result.hpp>

namespace costate {

/// low ≤ u ≤ high. A side that is free is infinite.
template <Real S, int Controls>
struct Limits {
  /// The nearest control inside. A NaN comes through.
  template <Number T>
  [[nodiscard]] Vector<T, Controls> clamp(const Vector<T, Controls>& u) const {
    return make_vector<Controls>([&](int i) { return static_cast<T>(costate::clamp(u[i], low[i], high[i])); });
  }

  /// The same limits in another precision, rounded inwards so that they still hold.
  template <Real To>
  [[nodiscard]] Limits<To, Controls> as() const {
    Limits<To, Controls> result{convert<To>(low), convert<To>(high)};
    for (int i = 0; i < Controls; ++i) {
      if (low[i] == high[i]) continue;
      if (result.low[i] < low[i]) result.low[i] = std::nextafter(result.low[i], result.high[i]);
      if (result.high[i] > high[i]) result.high[i] = std::nextafter(result.high[i], result.low[i]);
    }
    return result;
  }

  /// Zero, or the middle of the range if zero is not strictly inside it: where a search for a control begins.
  [[nodiscard]] Vector<S, Controls> neutral() const {
    return make_vector<Controls>([&](int i) -> S {
      if (low[i] < 0 && high[i] > 0) return 0;
      return std::isfinite(high[i] - low[i]) ? (low[i] + high[i]) / 2 : costate::clamp(S{0}, low[i], high[i]);
    });
  }

  Status validate() const {
    for (int i = 0; i < Controls; ++i) {
      if (low[i] <= high[i] && low[i] < infinity && high[i] > -infinity) continue;
      return Status(Code::invalid_argument, "the limits of control ", i, " are inverted or NaN: low is ", low[i],
                    " and high is ", high[i]);
    }
    return {};
  }

  Vector<S, Controls> low = Vector<S, Controls>::Constant(-std::numeric_limits<S>::infinity());
  Vector<S, Controls> high = Vector<S, Controls>::Constant(std::numeric_limits<S>::infinity());
};

}  // namespace costate
