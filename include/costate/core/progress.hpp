#pragma once

#include <cstdio>
#include <unistd.h>

#include <costate/core/clock.hpp>

namespace costate {

/// One line of standard error that is rewritten ten times a second and erased at the end. It writes nothing unless
/// standard error is a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(bool wanted) : shown_(wanted && isatty(STDERR_FILENO) != 0) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) std::fputs("\r\033[K", stderr);
  }

  /// Calls `write(stream)` if the line is due.
  template <std::invocable<std::FILE*> Write>
  void update(const Write& write) {
    if (!shown_ || !due_.expired()) return;
    due_ = Stopwatch(0.1);
    std::fputs("\r\033[K", stderr);
    write(stderr);
    std::fflush(stderr);
  }

 private:
  bool shown_;
  Stopwatch due_{0};
};

}  // namespace costate
