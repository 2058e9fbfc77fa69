#pragma once

#include <array>
#include <charconv>
#include <map>
#include <string>
#include <vector>

#include <costate/core/math.hpp>

namespace costate::io {

template <Real S>
inline constexpr const char* c_type = std::same_as<S, float> ? "float" : "double";

/// The shortest C literal that gives back this number, in any locale.
template <Real S>
[[nodiscard]] std::string c_literal(S value) {
  if (std::isnan(value)) return std::string("(") + c_type<S> + ")NAN";
  if (std::isinf(value)) return std::string(value < 0 ? "-(" : "(") + c_type<S> + ")INFINITY";
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return std::same_as<S, float> ? text + "f" : text;
}

/// `pattern` with each `$` replaced by the next of `parts`.
[[nodiscard]] inline std::string fill(std::string_view pattern, const std::vector<std::string>& parts) {
  std::string text;
  auto part = parts.begin();
  for (const char letter : pattern) {
    if (letter == '$' && part != parts.end()) {
      text += *part++;
    } else {
      text += letter;
    }
  }
  return text;
}

/// A run of C statements. A value is computed once however often it is asked for, and not at all if nothing uses it.
class CBlock {
 public:
  /// Something to compute with: a literal, an array entry or the temporary that line `line` defines.
  struct Term {
    std::string text;
    std::size_t line = 0;  ///< counted from 1, and 0 for none
  };

  /// `prefix` names the temporaries. If `all_finite`, a product with zero may be dropped.
  explicit CBlock(std::string prefix, bool all_finite = false) : prefix_(std::move(prefix)), all_finite_(all_finite) {}

  [[nodiscard]] bool all_finite() const { return all_finite_; }

  /// The number of a term that names existing data, such as "state[0]".
  [[nodiscard]] std::size_t name(std::string text) {
    terms_.push_back({std::move(text)});
    return terms_.size() - 1;
  }

  /// The number of a temporary that holds `pattern`, filled with `operands`.
  [[nodiscard]] std::size_t define(const char* type, std::string_view pattern, const std::vector<Term>& operands) {
    Line line = compose(pattern, operands);
    const auto [known, is_new] = known_.emplace(line.text, terms_.size());
    if (is_new) {
      terms_.push_back({prefix_ + std::to_string(lines_.size()), lines_.size() + 1});
      line.text = fill("const $ $ = $;", {type, terms_.back().text, line.text});
      lines_.push_back(std::move(line));
    }
    return known->second;
  }

  [[nodiscard]] const Term& term(std::size_t number) const { return terms_[number]; }

  /// A statement that is always kept.
  void statement(std::string_view pattern, const std::vector<Term>& operands = {}) {
    lines_.push_back(compose(pattern, operands));
    lines_.back().kept = true;
  }

  /// The statements, each on a line that begins with `indent` spaces.
  [[nodiscard]] std::string text(std::size_t indent) {
    for (std::size_t i = lines_.size(); i-- > 0;) {
      for (const std::size_t used : lines_[i].uses) lines_[used].kept = lines_[used].kept || lines_[i].kept;
    }
    std::string all;
    for (const Line& line : lines_) {
      if (line.kept) all.append(indent, ' ').append(line.text).append("\n");
    }
    return all;
  }

 private:
  struct Line {
    std::string text;
    std::vector<std::size_t> uses;
    bool kept = false;
  };

  [[nodiscard]] static Line compose(std::string_view pattern, const std::vector<Term>& operands) {
    Line line;
    std::vector<std::string> parts;
    for (const Term& operand : operands) {
      parts.push_back(operand.text);
      if (operand.line > 0) line.uses.push_back(operand.line - 1);
    }
    line.text = fill(pattern, parts);
    return line;
  }

  std::string prefix_;
  bool all_finite_;
  std::vector<Term> terms_;
  std::vector<Line> lines_;
  std::map<std::string, std::size_t> known_;
};

}  // namespace costate::io
