#pragma once

#include <llvm/IR/Function.h>
#include <string_view>

namespace ferry::compiler {

/// Ends the refusals that this would cure.
inline constexpr std::string_view or_host_only = ", or wrap the body in ferry::host_only";

/// Refuses the calls and types, left after flattening, that no device has.
void check_support(llvm::Function& function);

}  // namespace ferry::compiler
