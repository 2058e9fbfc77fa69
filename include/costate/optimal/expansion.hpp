#pragma once

#include <costate/sweep/rollout.hpp>

namespace costate::detail {

/// A column-major matrix of lanes, for objects on the heap. Eigen would refuse one from 45 × 45.
template <LaneNumber L, int Rows, int Columns = Rows>
struct LaneMatrix {
  L& operator()(int i, int j) { return entries.data()[j * Rows + i]; }
  const L& operator()(int i, int j) const { return entries.data()[j * Rows + i]; }

  std::array<L, static_cast<std::size_t>(Rows) * Columns> entries;
};

/// Raises the diagonal of a symmetric matrix until it is positive semidefinite, and leaves one that already is alone.
/// It is an L D Lᵀ factorisation whose pivots are kept large enough to bound L, as in Gill and Murray's.
/// `rest` is room to work in.
template <LaneNumber L, int Size>
[[gnu::noinline]] void make_convex(LaneMatrix<L, Size>& matrix, LaneMatrix<L, Size>& rest) {
  rest = matrix;
  for (int j = 0; j < Size; ++j) {
    L pivot = max(rest(j, j), 0);
    for (int i = j + 1; i < Size; ++i) {
      const L size = max(abs(matrix(i, i)), 1e-3 * abs(rest(i, j)));
      pivot = max(pivot, select(size > 0, square(rest(i, j)) / size, 0));
    }
    matrix(j, j) += pivot - rest(j, j);
    const L inverse = select(pivot > 0, 1 / pivot, 0);
    for (int k = j + 1; k < Size; ++k) {
      for (int i = k; i < Size; ++i) rest(i, k) -= rest(i, j) * inverse * rest(k, j);
    }
  }
}

/// The gradient of a cost and a convex model of its Hessian. One Hessian-vector product gives the gradient and tells
/// which rows of the Hessian differ from the last point's. Only those are found again: for a quadratic cost, none.
template <LaneNumber L, int Size>
class CostExpansion {
 public:
  using Second = Dual<Taped<L>, 1>;

  CostExpansion() {
    Random random;
    probe_ = make_vector<Size>([&](int) { return random.uniform(0.5, 1.5); });
  }

  /// `cost(z)` takes a `Vector<Second, Size>`.
  template <std::invocable<const Vector<Second, Size>&> Cost>
  void expand(Tape<L>& tape, const Vector<L, Size>& z, const Cost& cost) {
    const auto hessian_times = [&](const Second& value) {
      tape.seed(value.tangent[0], 1);
      return tape.template reverse<Size>();
    };
    const Second value = record(tape, z, probe_, cost);
    const Vector<L, Size> product = hessian_times(value);
    tape.seed(value.value, 1);
    gradient = tape.template reverse<Size>();
    bool changed = false;
    for (int j = 0; j < Size; ++j) {
      if (all(product[j] == last_product_[j])) continue;
      changed = true;
      last_product_[j] = product[j];
      const Vector<L, Size> column =
          hessian_times(record(tape, z, make_vector<Size>([&](int i) { return i == j ? 1.0 : 0.0; }), cost));
      for (int i = 0; i < Size; ++i) exact_(i, j) = select(0 * column[i] == 0, column[i], 0);
    }
    if (changed) make_convex(hessian = exact_, scratch_);
  }

  Vector<L, Size> gradient;
  LaneMatrix<L, Size> hessian;

 private:
  template <std::invocable<const Vector<Second, Size>&> Cost>
  [[gnu::noinline, gnu::flatten]] static Second record(Tape<L>& tape, const Vector<L, Size>& z,
                                                       const Vector<double, Size>& direction, const Cost& cost) {
    return tape.record(z, [&](const Vector<Taped<L>, Size>& taped) {
      return cost(make_vector<Size>([&](int i) {
        Second entry(taped[i]);
        entry.tangent[0] = direction[i];
        return entry;
      }));
    });
  }

  Vector<L, Size> last_product_ = Vector<L, Size>::Constant(not_a_number);
  LaneMatrix<L, Size> exact_, scratch_;
  Vector<double, Size> probe_;
};

/// A context's numbers as constants of a nested derivative scalar.
template <Differentiable T, LaneNumber L, int References, int Parameters>
[[nodiscard]] Context<T, References, Parameters> nested(const Context<L, References, Parameters>& at) {
  return at.template as<typename T::Value>().template as<T>();
}

}  // namespace costate::detail
