#pragma once

#include <costate/autodiff/finite_difference.hpp>

// Makes a function of plain doubles callable on lanes and derivative scalars.

namespace costate::detail {

/// y = f(x; c), differentiated by x alone. `jacobian(x, c)` is ∂y/∂x.
template <class F>
concept PlainFunction =
    requires(const F& f, const Vector<double, F::inputs>& x, const Vector<double, F::constants>& c) {
      { f.value(x, c) } -> std::same_as<Vector<double, F::outputs>>;
      { f.jacobian(x, c) } -> std::same_as<Matrix<double, F::outputs, F::inputs>>;
    };

/// The Jacobian of `F`, column after column, as a function in its own right.
template <PlainFunction F>
struct JacobianOf {
  static constexpr int inputs = F::inputs, constants = F::constants, outputs = F::outputs * F::inputs;

  [[nodiscard]] Vector<double, outputs> value(const Vector<double, inputs>& x,
                                              const Vector<double, constants>& c) const {
    return function.jacobian(x, c).reshaped();
  }

  /// The step is wide, since what it differences may itself be a difference.
  [[nodiscard]] Matrix<double, outputs, inputs> jacobian(const Vector<double, inputs>& x,
                                                         const Vector<double, constants>& c) const {
    return finite_difference([&](const Vector<double, inputs>& at) { return value(at, c); }, x, 2e-4);
  }

  const F& function;
};

/// `function` on any number type. It never sees a non-finite input: that gives NaN without a call.
template <PlainFunction F, Number T>
[[nodiscard, gnu::noinline]] Vector<T, F::outputs> lift(const F& function, const Vector<T, F::inputs>& x,
                                                        const Vector<T, F::constants>& c) {
  if constexpr (Real<T>) {
    if (!x.allFinite()) return Vector<T, F::outputs>::Constant(static_cast<T>(not_a_number));
    return convert<T>(function.value(convert<double>(x), convert<double>(c)));
  } else if constexpr (LaneNumber<T>) {
    std::array<Vector<double, F::outputs>, T::width> y;
    for (int lane = 0; lane < T::width; ++lane) y.data()[lane] = lift(function, lane_of(x, lane), lane_of(c, lane));
    return make_vector<F::outputs>([&](int i) { return T::generate([&](int lane) { return y.data()[lane][i]; }); });
  } else {
    const auto at = make_vector<F::inputs>([&](int i) { return x[i].value; });
    const auto given = make_vector<F::constants>([&](int i) { return c.data()[i].value; });
    const auto y = lift(function, at, given);
    const auto slopes = lift(JacobianOf<F>{function}, at, given);
    return make_vector<F::outputs>([&](int i) {
      T sum = T::chain(y[i], x[0], slopes[i]);
      for (int j = 1; j < F::inputs; ++j) sum = T::chain(y[i], sum, literal<T>(1), x[j], slopes[j * F::outputs + i]);
      return sum;
    });
  }
}

}  // namespace costate::detail
