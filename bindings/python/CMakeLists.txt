find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy)
bloomline_require(Python_FOUND "Python 3.11 or later, with its headers and NumPy 2"
  "python3-dev (then pip install numpy)" numpy numpy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(bloomline_python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  answers.cc arrow_input.cc chunk.cc errors.cc exact.cc feed.cc filter_class.cc
  growing_filter_class.cc
  input.cc key_options.cc lock.cc module.cc nan_queue.cc numpy_input.cc numpy_strings.cc
  object_input.cc object_rows.cc object_values.cc shared_dictionary.cc time_unit.cc)
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
target_compile_options(bloomline_python PRIVATE -fno-plt)  # A jump less for each call to Python.
set_target_properties(bloomline_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(bloomline_python PRIVATE bloomline::bloomline Python::NumPy)
# Keeps the libraries' symbols out of the way of other extensions, and the calls to them direct.
target_link_options(bloomline_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

if(TARGET bloomline::cuda)
  target_sources(bloomline_python PRIVATE device_filter_class.cc)
  target_link_libraries(bloomline_python PRIVATE bloomline::cuda)
  set_source_files_properties(module.cc PROPERTIES COMPILE_DEFINITIONS BLOOMLINE_WITH_CUDA)
endif()

# The prefix of this component is a site-packages folder, so a plain install leaves it out.
set(component COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS bloomline_python DESTINATION bloomline ${component})
if(NOT SKBUILD)
  install(DIRECTORY bloomline DESTINATION . ${component} PATTERN __pycache__ EXCLUDE)
elseif(TARGET bloomline_program)
  install(PROGRAMS $<TARGET_FILE:bloomline_program> DESTINATION ${SKBUILD_SCRIPTS_DIR} ${component})
endif()
