#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include <costate/irl/learner.hpp>

namespace costate::irl {

/// While one lives, a learner's batches are solved on a thread of their own and never in a tick. Make and destroy it
/// on the thread that ticks, one for each learner. The learner must outlive it, and not be copied or moved meanwhile.
template <Real S, KnownInputSetup P, Controller<P::states> First>
class SolverThread {
 public:
  explicit SolverThread(Learner<S, P, First>& learner)
      : learner_(learner), was_in_tick_(learner.set_solve_in_tick(false)), thread_([this] { work(); }) {}
  SolverThread(const SolverThread&) = delete;
  SolverThread& operator=(const SolverThread&) = delete;

  /// Waits for a solve that is under way.
  ~SolverThread() {
    stopped_ = true;
    thread_.join();
    learner_.set_solve_in_tick(was_in_tick_);
  }

  /// For setting the thread's priority or core.
  [[nodiscard]] std::thread::native_handle_type native_handle() { return thread_.native_handle(); }

 private:
  /// It polls, so that a tick takes no lock and makes no system call.
  void work() {
    while (!stopped_) {
      learner_.solve();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  Learner<S, P, First>& learner_;
  bool was_in_tick_;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace costate::irl
