# It reaches MPI only through detail::cluster, which the user's program supplies, so libferry links none.
add_library(ferry_cluster OBJECT agreement.cpp decomposition.cpp distributed.cpp loop_plan.cpp loops.cpp whole_vectors.cpp)
target_link_libraries(ferry_cluster PUBLIC ferry_algorithms)
