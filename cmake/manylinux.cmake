# Builds for any Linux with glibc 2.28, with the compiler and the libraries that scripts/wheel has
# put into build-wheel/.
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-wheel)
set(DUCKDB_INCLUDE_DIR ${tools}/../build-duckdb/include CACHE PATH "")
set(CMAKE_CXX_COMPILER ${tools}/bin/c++)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CMAKE_PREFIX_PATH ${tools})
set(CMAKE_IGNORE_PREFIX_PATH /usr /usr/local)
set(ENV{JAVA_HOME} ${tools}/lib/jvm)

# Such a system's C++ library is too old for C++20, so each binary takes along what it uses. With
# fmt compiled in as well, no exception has to cross from one copy of that library to another.
set(CMAKE_CXX_FLAGS_INIT -DFMT_HEADER_ONLY)
set(link_flags "-static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL,--as-needed")
set(CMAKE_EXE_LINKER_FLAGS_INIT ${link_flags})
set(CMAKE_MODULE_LINKER_FLAGS_INIT ${link_flags})
