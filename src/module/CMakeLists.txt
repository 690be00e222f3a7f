add_library(ferry_dialect STATIC)
ferry_embed(ferry_dialect c_prelude dialect/c.cl)
ferry_embed(ferry_dialect common_prelude dialect/common.cl)
ferry_embed(ferry_dialect cuda_prelude dialect/cuda.cl)
ferry_embed(ferry_dialect opencl_prelude dialect/opencl.cl)

function(add_module_library name)
  add_library(${name} STATIC
    compile_request.cpp dump.cpp expression.cpp hash.cpp hooks.cpp linear_bounds.cpp module.cpp most_steps.cpp
    nest.cpp prelude.cpp signature.cpp validate.cpp)
  target_link_libraries(${name} PUBLIC ferry_internal ${ARGN} PRIVATE ferry_dialect fmt::fmt nlohmann_json::nlohmann_json)
endfunction()

# The compiler can have no sanitizers, so then the runtime needs a copy of its own.
add_module_library(ferry_module)
if(FERRY_SANITIZE)
  add_module_library(ferry_runtime_module ferry_sanitizers)
else()
  add_library(ferry_runtime_module ALIAS ferry_module)
endif()

# A release names its Clang from the installation's folder.
set(clang ${FERRY_CLANG})
if(FERRY_RELEASE)
  set(clang lib/ferry/toolchain/bin/clang++)
endif()
add_library(ferry_toolchain STATIC toolchain.cpp)
target_compile_definitions(ferry_toolchain PRIVATE FERRY_CLANG="${clang}")
target_link_libraries(ferry_toolchain PUBLIC ferry_internal)
