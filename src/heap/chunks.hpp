#pragma once

// What large blocks and spans share: each is whole pages inside a chunk from glibc.

#include "heap/address_map.hpp"

namespace ferry::heap {

/// A huge page that is half used wastes little of a chunk of this size.
inline constexpr word smallest_with_huge_pages = word{16} << 20;

word page_bytes();

void ask_for_huge_pages(void* chunk);

/// Whether others have done something to the pages that fresh ones undo: the runtime's many small mappings, or a
/// network card's registration.
bool needs_fresh_pages(const large_block& block);

/// Takes a freed block from the runtime and from the tables, and hands it to glibc.
void release_chunk(large_block& block, bool with_fresh_pages);

}  // namespace ferry::heap
