# shellcheck shell=bash
# The licences of other projects' code in a wheel. Source this after setup.sh.

# add_licenses FOLDER: puts them into a wheel that was repaired and unpacked. Fails if a library in
# it comes from no Debian package, so that none goes out without its licence.
add_licenses() {
  local info=("$1"/*.dist-info) library package site
  local bundled=${info[0]}/licenses/bundled
  local packages=(libcli11-dev libfmt-dev libxxhash-dev) # These are compiled in from their headers.
  for library in "$1"/*.libs/*; do
    # auditwheel has put a hash into the name.
    library=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\././')
    package=$(dpkg-query --search "*/$library")
    packages+=("${package%%:*}")
  done
  for package in "${packages[@]}"; do
    install -D -m 644 "/usr/share/doc/$package/copyright" "$bundled/$package/copyright"
  done
  # Debian's files refer to these for the full texts.
  cp -RL /usr/share/common-licenses "$bundled"

  site=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  install -D -m 644 "$site"/nanobind-*.dist-info/licenses/LICENSE "$bundled/nanobind/LICENSE"
  # nanobind includes this hash map, whose licence is the comment that opens its header.
  sed '\|\*/|q' "$site/nanobind/ext/robin_map/include/tsl/robin_map.h" >"$bundled/nanobind/robin_map"
}
