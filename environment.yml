# All that building Bloomline needs, from conda-forge and without root. docs/install.md shows its use.
name: bloomline
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake
  - cxx-compiler
  - ninja
  # The library
  - libhwy
  - libutf8proc
  - xxhash
  # The program
  - bzip2
  - cli11
  - fmt
  - isa-l
  - liblzma-devel
  - simdjson
  - zstd
  # The Python package
  - pip
  - python>=3.11
