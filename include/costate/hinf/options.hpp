#pragma once

#include <optional>

#include <costate/core/result.hpp>

namespace costate::hinf {

/// How equation (11) is solved for each sample.
enum class Solver : std::uint8_t { damped_newton, fixed_point };

/// One set of options serves every trainer, so that one can replace another.
struct Options {
  static constexpr int max_memory = 1'000'000;

  /// The paper's μ: the learning rate, and for RLS and Gauss-Newton the first variance of each weight. Unset, it is the
  /// trainer's own default, raised in proportion for as long as all gradients and errors have been smaller than 1.
  std::optional<double> rate{};

  /// Off, the trainer is the recursion as printed.
  bool guard = true;

  /// c in the guarded rate μᵢ = min(μ, c / |hᵢ|²).
  double cap = 0.5;

  /// RLS and Gauss-Newton: each sample counts this many times as much as the next.
  double forgetting = 1;

  /// Finite memory: M, the number of samples kept.
  int memory = 8;

  /// Full memory and the Newton step: the most samples that can be held.
  int capacity = 4096;

  /// Finite and full memory: the solver, and its iterations for one sample.
  Solver solver = Solver::damped_newton;
  int max_iterations = 200;

  Status validate() const {
    const auto samples = [](std::string_view name, int count, int least) {
      return count > max_memory
                 ? Status(Code::limit_exceeded, name, " is ", count, " samples, and the limit is ", max_memory)
                 : require(count >= least, name, count, "at least ", least);
    };
    const double given = rate.value_or(1);
    return first_failure({require(given >= 1e-30 && given <= 1e30, "rate", given, "between 1e-30 and 1e30"),
                          require(cap > 0 && cap <= 1, "cap", cap, "above 0 and at most 1"),
                          require(forgetting > 0 && forgetting <= 1, "forgetting", forgetting, "above 0 and at most 1"),
                          samples("memory", memory, 0), samples("capacity", capacity, 1),
                          require(max_iterations >= 1, "max_iterations", max_iterations, "at least 1")});
  }

  friend bool operator==(const Options&, const Options&) = default;
};

/// What one sample did.
template <Real S, int Outputs>
struct Update {
  Status status;  ///< after a failure the trainer is as it was

  Vector<S, Outputs> error = Vector<S, Outputs>::Zero();  ///< ε = d - g(wᵢ₋₁), the error of the prediction
  S rate = 0;                                             ///< μᵢ, the rate that was used
  bool guarded = false;                                   ///< a guard changed the printed recursion
  bool bound_void = false;  ///< μᵢ|hᵢ|² > 1, or the trainer is a least-squares one: no bound on the gain applies

  explicit operator bool() const { return status.ok(); }
};

}  // namespace costate::hinf
