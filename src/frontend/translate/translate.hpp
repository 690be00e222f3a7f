#pragma once

// Prints kernels and helpers as OpenCL C or CUDA that a person can read, and that needs nothing of Ferry. Each is
// lowered as if it were to run, so all languages come out as the same scalars and offsets. Then its names, loops and
// subscripts are put back.

#include "frontend/clang/opencl_builtins.hpp"
#include "frontend/translate/c_function.hpp"
#include "module/compile_request.hpp"

namespace ferry::frontend {

/// Its members throw rejections.
class translation {
 public:
  explicit translation(const module::compile_request& request)
      : request_(request), file_(request.task == module::compile_task::translate_to_cuda) {}

  /// The entry's module has been through keep_names. `launch_bounds` are the arguments of CUDA's attribute, if any.
  void add(llvm::Function& code, const entry& described, const compiler::loop_description& files,
           const opencl_builtins& builtins, const std::string& launch_bounds = "");

  /// `known` are the file's kernels, for a message.
  std::string finish(const std::vector<std::string>& known) const;

 private:
  const module::compile_request& request_;
  c_file file_;
  std::vector<module::parameter> parameters_;  ///< of all the functions
  std::string functions_;
};

}  // namespace ferry::frontend
