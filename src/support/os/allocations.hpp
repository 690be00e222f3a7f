#pragma once

// Finds the bounds of the object that a raw pointer points into.

#include <cstdint>

#include "module/heap_interface.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// Null unless the executable uses Ferry's heap.
const heap::heap_functions* ferry_heap() noexcept;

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

}  // namespace ferry::runtime
