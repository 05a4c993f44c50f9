set(ways installed subdirectory fetched)
foreach(way ${ways})
  add_test(NAME consumer_${way}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(consumer_${way} PROPERTIES LABELS install)
endforeach()
# The same code path as add_subdirectory, at the price of compiling the library once more.
set_tests_properties(consumer_fetched PROPERTIES LABELS slow)
