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
  {
    echo "This wheel holds code from these packages of $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release)."
    echo "Each one's licence is in the folder of its name. The shared libraries are separate files,"
    echo "changed only in their names and search paths, and may be replaced. On that system, the"
    echo "command beside a package fetches its complete source."
    echo
    # shellcheck disable=SC2016  # These are dpkg's variables.
    dpkg-query --show --showformat '${Package}: apt-get source ${source:Package}=${source:Version}\n' \
      "${packages[@]}" | sort -u
  } >"$bundled/SOURCES"
  # Debian's files refer to these for the full texts.
  cp -RL /usr/share/common-licenses "$bundled"

  site=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  install -D -m 644 "$site"/nanobind-*.dist-info/licenses/LICENSE "$bundled/nanobind/LICENSE"
  # nanobind includes this hash map, whose licence is the comment that opens its header.
  sed '\|\*/|q' "$site/nanobind/ext/robin_map/include/tsl/robin_map.h" >"$bundled/nanobind/robin_map"

  if grep -qF .nv_fatbin "$1"/bloomline/_core.*.so; then add_cuda_licenses "$bundled/cuda"; fi
}

# add_cuda_licenses FOLDER: for the CUDA runtime, which is linked statically, and for CUB.
add_cuda_licenses() {
  local nvcc toolkit agreement cub
  nvcc=$(command -v "${CUDACXX:-nvcc}" || echo "${CUDA_PATH:-}/bin/nvcc")
  toolkit=$(realpath -m "$(dirname "$(realpath -m "$nvcc")")/..")
  agreement=${CUDA_LICENSE:-$(find "$toolkit" -maxdepth 4 \
    \( -name EULA.txt -o -ipath '*cuda_runtime*/License.txt' \) -print -quit)}
  if [[ ! -f $agreement ]]; then
    say "The CUDA Toolkit's licence is not in $toolkit; set CUDA_LICENSE to its file"
    return 1
  fi
  install -D -m 644 "$agreement" "$1/EULA.txt"
  # CUB's licence is the comment that opens its headers.
  cub=$(find -L "$toolkit/include" -path '*/cub/device/device_radix_sort.cuh' -print -quit)
  sed '/^$/q' "$cub" >"$1/cub"
}
