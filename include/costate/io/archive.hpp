#pragma once

#include <utility>

#include <costate/core/math.hpp>
#include <costate/io/json_text.hpp>

namespace costate::io {

/// Which numbers a field may hold. JSON has no others, so they are written "inf", "-inf" and "nan".
enum class Range : std::uint8_t { finite, any };

template <class T>
concept MatrixReference = MatrixLike<std::remove_reference_t<T>>;

/// One field of a file that is being written or read. A `describe(archive, object)` function lists an object's fields
/// once, for both directions. After the first failure every call does nothing.
class Archive {
 public:
  enum class Mode : std::uint8_t { write, read };

  Archive(Mode mode, Json& tree, Status& status) : mode_(mode), node_(&tree), status_(&status) {}

  [[nodiscard]] bool reading() const { return mode_ == Mode::read; }
  [[nodiscard]] bool ok() const { return status_->ok(); }

  /// A member. When writing, finish with it before taking the next.
  [[nodiscard, gnu::noinline]] Archive operator[](const char* key) const {
    Archive child = *this;
    child.path_.append(path_.empty() ? "" : ".").append(key);
    if (!ok()) return child;
    if (reading() && !node_->is_object()) refuse("an object");
    if (reading() && !node_->contains(key)) child.fail(Code::io_error, " is missing");
    if (ok()) child.node_ = &(*node_)[key];
    return child;
  }

  /// Makes this a list of `size` entries, or checks that it is one.
  void list(std::size_t size) const {
    if (!ok()) return;
    if (!reading()) *node_ = Json::array_t(size);
    if (!node_->is_array()) return refuse("a list");
    if (node_->size() != size) fail(Code::invalid_argument, " has ", node_->size(), " entries, but must have ", size);
  }
  [[nodiscard]] Archive entry(std::size_t index) const {
    Archive child = *this;
    child.path_.append("[").append(std::to_string(index)).append("]");
    if (ok()) child.node_ = &(*node_)[index];
    return child;
  }

  /// The length of a list of any length: `size` when writing, and the file's when reading.
  [[nodiscard]] std::size_t any_list(std::size_t size) const {
    if (ok() && reading()) size = node_->size();
    list(size);
    return ok() ? size : 0;
  }

  /// A value that the object's type fixes, and that the file must match.
  [[gnu::noinline]] void fixed(const Json& expected) const {
    if (!ok()) return;
    if (!reading()) *node_ = expected;
    if (*node_ != expected) refuse(compact(expected));
  }

  /// Whether something optional is there; it is null if not. `held` says so when writing.
  [[nodiscard]] bool present(bool held) const { return ok() && (reading() ? !node_->is_null() : held); }

  void value(bool& flag) const {
    if (exchange(flag, &Json::is_boolean, "true or false")) flag = node_->get<bool>();
  }
  void value(std::string& text) const {
    if (exchange(text, &Json::is_string, "text")) text = node_->get<std::string>();
  }
  template <std::integral T>
  void value(T& number) const {
    if (ok() && reading() && node_->is_number_float() && abs(node_->get<double>()) <= 0x1p53 &&
        std::trunc(node_->get<double>()) == node_->get<double>()) {
      *node_ = node_->get<std::int64_t>();
    }
    if (!exchange(number, &Json::is_number_integer, "a whole number")) return;
    const bool fits = node_->is_number_unsigned() ? std::in_range<T>(node_->get<std::uint64_t>())
                                                  : std::in_range<T>(node_->get<std::int64_t>());
    require(fits, "within the range of its type");
    if (fits) number = node_->get<T>();
  }
  template <Real S>
  void value(S& number, Range range = Range::finite) const {
    double wide = number;
    if (!ok()) return;
    if (!transfer(*node_, wide, range, std::numeric_limits<S>::max())) return refuse_number();
    number = static_cast<S>(wide);
  }

  /// An enumerator, by its name in `names`.
  template <Object Enum>
  void choice(Enum& chosen, std::initializer_list<std::string_view> names) const {
    std::string name(names.begin()[static_cast<std::size_t>(chosen)]);
    value(name);
    const auto* const found = std::ranges::find(names, name);
    require(found != names.end(), "one of " + compact(std::vector<std::string>(names.begin(), names.end())));
    if (ok()) chosen = static_cast<Enum>(found - names.begin());
  }

