add_library(ferry_recorder OBJECT
  accesses.cpp
  describe.cpp
  interpreted_run.cpp
  interpreter.cpp
  lanes.cpp
  printer.cpp
  recording.cpp)
target_link_libraries(ferry_recorder PUBLIC ferry_runtime)
