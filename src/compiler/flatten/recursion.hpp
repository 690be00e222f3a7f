#pragma once

// Turns recursion into a loop over a stack of frames, since OpenCL has no recursion and Ferry follows pointers only
// within one function.
//
// Before: `f(x) { ...; y = f(z); use(x, y); }`
// After:  `enter: ...; xs[depth++] = x; x = z; goto enter;`
//         `resume: x = xs[--depth]; use(x, y); if (depth > 0) goto resume;`
//
// Each value that outlives a call has an array of its own, so a saved pointer still has known origins.

#include <llvm/IR/Function.h>

#include <string>
#include <vector>

#include "compiler/flatten/parameters.hpp"
#include "compiler/ir/optimizer.hpp"

namespace ferry::compiler {

/// A new function without recursion that does what `outer` calls, which is one of the heads. It has room for `depth`
/// frames. A deeper call spills them if it can, and otherwise fails.
llvm::Function* loop_over_frames(const std::vector<recursion_head>& heads, llvm::CallBase& outer, std::int64_t depth,
                                 optimizer& passes);

/// Whether the pointer is into an array of frames that it made.
bool is_in_frames(const llvm::Value& pointer);

}  // namespace ferry::compiler
