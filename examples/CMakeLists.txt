add_executable(demo demo.cpp)
ferry_target(demo)
target_link_libraries(demo PRIVATE ferry_warnings)
target_compile_options(demo PRIVATE -ffp-contract=off) # so that every device gives the serial loop's bits
