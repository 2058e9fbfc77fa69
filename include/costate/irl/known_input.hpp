#pragma once

#include <costate/irl/audit.hpp>
#include <costate/irl/blend.hpp>
#include <costate/irl/region.hpp>

// Policy evaluation where g is known. Whatever control u is applied, the value V = wᵀφ of a policy μ keeps
//
//     wᵀ[φ - ∫ (γφ + ∇φ g (u - μ)) ds] + ∫ (Q + μᵀRμ) ds
//
// constant. With u = μ and γ = 0, its change over one interval is equation (16).

namespace costate::irl::detail {

/// The `Terms` of that identity, for one policy.
template <Real S, KnownInputSetup P>
struct PolicyTerms {
  static constexpr int size = P::BasisType::size, columns = size + 1;
  using Scalar = S;
  using SampleType = Sample<S, P::states, P::controls>;
  using Control = Vector<S, P::controls>;

  struct Point {
    Vector<S, size> level = Vector<S, size>::Zero();                            // φ
    Matrix<S, size, P::controls> slope = Matrix<S, size, P::controls>::Zero();  // ∇φ g
    Control asked = Control::Zero();                                            // μ
    S state_cost = 0, effort = 0;
  };

  [[nodiscard]] Point point(const SampleType& sample) const {
    Point at{.level = setup.basis(sample.x), .state_cost = state_cost_at(setup, sample.x)};
    if (options.rows == Rows::paper) return at;
    at.slope = setup.basis.jacobian(sample.x).lazyProduct(input_at(setup.input, sample.x));
    at.asked = blended(policy.share, actor.greedy(at.slope.transpose().lazyProduct(policy.weights)), first, sample.x,
                       actor.limit);
    at.effort = effort_of(setup, at.asked);
    return at;
  }

  /// The trapezoid rule. A measured cost replaces all of it but the difference between μ and u.
  [[nodiscard]] Vector<S, columns> increment(const Point& a, const Point& b, const SampleType& start,
                                             const SampleType& end) const {
    const S half = end.elapsed / 2;
    const Control& closing = closing_control(start, end, options.held_control);
    Vector<S, columns> step;
    step.template head<size>() = a.slope.lazyProduct(Control(half * (a.asked - start.u))) +
                                 b.slope.lazyProduct(Control(half * (b.asked - closing))) -
                                 (half * discount) * (a.level + b.level);
    const bool measured = !std::isnan(end.cost);
    const bool corrected = options.rows == Rows::corrected;
    S cost = measured ? end.cost : half * (a.state_cost + b.state_cost);
    if (measured == corrected) {
      cost += (measured ? -half : half) * (effort_of(setup, start.u) + effort_of(setup, closing));
    }
    step[size] = -cost - half * (a.effort + b.effort);
    return step;
  }

  [[nodiscard]] S weight(const Vector<S, P::states>& x) const { return distance_weight(x, convert<S>(setup.reach())); }

  const P& setup;
  const Options& options;
  const ActorOf<S, P>& actor;  // for R⁻¹ and the limits
  ControllerRef<S, P::states, P::controls> first;
  Blend<S, size> policy;
  S discount;
};

/// The equations for w. The next policy's weights are w itself.
template <Real S, KnownInputSetup P>
class KnownInputEquations {
 public:
  static constexpr int unknowns = P::BasisType::size, policy_size = unknowns;
  using Policy = Blend<S, policy_size>;
  using Data = Recording<S, P::states, P::controls>;
  using First = ControllerRef<S, P::states, P::controls>;

  KnownInputEquations(const P& setup, const Options& options)
      : setup_(setup), options_(options), actor_(make_actor<S>(setup)) {}

  Status validate() const { return {}; }

  /// The first policy, by name.
  [[nodiscard]] Policy name_of(const First& /*first*/) const { return {}; }

  [[nodiscard]] PolicyTerms<S, P> terms(const First& first, const Policy& policy, S discount) const {
    return {setup_, options_, actor_, first, policy, discount};
  }

  void fill(Regression<S>& regression, const Data& data, const First& first, const Policy& policy, S discount) const {
    regression.clear(options_.rows);
    feed_blocks(data.samples(), terms(first, policy, discount), layout(data), regression);
  }

  [[nodiscard]] auto audit(const Data& data, const First& first, const Policy& policy,
                           const Vector<S, unknowns>& critic) const {
    Audit<S> audit({critic.data(), unknowns});
    feed_blocks(data.samples(), terms(first, policy, static_cast<S>(setup_.discount_rate)), layout(data), audit);
    audit.close_segment();
    return audit;
  }

  /// The actor's weights are the critic's, and have no error of their own.
  [[nodiscard]] S actor_uncertainty(Regression<S>& /*regression*/) const { return 0; }

  [[nodiscard]] ActorOf<S, P> actor(const Vector<S, policy_size>& weights) const {
    ActorOf<S, P> result = actor_;
    result.critic.weights = weights;
    return result;
  }

  [[nodiscard]] Vector<S, P::controls> control(const First& first, const Policy& policy,
                                               const Vector<S, P::states>& x) const {
    return blended(policy.share, actor(policy.weights)(x), first, x, actor_.limit);
  }

 private:
  [[nodiscard]] Layout layout(const Data& data) const {
    return Layout::choose(data.size(), data.runs(), unknowns, options_.rows);
  }

  P setup_;
  Options options_;
  ActorOf<S, P> actor_;
};

}  // namespace costate::irl::detail
