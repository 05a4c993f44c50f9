# bloomline-spark.jar: the Java classes, with the native library inside. It needs a JDK, and Spark's
# jars to compile against. Without them the rest of the project builds.

set(spark_jars ${BLOOMLINE_SPARK_JARS})
if(NOT spark_jars)
  execute_process(COMMAND ${Python_EXECUTABLE} -c
    "import importlib.util as u, os; print(os.path.dirname(u.find_spec('pyspark').origin) + '/jars')"
    OUTPUT_VARIABLE spark_jars OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_package(Java 11 QUIET COMPONENTS Development)
if("$ENV{BLOOMLINE_SPARK}" OR BLOOMLINE_SPARK_JARS)
  bloomline_require(Java_FOUND "a JDK, for Spark" default-jdk-headless openjdk openjdk)
endif()
if(NOT Java_FOUND OR NOT spark_jars)
  message(STATUS "The jar for Spark is left out: it needs a JDK and pyspark")
  return()
endif()

set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
set(jar ${PROJECT_BINARY_DIR}/bloomline-spark.jar)

set(java_sources BatchingStrategy Bloomline Builder FilterFile FilterWriter KeyBatch KeyColumn
  MappedFilter NativeLibrary PartialFilter PresentRows Probe PythonBridge Scala212Strategy
  SqlFunction package-info)
list(TRANSFORM java_sources REPLACE .+ ${CMAKE_CURRENT_SOURCE_DIR}/java/bloomline/spark/\\0.java)
set(scala_source ${CMAKE_CURRENT_SOURCE_DIR}/java/bloomline/spark/BloomlineFilterExec.scala)
set(jni_headers FilterWriter KeyColumn MappedFilter PartialFilter)
list(TRANSFORM jni_headers REPLACE .+ ${headers}/bloomline_spark_\\0.h)
file(GLOB class_path ${spark_jars}/*.jar)
list(JOIN class_path : class_path)

# Spark's jars hold Scala's compiler. Spark 3.5 still runs on Java 8.
add_custom_command(OUTPUT ${jni_headers} DEPENDS ${java_sources} ${scala_source}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${classes}
  COMMAND ${Java_JAVA_EXECUTABLE} -XX:TieredStopAtLevel=1 -cp ${class_path} scala.tools.nsc.Main
    -usejavacp -d ${classes} ${scala_source} ${java_sources}
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -Xlint:all,-options,-path,-classfile -proc:none
    -cp ${classes}:${class_path} -d ${classes} -h ${headers} ${java_sources}
  COMMENT "Compiling the Java classes for Spark" VERBATIM)

# FindJNI would also demand the libraries of a desktop JDK.
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
cmake_path(SET jdk_include NORMALIZE ${javac}/../../include)

add_library(bloomline_jni MODULE building.cc jvm.cc key_batch.cc probing.cc ${jni_headers})
target_include_directories(bloomline_jni SYSTEM PRIVATE
  ${headers} ${jdk_include} ${jdk_include}/linux)
# The executors get nothing but the jar, so the library takes along all that it can.
find_library(UTF8PROC_STATIC_LIBRARY NAMES libutf8proc.a utf8proc)
target_link_libraries(bloomline_jni PRIVATE bloomline::bloomline ${UTF8PROC_STATIC_LIBRARY})
target_link_options(bloomline_jni PRIVATE -static-libstdc++ -static-libgcc $<$<CONFIG:Release>:-s>
  LINKER:--as-needed,--gc-sections,--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_custom_command(OUTPUT ${jar} DEPENDS bloomline_jni ${jni_headers}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:bloomline_jni> ${classes}/bloomline/spark
  COMMAND ${Java_JAR_EXECUTABLE} --create --file ${jar} -C ${classes} .
  COMMENT "Packing bloomline-spark.jar" VERBATIM)
add_custom_target(bloomline_spark ALL DEPENDS ${jar})

# Optional, so that the Python package can be installed when only its extension was built.
install(FILES ${jar} DESTINATION bloomline OPTIONAL COMPONENT python EXCLUDE_FROM_ALL)
