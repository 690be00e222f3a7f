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
  ends_owner,   ///< `(p)` says that the shared_ptr or weak_ptr there is destroyed
  // A segment is a run of the host's addresses that lie together on the device. `table` is a buffer's number.
  find_segment,      ///< `(address, table, writes)` is the number of its segment, or zero
  segment_distance,  ///< `(segment, table)` is the distance from its addresses to their copy
  /// `(segment, address, offset, bytes, pointer, table, writes, buffer, site)` is 1 if the address's segment also has
  /// these bytes, and otherwise 0.
  segment_holds,
  rejoin,  ///< `()` stands where all the ways round a recursion meet
  // An iteration has a stack in the spill memory, which all share. `top` is the place of its last frame, or zero.
  spill_push,   ///< `(top, words)` is the place of a new frame, or zero if there is no room
  spill_pop,    ///< `(top, words)` is the place of the frame before
  spill_store,  ///< `(place, word)`
  spill_load,   ///< `(place)`
  /// `(variable, word)` is what a thread_local variable holds when the iteration starts, which a device cannot know.
  threads_value,
  keep,  ///< `(value)` keeps what is stored to a thread_local from being dropped before it is checked
};

/// It takes any arguments.
llvm::CallInst* insert_marker(llvm::Instruction& before, marker kind, llvm::ArrayRef<llvm::Value*> arguments);
bool is_marker(const llvm::Value& value, marker kind);
/// The dialect's macro that takes the same arguments, if the value is a marker that has one. An argument of 32 bits is
/// a constant, which the macro gets as bare digits.
const char* macro_for(const llvm::Value& value);
std::vector<llvm::CallInst*> all_markers(llvm::Function& function, marker kind);

/// Where an object is the iteration's own, the markers about it would only keep it in memory. Returns whether there
/// were any.
bool drop_markers_of_locals(llvm::Function& function);

/// Marks the loads of a copy of bytes, which may be those of a pointer.
inline constexpr llvm::StringLiteral copy_metadata = "ferry.copy";

}  // namespace ferry::compiler
