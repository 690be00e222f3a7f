# test_passes.py gives it each .ll file of this folder.
add_executable(run_passes run_passes.cpp)
target_compile_options(run_passes PRIVATE -O0)
target_link_libraries(run_passes PRIVATE ferry_compiler LLVM)
