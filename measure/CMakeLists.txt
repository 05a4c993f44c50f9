bloomline_find_package(fmt fmt libfmt-dev fmt fmt)
add_library(bloomline_measure STATIC EXCLUDE_FROM_ALL report.cc workload.cc)
target_link_libraries(bloomline_measure PUBLIC bloomline PRIVATE fmt::fmt-header-only)
