# shellcheck shell=bash
# The licences of other projects' code in a wheel. For wheel.sh.

# add_licenses FOLDER: puts them into a wheel that was repaired and unpacked. Fails if a library in
# it comes from no package of the conda environment, so that none goes out without its licence.
add_licenses() {
  local info=("$1"/*.dist-info) library site
  local bundled=${info[0]}/licenses/bundled
  # The first are compiled in. Of the others, auditwheel has put a hash into each name.
  for library in include/{CLI/CLI.hpp,fmt/core.h,hwy/highway.h,xxhash.h} lib/libstdc++.so.6 \
    $(basename -a "$1"/*.libs/* | sed -E 's|^|lib/|; s/-[0-9a-f]{8}\././'); do
    add_license_of "$library" "$bundled"
  done

  site=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  install -D -m 644 "$site"/nanobind-*.dist-info/licenses/LICENSE "$bundled/nanobind/LICENSE"
  # nanobind includes this hash map, whose licence is the comment that opens its header.
  sed '\|\*/|q' "$site/nanobind/ext/robin_map/include/tsl/robin_map.h" >"$bundled/nanobind/robin_map"

  if grep -qF .nv_fatbin "$1"/bloomline/_core.*.so; then add_cuda_licenses "$bundled/cuda"; fi
}

# add_license_of FILE FOLDER: copies the licence of the conda package that has this file, to a
# folder with the package's name and version.
add_license_of() {
  .venv/bin/python - "$WHEEL_TOOLS" "$@" <<'END'
import json, pathlib, shutil, sys
tools, file, bundled = sys.argv[1:]
packages = (json.loads(path.read_text()) for path in pathlib.Path(tools).glob("conda-meta/*.json"))
(package,) = (package for package in packages if file in package["files"])
texts = [f"{tools}/{name}" for name in package["files"] if name.startswith("share/licenses/")]
texts += filter(pathlib.Path.is_file, pathlib.Path(package["extracted_package_dir"]).glob("info/licenses/**/*"))
folder = pathlib.Path(bundled, "{name}-{version}".format(**package))
folder.mkdir(parents=True, exist_ok=True)
for text in texts or sys.exit(f"{folder.name} comes without a licence"):
    shutil.copy(text, folder)
END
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
