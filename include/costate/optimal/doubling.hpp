#pragma once

#include <optional>

#include <costate/optimal/dense.hpp>

// The structure-preserving doubling algorithm of Chu, Fan and Lin (2004, 2005).

namespace costate::detail {

/// X = H + Aᵀ X (I + G X)⁻¹ A in discrete time, and 0 = H + Aᵀ X + X A - X G X in continuous time.
template <Real S>
struct StandardForm {
  Dense<S> A, G, H;
};

/// The discrete equation with the same stabilising solution as a continuous one: a pole λ becomes (λ + s) / (λ - s).
template <Real S>
[[nodiscard]] StandardForm<S> cayley_transform(const StandardForm<S>& form) {
  // Doubling is quickest with s near the poles' size. The odd factor keeps s off the eigenvalues of A.
  S squares = 0;
  for (Index i = 0; i < form.A.size(); ++i) squares += square(form.A(i)) + form.G(i) * form.H(i);
  const S size = sqrt(abs(squares) / static_cast<S>(form.A.rows()));
  const S s = size > 0 ? static_cast<S>(1.3591409) * size : 1;

  const Dense<S> moved = shifted(form.A, -s);
  const Dense<S> resolvent = inverse(moved);
  const Dense<S> reach = product(resolvent, form.G);
  Dense<S> w = product(form.H, reach);
  w += transposed(moved);
  w = inverse(w);
  w *= 2 * s;
  StandardForm<S> discrete{shifted(transposed(w), S{1}), product(reach, w), product(w, product(form.H, resolvent))};
  symmetrise(discrete.G);
  symmetrise(discrete.H);
  return discrete;
}

template <Real S>
struct Doubled {
  Dense<S> X;
  int doublings;  ///< the closed loop dies away within 2^doublings steps
};

/// The limit of the discrete recursion from X = 0, if it stabilises. Each pass doubles the horizon that H is the
/// cost of, and A vanishes with the closed loop's response over that horizon.
template <Real S>
[[nodiscard]] std::optional<Doubled<S>> double_horizon(StandardForm<S> form) {
  constexpr int max_doublings = 48;  // any more, and rounding alone would make a marginal mode decay
  auto& [a, g, h] = form;
  for (int doublings = 0; doublings <= max_doublings; ++doublings) {
    const S response = largest(a);
    if (std::isinf(response)) break;
    if (response < static_cast<S>(1e-9)) return Doubled<S>{std::move(h), doublings};  // H lacks only its square
    const Dense<S> back = transposed(a);
    const Dense<S> w = inverse(shifted(product(g, h), S{1}));
    const Dense<S> ahead = product(w, a);
    g += product(product(a, product(w, g)), back);
    h += product(back, product(h, ahead));
    a = product(a, ahead);
    symmetrise(g);
    symmetrise(h);
  }
  return std::nullopt;
}

}  // namespace costate::detail
