#pragma once

// Without the heap, a resident container may free its storage while the pages are protected. The allocator would then
// fault on them with its own lock held, and perhaps with the block's, so they are opened before it gets them back.

#include <cstddef>
#include <cstdint>

namespace ferry::runtime {

/// False if there is no room to watch another allocation.
[[nodiscard]] bool watch_free(std::int64_t address) noexcept;
/// False if it was not watched.
bool unwatch_free(std::int64_t address) noexcept;

/// For other libraries' calls.
void free_watched(void* address) noexcept;
void* realloc_watched(void* address, std::size_t bytes) noexcept;

}  // namespace ferry::runtime
