#pragma once

#include <costate/autodiff/check.hpp>
#include <costate/core/values.hpp>
#include <costate/system/plant.hpp>

namespace costate {

/// Checks a plant's derivatives at one point, a black box's own Jacobian included. Inputs are numbered as (x, u).
template <Plant P, ContextType At = Context<double>>
DerivativeCheck check_derivatives(const P& plant, const Values<P::states>& x, const Values<P::controls>& u,
                                  const At& at = {}, double tolerance = 1e-6) {
  return check_derivatives(stacked_dynamics(plant, at), stack(x.vector, u.vector), tolerance);
}

}  // namespace costate
