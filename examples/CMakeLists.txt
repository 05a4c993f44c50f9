set(BLOOMLINE_EXAMPLE_FOLDERS blocklist cache_guard CACHE STRING "The examples to build")

bloomline_find_package(SQLiteCpp SQLiteCpp libsqlitecpp-dev sqlitecpp sqlitecpp)
bloomline_find_package(fmt fmt libfmt-dev fmt fmt)

add_library(example_base INTERFACE)
target_link_libraries(example_base INTERFACE bloomline::bloomline SQLiteCpp fmt::fmt)

foreach(folder IN LISTS BLOOMLINE_EXAMPLE_FOLDERS)
  add_subdirectory(${folder})
endforeach()
