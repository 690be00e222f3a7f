#pragma once

// Each fills in the reply, or throws a rejection.

#include "module/compile_request.hpp"

namespace ferry::frontend {

void compile_opencl_c(const module::compile_request& request, module::compile_reply& reply);

/// C++ for OpenCL, CUDA C++ and plain C++.
void compile_cpp(const module::compile_request& request, module::compile_reply& reply);

void compile_generated_loop(const module::compile_request& request, module::compile_reply& reply);
void analyze_llvm_ir(const module::compile_request& request, module::compile_reply& reply);

}  // namespace ferry::frontend
