add_library(ferry_recorder OBJECT recording.cpp)
target_link_libraries(ferry_recorder PUBLIC ferry_runtime)
