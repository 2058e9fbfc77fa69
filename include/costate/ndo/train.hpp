#pragma once

#include <costate/core/progress.hpp>
#include <costate/ndo/trainer.hpp>

namespace costate::ndo {

/// Sees the summary after every step. If it returns a bool, false stops training.
template <class T>
concept Observer = std::invocable<T&, const Summary&>;

struct NoObserver {
  void operator()(const Summary& /*summary*/) const {}
};

/// Steps a trainer until it stops, showing its progress on a terminal.
template <ControlProblem P, TrainablePolicy Policy, SweepEngine Engine, Observer Watch = NoObserver>
Summary run(Trainer<P, Policy, Engine>& trainer, Watch observer = {}) {
  ProgressLine line(trainer.options().show_progress);
  const Summary& summary = trainer.summary();
  for (bool done = false; !done;) {
    trainer.step();
    if constexpr (std::is_void_v<decltype(observer(summary))>) {
      observer(summary);
      done = summary.stop != Stop::running;
    } else {
      done = trainer.stop_if(!observer(summary));
    }
    line.update([&](std::FILE* out) {
      std::fprintf(out, "training: %.1f s, iteration %d, cost %.6g", summary.seconds, summary.iterations, summary.cost);
      if (!std::isnan(summary.gap)) std::fprintf(out, ", gap %.2f%%", 100 * summary.gap);
    });
  }
  return summary;
}

/// Trains a policy, and leaves in it the best weights found. A policy that is not fresh continues from its own.
template <template <ControlProblem, TrainablePolicy> class Engine = Sweep, ControlProblem P, TrainablePolicy Policy,
          Observer Watch = NoObserver>
Summary train(const P& problem, Policy& policy, const Options& options = {}, Watch observer = {}) {
  Trainer<P, Policy, Engine<P, Policy>> trainer(problem, policy, options);
  return run(trainer, std::move(observer));
}

}  // namespace costate::ndo
