# shellcheck shell=bash
# What the examples' scripts share. Sourcing this moves to the root.

# shellcheck source=scripts/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib/setup.sh"

# build_example FOLDER PACKAGE...: installs what the library needs and these Debian packages, then
# builds the library and that one example into build-examples/.
build_example() {
  local folder=$1
  shift
  # shellcheck disable=SC2119  # No folder: only the library.
  install_for
  install_packages libfmt-dev libsqlitecpp-dev "$@"
  say "Building ($folder)"
  cmake -S . -B build-examples -G Ninja --log-level=WARNING -DBLOOMLINE_CUDA=OFF \
    -DBLOOMLINE_PROGRAM=OFF -DBLOOMLINE_EXAMPLES=ON -DBLOOMLINE_EXAMPLE_FOLDERS="$folder" >/dev/null
  cmake --build build-examples --target "examples/$folder/all" >&2
}
