#pragma once

#include <fstream>
#include <string>
#include <vector>

#include <costate/io/write_file.hpp>
#include <nlohmann/json.hpp>

// Between the text of a file and a JSON tree, within limits and without exceptions.

namespace costate::io {

using Json = nlohmann::ordered_json;

inline constexpr std::uintmax_t max_file_bytes = std::uintmax_t{256} << 20U;
inline constexpr std::size_t max_depth = 16;
inline constexpr std::size_t max_fields = 256;  ///< in one object

/// At most the start of some text from a file, for a message.
[[nodiscard]] inline std::string excerpt(const std::string& text, std::size_t longest = 60) {
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

/// Builds the tree from the parser's events, so that it knows the field at which a fault lies.
class TreeBuilder {
 public:
  explicit TreeBuilder(Json& root) : root_(&root) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return value == 0 ? add(-0.0) : add(value); }  // "-0"
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t& value) { return add(std::move(value)); }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    Level& level = levels_.back();
    level.key = std::move(name);
    if (level.node->size() == max_fields)
      return fail(Code::limit_exceeded, "past the limit of ", max_fields, " fields");
    return !level.node->contains(level.key) || fail(Code::io_error, "the field is given twice");
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
    const std::string_view what = error.what();
    return fail(Code::io_error, "the file is cut short or is not JSON:", what.substr(what.find(']') + 1));
  }

  [[nodiscard]] const Status& status() const { return status_; }

 private:
  struct Level {
    Json* node;
    std::string key;
  };

  Json* place(Json value) {
    if (levels_.empty()) return &(*root_ = std::move(value));
    const Level& level = levels_.back();
    if (level.node->is_object()) return &((*level.node)[level.key] = std::move(value));
    return &level.node->emplace_back(std::move(value));
  }
  bool add(Json value) { return place(std::move(value)) != nullptr; }
  bool open(Json empty) {
    if (levels_.size() == max_depth)
      return fail(Code::limit_exceeded, "nested past the limit of ", max_depth, " levels");
    levels_.push_back({place(std::move(empty)), {}});
    return true;
  }
  bool close() {
    levels_.pop_back();
    return true;
  }

  template <MessagePart... Parts>
  bool fail(Code code, const Parts&... parts) {
    std::string field;
    for (const Level& level : levels_) {
      if (level.node->is_array()) {
        field.append("[").append(std::to_string(level.node->size() - (&level == &levels_.back() ? 0 : 1))).append("]");
      } else if (!level.key.empty()) {
        field.append(field.empty() ? "" : ".").append(level.key);
      }
    }
    status_ = Status(code, field.empty() ? "" : "at " + excerpt(field) + ", ", parts...);
    return false;
  }

  Json* root_;
  std::vector<Level> levels_;
  Status status_;
};

inline Status require_file_size(std::uintmax_t bytes) {
  if (bytes <= max_file_bytes) return {};
  return Status(Code::limit_exceeded, "its size is ", bytes, " bytes, and the limit is ", max_file_bytes);
}

inline Status read_json(const std::filesystem::path& path, Json& tree) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) return Status(Code::io_error, "cannot be read: ", error.message());
  if (Status status = require_file_size(bytes); !status) return status;
  std::string text(static_cast<std::size_t>(bytes), '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    return Status(Code::io_error, "cannot be read: ", std::generic_category().message(errno));
  }
  TreeBuilder builder(tree);
  Json::sax_parse(text, &builder);
  return builder.status();
}

[[nodiscard]] inline std::string compact(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Appends a tree with a line for each field and for each row of a matrix.
inline void append_json(std::string& text, const Json& tree, std::size_t depth = 0) {
  if (!tree.is_structured() || tree.empty() || (tree.is_array() && !tree.front().is_structured())) {
    text += compact(tree);
    return;
  }
  text += tree.is_object() ? '{' : '[';
  for (auto item = tree.begin(); item != tree.end(); ++item) {
    text.append(item == tree.begin() ? "\n" : ",\n").append(2 * depth + 2, ' ');
    if (tree.is_object()) text.append(compact(item.key())).append(": ");
    append_json(text, *item, depth + 1);
  }
  text.append("\n").append(2 * depth, ' ').append(tree.is_object() ? "}" : "]");
}

}  // namespace costate::io
