#pragma once

// Says at build time why a loop of an unchanged program does not go to a device.

#include <llvm/Support/WithColor.h>

#include <set>
#include <string>
#include <utility>

#include "compiler/ir/layout.hpp"

namespace ferry::compiler {

/// In Clang's form, so that editors find the line. It is none of Clang's diagnostics: those of a pass are errors or
/// warnings, which `-Werror` would turn against the build.
inline void remark(const expression_place& where, const std::string& text) {
  // A template's instances share a line, and so do the loops of one algorithm.
  static std::set<std::pair<expression_place, std::string>> given;
  if (!given.emplace(where, text).second) return;
  const auto& [file, line, column] = where;
  const std::string prefix = line != 0 ? file + ':' + std::to_string(line) + ':' + std::to_string(column) : "";
  llvm::WithColor::remark(llvm::errs(), prefix) << "ferry: " << text << '\n';
}

}  // namespace ferry::compiler
