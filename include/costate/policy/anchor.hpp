#pragma once

#include <costate/policy/equilibrium.hpp>

namespace costate {

/// Hands a policy over to a linear law near its goal. With e = x - goal and s = |shape · e|²,
///
///     u = (1 - g) (control - gain · e) + g · network,    g = s² (3 - 2s) for s < 1, and 1 beyond.
///
/// The network has no value or slope at the goal, whatever its weights, and has sole charge outside the ellipsoid.
template <Real S, int States, int Controls>
struct Anchor {
  template <Number T>
  [[nodiscard]] Vector<T, Controls> blend(const Vector<T, States>& x, const Vector<T, Controls>& network) const {
    const Local<T> here(*this, x);
    return make_vector<Controls>([&](int i) -> T {
      return select(here.level < 1, here.linear[i] + here.share() * (network[i] - here.linear[i]), network[i]);
    });
  }

  /// The transpose of `blend`'s derivative: adds to `by_state`, and turns `by_control` into the network's share.
  template <Number T>
  void pull_back(const Vector<T, States>& x, const Vector<T, Controls>& network, Vector<T, Controls>& by_control,
                 Vector<T, States>& by_state) const {
    const Local<T> here(*this, x);
    const T by_level = 6 * here.level * (1 - here.level) * dot(plus(network, here.linear, -1), by_control);
    by_state = plus(by_state, transpose_times<States>(shape.data(), here.shaped), 2 * by_level);
    by_state = plus(by_state, transpose_times<States>(gain.data(), by_control), here.share() - 1);
    for (int i = 0; i < Controls; ++i) by_control[i] *= here.share();
  }

  Vector<S, States> goal;
  Vector<bool, States> periodic;  ///< angles, whose error is taken the short way round
  Vector<S, Controls> control;
  Matrix<S, Controls, States> gain;
  Matrix<S, States, States> shape;

 private:
  template <Number T>
  struct Local {
    Local(const Anchor& anchor, const Vector<T, States>& x) {
      const Vector<T, States> error = deviation(x, anchor.goal, anchor.periodic);
      shaped = times<States>(anchor.shape.data(), error);
      linear = times<Controls>(anchor.gain.data(), error);
      for (int i = 0; i < Controls; ++i) linear[i] = anchor.control[i] - linear[i];
      level = costate::min(dot(shaped, shaped), static_cast<T>(1));
    }
    [[nodiscard]] T share() const { return level * level * (3 - 2 * level); }

    Vector<T, States> shaped;
    Vector<T, Controls> linear;
    T level;
  };
};

}  // namespace costate
