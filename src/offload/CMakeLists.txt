add_library(ferry_offload OBJECT early_opening.cpp meeting.cpp offer.cpp openmp_entries.cpp openmp_loop.cpp policies.cpp)
target_link_libraries(ferry_offload PUBLIC ferry_loops)
