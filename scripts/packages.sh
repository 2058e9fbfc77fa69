# shellcheck shell=bash
# Sourced by the other scripts.

# need DEBIAN[:HOMEBREW]...: says which of these packages are missing, and installs them. A package with nothing after
# its colon is not needed with Homebrew.
need() {
  local entry missing=()
  if command -v apt-get >/dev/null; then
    for entry in "$@"; do
      [[ $(dpkg-query -W -f='${db:Status-Status}' "${entry%%:*}" 2>/dev/null) == installed ]] || missing+=("${entry%%:*}")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}" >&2
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  elif command -v brew >/dev/null; then
    for entry in "$@"; do
      [[ -z ${entry#*:} ]] || brew list "${entry#*:}" &>/dev/null || missing+=("${entry#*:}")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}" >&2
    brew install "${missing[@]}" >&2
  else
    echo "There is no apt-get or Homebrew here. These packages must be installed: ${*%%:*}" >&2
  fi
}

# need_toolchain [PACKAGE]...: what every build needs, and these too.
need_toolchain() {
  need g++: cmake ninja-build:ninja libeigen3-dev:eigen "$@"
}

# configure DIRECTORY [CMAKE OPTION]...
configure() {
  cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING "${@:2}" >&2
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs
