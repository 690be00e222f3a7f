#include "heap/large_blocks.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <span>

#include "heap/callers.hpp"
#include "heap/chunks.hpp"
#include "heap/glibc.hpp"
#include "heap/hooks.hpp"

namespace ferry::heap {
namespace {

constexpr word mebibyte = word{1} << 20;
/// The alignment that devices like.
constexpr word data_alignment = 256;
constexpr word least_slack = 64;
/// No sum of a size and an alignment up to this can overflow.
constexpr word largest_request = word{1} << 62;

word own_bytes(const large_block& block) { return block.shared.end - block.shared.begin; }

/// Arrays that all start at one offset in their pages compete for the same sets of the cache.
word next_lead(std::size_t bytes) {
  static constinit thread_local word turn = 0;
  const word choices = bytes < mebibyte / 4 ? 4 : 15;
  return data_alignment * (1 + turn++ % choices);
}

/// Where a block goes in its chunk.
struct block_layout {
  word bytes;
  word lead;
  word alignment;

  /// The chunk may start anywhere in a page, and the pages may start anywhere in a stride of the alignment.
  word chunk_bytes() const {
    const word page = page_bytes();
    // Whole pages would put all of glibc's headers in one set of the cache.
    constexpr word stagger = 64;
    return round_up(lead + bytes + least_slack, page) + std::max(alignment, page) + stagger;
  }
  word data_in(const void* chunk) const {
    return round_up(round_up(address_of(chunk), page_bytes()) + lead, alignment);
  }
};

/// The bytes of the blocks that are big enough to matter to the machine's memory, and the most that were in use at
/// once. Smaller ones are left out, so that threads that allocate them share no counter.
constexpr word smallest_counted = 4 * mebibyte;
constinit std::atomic<word> counted_bytes = 0;
constinit std::atomic<word> kept_bytes = 0;
constinit std::atomic<word> most_bytes_in_use = 0;

word counted(word bytes) { return bytes >= smallest_counted ? bytes : 0; }

word note_bytes_in_use(word more) {
  const word kept = kept_bytes;
  const word in_use = std::max<word>(counted_bytes, kept) - kept + more;
  word most = most_bytes_in_use;
  while (most < in_use && !most_bytes_in_use.compare_exchange_weak(most, in_use)) {
  }
  return std::max(most, in_use);
}

/// Null if there is no memory for the tables.
void* enter_block(void* chunk, const block_layout& layout) {
  const word page = page_bytes();
  const word data = layout.data_in(chunk);
  const word begin = data - layout.lead;
  const word end = round_up(data + layout.bytes + least_slack, page);
  if (enter_large(begin, end, data, data + layout.bytes, chunk) == nullptr) return nullptr;
  if (counted(end - begin) != 0) counted_bytes += end - begin;
  return pointer_to(data);
}

void stop_counting(const large_block& block) {
  if (counted(own_bytes(block)) != 0) counted_bytes -= own_bytes(block);
}

void release_block(large_block& block) {
  stop_counting(block);
  release_chunk(block);
}

/// Freed blocks whose pages may be closed, and which may still have device memory. Whoever empties a slot owns its
/// block. All blocks of one size lie in one run of slots.
class kept_blocks {
 public:
  void keep(large_block& block) {
    const word bytes = block.data_end - block.data;
    bytes_of_its_kind(block) += own_bytes(block);
    ++count_;
    for (;; release_oldest_of(run_for(bytes))) {
      for (slot& each : run_for(bytes)) {
        large_block* none = nullptr;
        if (each.block.load() != nullptr || !each.block.compare_exchange_strong(none, &block)) continue;
        each.bytes.store(bytes, std::memory_order_relaxed);
        each.turn.store(++turn_, std::memory_order_relaxed);
        while (uncounted_bytes_ > most_uncounted_bytes && release_oldest()) {
        }
        return;
      }
    }
  }

  /// One whose data has this size and alignment, or null. It is the lowest, so that each step of a program gives its
  /// kernels the same addresses, and they can be replayed.
  large_block* take(word bytes, word alignment) {
    const auto fits = [&](const large_block& block) {
      return block.data_end - block.data == bytes && (block.data & (alignment - 1)) == 0;
    };
    while (count_.load(std::memory_order_relaxed) != 0) {
      slot* place = nullptr;
      large_block* lowest = nullptr;
      for (slot& each : run_for(bytes)) {
        large_block* block = each.bytes.load(std::memory_order_relaxed) == bytes ? each.block.load() : nullptr;
        if (block == nullptr || !fits(*block) || (lowest != nullptr && lowest->data < block->data)) continue;
        place = &each;
        lowest = block;
      }
      if (place == nullptr) break;
      if (!take_from(*place, lowest)) continue;
      if (fits(*lowest)) return lowest;
      release_block(*lowest);  // The record went to another block between the look and the taking.
    }
    return nullptr;
  }

  /// False if there is none.
  bool release_oldest() { return release_oldest_of(slots_); }

  /// Keeping blocks may double the program's peak, but adds at most an eighth of the machine's memory to it.
  void make_room(word bytes) {
    const word peak = note_bytes_in_use(bytes);
    if (kept_bytes == 0) return;
    const word allowed = peak + std::min<word>(peak + 256 * mebibyte, sysconf(_SC_PHYS_PAGES) * page_bytes() / 8);
    while (kept_bytes != 0 && counted_bytes + bytes > allowed && release_oldest()) {
    }
  }

 private:
  struct slot {
    std::atomic<large_block*> block = nullptr;
    std::atomic<word> bytes = 0;  ///< only a hint
    std::atomic<word> turn = 0;
  };

  static constexpr word most_uncounted_bytes = 256 * mebibyte;
  static constexpr int bits_of_hash = 10;
  static constexpr std::size_t run_length = 64;

  std::span<slot> run_for(word bytes) {
    return std::span(slots_).subspan(bytes * 0x9e3779b97f4a7c15 >> (64 - bits_of_hash), run_length);
  }

  std::atomic<word>& bytes_of_its_kind(const large_block& block) {
    return counted(own_bytes(block)) != 0 ? kept_bytes : uncounted_bytes_;
  }

  bool release_oldest_of(std::span<slot> some) {
    slot* oldest = nullptr;
    for (slot& each : some) {
      if (each.block.load() != nullptr && (oldest == nullptr || each.turn < oldest->turn)) oldest = &each;
    }
    if (oldest == nullptr) return false;
    large_block* block = oldest->block;
    if (block != nullptr && take_from(*oldest, block)) release_block(*block);
    return true;
  }

  bool take_from(slot& from, large_block* block) {
    if (!from.block.compare_exchange_strong(block, nullptr)) return false;
    bytes_of_its_kind(*block) -= own_bytes(*block);
    --count_;
    return true;
  }

