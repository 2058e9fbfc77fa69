// Runs on the host, and writes the C files that exported.c calls into the working folder.

#include <iostream>

#include <costate/io/export.hpp>

#include "embedded/pendulum_policy.hpp"
#include "io/specimens.hpp"

int main() {
  PendulumPolicy policy{};
  fill_in(policy);
  const costate::Status status =
      costate::first_failure({costate::export_c("policy_c.c", policy),
                              costate::export_c("actor_c.c", specimens::actor<float>(), {.name = "actor"})});
  if (!status) std::cerr << status << '\n';
  return status ? 0 : 1;
}
