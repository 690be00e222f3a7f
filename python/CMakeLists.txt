find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(ferry_python NB_SUPPRESS_WARNINGS
  bindings/arrays.cpp
  bindings/captures.cpp
  bindings/definitions.cpp
  bindings/dlpack.cpp
  bindings/linalg.cpp
  bindings/loops.cpp
  bindings/module.cpp
  bindings/native_call.cpp
  bindings/native_function.cpp
  bindings/native_memory.cpp
  bindings/numerics.cpp
  bindings/programs.cpp
  bindings/residents.cpp
  bindings/subscripts.cpp
  bindings/translation.cpp
  bindings/values.cpp)
set_target_properties(ferry_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(ferry_python PRIVATE ferry_private ferry_transpile fmt::fmt ${CMAKE_DL_LIBS})
add_dependencies(ferry_python ferry_compile)

if(NOT SKBUILD AND NOT FERRY_RELEASE)
  set_target_properties(ferry_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/ferry)
  return()
endif()

# In the wheel, the package is laid out as an installation.
set_target_properties(ferry_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS ferry_python DESTINATION ferry COMPONENT python)
