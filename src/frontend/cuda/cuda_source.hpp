#pragma once

// Has Clang read CUDA C++ as plain C++, with a library in the place of the toolkit.

#include <memory>

#include "frontend/clang/unit.hpp"

namespace ferry::frontend {

/// The bodies of host functions will be skipped. `macros` are the user's, and `edited` stand for files of theirs.
std::unique_ptr<unit> open_cuda(std::vector<std::string> arguments, const source_text& main, const source_text& macros,
                                std::vector<source_text> edited);

}  // namespace ferry::frontend
