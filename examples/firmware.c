/* Calls the file that deploy.cpp writes: cc -std=c99 -O2 -I. firmware.c -lm */

#include <stdio.h>

#include "pendulum.c"

int main(void) {
  if (pendulum_self_check() != 0) return 1;

  const float state[2] = {0.3f, 0.0f};
  float control[1];
  const int fell_back = pendulum_control(state, control);
  printf("%f\n", (double)control[0]);
  return fell_back;
}