  std::array<slot, (1 << bits_of_hash) + run_length> slots_{};
  std::atomic<word> uncounted_bytes_ = 0;
  std::atomic<word> count_ = 0;
  std::atomic<word> turn_ = 0;
};

constinit kept_blocks kept;

constinit std::atomic<void (*)() noexcept> size_watcher = nullptr;
constinit std::atomic<word> watched_size = 0;

void tell_size_watcher() {
  if (size_watcher.load(std::memory_order_relaxed) == nullptr || counted_bytes < watched_size) return;
  if (const auto notify = size_watcher.exchange(nullptr)) {
    const int error = errno;
    notify();
    errno = error;
  }
}

void* no_memory() {
  errno = ENOMEM;
  return nullptr;
}

/// glibc gives the top of its heap back once twice the largest block that it has unmapped is free there. With blocks
/// under a few MiB that is often, and each page then faults in again. Freeing one such block raises the bar, unless the
/// user has set glibc's thresholds.
void trim_less_often() {
  static constinit std::atomic<bool> is_done = false;
  if (is_done.load(std::memory_order_relaxed) || is_done.exchange(true)) return;
  const int error = errno;
  glibc::release(glibc::allocate(2 * mebibyte));
  errno = error;
}

void* allocate_fresh(word bytes, word alignment, contents wanted) {
  trim_less_often();
  const word lead = alignment <= data_alignment ? next_lead(bytes) : std::min(alignment, page_bytes());
  const block_layout layout{bytes, lead, alignment};
  if (counted(bytes) != 0) kept.make_room(bytes);
  do {
    const word chunk_bytes = layout.chunk_bytes();
    void* chunk = wanted == contents::zeros ? glibc::allocate_zeros(1, chunk_bytes) : glibc::allocate(chunk_bytes);
    if (chunk == nullptr) continue;
    // Zeros are often a table of which little is ever touched.
    if (bytes >= smallest_with_huge_pages && wanted == contents::any) ask_for_huge_pages(chunk);
    if (void* data = enter_block(chunk, layout)) return data;
    glibc::release(chunk);
  } while (release_kept_blocks());
  return no_memory();
}

void* move_block(large_block& block, word bytes) {
  const word old_bytes = block.data_end - block.data;
  // With room to spare, a block that grows by small steps is not copied at each.
  const word roomy = bytes > old_bytes ? std::max(bytes, old_bytes + old_bytes / 8) : bytes;
  void* moved = allocate_fresh(roomy, glibc::alignment, contents::any);
  if (moved == nullptr) return nullptr;
  large_at(address_of(moved))->data_end = address_of(moved) + bytes;
  move_out_of_large(block, moved, std::min(bytes, old_bytes));
  return moved;
}

/// Lets glibc grow the chunk where it lies, or move its pages.
void* resize_chunk(large_block& block, word bytes) {
  void* const old_chunk = block.chunk;
  const word begin = block.shared.begin, end = block.shared.end, data = block.data, data_end = block.data_end;
  const word offset = data - address_of(old_chunk);
  const block_layout layout{bytes, data - begin, glibc::alignment};

  stop_counting(block);
  remove_large(block);
  void* chunk = glibc::resize(old_chunk, layout.chunk_bytes());
  if (chunk == nullptr) {
    enter_large(begin, end, data, data_end, old_chunk);
    counted_bytes += counted(end - begin);
    return no_memory();
  }
  const word kept_data = std::min(bytes, data_end - data);
  std::byte* const now = static_cast<std::byte*>(chunk) + offset;
  void* moved = enter_block(chunk, layout);
  if (moved == nullptr) moved = chunk;  // It is then a block of glibc's, with unknown bounds.
  if (moved != now) std::memmove(moved, now, kept_data);
  if (bytes >= smallest_with_huge_pages && data_end - data < smallest_with_huge_pages) ask_for_huge_pages(chunk);
  return moved;
}

}  // namespace

void* allocate_large(std::size_t bytes, std::size_t alignment, contents wanted, const void* caller) {
  if (bytes > largest_request || alignment > largest_request) return no_memory();
  // A library may hand fresh memory to the kernel by a way that has no wrapper.
  if (large_block* block = owner_for(caller) == owner::program ? kept.take(bytes, alignment) : nullptr) {
    if (wanted == contents::any) {
      block->is_freed = false;
      return claim_large(pointer_to(block->data), caller);
    }
    release_block(*block);
  }
  void* data = claim_large(allocate_fresh(bytes, alignment, wanted), caller);
  if (counted(bytes) != 0 && owner_for(caller) == owner::program) tell_size_watcher();
  return data;
}

void call_at_size(std::size_t bytes, void (*notify)() noexcept) noexcept {
  watched_size = bytes;
  size_watcher = notify;
}

void* claim_large(void* data, const void* caller) {
  // A library that Ferry built is part of the program, though its small blocks lie with those of other libraries.
  const bool is_programs = owner_for(caller) == owner::program ||
                           (library_scopes == 0 && !is_in_executable(caller) && is_in_program(caller));
  if (large_block* block = large_at(address_of(data)))
    block->shared.is_programs.store(is_programs, std::memory_order_relaxed);
  return data;
}

void free_large(large_block& block) {
  if (block.shared.block.load() != nullptr) call_hook(&runtime_hooks::discard, block.shared);
  if (block.shared.block.load() != nullptr && !block.shared.has_escaped) {
    block.is_freed = true;
    kept.keep(block);
  } else {
    release_block(block);
  }
}

void move_out_of_large(large_block& block, void* to, std::size_t bytes) {
  {
    held_memory held(nullptr);
    held.add(block.data, bytes, access::reads);
    std::memcpy(to, pointer_to(block.data), bytes);
  }
  free_large(block);
}

void* resize_large(large_block& block, std::size_t bytes) {
  if (bytes > largest_request) return no_memory();

  const word room = block.shared.end - least_slack - block.data;
  if (bytes <= room && bytes >= room - room / 8 - page_bytes()) {
    block.data_end.store(block.data + bytes, std::memory_order_relaxed);
    return pointer_to(block.data);
  }
  const bool is_padded = block.shared.begin != round_up(address_of(block.chunk), page_bytes());
  block.is_freed = true;  // so that no new keeper of mappings finds it
  const bool must_stay = are_mappings_kept() || block.shared.block.load() != nullptr || block.shared.has_escaped;
  if (!must_stay && !is_padded) return resize_chunk(block, bytes);
  block.is_freed = false;
  return move_block(block, bytes);
}

bool release_kept_blocks() {
  bool had_any = false;
  while (kept.release_oldest()) had_any = true;
  return had_any;
}

large_block* large_from(const void* pointer) {
  large_block* block = large_at(address_of(pointer));
  if (block == nullptr) return nullptr;
  if (block->kind != block_kind::single) fail("a block was freed twice, or ", not_allocated);
  if (block->data != address_of(pointer) || block->chunk == nullptr) fail(not_allocated);
  if (block->is_freed) fail(freed_twice);
  return block;
}

}  // namespace ferry::heap
