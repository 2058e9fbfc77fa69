// The sweep and the other solvers away from the workloads: other widths, sizes, horizons and kinds of plant.

#include <costate/analysis/evaluate.hpp>
#include <costate/io/files.hpp>
#include <costate/ndo/train.hpp>
#include <costate/system/black_box.hpp>

#include "support/compiled_c.hpp"
#include "support/harness.hpp"
#include "support/peak.hpp"
#include "workloads/cartpole.hpp"
#include "workloads/pendulum.hpp"

using namespace costate;

namespace {

/// A ring of pendulums on springs, with a motor at two of them.
template <int States>
struct Chain {
  static constexpr int states = States, controls = 2;
  template <Number T>
  Vector<T, States> derivative(const Vector<T, States>& x, const Vector<T, 2>& u) const {
    constexpr int links = States / 2;
    return make_vector<States>([&](int i) -> T {
      if (i < links) return x[links + i];
      const int j = i - links;
      const T pull = x[(j + 1) % links] + x[(j + links - 1) % links] - 2 * x[j] - sin(x[j]);
      return j < 2 ? pull + u[j] : pull;
    });
  }
};

struct Transcendental {
  static constexpr int states = 2, controls = 2;
  template <Number T>
  Vector<T, 2> derivative(const Vector<T, 2>& x, const Vector<T, 2>& u) const {
    return {atan2(x[1], 1 + square(x[0])) + u[0], u[1] - atan2(x[0], 2 + x[1]) * pow(1 + x.squaredNorm(), 0.3)};
  }
};

template <Plant P>
auto regulation(const P& plant) {
  const State<P> ones = State<P>::Ones();
  return Problem(rk4(plant, 0.05), QuadraticCost<P::states, P::controls>(ones, Control<P>::Ones()))
      .horizon(100)
      .starts(-ones, ones);
}

template <int Width, ControlProblem P>
void time_gradient(const bench::Arguments& arguments, const std::string& name, const P& problem) {
  if (!arguments.wants(name)) return;
  auto policy = neural_policy<Width, Width>(problem);
  Random random;
  policy.model.randomise(random, 0.01);
  Sweep<P, decltype(policy)> sweep(problem, 1);
  const double seconds = bench::median_seconds([&] {
    const BatchCost cost = sweep.cost_and_gradient(policy, 256, problem.draws(random));
    if (!cost) bench::fail(std::string(cost.status.message()));
  });
  const double per_step = seconds / 256 / problem.horizon();
  bench::print({{"case", name},
                {"threads", 1},
                {"ns_per_step", 1e9 * per_step},
                {"peak_fraction", 6.0 * decltype(policy.model)::weight_count / per_step / bench::peak_flops<float>()}});
}

template <std::invocable Work>
void time_call(const bench::Arguments& arguments, const std::string& name, const Work& work) {
  if (!arguments.wants(name)) return;
  bench::print({{"case", name}, {"seconds", bench::seconds_of([&] {
                                   if (const Status status = work(); !status)
                                     bench::fail(std::string(status.message()));
                                 })}});
}

/// Saves a network and loads it back.
template <int Width>
void time_files(const bench::Arguments& arguments) {
  if (!arguments.wants("files")) return;
  const bench::ScratchFolder folder;
  const auto network = std::make_unique<Mlp<float, Layers<4, Width, Width, 1>>>();
  Random random;
  network->randomise(random);
  Status status;
  const double saving = bench::seconds_of([&] { status = save(folder / "network.json", *network); });
  const double loading =
      bench::seconds_of([&] { status = first_failure({status, load(folder / "network.json", *network)}); });
  if (!status) bench::fail(std::string(status.message()));
  bench::print(
      {{"case", "files"}, {"weights", network->weight_count}, {"save_seconds", saving}, {"load_seconds", loading}});
}

}  // namespace

int main(int count, char** words) {
  const bench::Arguments arguments(count, words,
                                   {"width10", "width50", "width200", "horizon2000", "states30", "states60",
                                    "atan2_pow", "black_box", "evaluate", "grid2", "grid4", "train60", "files"});
  const auto pendulum = workloads::pendulum::problem();
  time_gradient<10>(arguments, "width10", pendulum);
  time_gradient<50>(arguments, "width50", pendulum);
  time_gradient<200>(arguments, "width200", pendulum);
  time_gradient<50>(arguments, "horizon2000", pendulum.horizon(2000));
  time_gradient<32>(arguments, "states30", regulation(Chain<30>{}));
  time_gradient<32>(arguments, "states60", regulation(Chain<60>{}));
  time_gradient<32>(arguments, "atan2_pow", regulation(Transcendental{}));
  time_gradient<32>(arguments, "black_box", regulation(black_box(workloads::pendulum::Pendulum{})));
  time_call(arguments, "evaluate", [&] { return evaluate(pendulum, *lqr(pendulum)).status; });
  time_call(arguments, "train60", [] {
    const auto problem = regulation(Chain<60>{}).goal(Vector<double, 60>::Zero());
    auto policy = neural_policy<32, 32>(problem);
    const auto summary = ndo::train(problem, policy);
    std::cerr << summary;
    return summary.status;
  });
  time_files<316>(arguments);
  time_files<1000>(arguments);
  time_call(arguments, "grid2", [&] { return solve_on_grid(pendulum, {-pi, -8}, {pi, 8}).status(); });
  time_call(arguments, "grid4",
            [&] { return solve_on_grid(workloads::cartpole::problem(), {-2, -pi, -5, -12}, {2, pi, 5, 12}).status(); });
}
