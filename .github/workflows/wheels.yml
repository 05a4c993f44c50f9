# NOT YET RUN: this workflow has only been checked with actionlint. scripts/wheel is the tested way
# to make a wheel. The settings of cibuildwheel are in pyproject.toml. These wheels have no CUDA.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ github.workspace }}/build-micromamba/micromamba
          init-shell: none
      - run: pipx run cibuildwheel --output-dir dist
      - run: pipx run build --sdist --outdir dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
