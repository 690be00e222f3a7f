cmake_minimum_required(VERSION 3.25)
project(ferry VERSION 0.1.0 LANGUAGES C CXX)

option(FERRY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FERRY_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(FERRY_BUILD_PYTHON "Build the Python extension" OFF)
option(FERRY_BUILD_BENCHMARKS "Build the benchmarks" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(Boost REQUIRED COMPONENTS context)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_program(FERRY_CLANG clang++-19 REQUIRED)

include(cmake/Embed.cmake)
include(cmake/FerryTarget.cmake)

add_library(ferry_warnings INTERFACE)
target_compile_options(ferry_warnings INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers>)

add_library(ferry_internal INTERFACE)
target_include_directories(ferry_internal INTERFACE include src)
target_compile_definitions(ferry_internal INTERFACE FERRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(ferry_internal INTERFACE ferry_warnings)

add_subdirectory(src/module)
add_subdirectory(src/compiler)
add_subdirectory(src/frontend)
add_subdirectory(src/runtime)
add_subdirectory(src/algorithms)
add_subdirectory(src/array)
add_subdirectory(src/source)
add_subdirectory(src/transpile)

add_library(ferry SHARED)
add_library(ferry::ferry ALIAS ferry)
target_include_directories(ferry PUBLIC include)
target_compile_features(ferry PUBLIC cxx_std_20)
target_link_libraries(ferry PRIVATE ferry_runtime ferry_algorithms ferry_array ferry_source)
# Drivers keep threads and exit handlers that point into the library, so it must stay loaded.
target_link_options(ferry PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)

add_subdirectory(src/cli)

# The build folder is laid out as an installation, for `ferry c++` and find_package(ferry).
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
configure_file(cmake/ferry-config.cmake lib/cmake/ferry/ferry-config.cmake COPYONLY)
configure_file(cmake/FerryTarget.cmake lib/cmake/ferry/FerryTarget.cmake COPYONLY)

if(FERRY_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(FERRY_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(FERRY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FERRY_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
