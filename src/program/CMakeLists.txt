add_library(ferry_program OBJECT
  arguments.cpp compile.cpp compiler_process.cpp generated_loop.cpp kernel_state.cpp program.cpp source_file.cpp)
target_link_libraries(ferry_program PUBLIC ferry_algorithms ferry_runtime)
