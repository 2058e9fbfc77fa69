#pragma once

#include <costate/core/random.hpp>
#include <costate/core/result.hpp>
#include <costate/io/symbol.hpp>
#include <costate/version.hpp>

// What every exported file has: its interface, its fallback and its self-check.

namespace costate {

struct ExportOptions {
  /// The file defines `NAME_control` and `NAME_self_check`. At most 48 characters.
  std::string name = "policy";

  /// Says that the user's feature map `map(x, at)` reads neither `at.step` nor `at.time`, so that it can be translated
  /// as `map(x)` always is. Otherwise the file asks the caller for the features.
  bool timeless_features = false;

  /// States to add to the self-check, one in each column.
  Eigen::MatrixXd check_states{};
};

namespace io {

inline Status require_identifier(const std::string& name) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  constexpr std::string_view keywords =
      " auto break case char const continue default do double else enum extern float for goto if inline int long "
      "register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while ";
  const bool spelt = !name.empty() && name.size() <= 48 && letters.find(name[0]) < letters.find('0') &&
                     name.find_first_not_of(letters) == std::string::npos;
  return require(spelt && keywords.find(fill(" $ ", {name})) == std::string_view::npos, "the name",
                 fill("'$'", {name.substr(0, 60)}),
                 "a C identifier: a letter, then letters, digits or underscores, at most 48 in all, and no keyword");
}

inline Status require_finite_numbers(bool finite) {
  return finite ? Status() : Status(Code::not_finite, "the controller holds a weight or scale that is not finite");
}

/// `{a, b, ...}`, broken into lines.
template <Real S>
[[nodiscard]] std::string c_list(const S* values, Index count) {
  std::string text = "{";
  for (Index i = 0; i < count; ++i)
    text.append(i == 0 ? "" : i % 6 == 0 ? ",\n   " : ", ").append(c_literal(values[i]));
  return text + "}";
}

/// One exported controller, gathered part by part.
template <Real S>
class CFile {
 public:
  struct Shape {
    int states, controls;
    int references = 0;
    bool timed = false;       ///< the function takes the step number
    bool all_finite = false;  ///< any state that is not finite gives the fallback
  };

  CFile(std::string name, const Shape& shape) : body("t", shape.all_finite), name_(std::move(name)), shape_(shape) {}

  [[nodiscard]] std::string prefixed(const std::string& suffix) const { return name_ + "_" + suffix; }

  /// A constant array, and its name. With `rows`, it is a list of that many rows.
  std::string table(const std::string& suffix, const S* values, Index rows, Index length) {
    tables_ += fill("static const $ $[$][$] = {\n",
                    {c_type<S>, prefixed(suffix), std::to_string(rows), std::to_string(length)});
    for (Index i = 0; i < rows; ++i) tables_ += fill("  $,\n", {c_list(values + i * length, length)});
    tables_ += "};\n\n";
    return prefixed(suffix);
  }

  /// Calls a function that the caller must write, which takes what the controller does and fills the array `result`.
  template <int Size>
  [[nodiscard]] Vector<Symbol<S>, Size> supplied(const std::string& result, const std::string& meaning) {
    interface_ += fill("\n/* THE CALLER MUST DEFINE THIS. It gives $. */\nvoid $($);\n",
                       {meaning, prefixed(result), parameters(result, Size)});
    body.statement(fill("$ $[$];", {c_type<S>, result, std::to_string(Size)}));
    body.statement(fill("$($, $);", {prefixed(result), arguments("state", "reference", "step"), result}));
    return symbols<S, Size>(body, result);
  }

  /// Gives the fallback unless all of `values` are finite.
  template <int Size>
  void guard(const Vector<Symbol<S>, Size>& values) {
    Symbol<S> nothing = 0;
    for (int i = 0; i < Size; ++i) nothing += values[i] - values[i];
    body.statement("if ($ != 0) return $(control);", {nothing.term(), {prefixed("fall_back")}});
  }

  /// Adds a test vector: the state, the reference, the step, and the control that they give.
  void expect(const Vector<S, Dynamic>& x, const Vector<S, Dynamic>& r, int step, const Vector<S, Dynamic>& u) {
    vectors_.insert(vectors_.end(), x.data(), x.data() + x.size());
    vectors_.insert(vectors_.end(), r.data(), r.data() + r.size());
    vectors_.push_back(static_cast<S>(step));
    vectors_.insert(vectors_.end(), u.data(), u.data() + u.size());
  }

