add_library(ferry_module STATIC expression.cpp hazard.cpp module.cpp)
target_link_libraries(ferry_module PUBLIC ferry_internal PRIVATE nlohmann_json::nlohmann_json)
