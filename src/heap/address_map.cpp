#include "heap/address_map.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "heap/wrappers/mappings.hpp"

namespace ferry::heap {

constinit decltype(regions) regions{};

namespace {

bool make_region(word index) {
  if (index >= regions.size()) return false;
  if (regions[index].load(std::memory_order_acquire) != nullptr) return true;

  const int error = errno;
  void* pages = map_zeros(nullptr, sizeof(region_tables), MAP_NORESERVE);
  if (pages != MAP_FAILED) {
    advise(pages, sizeof(region_tables), MADV_NOHUGEPAGE);  // They are written sparsely.
    region_tables* none = nullptr;
    if (!regions[index].compare_exchange_strong(none, static_cast<region_tables*>(pages))) {
      unmap(pages, sizeof(region_tables));
    }
  }
  errno = error;
  return pages != MAP_FAILED;
}

void set_owner(word begin, word end, large_block* block) {
  for (word stretch = round_up(begin, stretch_bytes); stretch < end;) {
    auto* slot = &tables_at(stretch)->owners[stretch % region_bytes / stretch_bytes];
    for (const word stop = std::min(end, round_up(stretch + 1, region_bytes)); stretch < stop;
         stretch += stretch_bytes) {
      (slot++)->store(block, std::memory_order_release);
    }
  }
}

}  // namespace

bool make_tables(word first, word last) {
  for (word index = first / region_bytes; index <= last / region_bytes; ++index) {
    if (!make_region(index)) return false;
  }
  return true;
}

large_block* enter_large(word begin, word end, word data, word data_end, void* chunk, block_kind kind) {
  if (!make_tables(begin, end)) return nullptr;
  const word stretch = round_up(begin, stretch_bytes);
  large_block& block = tables_at(stretch)->records[stretch % region_bytes / stretch_bytes];

  // `holds` is left as it is, since whoever added to it takes that away again. `block` is null already.
  constexpr auto relaxed = std::memory_order_relaxed;
  __atomic_store_n(&block.shared.begin, begin, __ATOMIC_RELAXED);
  __atomic_store_n(&block.shared.end, end, __ATOMIC_RELAXED);
  block.shared.has_escaped.store(false, relaxed);
  block.shared.is_programs.store(chunk == nullptr, relaxed);
  block.data.store(data, relaxed);
  block.data_end.store(data_end, relaxed);
  block.chunk = chunk;
  block.kind.store(kind, relaxed);
  block.is_open_for_good.store(false, relaxed);
  block.is_freed.store(kind != block_kind::single, relaxed);
  set_owner(begin, end, &block);
  return &block;
}

void remove_large(large_block& block) { set_owner(block.shared.begin, block.shared.end, nullptr); }

}  // namespace ferry::heap
