#pragma once

#include <costate/autodiff/active.hpp>

// Lets Eigen hold active numbers, and mix them with matrices of plain ones.

template <costate::Active T>
struct Eigen::NumTraits<T> : Eigen::NumTraits<typename T::Scalar> {
  using Real = T;
  using NonInteger = T;
  using Nested = T;
  using Literal = T;
  // NOLINTNEXTLINE(performance-enum-size)
  enum { RequireInitialization = 0, ReadCost = 2, AddCost = 2, MulCost = 2 };
};

template <costate::Active T, costate::Real S, class Operation>
struct Eigen::ScalarBinaryOpTraits<T, S, Operation> {
  using ReturnType = T;
};

template <costate::Real S, costate::Active T, class Operation>
struct Eigen::ScalarBinaryOpTraits<S, T, Operation> {
  using ReturnType = T;
};

namespace costate {

/// A 1×1 product such as xᵀQx. As in Eigen, it is both a matrix and a number.
template <Active T>
struct InnerProduct : Matrix<T, 1, 1> {
  explicit InnerProduct(const T& value) { (*this)[0] = value; }
  operator T() const { return (*this)[0]; }  // NOLINT(google-explicit-constructor)

  friend InnerProduct operator+(const InnerProduct& a, const InnerProduct& b) { return InnerProduct(a[0] + b[0]); }
  friend InnerProduct operator-(const InnerProduct& a, const InnerProduct& b) { return InnerProduct(a[0] - b[0]); }
  friend InnerProduct operator*(Plain auto a, const InnerProduct& b) { return InnerProduct(a * b[0]); }
  friend T operator+(const InnerProduct& a, const T& b) { return a[0] + b; }
  friend T operator+(const T& a, const InnerProduct& b) { return a + b[0]; }
};

namespace detail {

/// Whether a factor is a plain zero. Skipping those makes sparse A, B and Q cheap to differentiate.
template <Operand T>
[[nodiscard]] constexpr bool plain_zero([[maybe_unused]] const T& factor) {
  if constexpr (Plain<T>) {
    return factor == 0;
  } else {
    return false;
  }
}

}  // namespace detail

/// Matrix products with active entries, evaluated at once. This outranks Eigen's operator, whose large-matrix
/// kernels cannot mix scalar types.
template <MatrixLike A, MatrixLike B>
  requires ActivePair<typename A::Scalar, typename B::Scalar>
[[nodiscard]] auto operator*(const A& left, const B& right) {
  static_assert(int{A::ColsAtCompileTime} == int{B::RowsAtCompileTime} || A::ColsAtCompileTime == Dynamic ||
                    B::RowsAtCompileTime == Dynamic,
                "costate: the sizes in this matrix product do not agree");
  using T = Common<typename A::Scalar, typename B::Scalar>;
  eigen_assert(left.cols() == right.rows());
  const auto& a = left.eval();
  const auto& b = right.eval();
  const auto entry = [&](Index i, Index j) {
    T sum = a(i, 0) * b(0, j);
    for (Index k = 1; k < a.cols(); ++k) {
      if (!detail::plain_zero(a(i, k)) && !detail::plain_zero(b(k, j))) sum += a(i, k) * b(k, j);
    }
    return sum;
  };
  if constexpr (A::RowsAtCompileTime == 1 && B::ColsAtCompileTime == 1) {
    return InnerProduct<T>(entry(0, 0));
  } else {
    Matrix<T, A::RowsAtCompileTime, B::ColsAtCompileTime> product;
    product.resize(a.rows(), b.cols());
    for (Index j = 0; j < b.cols(); ++j) {
      for (Index i = 0; i < a.rows(); ++i) product(i, j) = entry(i, j);
    }
    return product;
  }
}

}  // namespace costate
