add_library(ferry_algorithms OBJECT
  device_groups.cpp
  for_each.cpp
  groups.cpp
  host_radix_sort.cpp
  job.cpp
  job_chunks.cpp
  job_device.cpp
  merge_sort.cpp
  radix_sort.cpp
  random.cpp
  recording.cpp
  reduce.cpp
  scan.cpp
  sequences.cpp
  skeletons.cpp
  sort_buffers.cpp)
target_link_libraries(ferry_algorithms PUBLIC ferry_runtime)

foreach(name for_each groups look_back merge_sort radix_sort radix_tiles reduce scan scan_tiles sort_buffers warp)
  ferry_embed(ferry_algorithms ${name}_skeleton kernels/${name}.cl)
endforeach()
