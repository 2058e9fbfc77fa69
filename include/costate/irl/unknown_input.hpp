#pragma once

#include <costate/irl/blend.hpp>
#include <costate/irl/moments.hpp>
#include <costate/irl/region.hpp>

// Policy evaluation and improvement at once, where g is unknown. By equation (22), gᵀ∇V is -2R times the next policy.
// So the value wᵀφ of the policy Cψ, and the next policy C'ψ, keep
//
//     wᵀ[φ - γ∫φ ds] + 2∫ (C'ψ)ᵀR (u - Cψ) ds + ∫ (Q + ψᵀCᵀRCψ) ds
//
// constant. That is linear in φ - γ∫φ, ∫uψᵀ, ∫ψψᵀ and ∫Q, none of which depends on the policy, so the recording is
// read once and every iteration works on one small triangle.

namespace costate::irl::detail {

/// The equations for w and then C' by rows. It serves one recording.
template <Real S, SetupType P>
class UnknownInputEquations {
  using T = Moments<S, P>;
  static constexpr int m = P::controls, p = T::features;

 public:
  static constexpr int policy_size = m * p, unknowns = T::size + policy_size;
  using Policy = Blend<S, policy_size>;
  using Data = Recording<S, P::states, m>;
  using First = ControllerRef<S, P::states, m>;

  UnknownInputEquations(const P& setup, const Options& options)
      : setup_(setup),
        options_(options),
        norm_(setup.input.basis, setup.region),
        moments_(T::columns),
        map_(T::columns, unknowns + 1) {}

  Status validate() {
    if (options_.rows == Rows::paper) return Status(Code::invalid_argument, "the paper's rows need a known g");
    return norm_.validate();
  }

  /// The Cψ nearest to the first policy over the region.
  [[nodiscard]] Policy name_of(const First& first) const {
    LeastSquares<S> fit(p, m);
    for_points_in<S>(setup_.region, 64 + 8 * p,
                     [&](const Vector<S, P::states>& x) { fit.add(stack(setup_.input.basis(x), first(x))); });
    Policy nearest{.share = 1};
    for (int j = 0; j < m; ++j) {
      if (!fit.solve(nearest.weights.template segment<p>(j * p), j)) return {.share = 1};
    }
    return nearest;
  }

  void fill(Regression<S>& regression, const Data& data, const First& /*first*/, const Policy& policy, S discount) {
    if (discount != moments_discount_) {
      moments_discount_ = discount;
      moments_.clear(Rows::corrected);
      T(setup_, options_.held_control, discount)
          .feed(data.samples(), Layout::choose(data.size(), data.runs(), unknowns, Rows::corrected), moments_);
    }
    set_map(policy);
    regression.load(moments_, map_);
  }

  /// The cost of the standard error in C', as a fraction of the next policy's cost rate, square-rooted.
  [[nodiscard]] S actor_uncertainty(Regression<S>& regression) {
    S rate = 0;
    S error = 0;
    for_points_in<S>(setup_.region, 32, [&](const Vector<S, P::states>& x) { rate += state_cost_at(setup_, x) / 32; });
    for (int j = 0; j < m; ++j) {
      const auto weight = static_cast<S>(setup_.cost.control_weight()(j, j));
      rate += weight * square(norm_(regression.solution().segment(T::size + j * p, p)));
      error += weight * square(norm_.standard_error(regression, T::size + j * p));
    }
    return sqrt(error / rate);
  }

  [[nodiscard]] ActorOf<S, P> actor(const Vector<S, policy_size>& weights) const {
    ActorOf<S, P> result = make_actor<S>(setup_);
    for (int j = 0; j < m; ++j) result.weights.row(j) = weights.template segment<p>(j * p).transpose();
    return result;
  }

  [[nodiscard]] Vector<S, m> control(const First& /*first*/, const Policy& policy,
                                     const Vector<S, P::states>& x) const {
    return actor(policy.weights)(x);
  }

 private:
  /// From the terms to a row of the equations for the policy C.
  void set_map(const Policy& policy) {
    const Matrix<S, m, m> r = Matrix<double, m, m>(setup_.cost.control_weight()).template cast<S>();
    const Matrix<S, m, p> c = actor(policy.weights).weights;
    const Matrix<S, m, p> rc = r.lazyProduct(c);
    map_.setZero();
    for (int i = 0; i < T::size; ++i) map_(i, i) = 1;
    for (int a = 0; a < p; ++a) {
      for (int j = 0; j < m; ++j) {
        for (int k = 0; k < m; ++k) map_(T::size + k * p + a, T::size + j * p + a) = 2 * r(j, k);
      }
      for (int b = 0; b < p; ++b) {
        const int low = min(a, b);
        const int product = T::first_square + low * p - low * (low + 1) / 2 + max(a, b);
        for (int j = 0; j < m; ++j) map_(product, T::size + j * p + a) -= 2 * rc(j, b);
        map_(product, unknowns) -= c.col(a).dot(rc.col(b));
      }
    }
    map_(T::columns - 1, unknowns) = -1;
  }

  P setup_;
  Options options_;
  RegionNorm<S> norm_;  // of the actor's basis
  Regression<S> moments_;
  S moments_discount_ = -1;
  typename Regression<S>::Table map_;
};

}  // namespace costate::irl::detail
