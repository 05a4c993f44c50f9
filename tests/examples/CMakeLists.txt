bloomline_test(blocklist_test LABEL examples SOURCES blocklist_test.cc LIBRARIES blocklist_core)
add_test(NAME blocklist_program
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/blocklist_program_test.sh $<TARGET_FILE:blocklist>)
# The comparison checks each contender's answers, and needs a name that is not yet a file.
add_test(NAME blocklist_comparison
  COMMAND sh -c "rm -f compare.db && $<TARGET_FILE:blocklist_compare> compare.db")
set_tests_properties(blocklist_comparison PROPERTIES LABELS slow)

bloomline_test(cache_guard_test LABEL examples SOURCES guard_test.cc store_test.cc
  LIBRARIES cache_guard_core)
add_test(NAME cache_guard_program
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cache_guard_program_test.sh $<TARGET_FILE:cache_guard>)

set_tests_properties(blocklist_program cache_guard_program PROPERTIES LABELS examples)
