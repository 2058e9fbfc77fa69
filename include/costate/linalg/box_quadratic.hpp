#pragma once

#include <array>

#include <costate/linalg/solve.hpp>

namespace costate {

/// Minimises ½ dᵀ H d + gᵀ d over low ≤ d ≤ high in every lane, for a positive definite H and a box that holds 0.
/// Each round guesses which bounds are active and solves for the other entries (a primal-dual active-set method).
template <Active L, int Size>
class BoxQuadratic {
 public:
  [[gnu::noinline]] BoxQuadratic(const Matrix<L, Size, Size>& h, const Vector<L, Size>& g, const Vector<L, Size>& low,
                                 const Vector<L, Size>& high)
      : side_(make_vector<Size>(
            [&](int i) { return select(low[i] == 0 && g[i] > 0, -1, select(high[i] == 0 && g[i] < 0, 1, 0)); })),
        factor_(reduced(h)) {
    for (int round = 0;; ++round) {
      const auto held =
          make_vector<Size>([&](int i) { return select(side_[i] < 0, low[i], select(side_[i] > 0, high[i], 0)); });
      const auto slope = [&](const Vector<L, Size>& d, int i) {
        L sum = g[i];
        for (int j = 0; j < Size; ++j) sum += h(i, j) * d[j];
        return sum;
      };
      step = solve_free(make_vector<Size>([&](int i) { return -slope(held, i); }));
      for (int i = 0; i < Size; ++i) step[i] += held[i];
      const auto side = make_vector<Size>([&](int i) {
        const L crossed = select(step[i] < low[i], -1, select(step[i] > high[i], 1, 0));
        return select(side_[i] == 0, crossed, select(side_[i] * slope(step, i) <= 0 || low[i] == high[i], side_[i], 0));
      });
      auto same = side[0] == side_[0];
      for (int i = 1; i < Size; ++i) same = same && side[i] == side_[i];
      if (round == 2 * Size || all(same)) break;
      side_ = side;
      factor_ = SymmetricFactor<L, Size>(reduced(h));
    }
    for (int i = 0; i < Size; ++i) step[i] = clamp(step[i], low[i], high[i]);
  }

  /// H⁻¹ b among the entries that are not at a bound, and zero at the others.
  [[nodiscard]] Vector<L, Size> solve_free(const Vector<L, Size>& b) const {
    return factor_.solve(make_vector<Size>([&](int i) { return select(side_[i] == 0, b[i], 0); }));
  }

  Vector<L, Size> step;  ///< the minimiser

 private:
  [[nodiscard]] Matrix<L, Size, Size> reduced(Matrix<L, Size, Size> h) const {
    for (int j = 0; j < Size; ++j) {
      for (int i = j; i < Size; ++i) h(i, j) = select(side_[i] == 0 && side_[j] == 0, h(i, j), i == j ? 1 : 0);
    }
    return h;
  }

  Vector<L, Size> side_;  // -1 at the low bound, 1 at the high one, 0 between
  SymmetricFactor<L, Size> factor_;
};

}  // namespace costate
