find_package(PkgConfig REQUIRED)
pkg_check_modules(HIREDIS QUIET IMPORTED_TARGET GLOBAL hiredis)
bloomline_require(HIREDIS_FOUND hiredis libhiredis-dev libhiredis hiredis)

add_library(cache_guard_core STATIC cache.cc guard.cc store.cc)
target_link_libraries(cache_guard_core PUBLIC example_base Threads::Threads
  PRIVATE PkgConfig::HIREDIS)

add_executable(cache_guard main.cc)
target_link_libraries(cache_guard PRIVATE cache_guard_core)
