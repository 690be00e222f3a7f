add_library(ferry_module STATIC
  compile_request.cpp expression.cpp hash.cpp hazard.cpp module.cpp prelude.cpp signature.cpp validate.cpp)
target_link_libraries(ferry_module PUBLIC ferry_internal PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

ferry_embed(ferry_module c_prelude dialect/c.cl)
ferry_embed(ferry_module common_prelude dialect/common.cl)
ferry_embed(ferry_module cuda_prelude dialect/cuda.cl)
ferry_embed(ferry_module opencl_prelude dialect/opencl.cl)
