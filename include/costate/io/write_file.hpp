#pragma once

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string>
#include <system_error>
#include <unistd.h>

#include <costate/core/result.hpp>

namespace costate::io {

/// A failure, with the name of its file in front. A long name loses its start, so that the cause still fits.
inline Status in_file(const std::filesystem::path& path, const Status& status) {
  constexpr std::size_t longest = 120;
  const std::string name = path.string();
  if (status) return status;
  return Status(status.code(), name.size() > longest ? "..." + name.substr(name.size() - longest) : name, ": ",
                status.message());
}

/// Writes a new file beside `path`, flushes it to the disk and renames it, so that `path` always holds the whole old
/// text or the whole new one. A symbolic link is followed, and an old file's permissions are kept.
inline Status write_file(const std::filesystem::path& path, std::string_view text) {
  namespace fs = std::filesystem;
  const auto failure = [&](const std::string& cause) {
    return in_file(path, Status(Code::io_error, "cannot be written: ", cause));
  };
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) return failure(error.message());
  const fs::file_status old = fs::status(target, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) return failure("it is not a regular file");

  static std::atomic<unsigned> writes;
  const fs::path draft =
      target.parent_path() / (".costate-" + std::to_string(getpid()) + "-" + std::to_string(++writes) + ".tmp");
  fs::remove(draft, error);  // left by a process that was killed
  std::FILE* const file = std::fopen(draft.c_str(), "wbx");
  if (file == nullptr) return failure(std::generic_category().message(errno));
  error.clear();
  if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0 &&
                       fsync(fileno(file)) == 0;
  if (!written) error.assign(errno, std::generic_category());
  if (std::fclose(file) != 0 && written) error.assign(errno, std::generic_category());
  if (!error) fs::rename(draft, target, error);
  if (!error) return {};
  const Status status = failure(error.message());
  fs::remove(draft, error);
  return status;
}

}  // namespace costate::io
