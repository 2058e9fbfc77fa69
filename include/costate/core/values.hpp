#pragma once

#include <costate/core/types.hpp>

namespace costate {

/// An argument that takes `{-4}`, `{0.3, 0}` or any Eigen vector of the right size.
/// Eigen's own one-element constructor is explicit, so a plain vector would refuse `{-4}`.
template <int Size, Real S = double>
struct Values {
  template <Plain... Entries>
    requires(sizeof...(Entries) == Size)
  Values(Entries... entries) {  // NOLINT(google-explicit-constructor)
    [[maybe_unused]] S* next = vector.data();
    ((*next++ = static_cast<S>(entries)), ...);
  }

  template <VectorOfSize<Size> V>
  Values(const V& values)  // NOLINT(google-explicit-constructor)
      : vector(convert<S>(Vector<typename V::Scalar, Size>(values))) {}

  Vector<S, Size> vector;
};

}  // namespace costate
