#pragma once

// The steps that all host code of Ferry's takes, whether Clang or the link step generates it.

#include <llvm/IR/Module.h>

namespace ferry::compiler {

/// Removes the `llvm.type.test` calls that the plugin had Clang emit, to learn the class of each virtual call. Only
/// whole-program optimisation would take them out, and no code can be generated for them.
void drop_type_tests(llvm::Module& host);

/// Notes the pointers that escape, and lists the globals and the loops. It comes after all optimisation, so that it
/// hinders none and sees only the calls that were not inlined.
void describe_host_code(llvm::Module& host);

}  // namespace ferry::compiler
