#pragma once

#include <algorithm>
#include <array>

#include <costate/core/types.hpp>

namespace costate {

namespace detail {

/// How many monomials of `variables` variables have at most this degree, the constant included.
[[nodiscard]] constexpr int monomials_up_to(int degree, int variables) {
  if (degree < 0) return 0;
  long long count = 1;
  for (int i = 1; i <= degree && count < 1'000'000; ++i) count = count * (variables + i) / i;
  return static_cast<int>(count);
}

/// One of all the monomials up to some degree, which are numbered by degree and then lexicographically.
template <int Variables>
struct Monomial {
  std::array<int, Variables> exponents{};
  std::array<int, Variables> lowered{};  ///< the number of this monomial over each variable that it holds
  int degree = 0;
  int last = 0;  ///< the last variable that it holds
};

template <int Variables, int Degree>
[[nodiscard]] consteval auto list_monomials() {
  std::array<Monomial<Variables>, monomials_up_to(Degree, Variables)> list{};
  std::array<int, monomials_up_to(Degree, Variables)> first_child{};
  int count = 1;
  for (int k = 0; k < monomials_up_to(Degree - 1, Variables); ++k) {
    const Monomial<Variables>& parent = list.data()[k];
    first_child.data()[k] = count;
    for (int i = parent.last; i < Variables; ++i) {
      Monomial<Variables> child{parent.exponents, {}, parent.degree + 1, i};
      ++child.exponents.data()[i];
      for (int j = 0; j < i; ++j) {
        const int uncle = parent.lowered.data()[j];
        if (parent.exponents.data()[j] > 0)
          child.lowered.data()[j] = first_child.data()[uncle] + i - list.data()[uncle].last;
      }
      child.lowered.data()[i] = k;
      list.data()[count++] = child;
    }
  }
  return list;
}

}  // namespace detail

/// Every monomial of the given degrees, by degree and then lexicographically: `Polynomial<2, 2, 4>` is
/// x₀², x₀x₁, x₁², x₀⁴, x₀³x₁, x₀²x₁², x₀x₁³, x₁⁴. It is a `Basis`.
template <int Inputs, int... Degrees>
  requires(Inputs > 0 && sizeof...(Degrees) > 0 && ((Degrees > 0) && ...))
class Polynomial {
  static constexpr int top_degree = std::max({Degrees...});
  static constexpr int products = detail::monomials_up_to(top_degree, Inputs);
  static_assert(products <= 4096, "costate: a polynomial basis is limited to 4096 monomials up to its top degree");
  static constexpr auto all = detail::list_monomials<Inputs, top_degree>();
  static constexpr auto is_chosen = [](const auto& monomial) { return ((monomial.degree == Degrees) || ...); };

 public:
  static constexpr int inputs = Inputs;
  static constexpr int size = static_cast<int>(std::ranges::count_if(all, is_chosen));

 private:
  static constexpr auto chosen = [] {
    std::array<int, size> numbers{};
    for (int k = 0, j = 0; k < products; ++k) {
      if (is_chosen(all.data()[k])) numbers.data()[j++] = k;
    }
    return numbers;
  }();

 public:
  /// Function j is the product over i of x[i] to the power `exponents[j][i]`.
  static constexpr auto exponents = [] {
    std::array<std::array<int, Inputs>, size> table{};
    std::ranges::transform(chosen, table.begin(), [](int k) { return all.data()[k].exponents; });
    return table;
  }();

  template <Number T>
  Vector<T, size> operator()(const Vector<T, Inputs>& x) const {
    const auto values = monomials<top_degree - 1>(x);
    Vector<T, size> result;
#pragma GCC unroll 64
    for (int j = 0; j < size; ++j) result.data()[j] = raise(values.data(), x, chosen.data()[j]);
    return result;
  }

  template <Real S>
  [[nodiscard]] Matrix<S, size, Inputs> jacobian(const Vector<S, Inputs>& x) const {
    const auto values = monomials<top_degree - 1>(x);
    Matrix<S, size, Inputs> result;
    for (int i = 0; i < Inputs; ++i) {
      for (int j = 0; j < size; ++j) {
        const auto& monomial = all.data()[chosen.data()[j]];
        result.data()[i * size + j] =
            static_cast<S>(monomial.exponents.data()[i]) * values.data()[monomial.lowered.data()[i]];
      }
    }
    return result;
  }

 private:
  /// Monomial k, from those of the degree below.
  template <Number T>
  [[nodiscard, gnu::always_inline]] static T raise(const T* lower, const Vector<T, Inputs>& x, int k) {
    const auto& monomial = all.data()[k];
    return lower[monomial.lowered.data()[monomial.last]] * x.data()[monomial.last];
  }

  /// All the monomials up to a degree, at one multiplication each.
  template <int Degree, Number T>
  [[nodiscard]] static auto monomials(const Vector<T, Inputs>& x) {
    constexpr int count = detail::monomials_up_to(Degree, Inputs);
    std::array<T, count> values;
    values[0] = static_cast<T>(1);
#pragma GCC unroll 80
    for (int k = 1; k < count; ++k) values.data()[k] = raise(values.data(), x, k);
    return values;
  }
};

}  // namespace costate