  /// A vector, as a list. It keeps its size.
  void vector(MatrixReference auto&& values, Range range = Range::finite) const {
    numbers(values.data(), values.size(), 1, range);
  }

  /// A matrix, as a list of rows. It keeps its shape.
  void matrix(MatrixReference auto&& values, Range range = Range::finite) const {
    list(static_cast<std::size_t>(values.rows()));
    for (Index i = 0; i < values.rows() && ok(); ++i) {
      entry(static_cast<std::size_t>(i))
          .numbers(values.data() + i * values.rowStride(), values.cols(), values.colStride(), range);
    }
  }

  /// A vector or matrix of dynamic size, which takes the size that the file has.
  template <Real S, int Columns>
  void resizable(Matrix<S, Dynamic, Columns>& values, Range range = Range::finite) const {
    const std::size_t rows = any_list(static_cast<std::size_t>(values.rows()));
    if constexpr (Columns == 1) {
      if (reading()) values.resize(static_cast<Index>(rows));
      vector(values, range);
    } else {
      const std::size_t columns = reading() && rows > 0 ? node_->front().size() : 0;
      // Every row is seen to be there before the memory is taken.
      for (std::size_t i = 0; reading() && i < rows; ++i) entry(i).list(columns);
      if (ok() && reading()) values.resize(static_cast<Index>(rows), static_cast<Index>(columns));
      matrix(values, range);
    }
  }

  /// What the user's own code gives at a fixed point. The file cannot hold code, but this shows if it has changed.
  void fingerprint(const Eigen::VectorXd& computed) const {
    Eigen::VectorXd saved = computed;
    vector(saved, Range::any);
    for (Index i = 0; i < saved.size(); ++i) {
      const bool same = saved[i] == computed[i] || (std::isnan(saved[i]) && std::isnan(computed[i])) ||
                        abs(saved[i] - computed[i]) <= 1e-5 * abs(computed[i]);
      if (same) continue;
      return fail(Code::invalid_argument, " shows that the file was saved with another function: entry ", i, " was ",
                  saved[i], " and is now ", computed[i]);
    }
  }

  /// Refuses this field's value unless `holds`.
  void require(bool holds, const std::string& bound) const {
    if (!holds) refuse(bound);
  }

  /// Passes on an object's own verdict.
  void require(const Status& verdict) const {
    if (!verdict) fail(verdict.code(), " is refused: ", verdict.message());
  }

 private:
  template <MessagePart... Parts>
  void fail(Code code, const Parts&... parts) const {
    if (ok()) *status_ = Status(code, path_.empty() ? "the content" : path_, parts...);
  }
  [[gnu::noinline]] void refuse(const std::string& bound, Code code = Code::invalid_argument) const {
    if (ok()) fail(code, " is ", excerpt(compact(*node_)), ", but must be ", bound);
  }
  void refuse_number() const { refuse("a finite number within the precision's range", Code::not_finite); }

  /// Writes `held`, or checks the type of what is there. Returns whether there is something to read.
  [[nodiscard]] bool exchange(const Json& held, bool (Json::*has_type)() const noexcept, const char* type) const {
    if (!ok()) return false;
    if (!reading()) *node_ = held;
    require((node_->*has_type)(), type);
    return ok() && reading();
  }

  [[nodiscard]] bool transfer(Json& node, double& number, Range range, double largest) const {
    if (!reading()) {
      node = std::isfinite(number) ? Json(number) : Json(std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
    }
    if (node.is_number()) {
      number = node.get<double>();
      return abs(number) <= largest;
    }
    number = node == "inf" ? infinity : node == "-inf" ? -infinity : not_a_number;
    return range == Range::any && (std::isinf(number) || node == "nan");
  }

  template <Real S>
  [[gnu::noinline]] void numbers(S* first, Index count, Index stride, Range range) const {
    list(static_cast<std::size_t>(count));
    for (Index i = 0; i < count && ok(); ++i) {
      const auto index = static_cast<std::size_t>(i);
      double wide = reading() ? 0 : first[i * stride];
      if (!transfer((*node_)[index], wide, range, std::numeric_limits<S>::max())) return entry(index).refuse_number();
      first[i * stride] = static_cast<S>(wide);
    }
  }

  Mode mode_;
  Json* node_;
  Status* status_;
  std::string path_;
};

}  // namespace costate::io
