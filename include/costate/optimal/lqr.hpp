#pragma once

#include <costate/cost/quadratic.hpp>
#include <costate/optimal/riccati.hpp>
#include <costate/policy/equilibrium.hpp>

namespace costate {

/// A linear-quadratic regulator: u = clamp(control - gain · e), where e is the deviation from the goal.
template <int States, int Controls>
struct Regulator {
  static constexpr int states = States, controls = Controls;

  /// x - goal, with each angle's error taken the short way round.
  [[nodiscard]] Vector<double, States> error(const Values<States>& x) const {
    return deviation(x.vector, goal, periodic);
  }

  /// The control. If the state is not finite, it is the goal's.
  Vector<double, Controls> operator()(const Values<States>& x) const {
    const Vector<double, Controls> u = plus(control, times<Controls>(gain.data(), error(x)), -1);
    return limits.clamp(is_finite(u) ? u : control);
  }

  Vector<double, States> goal = Vector<double, States>::Zero();
  Vector<double, Controls> control = Vector<double, Controls>::Zero();    ///< holds the plant at the goal
  Vector<bool, States> periodic = Vector<bool, States>::Constant(false);  ///< which states are angles
  Matrix<double, Controls, States> gain;                                  ///< K
  Matrix<double, States, States> value;                                   ///< P: the cost-to-go is about eᵀ P e
  Matrix<double, States, States> A;                                       ///< the linear plant, with no discount
  Matrix<double, States, Controls> B;
  Limits<double, Controls> limits{};
};

/// The eigenvalues of A - B K.
template <int States, int Controls>
[[nodiscard]] Poles<States> poles(const Regulator<States, Controls>& regulator) {
  return poles(StateSpace<States, Controls>{regulator.A, regulator.B}, regulator.gain);
}

namespace detail {

template <int States, int Controls>
Result<Regulator<States, Controls>> regulator_for(const StateSpace<States, Controls>& plant,
                                                  LinearQuadratic<double> problem, double rounding) {
  const auto solution = solve_riccati<States, Controls>(std::move(problem), rounding);
  if (!solution) return solution.status();
  return Regulator<States, Controls>{.gain = solution->K, .value = solution->P, .A = plant.A, .B = plant.B};
}

/// The weights [Q N; Nᵀ R] that match a stage cost to second order: half its Hessian. One entry at a time, since
/// that compiles several times faster than `hessian`.
template <ControlProblem P>
[[nodiscard]] LinearQuadratic<double> expand_stage(const P& problem, const Equilibrium<P::states, P::controls>& point,
                                                   const typename P::template At<double>& at) {
  constexpr int n = P::states;
  constexpr int m = P::controls;
  using First = Dual<double, 1>;
  using Second = Dual<First, 1>;
  LinearQuadratic<double> expansion{TimeDomain::discrete, {}, {}, {}, {}, {}};
  expansion.Q.resize(n, n);
  expansion.R.resize(m, m);
  expansion.N.resize(n, m);
  for (int j = 0; j < n + m; ++j) {
    for (int i = 0; i <= j; ++i) {
      const auto variable = [&](int index, double value) { return Second(First(value, index - i), index - j); };
      const Second cost = problem.stage(make_vector<n>([&](int k) { return variable(k, point.state[k]); }),
                                        make_vector<m>([&](int k) { return variable(n + k, point.control[k]); }),
                                        at.template as<Second>());
      const double weight = cost.tangent[0].tangent[0] / 2;
      if (j < n) {
        expansion.Q(i, j) = expansion.Q(j, i) = weight;
      } else if (i < n) {
        expansion.N(i, j - n) = weight;
      } else {
        expansion.R(i - n, j - n) = expansion.R(j - n, i - n) = weight;
      }
    }
  }
  return expansion;
}

}  // namespace detail

/// A plant such as `ContinuousLinear`, `DiscreteLinear` or the result of `linearise`.
template <class P>
concept LinearPlant = Plant<P> && std::derived_from<P, StateSpace<P::states, P::controls>>;

/// The regulator that minimises the integral or sum of xᵀ Q x + 2 xᵀ N u + uᵀ R u. As everywhere, the cost of a
/// sampled plant is a rate. A weight may be given by its diagonal: `lqr(plant, {1, 0.1}, {0.01})`.
template <LinearPlant P>
Result<Regulator<P::states, P::controls>> lqr(
    const P& plant, const Weight<P::states>& q, const Weight<P::controls>& r,
    const Matrix<double, P::states, P::controls>& n = Matrix<double, P::states, P::controls>::Zero()) {
  if (Status status = plant.validate(); !status) return status;
  const TimeDomain domain = DiscretePlant<P> ? TimeDomain::discrete : TimeDomain::continuous;
  auto regulator = detail::regulator_for<P::states, P::controls>(
      plant, detail::linear_quadratic(domain, plant.A, plant.B, q.matrix, r.matrix, n),
      detail::weight_rounding<double>);
  if (regulator) regulator->value *= period_of(plant);
  return regulator;
}

/// The infinite-horizon regulator at a problem's goal: the plant is trimmed and linearised under the mean parameters,
/// and the stage cost is replaced by its second-order terms there. Under a discount γ, what is sure to be stable is
/// √γ (A - B K).
template <ControlProblem P>
Result<Regulator<P::states, P::controls>> lqr(const P& problem) {
  const auto point = trim(problem);
  if (!point) return point.status();
  const auto at = problem.context(problem.nominal(point->state), 0);
  const auto plant = linearise(problem.plant(), point->state, point->control, at);
  detail::LinearQuadratic<double> expansion = detail::expand_stage(problem, *point, at);
  expansion.A = detail::to_dense(plant.A);
  expansion.B = detail::to_dense(plant.B);
  expansion.A *= sqrt(problem.task().discount);
  expansion.B *= sqrt(problem.task().discount);

  constexpr double rounding = 1e-6;  // the weights of a black-box cost come from finite differences
  auto regulator = detail::regulator_for<P::states, P::controls>(plant, std::move(expansion), rounding);
  if (!regulator) return Status(regulator.status().code(), "linearised at the goal, ", regulator.status().message());
  regulator->goal = point->state;
  regulator->control = point->control;
  regulator->periodic = periodic_states(problem);
  regulator->limits = problem.task().limits;
  return regulator;
}

}  // namespace costate
