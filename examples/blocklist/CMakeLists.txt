bloomline_find_package(CURL libcurl libcurl4-openssl-dev libcurl curl)
find_package(ICU QUIET COMPONENTS uc)
bloomline_require(ICU_FOUND ICU libicu-dev icu icu4c)

add_library(blocklist_core STATIC blocklist.cc host.cc list.cc)
target_link_libraries(blocklist_core PUBLIC example_base PRIVATE CURL::libcurl ICU::uc)

add_executable(blocklist main.cc)
target_link_libraries(blocklist PRIVATE blocklist_core)

add_executable(blocklist_compare compare.cc)
target_link_libraries(blocklist_compare PRIVATE blocklist_core)
