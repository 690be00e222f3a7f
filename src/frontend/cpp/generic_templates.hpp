#pragma once

// In C++ for OpenCL, `template <class T> void f(T* p)` takes the address space of its argument as a part of T, and then
// `T kept = *p;` is an error. With `__generic T*` it does not, which is what a C++ programmer expects.

#include "frontend/clang/unit.hpp"

namespace ferry::frontend {

/// The user's files that have such parameters, with `__generic` written into each.
std::vector<source_text> with_generic_templates(const clang::ASTContext& context);

}  // namespace ferry::frontend
