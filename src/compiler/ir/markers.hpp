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
  // An iteration has a stack in the spill memory, which all share. `top` is the place of its last frame, or zero.
  spill_push,   ///< `(top, words)` is the place of a new frame, or zero if there is no room
  spill_pop,    ///< `(top, words)` is the place of the frame before
  spill_store,  ///< `(place, word)`
  spill_load,   ///< `(place)`
  /// `()` is what a thread_local variable holds when the iteration starts, which a device cannot know.
  threads_value,
};

/// It takes any arguments.
llvm::CallInst* insert_marker(llvm::Instruction& before, marker kind, llvm::ArrayRef<llvm::Value*> arguments);
bool is_marker(const llvm::Value& value, marker kind);
/// The dialect's macro that takes the same arguments, if the value is a marker that has one.
const char* macro_for(const llvm::Value& value);
std::vector<llvm::CallInst*> all_markers(llvm::Function& function, marker kind);

/// Marks the loads of a copy of bytes, which may be those of a pointer.
inline constexpr llvm::StringLiteral copy_metadata = "ferry.copy";

}  // namespace ferry::compiler
