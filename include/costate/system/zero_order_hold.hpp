#pragma once

#include <costate/system/linear.hpp>
#include <unsupported/Eigen/MatrixFunctions>

namespace costate {

/// The exact discretisation under a held control: [A B; 0 I] = exp([A B; 0 0] · period).
template <int States, int Controls>
[[nodiscard]] SampledLinear<States, Controls> zero_order_hold(const ContinuousLinear<States, Controls>& plant,
                                                              double period) {
  using Square = Matrix<std::enable_if_t<(States > 0), double>, Dynamic, Dynamic>;  // instantiated only when called
  // The result is linear in B, so its units need not set the exponential's scaling.
  const double b_scale = max(plant.B.cwiseAbs().maxCoeff() * abs(period), 1.0);
  Square joint = Square::Zero(States + Controls, States + Controls);
  joint.topRows(States) << plant.A * period, plant.B * (period / b_scale);
  if (joint.allFinite()) joint = joint.exp().eval();
  return {joint.topLeftCorner(States, States), joint.topRightCorner(States, Controls) * b_scale, period};
}

}  // namespace costate
