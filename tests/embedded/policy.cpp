// A policy from the C++ headers, on the same states as exported.c.

#include "embedded/pendulum_policy.hpp"
#include "embedded/report.h"

int run() {
  static PendulumPolicy policy{};
  fill_in(policy);
  for (int i = -10; i <= 10; ++i) {
    report("control", policy(Eigen::Vector2f(0.375F * static_cast<float>(i), -0.25F * static_cast<float>(i)))[0]);
  }
  return policy(Eigen::Vector2f(NAN, 0)) == policy.fallback ? 0 : 1;
}
