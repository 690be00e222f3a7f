add_library(ferry_algorithms OBJECT
  copy.cpp
  histogram.cpp
  host_radix_sort.cpp
  job.cpp
  merge_plan.cpp
  merge_sort.cpp
  merge_walk.cpp
  radix_sort.cpp
  random.cpp
  register_loops.cpp
  scan.cpp
  sequences.cpp
  skeletons.cpp
  sort_buffers.cpp)
target_link_libraries(ferry_algorithms PUBLIC ferry_loops)

foreach(name counted_runs look_back merge_sort merge_walk radix_sort radix_tiles scan scan_tiles sort_buffers warp)
  ferry_embed(ferry_algorithms ${name}_skeleton kernels/${name}.cl)
endforeach()
