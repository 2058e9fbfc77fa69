#pragma once

#include <costate/optimal/hidden_modes.hpp>
#include <costate/optimal/linear_quadratic.hpp>

// The one solver behind the algebraic Riccati and Lyapunov equations.

namespace costate::detail {

/// A stabilising solution, with the evidence on how far to trust it.
template <Real S>
struct Candidate {
  Dense<S> P;
  Improvement<S> last;
  bool routine;  ///< found at once, and far from where rounding could pass for stability
};

/// Doubling on the equation that `guess` leaves, and again on what each result leaves while that gains accuracy.
template <Real S>
[[nodiscard]] std::optional<Candidate<S>> solve_from(const LinearQuadratic<S>& problem, Dense<S> guess) {
  constexpr auto tolerance = static_cast<S>(1e-13);
  std::optional<Candidate<S>> best;
  StandardForm<S> remainder = problem.improve(guess).remainder;
  for (int pass = 0; pass < 8; ++pass) {
    if (problem.domain == TimeDomain::continuous) remainder = cayley_transform(remainder);
    const S reach = largest(remainder.G);
    const std::optional<Doubled<S>> correction = double_horizon(std::exchange(remainder, {}));
    if (!correction) break;
    guess += correction->X;
    Improvement<S> next = problem.improve(guess);
    if (best && !(next.error < max(best->last.error, tolerance))) break;
    const bool accurate = (pass < 2 ? next.fine_error : next.error) < tolerance;
    if (!accurate) remainder = next.remainder;
    const bool routine = pass == 0 && accurate && correction->doublings <= 24 && reach * largest(guess) < 1e8;
    best = {guess, std::move(next), routine};
    if (accurate) break;
  }
  return best;
}

[[gnu::cold]] inline Status mode_failure(std::string_view before, std::complex<double> mode, std::string_view after) {
  if (mode.imag() == 0) return Status(Code::no_solution, before, mode.real(), after);
  return Status(Code::no_solution, before, mode.real(), " +/- ", abs(mode.imag()), "i", after);
}

/// A stabilising solution exists unless an unstable mode is out of reach, or one within `boundary` of the edge of
/// stability is free of cost. `form` is the equation at P = 0.
template <Real S>
Status require_solvable(const LinearQuadratic<S>& problem, StandardForm<S> form, double boundary) {
  const double rate = problem.domain == TimeDomain::discrete ? 1 : largest(form.A);
  const auto tidy = [&](std::complex<S> mode) {
    return std::complex<double>(abs(mode.real()) < 1e-14 * rate ? 0 : mode.real(), mode.imag());
  };
  for (const std::complex<S>& mode : hidden_modes(problem.A, problem.B)) {
    if (stability_margin(mode, problem.domain) > 1e-14 * rate) continue;
    if (problem.B.cols() == 0) return mode_failure("A is not stable: it has a pole at ", tidy(mode), "");
    return mode_failure("the plant is not stabilisable: no control reaches its mode at ", tidy(mode), "");
  }
  if (problem.B.cols() == 0) return {};
  for (Index i = 0; i < form.H.size(); ++i) {  // what a cross term has cancelled
    if (abs(form.H(i)) < 1e-14 * abs(problem.Q(i))) form.H(i) = 0;
  }
  for (const std::complex<S>& mode : hidden_modes(transposed(form.A), form.H)) {
    if (abs(stability_margin(mode, problem.domain)) > boundary * rate) continue;
    return mode_failure("there is no stabilising solution: the mode at ", tidy(mode),
                        " is on the edge of stability and is not seen by Q");
  }
  return {};
}

template <Real S>
[[nodiscard]] bool is_sound(const std::optional<Candidate<S>>& candidate, TimeDomain domain) {
  if (!candidate || !(candidate->last.error < 1e-7)) return false;
  const std::vector<std::complex<S>> modes = eigenvalues(candidate->last.remainder.A);
  return std::ssize(modes) == candidate->P.rows() &&
         std::ranges::all_of(modes, [&](std::complex<S> mode) { return stability_margin(mode, domain) > 0; });
}

/// P and K for a problem whose shapes have been checked.
template <Real S>
[[gnu::noinline]] Result<std::pair<Dense<S>, Dense<S>>> stabilising_solution(LinearQuadratic<S> problem) {
  const Index n = problem.A.rows();
  const Dense<S> zero = Dense<S>::Zero(n, n);
  symmetrise(problem.Q);
  symmetrise(problem.R);
  StandardForm<S> form = problem.improve(zero).remainder;
  if (std::isinf(largest(form.A) + largest(form.G) + largest(form.H))) {
    return Status(Code::diverged, "the matrices overflow when divided by R");
  }
  const Vector<S, Dynamic> units = balance(form.A, form.G, form.H);
  problem.rescale(units);

  std::optional<Candidate<S>> found = solve_from(problem, zero);
  if (!found || !found->routine) {
    bool sound = is_sound(found, problem.domain);
    // Rounding moves a repeated eigenvalue by about its square root.
    if (Status status = require_solvable(problem, form, sound ? 1e-14 : 1e-7); !status) return status;
    // From zero, the recursion leaves alone an unstable mode that costs nothing. From a positive guess it does not.
    // The guesses are the sizes that P has under dear control and under cheap control.
    for (const S size : {largest(form.A) / largest(form.G), largest(form.H)}) {
      if (sound || !std::isnormal(size)) continue;
      found = solve_from(problem, shifted(zero, size));
      sound = is_sound(found, problem.domain);
    }
    if (!sound) {
      return Status(Code::no_solution,
                    "no stabilising solution was found: the problem is within rounding of one that "
                    "has none, with a mode that is barely reached or barely stable");
    }
  }
  Dense<S>& p = found->P;
  Dense<S>& k = found->last.K;
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) p(i, j) /= units[i] * units[j];
    for (Index i = 0; i < k.rows(); ++i) k(i, j) /= units[j];
  }
  if (std::isinf(largest(p) + largest(k))) return Status(Code::diverged, "the solution overflows");
  return std::pair(std::move(p), std::move(k));
}

}  // namespace costate::detail
