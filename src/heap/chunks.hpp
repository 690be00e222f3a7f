#pragma once

// What large blocks and spans share: each is whole pages inside a chunk from glibc.

#include "heap/address_map.hpp"

namespace ferry::heap {

/// A huge page that is half used wastes little of a chunk of this size.
inline constexpr word smallest_with_huge_pages = word{16} << 20;

word page_bytes();

void ask_for_huge_pages(void* chunk);

/// Takes a freed block from the runtime and from the tables, and hands it to glibc. That waits while mappings are kept.
void release_chunk(large_block& block);

void count_mappings_kept(int change) noexcept;

/// Call it after marking a block as freed. Whoever starts to keep mappings later cannot find that block.
bool are_mappings_kept();

}  // namespace ferry::heap
