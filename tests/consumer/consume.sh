#!/usr/bin/env bash
# consume.sh WAY SOURCE BUILD: builds and runs a small project that uses Bloomline, outside the
# checkout. WAY is installed, subdirectory or fetched.
set -euo pipefail
way=$1 source=$2 build=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")/project" "$work/project"

options=(-DWAY="$way" -DBLOOMLINE_SOURCE="$source")
if [[ $way == installed ]]; then
  cmake --install "$build" --prefix "$work/staged" >/dev/null
  mv "$work/staged" "$work/moved" # A package must not depend on where it was installed.
  options+=(-DCMAKE_PREFIX_PATH="$work/moved")
  [[ ! -f $build/cuda/libbloomline_cuda.a ]] || options+=(-DCOMPONENTS=cuda)
  [[ ! -f $build/bloomline ]] || "$work/moved/bin/bloomline" --version
  if grep -rlE '#include [<"](hwy/|xxhash|common/|cpu/|cuda/)' "$work/moved/include"; then
    echo "these public headers include private ones" >&2
    exit 1
  fi
fi

cmake -S "$work/project" -B "$work/build" -G Ninja "${options[@]}"
cmake --build "$work/build"
"$work/build/consumer"

others=$(find "$work/build" -type f \( -name 'lib*.a' -o -name bloomline \) ! -name libbloomline.a)
if [[ -n $others ]]; then
  echo "more than the library was built: $others" >&2
  exit 1
fi
