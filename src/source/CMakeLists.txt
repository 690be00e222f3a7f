add_library(ferry_source OBJECT
  arguments.cpp compile.cpp compiler_process.cpp generated_loop.cpp kernel_state.cpp program.cpp source_file.cpp)
target_link_libraries(ferry_source PUBLIC ferry_algorithms ferry_runtime)
