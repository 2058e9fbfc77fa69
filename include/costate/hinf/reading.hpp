#pragma once

#include <costate/core/result.hpp>
#include <costate/core/values.hpp>

namespace costate::hinf {

/// One sample of a signal, as an argument: a number, `{0.3, 0}`, or any Eigen vector, such as a column of a recording.
/// A vector whose size turns out to be wrong reads as NaN, so that the test for finite numbers catches both faults.
template <int Size, Real S = double>
struct Reading : Values<Size, S> {
  using Values<Size, S>::Values;

  template <VectorOfSize<Dynamic> V>
  Reading(const V& values)  // NOLINT(google-explicit-constructor)
      : Values<Size, S>(Vector<S, Size>::Constant(static_cast<S>(not_a_number))), size(values.size()) {
    if (size == Size) this->vector = values.template head<Size>().template cast<S>();
  }

  Status validate(std::string_view name) const {
    if (size != Size) return Status(Code::invalid_argument, name, " has ", size, " entries, but must have ", Size);
    return require_finite(name, this->vector);
  }

  Index size = Size;
};

}  // namespace costate::hinf
