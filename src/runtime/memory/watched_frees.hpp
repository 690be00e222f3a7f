#pragma once

// Without the heap, a resident container may free its storage while the pages are protected. The allocator would then
// fault on them with its own lock held, and perhaps with the block's, so they are opened before it gets them back.

#include <cstddef>
#include <cstdint>

namespace ferry::runtime {

/// Has the block at this address opened when it is freed. Returns false if there is no room to watch another address.
/// Watches are not counted, so one call of unwatch_free ends them all.
[[nodiscard]] bool watch_free(std::int64_t address) noexcept;
/// Returns false if it was not watched.
bool unwatch_free(std::int64_t address) noexcept;

// redirect_frees() points other libraries' calls of free and realloc at these two.
void free_watched(void* address) noexcept;
void* realloc_watched(void* address, std::size_t bytes) noexcept;

}  // namespace ferry::runtime
