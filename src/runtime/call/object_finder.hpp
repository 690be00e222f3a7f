#pragma once

// Says what a word points to, for millions of words, any of which may be no pointer at all.

#include <optional>
#include <unordered_map>
#include <vector>

#include "runtime/memory/storage.hpp"
#include "support/os/allocations.hpp"
#include "support/os/loaded_images.hpp"

namespace ferry::runtime {

class object_finder {
 public:
  struct object {
    byte_range bytes;       ///< all can be read; empty if the address cannot
    bool is_whole = false;  ///< these are one allocation or global, and not a stack, a segment or a page
    bool is_known = true;   ///< if not, they are just the page
    storage* vector = nullptr;
  };

  /// `vectors` are sorted by their addresses.
  explicit object_finder(std::vector<std::pair<byte_range, storage*>> vectors) : vectors_(std::move(vectors)) {}

  object find(std::int64_t address);
  /// Whether it is in the program's own allocations, its executable, or this thread's stack.
  bool is_programs(std::int64_t address);

 private:
  object find_slowly(std::int64_t address);

  const std::vector<std::pair<byte_range, storage*>> vectors_;
  const heap::heap_functions* const heap_ = ferry_heap();
  std::optional<loaded_image> executable_;
  std::unordered_map<std::int64_t, object> by_page_;  ///< where there is no allocation
};

/// Reads words in a way that cannot fault, for memory that may be gone.
class page_copies {
 public:
  std::int64_t word_at(std::int64_t address);

 private:
  byte_range pages_;
  std::vector<std::byte> copy_;
};

}  // namespace ferry::runtime
