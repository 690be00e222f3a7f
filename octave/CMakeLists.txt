find_program(OCTAVE_CONFIG octave-config REQUIRED)

# The version is that of the interface.
set(version 1.2.2)
set(package ${CMAKE_CURRENT_BINARY_DIR}/ocl)

file(STRINGS ${OpenCL_INCLUDE_DIR}/CL/cl.h constants REGEX "^#define CL_[A-Za-z0-9_]+ +[-(0-9C]")
list(TRANSFORM constants REPLACE "^#define ([A-Za-z0-9_]+).*" "{\"\\1\", static_cast<double>(\\1)},")
list(JOIN constants "\n" constants)
file(CONFIGURE OUTPUT constants.inc CONTENT "${constants}\n" @ONLY)

include(methods.cmake)
foreach(class double single int8 int16 int32 int64 uint8 uint16 uint32 uint64)
  configure_file(templates/ocl_class.m.in ${package}/inst/ocl_${class}.m @ONLY)
endforeach()
# As a method of the bounds' class, randi shadows no function.
foreach(class double single int8 int16 int32 int64 uint8 uint16 uint32 uint64 ocl_matrix)
  configure_file(templates/randi.m.in ${package}/inst/@${class}/randi.m COPYONLY)
endforeach()
configure_file(../LICENSE ${package}/COPYING COPYONLY)
configure_file(PKG_ADD ${package}/PKG_ADD COPYONLY)

# A release holds the sources, which `pkg install` compiles for the user's Octave. packaging/octave adds them.
if(FERRY_RELEASE)
  set(octaves "octave (>= 7.1.0)")
  configure_file(templates/DESCRIPTION.in ${package}/DESCRIPTION @ONLY)
  return()
endif()

execute_process(COMMAND ${OCTAVE_CONFIG} --print OCTINCLUDEDIR
  OUTPUT_VARIABLE octave_headers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OCTAVE_CONFIG} --print VERSION
  OUTPUT_VARIABLE octave_version OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "^[0-9]+" major ${octave_version})
math(EXPR next "${major} + 1")
set(octaves "octave (>= ${major}.1.0), octave (< ${next}.0.0)") # since a compiled module loads in one major version only
configure_file(templates/DESCRIPTION.in ${package}/DESCRIPTION @ONLY)

add_library(ferry_octave MODULE
  src/bits.cpp
  src/builtins.cpp
  src/complex_arithmetic.cpp
  src/constructors.cpp
  src/context.cpp
  src/ctrl_c.cpp
  src/device.cpp
  src/dispatch.cpp
  src/domains.cpp
  src/elementwise.cpp
  src/forms.cpp
  src/fourier.cpp
  src/host.cpp
  src/indexing.cpp
  src/launch.cpp
  src/like.cpp
  src/linalg.cpp
  src/matrices.cpp
  src/matrix.cpp
  src/module.cpp
  src/ocl_matrix.cpp
  src/operators.cpp
  src/program.cpp
  src/reductions.cpp
  src/resources.cpp
  src/saving.cpp
  src/sets.cpp
  src/signal.cpp
  src/solving.cpp
  src/statistics.cpp)
set_target_properties(ferry_octave PROPERTIES
  OUTPUT_NAME __ocl__ PREFIX "" SUFFIX .oct LIBRARY_OUTPUT_DIRECTORY ${package}/inst
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/ferry/lib)
target_include_directories(ferry_octave SYSTEM PRIVATE ${octave_headers}/.. ${octave_headers} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(ferry_octave PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_precompile_headers(ferry_octave PRIVATE src/octave_api.hpp)
set_source_files_properties(src/builtins.cpp src/module.cpp PROPERTIES
  COMPILE_OPTIONS -std=c++17 SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(ferry_octave PRIVATE ferry_private ferry_internal ${CMAKE_DL_LIBS})
target_link_options(ferry_octave PRIVATE LINKER:-z,nodelete)
add_subdirectory(src/arrayfun)

# The package holds its own Ferry, laid out as an installation.
file(GLOB_RECURSE functions CONFIGURE_DEPENDS inst/*.m)
set(bundle ${package}/inst/ferry)
add_custom_command(
  OUTPUT ocl-${version}.tar.gz
  COMMAND ${CMAKE_COMMAND} -E make_directory ${bundle}/bin ${bundle}/lib
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/inst ${package}/inst
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:ferry_private> ${bundle}/lib
  COMMAND ${CMAKE_STRIP} -o ${bundle}/bin/ferry-compile $<TARGET_FILE:ferry_compile>
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/include ${bundle}/include
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_BINARY_DIR}/lib/ferry/clang/include ${bundle}/lib/ferry/clang/include
  COMMAND tar --create --use-compress-program "gzip -1" --file ocl-${version}.tar.gz ocl
  DEPENDS ferry_private ferry_compile ferry_octave ${functions} ${package}/inst/@ocl_matrix/sum.m
  VERBATIM)
add_custom_target(octave_package ALL DEPENDS ocl-${version}.tar.gz)
