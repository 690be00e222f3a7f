#pragma once

// Finds the bounds of the object that a raw pointer points into.

#include <cstdint>

#include "module/heap_interface.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// Null unless the executable uses Ferry's heap.
const heap::heap_functions* ferry_heap() noexcept;

/// While it lives, nothing that this thread allocates lies in a span, where a driver could come to fault on it.
/// Libraries would otherwise get such memory through the executable's copies of std::string's methods.
class library_scope {
 public:
  library_scope() noexcept { count(1); }
  library_scope(const library_scope&) = delete;
  library_scope& operator=(const library_scope&) = delete;
  ~library_scope() { count(-1); }

 private:
  static void count(int change) noexcept {
    if (const heap::heap_functions* heap = ferry_heap()) heap->count_library_scope(change);
  }
};

/// While it lives, a pointer that dangles into any allocation can be read through, whichever thread frees that.
class allocations_kept_mapped {
 public:
  allocations_kept_mapped() noexcept { count(1); }
  allocations_kept_mapped(const allocations_kept_mapped&) = delete;
  allocations_kept_mapped& operator=(const allocations_kept_mapped&) = delete;
  ~allocations_kept_mapped() { count(-1); }

 private:
  static void count(int change) noexcept {
    if (const heap::heap_functions* heap = ferry_heap()) heap->count_mappings_kept(change);
  }
};

struct object_bounds {
  enum class kind : std::uint8_t {
    unknown,
    object,   ///< one allocation or one global
    segment,  ///< a stack or a library's data, which also holds other objects
  };

  kind found = kind::unknown;
  byte_range addresses;  ///< all are mapped
  heap::large_allocation* large = nullptr;
};

object_bounds bounds_of(const void* pointer);

/// Whether the program is known to have moved a pointer out of its array, as in `data - first`.
inline bool has_shifted_pointers() { return ferry_heap() != nullptr && ferry_heap()->has_shifted_pointers(); }

}  // namespace ferry::runtime
