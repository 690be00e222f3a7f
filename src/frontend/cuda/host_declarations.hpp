#pragma once

// The bodies of host functions are skipped, but a declaration such as `cufftHandle plan;` may need a library too.

#include "frontend/clang/unit.hpp"

namespace ferry::frontend {

/// The user's files that have host declarations which did not compile, with spaces in the place of those. Device code
/// that needs one then fails in its turn.
std::vector<source_text> without_bad_host_declarations(const clang::ASTContext& context);

}  // namespace ferry::frontend
