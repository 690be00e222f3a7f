add_library(ferry_recorder OBJECT access_tape.cpp recording.cpp)
target_link_libraries(ferry_recorder PUBLIC ferry_runtime)
