# shellcheck shell=bash
# The checks of scripts/test --full. Source this after everything.sh.

# shellcheck disable=SC2034  # scripts/test reads it.
FULL_CHECKS=(slow asan tsan fuzz old_x86 aarch64 clang libcxx old_spark)

# run_ctest FOLDER [OPTION...]
run_ctest() {
  ctest --test-dir "$1" --output-on-failure --no-tests=error -j "$(nproc)" "${@:2}" |
    grep -vE '^ +Start +[0-9]+:| Passed +[0-9.]+ sec$'
}

check_slow() {
  say "Huge filters, batches and files; wheels"
  run_ctest build -L slow -j 1
  .venv/bin/pytest -q -m slow
}

# under_sanitizer PRESET PATH...: runs the C++ tests, the program's, and these tests of the bindings.
under_sanitizer() (
  folder=$PWD/build-$1
  build "$1"
  run_ctest "$folder" -LE slow
  BLOOMLINE_PROGRAM=$folder/bloomline .venv/bin/pytest -q tests/cli

  # Python and Java are not built with the sanitizer, so its runtime must be loaded ahead of them.
  runtimes="$(c++ -print-file-name="lib$1.so") $(c++ -print-file-name=libstdc++.so)"
  link_package_into "$folder/site" "$folder"
  # shellcheck disable=SC2317  # Spark's scripts call ps, which hangs with those runtimes loaded.
  ps() { LD_PRELOAD="" command ps "$@"; }
  export -f ps
  # Python frees little at its exit, and Java handles its own segmentation faults.
  LD_PRELOAD=$runtimes ASAN_OPTIONS=detect_leaks=0:handle_segv=0:allocator_may_return_null=1 \
    PYTHONPATH=$folder/site PYTHONMALLOC=malloc .venv/bin/python -m pytest -q --capture=sys "${@:2}"
)

check_asan() {
  under_sanitizer asan tests/python tests/duckdb tests/spark/test_spark_{build,keys,refusals}.py
}

# Death tests start threads after a fork. The threads of DuckDB, Polars and Java synchronise in ways
# that the sanitizer cannot see, so of the bindings' tests it runs those of Python's own threads.
check_tsan() {
  TSAN_OPTIONS=die_after_fork=0 under_sanitizer tsan tests/python/test_concurrency.py
}

# FUZZ_SECONDS sets the time for each target.
check_fuzz() {
  install_packages clang libclang-rt-dev
  build fuzz fuzz_format fuzz_set fuzz_records
  local target seeds found
  for target in engine/fuzz_format:tests/data exact/fuzz_set:tests/data/format-v2 \
    cli/fuzz_records:tests/cli/fuzz_seeds; do
    seeds=${target#*:} target=build-fuzz/tests/${target%:*} found=$target-corpus
    say "Fuzzing $target"
    rm -rf "$found" && mkdir "$found"
    if ! "$target" -seed=1 -max_total_time="${FUZZ_SECONDS:-60}" -artifact_prefix="$found/" \
      "$found" "$seeds" 2>"$target.log"; then
      tail -n 60 "$target.log"
      return 1
    fi
    grep '^Done' "$target.log"
  done
}

# The statistical tests and the huge filter say nothing more here, and take minutes when emulated.
EMULATED_TESTS='-ErrorRate.*:Filter.Over2To32*'

check_old_x86() {
  if [[ $(uname -m) != x86_64 ]]; then
    say "Skipped: this is no x86 machine"
    return
  fi
  install_packages qemu-user
  local cpu
  for cpu in core2duo Westmere; do
    say "An emulated $cpu, which has no AVX"
    qemu-x86_64 -cpu "$cpu" build/tests/reference/reference_test --gtest_brief=1
    seq 100000 | qemu-x86_64 -cpu "$cpu" build/bloomline dedupe | cmp - <(seq 100000)
  done
  qemu-x86_64 -cpu Westmere build/tests/engine/engine_test --gtest_brief=1 \
    --gtest_filter="$EMULATED_TESTS"
}

# Unpacks Debian's Arm libraries into the build folder, and leaves the system as it is.
fetch_arm_libraries() {
  local folder=$PWD/build-aarch64
  [[ ! -d $folder/root ]] || return 0
  local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
    "-oDir::State::Lists=$folder/lists" "-oDir::Cache=$folder/cache" -oAPT::Sandbox::User="$(id -un)")
  mkdir -p "$folder"/{lists/partial,cache,packages}
  "${apt[@]}" update
  (cd "$folder/packages" &&
    "${apt[@]}" download libhwy-dev 'libhwy1*' libutf8proc-dev 'libutf8proc[0-9]' libxxhash-dev \
      libgtest-dev libgmock-dev)
  for package in "$folder"/packages/*.deb; do dpkg -x "$package" "$folder/root"; done
}

check_aarch64() {
  if ! grep -qsx ID=debian /etc/os-release; then
    say "Skipped: the Arm build, which takes its libraries from Debian"
    return
  fi
  install_packages g++-aarch64-linux-gnu qemu-user
  fetch_arm_libraries
  build aarch64 engine_test exact_set_test reference_test
  say "An emulated 64-bit Arm"
  local test
  for test in reference/reference_test engine/engine_test exact/exact_set_test; do
    BLOOMLINE_SIMD=neon qemu-aarch64 -L /usr/aarch64-linux-gnu "build-aarch64/tests/$test" \
      --gtest_brief=1 --gtest_filter="$EMULATED_TESTS"
  done
}

check_clang() {
  install_packages clang
  conda_environment build-highway libhwy || say "Skipped: the current Highway; using the system's"
  build clang
  run_ctest build-clang -LE slow
}

# The library and the Python package with Clang and its own C++ library, as on macOS.
check_libcxx() {
  if ! conda_environment build-libcxx-tools clangxx libcxx-devel libhwy libutf8proc xxhash; then
    say "Skipped: the build with libc++"
    return
  fi
  build libcxx bloomline_python
  link_package_into "$PWD/build-libcxx/site" build-libcxx
  PYTHONPATH=$PWD/build-libcxx/site .venv/bin/pytest -q tests/python
}

# The jar that was compiled against the current Spark, on the oldest one that it supports.
check_old_spark() {
  say "Spark 3.5"
  local environment=build-spark-3.5
  [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
  "$environment/bin/pip" install --quiet --disable-pip-version-check \
    'pyspark==3.5.*' numpy pyarrow pytest >&2
  link_package "$environment"
  "$environment/bin/pytest" -q -m '' tests/spark
}

check_old_duckdb() {
  say "The extension in DuckDB $OLDEST_DUCKDB"
  with_oldest_duckdb .venv/bin/pytest -q tests/duckdb
}
