#pragma once

#include <costate/irl/evaluator.hpp>

namespace costate::irl {

enum class Phase : std::uint8_t {
  collecting,  ///< running the adopted policy, until the data pass the gates
  trial,       ///< running a new policy, which is rolled back unless it proves itself
  watching,    ///< running the adopted policy, with nothing to learn unless the plant changes
};

/// Where the online learner stands.
struct Progress {
  Phase phase = Phase::collecting;
  Status status{};    ///< the last refusal or rollback; cleared when a policy is adopted or found optimal
  Quality quality{};  ///< of the critic
  int updates = 0;    ///< policies adopted
  int rollbacks = 0;
  int plant_changes = 0;

  /// Whether the adopted policy is the best that the data and the basis can tell.
  bool converged = false;

  friend std::ostream& operator<<(std::ostream& out, const Progress& progress) {
    const char* doing = progress.phase == Phase::collecting ? "Collecting"
                        : progress.phase == Phase::trial    ? "Trying a new policy"
                        : progress.converged                ? "Converged"
                                                            : "Stopped short of convergence";
    return out << doing << ". Updates: " << progress.updates << ", rollbacks: " << progress.rollbacks
               << ", plant changes: " << progress.plant_changes << ". Status: " << progress.status << ".\n";
  }
};

namespace detail {

/// Guards the running of an adopted policy that only its cost speaks for.
template <Real S, int States, int Size>
struct Probation {
  Blend<S, Size> fallback;  ///< takes over for good where a state leaves the envelope
  Vector<S, States> envelope;
};

/// The state left an envelope.
template <Real S, int States, int Size>
struct Breach {
  Vector<S, States> state;
  std::optional<Probation<S, States, Size>> probation;  ///< the one that was broken; none if it was a trial's
};

/// What the supervisor tells the control tick.
template <Real S, int States, int Size>
struct Orders {
  Progress progress;
  Vector<S, Size> critic = Vector<S, Size>::Zero();
  Blend<S, Size> adopted, running;
  Vector<S, States> envelope = Vector<S, States>::Zero();  ///< of a trial, beyond which `adopted` takes over at once
  std::optional<Probation<S, States, Size>> probation;     ///< of `adopted`
  Index intervals = 0;                                     ///< report back when the recording has this many
};

}  // namespace detail

}  // namespace costate::irl
