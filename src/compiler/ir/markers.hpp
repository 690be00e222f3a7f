#pragma once

// Calls that stand in a device's copy for what a later pass will make of them.

#include <llvm/IR/Instructions.h>

#include <string>
#include <vector>

namespace ferry::compiler {

enum class marker : std::uint8_t {
  /// `(p, vtables...)` is `p`, which is known to point at one of these vtables. So it may be part of a larger object.
  dynamic_object,
  /// `(base, object, place)` is `base`, a virtual base of `object`, whose distance is at this place in its vtable.
  virtual_base,
  allocate,     ///< `(bytes, alignment)`
  deallocate,   ///< `(p)`
  size_of,      ///< `(p)` is how many bytes an allocation has
  counted,      ///< `(counts)` is `counts` if a shared_ptr must really change them, and otherwise null
  reads_count,  ///< `()` says that the body looks at a shared_ptr's count
  /// `(first, bytes, base, numbers...)` is the distance from an address on the host to its copy on the device.
  locate,
};

/// It takes any arguments.
llvm::CallInst* insert_marker(llvm::Instruction& before, marker kind, llvm::ArrayRef<llvm::Value*> arguments);
bool is_marker(const llvm::Value& value, marker kind);
std::vector<llvm::CallInst*> all_markers(llvm::Function& function, marker kind);

/// Ends the iteration before `at` if `condition` is true. The instruction starts a new block.
void fail_if(llvm::Value* condition, llvm::Instruction& at, const std::string& reason);
/// Reports a failure before `at`. Only an `unreachable` after it ends the iteration.
llvm::CallInst& insert_failure(llvm::Instruction& at, const std::string& reason);

/// Marks the loads of a copy of bytes, which may be those of a pointer.
inline constexpr llvm::StringLiteral copy_metadata = "ferry.copy";

}  // namespace ferry::compiler
