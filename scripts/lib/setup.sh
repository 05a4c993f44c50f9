# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Sourcing this moves to the root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

say() { printf '\n== %s\n' "$*" >&2; }

# install_packages NAME...: installs the Debian packages that are missing. On other systems it
# names them and carries on, since CMake says precisely what it cannot find.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This needs your system's equivalents of these Debian packages: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2
}

# install_for FOLDER...: installs what the library needs, and what each folder's packages.txt lists.
install_for() {
  local packages
  mapfile -t packages < <(cat packages.txt "${@/%//packages.txt}" | sort -u)
  install_packages "${packages[@]}"
}

# build PRESET [TARGET...]: configures a preset of CMakePresets.json and builds it, or its targets.
build() {
  local preset=$1
  shift
  say "Building ($preset)"
  cmake --preset "$preset" --log-level=WARNING >/dev/null
  cmake --build --preset "$preset" ${1:+--target "$@"} >&2
}

# conda_environment FOLDER ARGUMENT...: makes one from conda-forge, unless it is there already. Fails,
# and says why, where there is nothing to make it with.
conda_environment() {
  local folder=$PWD/$1 tool
  shift
  [[ ! -d $folder/conda-meta ]] || return 0
  if ! tool=$(command -v micromamba || command -v conda); then
    say "Neither micromamba nor conda was found, so there is no $*"
    return 1
  fi
  say "Installing from conda-forge: $*"
  "$tool" create --quiet --yes --prefix "$folder" --override-channels -c conda-forge "$@" >&2 ||
    exit
}
