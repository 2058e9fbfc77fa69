#pragma once

#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <string>

#include <costate/io/write_file.hpp>

// Exported C, built by the system's compiler and loaded into this program. The tests use it too.

namespace bench {

/// A new folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "costate-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) std::abort();
    path_ = pattern;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

class CompiledC {
 public:
  /// Any warning is a failure, after which no function is found.
  explicit CompiledC(const std::string& source, const std::string& flags = "-O1") {
    const std::string command =
        "cc -std=c99 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Werror " + flags +
        " -shared -fPIC -o '" + (folder_ / "c.so").string() + "' '" + (folder_ / "c.c").string() + "' -lm";
    if (costate::io::write_file(folder_ / "c.c", source) && std::system(command.c_str()) == 0) {
      library_ = dlopen((folder_ / "c.so").c_str(), RTLD_NOW);
    }
  }
  CompiledC(const CompiledC&) = delete;
  CompiledC& operator=(const CompiledC&) = delete;
  ~CompiledC() {
    if (library_ != nullptr) dlclose(library_);
  }

  [[nodiscard]] bool passes_self_check() const {
    return library_ != nullptr && reinterpret_cast<int (*)()>(dlsym(library_, "policy_self_check"))() == 0;
  }

  /// `policy_control` as `control(state, reference, step, result)`, whichever of those it takes.
  template <costate::Real S, bool References, bool Timed>
  [[nodiscard]] auto control() const {
    return [address = dlsym(library_, "policy_control")](const S* x, [[maybe_unused]] const S* r,
                                                         [[maybe_unused]] long step, S* u) {
      const auto call = [&]<class... Arguments>(Arguments... arguments) {
        return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
      };
      if constexpr (References && Timed) return call(x, r, step, u);
      if constexpr (References && !Timed) return call(x, r, u);
      if constexpr (!References && Timed) return call(x, step, u);
      if constexpr (!References && !Timed) return call(x, u);
    };
  }

 private:
  ScratchFolder folder_;
  void* library_ = nullptr;
};

}  // namespace bench
