#pragma once

#include <costate/autodiff/functions.hpp>
#include <costate/io/c_block.hpp>

// Templated code cannot branch on a value, so one run of it on symbols is the whole of its translation to C.

namespace costate {

/// A constant, or a value that a `CBlock` computes. Arithmetic on symbols adds statements to their block.
template <Real S>
struct Symbol : ActiveNumber {
  using Scalar = S;
  struct Truth;

  Symbol() = default;
  template <Plain U>
  Symbol(U value) : constant(static_cast<S>(value)) {}  // NOLINT(google-explicit-constructor)

  /// Data that the C code already has, such as "state[0]".
  Symbol(io::CBlock& owner, std::string text) : block(&owner), number(owner.name(std::move(text))) {}

  [[nodiscard]] bool is(S value) const { return block == nullptr && constant == value; }
  [[nodiscard]] io::CBlock::Term term() const {
    if (block != nullptr) return block->term(number);
    return {std::signbit(constant) ? io::fill("($)", {io::c_literal(constant)}) : io::c_literal(constant)};
  }

  /// The value of the C expression `pattern`. If all the operands are constants, that is `folded`.
  [[nodiscard, gnu::noinline]] static Symbol apply(std::string_view pattern, std::initializer_list<Symbol> operands,
                                                   S folded, const char* type = io::c_type<S>) {
    Symbol result = folded;
    std::vector<io::CBlock::Term> terms;
    for (const Symbol& operand : operands) {
      terms.push_back(operand.term());
      if (operand.block != nullptr) result.block = operand.block;
    }
    if (result.block != nullptr) result.number = result.block->define(type, pattern, terms);
    return result;
  }

  /// A function of <math.h>.
  [[nodiscard, gnu::noinline]] static Symbol call(const char* name, std::initializer_list<Symbol> operands, S folded) {
    const char* const suffix = std::same_as<S, float> ? "f" : "";
    return apply(io::fill("$$($)", {name, suffix, operands.size() == 1 ? "$" : "$, $"}), operands, folded);
  }

  [[nodiscard]] static Truth less(const Symbol& a, const Symbol& b) {
    constexpr S endless = std::numeric_limits<S>::infinity();
    return a.is(endless) || b.is(-endless) ? Truth{0} : test("$ < $", {a, b}, a.constant < b.constant);
  }
  [[nodiscard]] static Truth less_equal(const Symbol& a, const Symbol& b) {
    return test("$ <= $", {a, b}, a.constant <= b.constant);
  }
  [[nodiscard]] static Truth equal(const Symbol& a, const Symbol& b) {
    return test("$ == $", {a, b}, a.constant == b.constant);
  }
  [[nodiscard]] static Symbol choose(const Truth& truth, const Symbol& a, const Symbol& b) {
    if (truth.value.block == nullptr) return truth.value.is(0) ? b : a;
    return apply("$ ? $ : $", {truth.value, a, b}, 0);
  }
  [[nodiscard]] static Truth test(std::string_view pattern, std::initializer_list<Symbol> operands, bool folded) {
    return {apply(pattern, operands, folded ? 1 : 0, "int")};
  }

  friend Symbol operator-(const Symbol& a) { return apply("-$", {a}, -a.constant); }

  io::CBlock* block = nullptr;
  std::size_t number = 0;
  S constant = 0;
};

template <Real S>
struct Symbol<S>::Truth {
  friend Truth operator&&(const Truth& a, const Truth& b) {
    if (a.value.block == nullptr) return a.value.is(0) ? a : b;
    return b.value.block == nullptr ? b && a : test("$ && $", {a.value, b.value}, false);
  }
  friend Truth operator||(const Truth& a, const Truth& b) { return !(!a && !b); }
  friend Truth operator!(const Truth& a) { return test("!$", {a.value}, a.value.is(0)); }

