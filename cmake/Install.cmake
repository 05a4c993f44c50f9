# The installed package: headers, libraries, the program, and files for find_package(bloomline).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bloomline)

function(bloomline_install_library target)
  install(TARGETS ${target} EXPORT ${target}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target}-targets NAMESPACE bloomline:: DESTINATION ${package_dir})
  foreach(folder ${ARGN})
    install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
  endforeach()
endfunction()

bloomline_install_library(bloomline common cpu exact)
if(TARGET bloomline_cuda)
  bloomline_install_library(bloomline_cuda cuda)
endif()
if(TARGET bloomline_program)
  install(TARGETS bloomline_program)
endif()

write_basic_package_version_file(bloomline-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/bloomline-config.cmake ${PROJECT_BINARY_DIR}/bloomline-config-version.cmake
  DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
