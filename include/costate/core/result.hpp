#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <ostream>
#include <string_view>
#include <utility>

#include <costate/core/products.hpp>

namespace costate {

/// The kind of a failure. The message beside it names the cause.
enum class Code : std::uint8_t {
  ok,
  invalid_argument,   ///< an option or input is outside its bounds
  not_finite,         ///< an input is NaN or infinite
  no_solution,        ///< the problem as stated has no answer
  diverged,           ///< a rollout or an iteration left the finite numbers
  insufficient_data,  ///< the data do not determine the answer
  limit_exceeded,     ///< the job is past a stated limit
  io_error,           ///< a file could not be read or written
};

/// A piece of a message: text, a number or a vector.
template <class T>
concept MessagePart = std::convertible_to<const T&, std::string_view> || Plain<T> || MatrixLike<T>;

/// Success, or a failure with its cause. It never allocates, so real-time code can return one.
class [[nodiscard]] Status {
 public:
  Status() { text_[0] = '\0'; }

  /// A failure whose message is `parts` joined: `Status(Code::invalid_argument, "rate is ", rate)`.
  template <MessagePart... Parts>
  [[gnu::cold]] explicit Status(Code code, const Parts&... parts) : Status() {
    code_ = code;
    (append(parts), ...);
  }

  [[nodiscard]] bool ok() const { return code_ == Code::ok; }
  explicit operator bool() const { return ok(); }
  [[nodiscard]] Code code() const { return code_; }
  [[nodiscard]] std::string_view message() const { return {text_.data(), length_}; }

  friend std::ostream& operator<<(std::ostream& out, const Status& status) {
    return out << (status.ok() ? "ok" : status.message());
  }

 private:
  [[gnu::noinline]] void append(std::string_view text) {
    const std::size_t count = text.copy(text_.data() + length_, text_.size() - length_);
    length_ = static_cast<std::uint16_t>(length_ + count);
  }

  template <Plain T>
  [[gnu::noinline]] void append(T number) {
    std::array<char, 32> digits{};
    const int precision = std::integral<T> ? 17 : 6;
    std::snprintf(digits.data(), digits.size(), "%.*g", precision, static_cast<double>(number));
    append(digits.data());
  }

  template <MatrixLike V>
  void append(const V& values) {
    const typename V::PlainObject& entries = values;
    append("[");
    for (Index i = 0; i < entries.size(); ++i) {
      append(i == 0 ? "" : ", ");
      append(entries.data()[i]);
    }
    append("]");
  }

  Code code_ = Code::ok;
  std::uint16_t length_ = 0;
  std::array<char, 380> text_;  // a longer message is cut
};

/// A value, or the reason that there is none. Reading the value of a failure prints the reason and aborts.
template <std::move_constructible T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}        // NOLINT(google-explicit-constructor)
  Result(const Status& failure) : status_(failure) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] bool ok() const { return value_.has_value(); }
  explicit operator bool() const { return ok(); }
  [[nodiscard]] const Status& status() const { return status_; }

  [[nodiscard]] const T& operator*() const& { return value_ ? *value_ : fail(); }
  [[nodiscard]] T& operator*() & { return value_ ? *value_ : fail(); }
  [[nodiscard]] T operator*() && { return std::move(**this); }
  const T* operator->() const { return &**this; }
  T* operator->() { return &**this; }

  friend std::ostream& operator<<(std::ostream& out, const Result& result)
    requires requires(const T& value) { out << value; }
  {
    return result ? out << *result : out << result.status() << '\n';
  }

 private:
  [[noreturn]] T& fail() const {
    const std::string_view message = status_.message();
    std::fprintf(stderr, "costate: a failed result was read: %.*s\n", static_cast<int>(message.size()), message.data());
    std::abort();
  }

  std::optional<T> value_;
  Status status_;
};

/// The first failure of `checks`, or success.
[[nodiscard]] inline Status first_failure(std::initializer_list<Status> checks) {
  for (const Status& check : checks) {
    if (!check) return check;
  }
  return {};
}

/// Reports a bad option by name, value and bound: `require(rate > 0, "rate", rate, "positive")`.
template <MessagePart Value, MessagePart... Bound>
Status require(bool holds, std::string_view name, const Value& value, const Bound&... bound) {
  return holds ? Status() : Status(Code::invalid_argument, name, " is ", value, ", but must be ", bound...);
}

/// Reports a NaN or infinite entry.
template <MatrixLike M>
Status require_finite(std::string_view name, const M& values) {
  if constexpr (M::SizeAtCompileTime != 0) {
    if (!is_finite(values.eval())) return Status(Code::not_finite, name, " is not finite: ", values);
  }
  return {};
}

}  // namespace costate
