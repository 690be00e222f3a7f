add_library(ferry_offload OBJECT offer.cpp openmp_loop.cpp openmp_teams.cpp policies.cpp)
target_link_libraries(ferry_offload PUBLIC ferry_loops)
