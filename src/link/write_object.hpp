// Makes the one object that the link step adds to the second link.
#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace ferry::link {

/// Optimises what the module's external symbols need, and writes that as position independent code.
void write_object(llvm::Module& code, const std::string& path);

}  // namespace ferry::link
