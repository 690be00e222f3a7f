#pragma once

// Prints a module as stand-alone OpenCL C or CUDA.

#include "frontend/clang/entry.hpp"
#include "module/compile_request.hpp"

namespace ferry::frontend {

struct translated_function {
  entry described;
  module::module code;  ///< made with local_passing::apart
};

/// OpenCL C or CUDA that needs nothing of Ferry. `known` are the file's kernels, for a message. Throws a rejection.
std::string translate(const module::compile_request& request, const std::vector<translated_function>& functions,
                      const std::vector<std::string>& known);

}  // namespace ferry::frontend
