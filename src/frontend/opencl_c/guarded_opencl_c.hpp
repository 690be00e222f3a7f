#pragma once

#include "frontend/clang/unit.hpp"
#include "module/module.hpp"
#include "module/signature.hpp"

namespace ferry::frontend {

/// Takes a kernel of OpenCL C the way of a C++ one, to a module that the runtime can add checks and a timeout to.
/// `source` has its includes and conditions resolved. Throws a rejection.
module::module compile_guarded(const std::vector<std::string>& arguments, const source_text& source,
                               const module::signature& kernel);

}  // namespace ferry::frontend
