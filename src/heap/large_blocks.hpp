#pragma once

// Blocks of 64 KiB and more. Each lies in whole pages of its own, inside a slightly longer chunk from glibc:
//
//   | glibc's header ... | lead | data | slack | ... glibc's next header |
//                        ^ page          page  ^
//
// So glibc never touches the pages, and the runtime may close them. glibc still decides when to map, move and reuse.

#include <cstddef>

#include "heap/address_map.hpp"

namespace ferry::heap {

enum class contents : bool { any, zeros };

/// Null, with ENOMEM, if there is no memory. The alignment is a power of two.
void* allocate_large(std::size_t bytes, std::size_t alignment, contents wanted, const void* caller);

/// Notes whose the block is, and returns it. It may be null.
void* claim_large(void* data, const void* caller);

/// Calls `notify` once, when the program's blocks of 4 MiB or more first come to this many bytes.
void call_at_size(std::size_t bytes, void (*notify)() noexcept) noexcept;

void free_large(large_block& block);

/// Copies its first bytes, and frees it.
void move_out_of_large(large_block& block, void* to, std::size_t bytes);

/// Does the work of realloc, for a new size that is large too.
void* resize_large(large_block& block, std::size_t bytes);

/// Gives back the freed blocks that were kept for their device memory. False if there were none.
bool release_kept_blocks();

/// The block that malloc returned as this pointer, or null. It aborts for any other pointer into a large block
/// or a span.
large_block* large_from(const void* pointer);

}  // namespace ferry::heap
