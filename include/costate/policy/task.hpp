#pragma once

#include <optional>

#include <costate/policy/limits.hpp>
#include <costate/policy/scenario.hpp>
#include <costate/system/context.hpp>

namespace costate {

/// The part of a control problem that is plain data and does not depend on its distributions' sizes.
template <int States, int Controls>
struct Task {
  static constexpr int max_horizon = 10'000'000;

  Status validate() const {
    const auto deviation = [](std::string_view name, const Vector<double, States>& sigma) {
      return require(for_all<States>([&](int i) { return sigma[i] >= 0 && sigma[i] < infinity; }), name, sigma,
                     "finite and not negative");
    };
    return first_failure(
        {require(horizon >= 1, "the horizon", horizon, "at least 1: set it with .horizon(steps)"),
         horizon <= max_horizon
             ? Status()
             : Status(Code::limit_exceeded, "the horizon is ", horizon, " steps, and the limit is ", max_horizon),
         require(discount > 0 && discount <= 1, "the discount", discount, "above 0 and at most 1"), limits.validate(),
         deviation("the process noise", process_noise), deviation("the sensor noise", sensor_noise),
         goal ? require_finite("the goal", *goal) : Status(),
         goal_control ? require_finite("the goal's control", *goal_control) : Status()});
  }

  [[nodiscard]] bool has_process_noise() const { return dot(process_noise, process_noise) != 0; }
  [[nodiscard]] bool has_sensor_noise() const { return dot(sensor_noise, sensor_noise) != 0; }

  /// What is added to x[step + 1].
  [[nodiscard]] Vector<double, States> disturbance(const Random& random, int step) const {
    return noise(process_noise, random.fork(noise_streams + 2 * static_cast<std::uint64_t>(step)));
  }

  /// What is added to the x[step] that a policy sees.
  [[nodiscard]] Vector<double, States> sensor_error(const Random& random, int step) const {
    return noise(sensor_noise, random.fork(noise_streams + 2 * static_cast<std::uint64_t>(step) + 1));
  }

  int horizon = 0;
  double discount = 1;
  Limits<double, Controls> limits;
  std::optional<Vector<double, States>> goal;
  std::optional<Vector<double, Controls>> goal_control;
  Vector<double, States> process_noise = Vector<double, States>::Zero();
  Vector<double, States> sensor_noise = Vector<double, States>::Zero();

 private:
  static constexpr std::uint64_t noise_streams = 1ULL << 62U;  // clear of the forks that a user's signal makes

  [[nodiscard]] static Vector<double, States> noise(const Vector<double, States>& deviation, Random random) {
    return make_vector<States>([&](int i) { return deviation[i] == 0 ? 0.0 : deviation[i] * random.normal(); });
  }
};

}  // namespace costate
