#pragma once

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// A copy of a host function whose ferry::vectors are not checked on each access, for use once the runtime has brought
/// them to the host. Null if there are no checks, or if the host may touch vectors that the device's copy does not.
llvm::Function* copy_without_access_checks(llvm::Function& on_host);

/// False if the host may touch vectors that the device's copy does not.
bool takes_devices_path(llvm::Function& on_host);

}  // namespace ferry::compiler