  /// The whole file. Rounding is judged against the test vectors' controls and `magnitude`, the size of the terms that
  /// each control is the sum of.
  [[nodiscard]] std::string text(const Vector<S, Dynamic>& fallback, Vector<S, Dynamic> magnitude) {
    const Index first_control = shape_.states + shape_.references + 1;
    const Index length = first_control + shape_.controls;
    const Index count = std::ssize(vectors_) / length;
    for (Index j = 0; j < shape_.controls; ++j) {
      for (Index i = 0; i < count; ++i)
        magnitude[j] = max(magnitude[j], abs(vectors_.data()[i * length + first_control + j]));
      magnitude[j] *= static_cast<S>(std::same_as<S, float> ? 2e-5 : 1e-12);
    }
    table("fallback", fallback.data(), 1, shape_.controls);
    table("vectors", vectors_.data(), count, length);
    table("tolerance", magnitude.data(), 1, shape_.controls);

    const auto number = [](Index value) { return std::to_string(value); };
    const std::string step = fill("(long)row[$]", {number(first_control - 1)});
    const std::vector<std::pair<std::string, std::string>> words{
        {"@VERSION",
         fill("$.$.$", {number(COSTATE_VERSION_MAJOR), number(COSTATE_VERSION_MINOR), number(COSTATE_VERSION_PATCH)})},
        {"@NOTES", notes},
        {"@SUPPLIED", interface_},
        {"@TABLES", tables_},
        {"@BODY", (shape_.references > 0 ? "  (void)reference;\n" : "") + body.text(2)},
        {"@PARAMETERS", parameters("control", shape_.controls)},
        {"@ARGUMENTS", arguments("row", "row + " + number(shape_.states), step)},
        {"@CONTROLS", number(shape_.controls)},
        {"@FIRST_CONTROL", number(first_control)},
        {"@VECTORS", number(count)},
        {"@REAL", c_type<S>},
        {"@NAME", name_}};
    std::string file(outline);
    for (const auto& [word, meaning] : words) {
      for (std::size_t at = 0; (at = file.find(word, at)) != std::string::npos; at += meaning.size()) {
        file.replace(at, word.size(), meaning);
      }
    }
    return file;
  }

  CBlock body;        ///< of the control function
  std::string notes;  ///< lines for the comment on it

 private:
  [[nodiscard]] std::string parameters(const std::string& result, int size) const {
    const auto array = [](const std::string& name, int length) {
      return fill("$ $[$]", {c_type<S>, name, std::to_string(length)});
    };
    return fill("$, $", {arguments("const " + array("state", shape_.states),
                                   "const " + array("reference", shape_.references), "long step"),
                         array(result, size)});
  }

  [[nodiscard]] std::string arguments(std::string state, const std::string& reference, const std::string& step) const {
    if (shape_.references > 0) state.append(", ").append(reference);
    if (shape_.timed) state.append(", ").append(step);
    return state;
  }

  static constexpr std::string_view outline =
      R"(/* A controller exported by costate @VERSION. It is C99, keeps no state and uses no heap. Link with -lm, and do not
 * compile with -ffast-math, which removes the test for NaN. To use it as its own header, define
 * COSTATE_DECLARATIONS_ONLY before including it. */

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the control in physical units, within its limits. Returns 0, or 1 if there was no finite control and the
 * fallback was given instead.@NOTES */
int @NAME_control(@PARAMETERS);

/* Returns how many of @VECTORS stored inputs do not give their stored controls: 0 means that this build is right. */
int @NAME_self_check(void);
@SUPPLIED
#ifdef __cplusplus
}
#endif

#ifndef COSTATE_DECLARATIONS_ONLY

/* Some firmware headers define these as macros, which would break math.h. */
#pragma push_macro("abs")
#pragma push_macro("max")
#pragma push_macro("min")
#pragma push_macro("round")
#undef abs
#undef max
#undef min
#undef round
#include <math.h>
#pragma pop_macro("abs")
#pragma pop_macro("max")
#pragma pop_macro("min")
#pragma pop_macro("round")

@TABLESstatic int @NAME_fall_back(@REAL control[@CONTROLS]) {
  for (int i = 0; i < @CONTROLS; ++i) control[i] = @NAME_fallback[0][i];
  return 1;
}

int @NAME_control(@PARAMETERS) {
  (void)state;
@BODY  return 0;
}

int @NAME_self_check(void) {
  int failures = 0;
  for (int k = 0; k < @VECTORS; ++k) {
    const @REAL* const row = @NAME_vectors[k]; /* the state, reference, step and control */
    @REAL control[@CONTROLS];
    int right = 0;
    @NAME_control(@ARGUMENTS, control);
    for (int i = 0; i < @CONTROLS; ++i) {
      const @REAL error = control[i] - row[@FIRST_CONTROL + i];
      right += error <= @NAME_tolerance[0][i] && -error <= @NAME_tolerance[0][i];
    }
    failures += right < @CONTROLS;
  }
  return failures;
}

#endif
)";

  std::string name_;
  Shape shape_;
  std::string interface_, tables_;
  std::vector<S> vectors_;
};

/// The self-check's states: at several distances from `centre`, the user's own, and one that is not finite.
template <Real S, int States>
[[nodiscard]] std::vector<Vector<S, States>> check_states(const Vector<S, States>& centre,
                                                          const Vector<S, States>& spread,
                                                          const ExportOptions& options) {
  std::vector<Vector<S, States>> states;
  Random random;
  for (const double distance : {0.01, 0.1, 0.3, 0.5, 1.0, 1.0, 2.0, 4.0}) {
    states.push_back(
        make_vector<States>([&](int i) { return centre[i] + spread[i] * static_cast<S>(distance * random.normal()); }));
  }
  for (Index j = 0; j < options.check_states.cols(); ++j) {
    states.push_back(make_vector<States>([&](int i) { return static_cast<S>(options.check_states(i, j)); }));
  }
  states.push_back(Vector<S, States>::Constant(std::numeric_limits<S>::quiet_NaN()));
  return states;
}

}  // namespace io

}  // namespace costate
