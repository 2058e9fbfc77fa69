#pragma once

#include <costate/core/samplers.hpp>
#include <costate/cost/quadratic.hpp>
#include <costate/irl/actor.hpp>
#include <costate/linalg/solve.hpp>
#include <costate/policy/limits.hpp>

namespace costate::irl {

/// An `InputModel`, or an `UnknownInput`.
template <class G>
concept InputKnowledge = InputModel<G> || Basis<typename G::ActorBasis>;

/// What is to be learnt: the policy that minimises ∫ exp(-γt) (Q(x) + uᵀRu) dt from starts in `region`, with a critic
/// on `basis`. States and controls are deviations from the goal, so that x = 0, u = 0 is an equilibrium.
template <Basis B, InputKnowledge G, SeparableCost<G::states, G::controls> C>
struct Setup {
  static constexpr int states = G::states, controls = G::controls;
  static constexpr bool input_known = InputModel<G>;
  static_assert(B::inputs == states, "costate: the critic's basis must take as many inputs as there are states");
  using BasisType = B;
  using Input = G;

  Setup(B critic_basis, G input_model, C stage_cost, const Box<G::states>& starts)
      : basis(std::move(critic_basis)), input(std::move(input_model)), cost(std::move(stage_cost)), region(starts) {}

  /// The largest size of each state in the region.
  [[nodiscard]] Vector<double, states> reach() const { return region.high.cwiseMax(-region.low); }

  Status validate() const {
    const Matrix<double, controls, controls> r = cost.control_weight();
    if (Status status = first_failure({costate::validate(input), costate::validate(cost), region.validate(),
                                       require_positive("R", r, Definiteness::definite)});
        !status) {
      return status;
    }
    const bool limited = control_limit.array().isFinite().any();
    const double at_goal = cost.state_cost(Vector<double, states>::Zero().eval());
    const bool surrounds = (region.low.array() <= 0 && region.high.array() >= 0 && reach().array() > 0).all();
    return first_failure({require(surrounds, "the region's low corner", region.low, "such that the box up to ",
                                  region.high, " holds the origin and is not flat"),
                          require(at_goal == 0, "Q(0)", at_goal, "0: measure the states from the goal"),
                          require(discount_rate >= 0 && discount_rate < infinity, "discount_rate", discount_rate,
                                  "at least 0 and finite"),
                          require((control_limit.array() > 0).all(), "the control limit", control_limit, "positive"),
                          require(!limited || (r.isDiagonal(0) && input_known), "the control limit", control_limit,
                                  "infinite unless R is diagonal and g is known"),
                          require(!envelope || (envelope->array() >= reach().array()).all(), "the envelope",
                                  envelope.value_or(reach()), "at least the region's reach, ", reach()),
                          require(references == 0 || (references > 0 && references < states && discount_rate > 0),
                                  "references", references, "0, or fewer than the states with a positive discount")});
  }

  B basis;
  G input;
  C cost;
  Box<states> region;        ///< Ω: where the policy must work, and where the data must reach
  double discount_rate = 0;  ///< γ, in 1/s
  /// |u[j]| ≤ λ[j]. A control with a limit costs R[j][j] · `saturated_effort` in place of R[j][j] u².
  Vector<double, controls> control_limit = Vector<double, controls>::Constant(infinity);
  /// A trial is aborted where some |x[i]| passes this. By default it follows from what earlier policies reached.
  std::optional<Vector<double, states>> envelope;
  int references = 0;  ///< how many of the last states belong to a reference generator, which need not settle
};

template <class T>
concept SetupType = std::same_as<T, Setup<typename T::BasisType, typename T::Input, decltype(T::cost)>>;

/// A setup in which g is known.
template <class T>
concept KnownInputSetup = SetupType<T> && T::input_known;

/// The setup's actor, with zero weights.
template <Real S, SetupType P>
[[nodiscard]] auto make_actor(const P& setup) {
  if constexpr (P::input_known) {
    using Square = Matrix<double, P::controls, P::controls>;
    Actor<S, typename P::BasisType, typename P::Input> actor(setup.basis, setup.input);
    actor.inverse_weight =
        solve_positive_definite(Square(setup.cost.control_weight()), Square::Identity()).template cast<S>();
    actor.limit = Limits<double, P::controls>{-setup.control_limit, setup.control_limit}.template as<S>().high;
    return actor;
  } else {
    return DirectActor<S, typename P::Input::ActorBasis, P::controls>(setup.input.basis);
  }
}

template <Real S, SetupType P>
using ActorOf = decltype(make_actor<S>(std::declval<P>()));

namespace detail {

/// Q(x).
template <SetupType P, Real S>
[[nodiscard]] S state_cost_at(const P& setup, const Vector<S, P::states>& x) {
  if constexpr (std::same_as<decltype(P::cost), QuadraticCost<P::states, P::controls>>) {
    return x.dot(
        setup.cost.state_weight().template cast<S>().lazyProduct(x));  // in SIMD, and never in double for float
  } else {
    return static_cast<S>(setup.cost.state_cost(convert<double>(x)));
  }
}

/// uᵀRu, or its counterpart for limited controls.
template <SetupType P, Real S>
[[nodiscard]] S effort_of(const P& setup, const Vector<S, P::controls>& u) {
  const Matrix<double, P::controls, P::controls>& r = setup.cost.control_weight();
  if (setup.control_limit.minCoeff() == infinity) return quadratic_form(r, u);
  S sum = 0;
  for (int j = 0; j < P::controls; ++j) {
    const auto limit = static_cast<S>(setup.control_limit[j]);
    sum += static_cast<S>(r(j, j)) * (std::isfinite(limit) ? saturated_effort(u[j], limit) : square(u[j]));
  }
  return sum;
}

}  // namespace detail

}  // namespace costate::irl
