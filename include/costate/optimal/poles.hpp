#pragma once

#include <costate/optimal/eigenvalues.hpp>
#include <costate/system/linear.hpp>

namespace costate {

/// Whether a matrix gives ẋ or x[k + 1].
enum class TimeDomain : std::uint8_t { continuous, discrete };

/// How fast a pole's mode decays: -Re λ, or 1 - |λ| in discrete time. It is positive for a stable pole.
[[nodiscard]] inline double stability_margin(std::complex<double> pole, TimeDomain domain) {
  return domain == TimeDomain::continuous ? -pole.real() : 1 - hypot(pole.real(), pole.imag());
}

template <int States>
using Poles = Vector<std::complex<double>, States>;

/// Whether every pole decays.
template <int States>
[[nodiscard]] bool all_stable(const Poles<States>& poles, TimeDomain domain) {
  return std::all_of(poles.data(), poles.data() + poles.size(),
                     [&](std::complex<double> pole) { return stability_margin(pole, domain) > 0; });
}

/// The eigenvalues of a square matrix, from the largest real part down, with each conjugate pair's upper one first.
/// They are all NaN if the matrix is not finite or not square.
template <MatrixLike M>
[[nodiscard]] Poles<M::RowsAtCompileTime> poles(const M& matrix) {
  const detail::Dense<double> a = detail::to_dense(matrix);
  std::vector<std::complex<double>> values;
  if (a.rows() == a.cols() && detail::largest(a) < infinity) values = detail::eigenvalues(a);
  if (std::ssize(values) != a.rows()) values.assign(static_cast<std::size_t>(a.rows()), {not_a_number, not_a_number});
  Poles<M::RowsAtCompileTime> sorted;
  sorted.resize(a.rows());
  const auto key = [](std::complex<double> z) { return std::array{z.real(), abs(z.imag()), z.imag()}; };
  for (Index i = 0; i < a.rows(); ++i) {
    const auto next = std::ranges::max_element(values, {}, key);
    sorted[i] = *next;
    values.erase(next);
  }
  return sorted;
}

/// The poles of a linear plant under u = -K x.
template <int States, int Controls>
[[nodiscard]] Poles<States> poles(const StateSpace<States, Controls>& plant,
                                  const std::type_identity_t<Matrix<double, Controls, States>>& gain) {
  Matrix<double, States, States> loop = plant.A;
  for (int j = 0; j < States; ++j) {
    for (int k = 0; k < Controls; ++k) {
      for (int i = 0; i < States; ++i) loop(i, j) -= plant.B(i, k) * gain(k, j);
    }
  }
  return poles(loop);
}

}  // namespace costate
