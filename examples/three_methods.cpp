// All three methods on one plant, whose drift is never shown to them: identify it from a noisy recording, train a
// policy through that model, improve the policy on the plant itself, and export the result as C.

#include <iostream>

#include <costate/costate.hpp>

using namespace costate;

/// A mass on a stiffening spring.
struct TruePlant {
  static constexpr int states = 2, controls = 1;
  template <Number T>
  Vector<T, 2> drift(const Vector<T, 2>& x) const {
    return {x[1], -0.5 * x[0] - 0.8 * pow(x[0], 3) - 0.3 * x[1]};
  }
  template <Number T>
  Vector<T, 2> input_matrix(const Vector<T, 2>& /*x*/) const {
    return {0, 1};
  }
};

int fail(const Status& status) {
  std::cerr << status << '\n';
  return 1;
}

int main() {
  constexpr double period = 0.05;
  const QuadraticCost<2, 1> cost({1, 1}, {1});
  const Box<2> region({-1, -1}, {1, 1});
  const auto truth = Problem(rk4(TruePlant{}, period), cost).horizon(160).starts(region).goal({0, 0});
  const auto judge = [&](std::string_view stage, const auto& controller) {
    const auto report = evaluate(truth, controller);
    std::cout << "\nOn the true plant, " << stage << ":\n" << report;
    return report.open_loop_gap;
  };

  // 1. Identify, with the H∞ backpropagation trainer.
  Random random(1);
  const auto shake = [&, u = 0.0](const Vector<double, 2>& /*x*/, const auto& at) mutable {
    return u = at.step % 15 == 0 ? random.uniform(-1.5, 1.5) : u;
  };
  const auto run = simulate(truth.horizon(800), shake, {0, 0});
  identify::Recording recording{.inputs = run.controls, .outputs = run.states};
  for (double& sample : recording.outputs.reshaped()) sample += 0.05 * random.normal();
  auto model = identify::state_space<2, 1, 8>(period);
  const auto identified =
      identify::fit(model, recording, {}, [](const auto& network) { return hinf::backprop(network); });
  std::cout << identified;
  if (!identified) return 1;

  // 2. Train through the model.
  const auto believed = Problem(model, cost).horizon(160).starts(region);
  auto policy = neural_policy<16, 16>(believed);
  const auto trained = ndo::train(believed, policy);
  std::cout << trained;
  if (!trained) return 1;
  const double first_gap = judge("the policy trained through the model", policy);

  // 3. Improve on the plant, knowing only how the control enters.
  const irl::Setup setup(Polynomial<2, 2, 4, 6>(), irl::constant_input(Eigen::Vector2d(0, 1)), cost, region);
  auto learner = irl::make_learner(setup, policy);
  if (!learner) return fail(learner.status());
  irl::Rig rig(TruePlant{}, cost);
  for (int reset = 0; reset < 400 && !learner->progress().converged; ++reset) {
    if (const Status status = rig.run(*learner, region(random), 1); !status) std::cerr << status << '\n';
  }
  std::cout << '\n' << learner->progress();
  const auto actor = learner->actor();
  if (!actor) return fail(actor.status());
  const double last_gap = judge("after policy iteration", *actor);

  // 4. Export.
  if (const Status written = export_c("spring.c", *actor, {.name = "spring"}); !written) return fail(written);
  return last_gap < first_gap ? 0 : 1;
}
