#pragma once

#include <costate/irl/setup.hpp>
#include <costate/policy/controller.hpp>

namespace costate::irl {

/// Names a policy: (1 - share) · the first policy + share · the actor with these weights.
template <Real S, int Size>
struct Blend {
  /// The policy that is `step` of the way to the actor with the weights `target`.
  [[nodiscard]] Blend towards(const Vector<S, Size>& target, S step) const {
    const S kept = (1 - step) * share;
    return {(kept * weights + step * target) / (kept + step), step == 1 || share == 1 ? 1 : kept + step};
  }

  Vector<S, Size> weights = Vector<S, Size>::Zero();
  S share = 0;
};

/// u = 0.
template <int Controls>
struct NoControl {
  template <MatrixLike V>
  Vector<typename V::Scalar, Controls> operator()(const V& /*x*/) const {
    return Vector<typename V::Scalar, Controls>::Zero();
  }
};

namespace detail {

/// A reference to any controller, so that the solvers are not compiled again for each.
template <Real S, int States, int Controls>
class ControllerRef {
 public:
  template <Controller<States> C>
  [[nodiscard]] static ControllerRef to(C& controller, const Context<double>& at = {}) {
    return {&controller, at, [](void* object, const Vector<S, States>& x, const Context<double>& when) {
              return convert<S>(control_from<Controls>(*static_cast<C*>(object), convert<double>(x), when));
            }};
  }

  Vector<S, Controls> operator()(const Vector<S, States>& x) const { return call_(object_, x, at_); }

 private:
  using Call = Vector<S, Controls> (*)(void*, const Vector<S, States>&, const Context<double>&);
  ControllerRef(void* object, const Context<double>& at, Call call) : object_(object), at_(at), call_(call) {}

  void* object_;
  Context<double> at_;
  Call call_;
};

/// The control of a blend, where the actor asks for `learnt`. The first policy is clipped to the limits, and counts
/// as zero where it is not finite.
template <Real S, int States, int Controls, std::invocable<const Vector<S, States>&> First>
[[nodiscard]] Vector<S, Controls> blended(S share, const Vector<S, Controls>& learnt, const First& first,
                                          const Vector<S, States>& x, const Vector<S, Controls>& limit) {
  if (share == 1) return learnt;
  Vector<S, Controls> u = first(x);
  if (!u.allFinite()) u.setZero();
  u = u.cwiseMin(limit).cwiseMax(-limit);
  if (share > 0) u += share * (learnt - u);
  return u.cwiseMin(limit).cwiseMax(-limit);
}

}  // namespace detail

/// A blend as a `Controller`: what the online learner runs.
template <ActorType A, Controller<A::states> First>
struct BlendedPolicy {
  using S = typename A::Scalar;

  Vector<double, A::controls> operator()(const Values<A::states>& x, const Context<double>& at = {}) {
    return convert<double>(control(convert<S>(x.vector), at));
  }

  /// In the actor's precision. It is zero for a state that is not finite.
  [[nodiscard]] Vector<S, A::controls> control(const Vector<S, A::states>& x, const Context<double>& at) {
    if (!x.allFinite()) return Vector<S, A::controls>::Zero();
    const auto from_first = detail::ControllerRef<S, A::states, A::controls>::to(first, at);
    return detail::blended(share, actor(x), from_first, x, actor.limit);
  }

  First first;
  A actor;
  S share = 0;  ///< the actor's; at 1 the first policy is no longer called
};

}  // namespace costate::irl
