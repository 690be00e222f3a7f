add_library(ferry_algorithms OBJECT for_each.cpp groups.cpp reduce.cpp)
target_link_libraries(ferry_algorithms PUBLIC ferry_runtime)

ferry_embed(ferry_algorithms for_each_skeleton kernels/for_each.cl)
ferry_embed(ferry_algorithms groups_skeleton kernels/groups.cl)
ferry_embed(ferry_algorithms reduce_skeleton kernels/reduce.cl)
