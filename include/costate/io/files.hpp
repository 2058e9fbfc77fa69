#pragma once

#include <memory>

#include <costate/io/hinf_fields.hpp>
#include <costate/io/identify_fields.hpp>
#include <costate/io/irl_fields.hpp>
#include <costate/io/ndo_fields.hpp>
#include <costate/io/policy_fields.hpp>

// Saving and loading, as JSON. Of the whole library, only this header and those it includes need nlohmann/json.

namespace costate {

namespace io {

inline constexpr int file_version = 1;

/// Something whose fields are its whole state.
template <class T>
concept Described = std::copy_constructible<T> && requires(const Archive& file, T& object) { describe(file, object); };

/// A trainer, whose state leaves and returns through a checkpoint. A failed `restore` changes nothing.
template <class T>
concept Resumable =
    requires(const Archive& file, T& trainer, std::remove_cvref_t<decltype(trainer.checkpoint())>& saved) {
      describe_checkpoint(file, trainer, saved);
      { trainer.restore(saved) } -> std::same_as<Status>;
    };

inline void describe_heading(const Archive& file) {
  file["format"].fixed("costate");
  int version = file_version;
  file["version"].value(version);
  file["version"].require(version <= file_version,
                          "at most " + std::to_string(file_version) + ": a newer costate wrote it");
  file["version"].require(version >= 1, "at least 1");
}

}  // namespace io

/// A policy, regulator, model, critic, actor or trainer.
template <class T>
concept Savable = io::Described<T> || io::Resumable<T>;

/// Writes `object` so that `load` gives it back bit for bit. After a failure, an old file is still whole.
template <Savable T>
Status save(const std::filesystem::path& path, const T& object) {
  io::Json tree;
  Status status;
  const io::Archive file(io::Archive::Mode::write, tree, status);
  io::describe_heading(file);
  if constexpr (io::Resumable<T>) {
    auto saved = object.checkpoint();
    describe_checkpoint(file, object, saved);
  } else {
    describe(file, *std::make_unique<T>(object));
  }
  if (!status) return io::in_file(path, status);
  std::string text;
  io::append_json(text, tree);
  text += '\n';
  status = io::require_file_size(text.size());
  return status ? io::write_file(path, text) : io::in_file(path, status);
}

/// Reads a file into an object of the kind and shape that was saved. A failure names the file and the field, and
/// leaves `object` as it was.
template <Savable T>
Status load(const std::filesystem::path& path, T& object) {
  io::Json tree;
  Status status = io::read_json(path, tree);
  const io::Archive file(io::Archive::Mode::read, tree, status);
  io::describe_heading(file);
  if constexpr (io::Resumable<T>) {
    auto saved = object.checkpoint();
    describe_checkpoint(file, object, saved);
    if (status) status = object.restore(saved);
  } else {
    describe(file,
             *std::make_unique<T>(object));  // a rehearsal, since an object that holds a lambda cannot be assigned
    if (status) describe(file, object);
  }
  return io::in_file(path, status);
}

}  // namespace costate
