# shellcheck shell=bash
# The whole development build, for the scripts that test and lint it.

# shellcheck source=scripts/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
source scripts/lib/python.sh
source scripts/lib/duckdb.sh

# build_everything [EXTRA...]: with these extras of pyproject.toml in .venv/.
build_everything() {
  local lists
  mapfile -t lists < <(find . -mindepth 2 -name packages.txt -not -path "./build*" -not -path "./.*")
  install_for "${lists[@]%/packages.txt}"
  fetch_duckdb_headers
  build dev
  install_python "$@"
}
