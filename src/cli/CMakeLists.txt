add_executable(ferry_cli
  analyze.cpp cache.cpp compile.cpp devices.cpp elements.cpp main.cpp npy.cpp run.cpp run_arguments.cpp
  source_commands.cpp translate.cpp)
set_target_properties(ferry_cli PROPERTIES OUTPUT_NAME ferry BUILD_RPATH_USE_ORIGIN ON)
target_compile_definitions(ferry_cli PRIVATE FERRY_CLANG="${FERRY_CLANG}")
target_link_libraries(ferry_cli PRIVATE ferry ferry_internal CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(ferry_cli ferry_compile ferry_plugin)