  Symbol value;
};

template <class T>
concept Symbolic = Active<T> && std::same_as<T, Symbol<typename T::Scalar>>;

/// Two symbols, or one and a literal.
template <class A, class B>
concept SymbolPair = ActivePair<A, B> && (Symbolic<A> || Symbolic<B>);

template <Operand A, Operand B>
  requires SymbolPair<A, B>
[[nodiscard]] Common<A, B> operator+(const A& left, const B& right) {
  const Common<A, B> a = left;
  const Common<A, B> b = right;
  return a.is(0) ? b : b.is(0) ? a : a.apply("$ + $", {a, b}, a.constant + b.constant);
}
template <Operand A, Operand B>
  requires SymbolPair<A, B>
[[nodiscard]] Common<A, B> operator-(const A& left, const B& right) {
  const Common<A, B> a = left;
  const Common<A, B> b = right;
  return b.is(0) ? a : a.apply("$ - $", {a, b}, a.constant - b.constant);
}
template <Operand A, Operand B>
  requires SymbolPair<A, B>
[[nodiscard]] Common<A, B> operator*(const A& left, const B& right) {
  const Common<A, B> a = left;
  const Common<A, B> b = right;
  const auto vanishes = [](const auto& zero, const auto& other) {
    return zero.is(0) && other.block != nullptr && other.block->all_finite();
  };
  if (a.is(1) || vanishes(b, a)) return b;
  if (b.is(1) || vanishes(a, b)) return a;
  return a.apply("$ * $", {a, b}, a.constant * b.constant);
}
template <Operand A, Operand B>
  requires SymbolPair<A, B>
[[nodiscard]] Common<A, B> operator/(const A& left, const B& right) {
  const Common<A, B> a = left;
  const Common<A, B> b = right;
  return b.is(1) ? a : a.apply("$ / $", {a, b}, a.constant / b.constant);
}

template <Symbolic T>
[[nodiscard]] T multiply_add(const T& a, const std::type_identity_t<T>& b, const std::type_identity_t<T>& c) {
  return a * b + c;
}
template <Symbolic T>
[[nodiscard]] T square(const T& x) {
  return x * x;
}

#define COSTATE_C_FUNCTION(name, c_name)                   \
  template <Symbolic T>                                    \
  [[nodiscard]] T name(const T& x) {                       \
    return T::call(#c_name, {x}, std::c_name(x.constant)); \
  }
COSTATE_C_FUNCTION(abs, fabs)
COSTATE_C_FUNCTION(asinh, asinh)
COSTATE_C_FUNCTION(cbrt, cbrt)
COSTATE_C_FUNCTION(cos, cos)
COSTATE_C_FUNCTION(erf, erf)
COSTATE_C_FUNCTION(erfc, erfc)
COSTATE_C_FUNCTION(exp, exp)
COSTATE_C_FUNCTION(expm1, expm1)
COSTATE_C_FUNCTION(floor, floor)
COSTATE_C_FUNCTION(log, log)
COSTATE_C_FUNCTION(log1p, log1p)
COSTATE_C_FUNCTION(rint, rint)
COSTATE_C_FUNCTION(sin, sin)
COSTATE_C_FUNCTION(sqrt, sqrt)
COSTATE_C_FUNCTION(tanh, tanh)
#undef COSTATE_C_FUNCTION

template <Operand A, Operand B>
  requires SymbolPair<A, B>
[[nodiscard]] Common<A, B> atan2(const A& rise, const B& run) {
  const Common<A, B> y = rise;
  const Common<A, B> x = run;
  return y.call("atan2", {y, x}, std::atan2(y.constant, x.constant));
}
template <Symbolic T>
[[nodiscard]] T pow(const T& base, const T& exponent) {
  return T::call("pow", {base, exponent}, std::pow(base.constant, exponent.constant));
}

namespace io {

/// The entries of the C array `array`, from `first` on.
template <Real S, int Size>
[[nodiscard]] Vector<Symbol<S>, Size> symbols(CBlock& block, const std::string& array, int first = 0) {
  return make_vector<Size>([&](int i) { return Symbol<S>(block, fill("$[$]", {array, std::to_string(first + i)})); });
}

/// Writes `values` to the C array `array`, from `first` on.
template <Real S, int Size>
void store(CBlock& block, const std::string& array, const Vector<Symbol<S>, Size>& values, int first = 0) {
  for (int i = 0; i < Size; ++i) block.statement("$[$] = $;", {{array}, {std::to_string(first + i)}, values[i].term()});
}

}  // namespace io

}  // namespace costate
