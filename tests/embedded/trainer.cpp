// The second-order H∞ trainer fits a small network, one sample at a time.

#include <costate/hinf/second_order.hpp>

#include "embedded/report.h"

using namespace costate;

int run() {
  Mlp<float, Layers<2, 6, 1>> network;
  Random random(1);
  network.randomise(random);
  auto trainer = hinf::second_order(network);
  float first = 0;
  float last = 0;
  for (int i = 0; i < 6000; ++i) {
    const Vector<float, 2> x = make_vector<2>([&](int) { return static_cast<float>(random.uniform(-1, 1)); });
    const auto update = trainer.update(x, {sin(2 * x[0]) - x[1] / 2});
    if (!update) return 1;
    if (i < 100) first += square(update.error[0]);
    if (i >= 5900) last += square(update.error[0]);
  }
  report("first_errors", first);
  report("last_errors", last);
  for (const float weight : trainer.weights()) report("weight", weight);
  return last < first / 10 ? 0 : 1;
}
