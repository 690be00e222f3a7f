add_executable(ferry_cli
  analyze.cpp cache.cpp compile.cpp devices.cpp elements.cpp main.cpp npy.cpp records.cpp run.cpp
  run_arguments.cpp source_commands.cpp translate.cpp)
set_target_properties(ferry_cli PROPERTIES OUTPUT_NAME ferry BUILD_RPATH_USE_ORIGIN ON)
target_compile_definitions(ferry_cli PRIVATE FERRY_TBB="-l:$<TARGET_SONAME_FILE_NAME:TBB::tbb>")
target_link_libraries(ferry_cli PRIVATE ferry_private ferry_toolchain CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(ferry_cli ferry ferry_link ferry_plugin)

# The command goes by its name.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
foreach(name ferry-c++ ferry-cc)
  file(CREATE_LINK ferry ${PROJECT_BINARY_DIR}/bin/${name} SYMBOLIC)
endforeach()

set(mpi_flags "")
if(MPI_CXX_FOUND)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -idirafter OUTPUT_VARIABLE mpi_includes)
  list(JOIN MPI_CXX_LIBRARIES , mpi_libraries)
  foreach(flag ${mpi_includes} -Wl,--push-state,--as-needed,${mpi_libraries},--pop-state)
    string(APPEND mpi_flags "\"${flag}\",")
  endforeach()
endif()
set_property(SOURCE compile.cpp PROPERTY COMPILE_DEFINITIONS "FERRY_MPI_FLAGS=${mpi_flags}")
