foreach(example demo tiled_product)
  add_executable(${example} ${example}.cpp)
  ferry_target(${example})
  target_link_libraries(${example} PRIVATE ferry_warnings)
  target_compile_options(${example} PRIVATE -ffp-contract=off) # so that every device gives the serial loop's bits
endforeach()

# Kernel source needs the library alone, and no plugin.
foreach(example merge_sort newton_rsqrt)
  add_executable(${example} ${example}.cpp)
  target_compile_definitions(${example} PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
  target_link_libraries(${example} PRIVATE ferry ferry_warnings)
  add_dependencies(${example} ferry_compile)
endforeach()

if(MPI_CXX_FOUND)
  add_executable(cluster_heat cluster_heat.cpp)
  ferry_target(cluster_heat)
  target_link_libraries(cluster_heat PRIVATE ferry_warnings MPI::MPI_CXX)
endif()
