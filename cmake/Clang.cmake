# Chooses the Clang that Ferry is built against, and that `ferry c++` runs. This comes before project().
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/clang-version usual_version)
set(FERRY_CLANG_VERSION ${usual_version} CACHE STRING "The major version of Clang that Ferry is built against")

# pip's build sets CXX to the compiler that built Python.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR AND NOT CMAKE_CXX_COMPILER AND (SKBUILD OR "$ENV{CXX}" STREQUAL ""))
  set(CMAKE_C_COMPILER clang-${FERRY_CLANG_VERSION})
  set(CMAKE_CXX_COMPILER clang++-${FERRY_CLANG_VERSION})
endif()
