# shellcheck shell=bash
# The steps before and after building a wheel, for scripts/wheel and for cibuildwheel.

# shellcheck source=scripts/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
source scripts/lib/python.sh
source scripts/lib/duckdb.sh
source scripts/lib/licenses.sh

WHEEL_TOOLS=$PWD/build-wheel
PLATFORM=manylinux_2_28_$(uname -m)

# Installs what cmake/manylinux.cmake builds with, and what repair_wheel needs.
prepare_wheel_tools() {
  python_requirements wheel
  fetch_duckdb_headers
  conda_environment build-wheel --file environment.yml 'sysroot_linux-64=2.28' openjdk=17
}

# repair_wheel WHEEL FOLDER: writes it there with its native libraries and their licences inside.
repair_wheel() {
  local scratch
  scratch=$(mktemp -d)
  say "Copying the native libraries into the wheel"
  PATH=$PWD/.venv/bin:$PATH AUDITWHEEL_LD_LIBRARY_PATH=$WHEEL_TOOLS/lib \
    auditwheel repair --plat "$PLATFORM" --only-plat --wheel-dir "$scratch" "$1" >&2

  say "Adding their licences"
  .venv/bin/wheel unpack --dest "$scratch/unpacked" "$scratch"/*.whl >&2
  add_licenses "$scratch"/unpacked/*
  finish_duckdb_extension "$scratch"/unpacked/*
  .venv/bin/wheel pack --dest-dir "$2" "$scratch"/unpacked/* >&2
  rm -r "$scratch"
}
