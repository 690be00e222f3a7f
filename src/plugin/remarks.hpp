#pragma once

// Says at build time why an offered loop stays on the host.

#include <llvm/Support/WithColor.h>

#include <string_view>

#include "compiler/ir/layout.hpp"

namespace ferry::compiler {

/// In Clang's form, so that editors find the line. It is none of Clang's diagnostics: those of a pass are errors or
/// warnings, which `-Werror` would turn against the build.
inline void remark_on_host_loop(const expression_place& where, std::string_view reason) {
  const auto& [file, line, column] = where;
  const std::string prefix = line != 0 ? file + ':' + std::to_string(line) + ':' + std::to_string(column) : "";
  llvm::WithColor::remark(llvm::errs(), prefix) << "ferry: the loop stays on the host: " << reason << '\n';
}

}  // namespace ferry::compiler
