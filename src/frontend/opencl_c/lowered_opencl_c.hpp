#pragma once

// Takes a kernel of OpenCL C the way of a C++ one. In each function, `source` has its includes and conditions resolved,
// and a failure is a rejection.

#include "frontend/clang/unit.hpp"
#include "frontend/translate/translate.hpp"
#include "module/module.hpp"
#include "module/signature.hpp"

namespace ferry::frontend {

/// A module for an OpenCL device, which the runtime can add checks and a timeout to. The device supplies the builtins.
module::module compile_guarded(const std::vector<std::string>& arguments, const source_text& source,
                               const module::signature& kernel);

/// A module for any device.
module::module compile_portable(const std::vector<std::string>& arguments, const source_text& source,
                                const module::signature& kernel);

void add_to_translation(const std::vector<std::string>& arguments, const source_text& source,
                        const module::signature& kernel, translation& translated);

}  // namespace ferry::frontend
