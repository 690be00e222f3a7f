#pragma once

#include <optional>
#include <string>

#include "frontend/clang/generated_code.hpp"
#include "frontend/clang/unit.hpp"

namespace ferry::frontend {

/// Takes the builtins of OpenCL C from the library of C++ for OpenCL, for a device that has none. C cannot include that
/// library, so each builtin gets a wrapper in a second unit, which is linked to the user's.
class library_builtins {
 public:
  /// As a builtin_definer.
  std::optional<std::string> define(generated_code& code, const clang::FunctionDecl& builtin,
                                    const std::string& symbol);

  void link(llvm::Module& module) const;

 private:
  std::string wrappers_;
};

}  // namespace ferry::frontend
