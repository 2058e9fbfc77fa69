#pragma once

#include <costate/optimal/dense.hpp>

namespace costate::detail {

/// Changes the units of the states, x = D z, so that the entries of A ← D⁻¹ A D, G ← D⁻¹ G D⁻¹ and H ← D H D are of
/// like size (Parlett and Reinsch's iteration, on the Hamiltonian matrix). G and H may be empty. Returns the diagonal
/// of D, whose powers of two cause no rounding.
template <Real S>
[[gnu::noinline]] Vector<S, Dynamic> balance(Dense<S>& a, Dense<S>& g, Dense<S>& h) {
  const Index size = a.rows();
  Vector<S, Dynamic> units = Vector<S, Dynamic>::Ones(size);
  bool changed = true;
  for (int sweep = 0; changed && sweep < 50; ++sweep) {
    changed = false;
    for (Index i = 0; i < size; ++i) {
      S grows = 0;
      S shrinks = 0;
      for (Index k = 0; k < size; ++k) {
        grows += (k == i ? 0 : abs(a(k, i))) + (k < h.rows() ? abs(h(k, i)) : 0);
        shrinks += (k == i ? 0 : abs(a(i, k))) + (k < g.rows() ? abs(g(k, i)) : 0);
      }
      // With nothing on one side, the state's own rate stands in for it.
      if (grows == 0) grows = abs(a(i, i));
      if (shrinks == 0) shrinks = abs(a(i, i));
      if (!std::isnormal(grows) || !std::isnormal(shrinks)) continue;
      // A fourth root, since the diagonals of G and H change with the square.
      const int exponent = (std::ilogb(shrinks) - std::ilogb(grows)) / (g.size() == 0 ? 2 : 4);
      if (exponent == 0) continue;
      const S factor = std::ldexp(S{1}, exponent);
      for (Index k = 0; k < size; ++k) {
        a(k, i) *= factor;
        a(i, k) /= factor;
        if (k < h.rows()) h(k, i) *= factor, h(i, k) *= factor;
        if (k < g.rows()) g(k, i) /= factor, g(i, k) /= factor;
      }
      units[i] *= factor;
      changed = true;
    }
  }
  return units;
}

}  // namespace costate::detail
