#include "heap/hooks.hpp"

#include <unistd.h>

#include <algorithm>

namespace ferry::heap {

constinit std::atomic<const runtime_hooks*> attached_hooks = nullptr;
constinit thread_local bool is_in_hook = false;

namespace {

constinit std::atomic<bool> has_used_asynchronous_io = false;
constinit std::atomic<bool> has_registering_library = false;

/// Nothing is mapped below this, and many arguments that are taken for pointers are small numbers.
constexpr word lowest_address = 4096;

bool has_hooks() { return attached_hooks.load() != nullptr; }

}  // namespace

bool attach_hooks(const runtime_hooks* hooks) noexcept {
  add_runtime_library(reinterpret_cast<const void*>(hooks->hold));
  const runtime_hooks* none = nullptr;
  return attached_hooks.compare_exchange_strong(none, hooks);
}

bool is_ferrys_own_call(const void* caller) { return is_in_hook || is_in_runtime(caller); }

void held_memory::add(word start, std::size_t bytes, access kind) {
  if (!is_needed_ || bytes == 0 || start < lowest_address) return;
  large_block* block = closable_at(start);
  // Programs often promise more room than there is, as in read(file, buffer, SSIZE_MAX).
  const word end = block != nullptr && block->chunk != nullptr ? block->shared.end : word{1} << 62;
  if (start < end) hold(block, start, std::min(bytes, end - start), kind);
}

void held_memory::add_if_large(word start, std::size_t most_bytes, access kind) {
  large_block* block = is_needed_ ? closable_at(start) : nullptr;
  if (block != nullptr && most_bytes != 0) hold(block, start, std::min(most_bytes, block->shared.end - start), kind);
}

void held_memory::hold(large_block* block, word start, std::size_t bytes, access kind) {
  // A block's count keeps all of it open, so the rows of one span need no entry each.
  const auto is_same = [&](const entry& each) { return each.block == block; };
  const bool is_counted = block != nullptr && std::any_of(entries_.begin(), entries_.begin() + count_, is_same);
  if (!is_counted && count_ == entries_.size()) return escape(start);
  if (!is_counted && block != nullptr) ++block->shared.holds;
  void* token =
      has_hooks() ? call_hook(&runtime_hooks::hold, pointer_to(start), bytes, kind == access::writes) : nullptr;
  if (is_counted) {
    if (token != nullptr) call_hook(&runtime_hooks::release, token);
  } else if (block != nullptr || token != nullptr) {
    entries_[count_++] = {block, token};
  }
}

void held_memory::release() {
  while (count_ != 0) {
    const entry& last = entries_[--count_];
    if (last.token != nullptr) call_hook(&runtime_hooks::release, last.token);
    if (last.block != nullptr) --last.block->shared.holds;
  }
}

void escape_large(large_block& block, word address) {
  if (block.is_open_for_good.load(std::memory_order_acquire) || is_in_hook) return;
  block.shared.has_escaped = true;
  if (has_hooks()) call_hook(&runtime_hooks::escape, pointer_to(address));
  block.is_open_for_good = true;
}

void escape(word address) {
  if (large_block* block = closable_at(address)) return escape_large(*block, address);
  if (address >= lowest_address && has_hooks() && !is_in_hook) call_hook(&runtime_hooks::escape, pointer_to(address));
}

void escape_for_reading(word start, std::size_t most_bytes) {
  large_block* block = closable_at(start);
  if (block == nullptr) return;
  block->shared.has_escaped = true;
  held_memory(nullptr).add_if_large(start, most_bytes, access::reads);
}

void escape_range(word start, std::size_t bytes) {
  constexpr word limit = word{1} << address_bits;
  if (bytes == 0 || start >= limit) return;
  const word end = start + std::min(bytes, limit - start);
  escape(start);
  for (word address = round_up(start, stretch_bytes); address < end;) {
    const bool has_tables = tables_at(address) != nullptr;
    if (has_tables) escape_if_large(address);
    address = round_up(address + 1, has_tables ? stretch_bytes : region_bytes);
  }
  escape(end - 1);
}

bool may_cache_registrations() {
  static constinit std::atomic<bool> has_looked = false;
  if (!has_looked) {
    // Such a library may be linked statically, or be called from one that the wrappers do not know.
    const int error = errno;
    for (const char* device :
         {"/dev/infiniband", "/dev/cxi0", "/dev/hfi1_0", "/dev/gdrdrv", "/dev/knem", "/dev/xpmem"}) {
      if (::access(device, F_OK) == 0) note_registering_library();
    }
    errno = error;
    has_looked = true;
  }
  return has_registering_library;
}

void note_registering_library() {
  if (!has_registering_library) has_registering_library = true;
}

void note_asynchronous_io() {
  static constinit std::atomic<bool> has_told = false;
  if (has_told) return;
  has_used_asynchronous_io = true;
  if (!has_hooks()) return;
  call_hook(&runtime_hooks::escape_all);
  has_told = true;
}

bool has_asynchronous_io() noexcept { return has_used_asynchronous_io; }

}  // namespace ferry::heap
