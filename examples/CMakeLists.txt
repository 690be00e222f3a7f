foreach(example demo tiled_product)
  add_executable(${example} ${example}.cpp)
  ferry_target(${example})
  target_link_libraries(${example} PRIVATE ferry_warnings)
  target_compile_options(${example} PRIVATE -ffp-contract=off) # so that every device gives the serial loop's bits
endforeach()

set(path_tracer_sources main.cpp materials.cpp png.cpp render.cpp scene.cpp shapes.cpp tree.cpp)
list(TRANSFORM path_tracer_sources PREPEND path_tracer/)
add_executable(path_tracer ${path_tracer_sources})
ferry_target(path_tracer)
set_target_properties(path_tracer PROPERTIES UNITY_BUILD OFF)
target_link_libraries(path_tracer PRIVATE ferry_warnings)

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
