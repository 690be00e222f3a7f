#pragma once

// Makes the faster copy of a loop's host code, in which ferry::vector does not check where its elements are.

#include <llvm/IR/Function.h>

namespace ferry::compiler {

/// A copy of a host function whose ferry::vectors are not checked on each access, for use once the runtime has brought
/// them to the host. Null if there are no checks, or if the host may touch vectors that the device's copy does not.
llvm::Function* copy_without_access_checks(llvm::Function& on_host);

/// Whether the host runs only code that the device's copy has too, and so touches no other vectors. It does not if the
/// body may throw, or asks `ferry::on_device()`.
bool takes_devices_path(llvm::Function& on_host);

}  // namespace ferry::compiler
