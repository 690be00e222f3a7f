#pragma once

#include <optional>
#include <string>

namespace llvm {
class CallBase;
}

namespace ferry::compiler {

/// If this calls a function of <cmath> that the dialect has, or LLVM's intrinsic for one: its name there.
std::optional<std::string> math_function(const llvm::CallBase& call);

}  // namespace ferry::compiler
