#pragma once

// A device has no addresses of code. So an indirect call becomes a call of a *dispatcher*, which compares the host's
// address with those of the targets that the module has, and calls one of them directly.
//
// Before: `shape->area()`                  After: `dispatch(vtable of shape, shape)`
//         `f(x)`                                  `dispatch(f, x)`
//
// All calls of one virtual function share a dispatcher. A tree that calls it again is then one recursive function, in
// which each override stands once.

#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

#include <functional>
#include <string>

namespace ferry::compiler {

/// Null unless it is the test by which Clang names the class of a virtual call.
llvm::Metadata* class_tested_by(const llvm::Value& at);

/// Replaces each indirect call by one of a dispatcher, which is only declared. It also marks the steps to virtual
/// bases.
void replace_indirect_calls(llvm::Function& function, llvm::StringRef hosts_name);

bool is_dispatcher(const llvm::Function& function);

/// Says why a function cannot run on a device, or nothing if it can.
using objector = std::function<std::string(llvm::Function&)>;

/// A new function that does the work of a declared dispatcher. The target of a function pointer is only a guess from
/// its type, so one that `objection_to` speaks against fails when it is called, and does not refuse the loop.
llvm::Function* define_dispatcher(llvm::Function& declared, const objector& objection_to);

/// Calls the target directly, if the address is a constant by now. Returns whether it is.
bool fold_dispatch(llvm::CallBase& call);

}  // namespace ferry::compiler
