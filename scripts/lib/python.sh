# shellcheck shell=bash
# The Python environment in .venv/. Source this after setup.sh.

# python_requirements [EXTRA...]: makes .venv/, and installs what the package needs to build and to
# run, and what these extras of pyproject.toml list. It is quick when all of that is there.
python_requirements() {
  install_for bindings/python
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  local requirements
  requirements=$(
    .venv/bin/python - "$@" <<'END'
import sys, tomllib
with open("pyproject.toml", "rb") as file:
    config = tomllib.load(file)
extras = [config["project"]["optional-dependencies"][name] for name in sys.argv[1:]]
for group in config["build-system"]["requires"], config["project"]["dependencies"], *extras:
    print(*group, sep="\n")
END
  )
  touch .venv/requirements.txt
  if grep -qvxFf .venv/requirements.txt <<<"$requirements"; then
    say "Installing Python packages into .venv/"
    .venv/bin/pip install --quiet --disable-pip-version-check -r /dev/stdin <<<"$requirements" >&2
    echo "$requirements" >>.venv/requirements.txt
  fi
}

# install_python [EXTRA...]: the same, then builds the extension in build/, beside whatever is built
# there already, and links the package into .venv/, so that edits to its Python files show at once.
install_python() {
  python_requirements "$@"
  local configure=(-S . -B build) targets=(bloomline_python)
  if [[ " $* " == *" spark "* ]]; then
    install_for bindings/spark
    targets+=(bloomline_spark)
  fi
  say "Building the Python package"
  if [[ ! -f build/build.ninja ]]; then
    install_for cli records
    configure=(--preset release)
  fi
  cmake "${configure[@]}" --log-level=WARNING -DBLOOMLINE_PYTHON=ON \
    -DPython_EXECUTABLE="$PWD/.venv/bin/python" >/dev/null
  cmake --build build --target "${targets[@]}" >&2
  link_package .venv
}

# link_package ENVIRONMENT: links the package that is in build/ into a virtual environment.
link_package() {
  link_package_into "$("$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')" build
}

# link_package_into SITE BUILD: links the package that is in a build folder into a folder of packages.
link_package_into() {
  rm -rf "${1:?}/bloomline"
  CMAKE_INSTALL_MODE=ABS_SYMLINK cmake --install "$2" --component python --prefix "$1" >/dev/null
}
