/* The exported C, on the same states as policy.cpp. */

#define COSTATE_DECLARATIONS_ONLY
#include "actor_c.c"
#include "policy_c.c"
#include "report.h"

int run(void) {
  for (int i = -10; i <= 10; ++i) {
    const float state[2] = {0.375f * (float)i, -0.25f * (float)i};
    float control[1];
    if (policy_control(state, control) != 0) return 1;
    report("control", control[0]);
  }
  return policy_self_check() + actor_self_check();
}
