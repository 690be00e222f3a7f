foreach(example demo tiled_product)
  add_executable(${example} ${example}.cpp)
  ferry_target(${example})
  target_link_libraries(${example} PRIVATE ferry_warnings)
  target_compile_options(${example} PRIVATE -ffp-contract=off) # so that every device gives the serial loop's bits
endforeach()
