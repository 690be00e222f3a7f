// What the runtime calls, and what the plugin has programs call.

#include "heap/activation.hpp"
#include "heap/callers.hpp"
#include "heap/chunks.hpp"
#include "heap/globals.hpp"
#include "heap/hooks.hpp"
#include "heap/large_blocks.hpp"
#include "heap/medium_blocks.hpp"
#include "heap/segments.hpp"
#include "heap/wrappers/environment.hpp"
#include "heap/wrappers/signals.hpp"

namespace ferry::heap {
namespace {

allocation find_allocation(const void* pointer) noexcept {
  const word address = address_of(pointer);
  large_block* block = large_at(address);
  if (block == nullptr) return global_at(address);
  if (block->is_freed) return {};
  const block_kind kind = block->kind;
  if (kind == block_kind::libraries_span) return block_in_span(*block, address);

  // A coroutine's stack cannot be closed, since the fault could not be handled on it.
  const word begin = __atomic_load_n(&block->shared.begin, __ATOMIC_RELAXED);
  const word end = __atomic_load_n(&block->shared.end, __ATOMIC_RELAXED);
  if (address_of(__builtin_frame_address(0)) - begin < end - begin) escape_large(*block, address);
  if (kind == block_kind::single) return {block->data, block->data_end, &block->shared};
  const allocation found = block_in_span(*block, address);
  return {found.begin, found.end, nullptr, found.end != 0 ? &block->shared : nullptr};
}

allocation find_segment(const void* pointer) noexcept {
  const address_range found = segment_at(address_of(pointer));
  return {found.begin, found.end};
}

large_allocation* find_span(const void* pointer) noexcept {
  large_block* block = large_at(address_of(pointer));
  return block != nullptr && block->kind == block_kind::programs_span && !block->is_freed ? &block->shared : nullptr;
}

void count_library_scope(int change) noexcept { library_scopes += change; }

constinit std::atomic<bool> has_seen_shift = false;

bool has_shifted_pointers() noexcept { return has_seen_shift.load(std::memory_order_relaxed); }

constexpr heap_functions functions{find_allocation,     attach_hooks, watch_faults,     handled_signals,
                                   has_asynchronous_io, find_segment, find_span,        count_library_scope,
                                   count_mappings_kept, call_at_size, hold_environment, release_environment,
                                   has_shifted_pointers};

}  // namespace
}  // namespace ferry::heap

using namespace ferry::heap;

#define FERRY_ENTRY extern "C" [[gnu::visibility("default")]]

FERRY_ENTRY const heap_functions* ferry_heap_1() noexcept {
  return activation_now() == activation::active ? &functions : nullptr;
}

FERRY_ENTRY void ferry_register_globals(const void* begin, const void* end) noexcept {
  if (activation_now() != activation::active) return;
  register_globals({static_cast<const global_entry*>(begin), static_cast<const global_entry*>(end)});
}

FERRY_ENTRY void ferry_unregister_globals(const void* begin) noexcept {
  unregister_globals(static_cast<const global_entry*>(begin));
}

FERRY_ENTRY void ferry_note_escape(const void* pointer) noexcept { escape(address_of(pointer)); }

FERRY_ENTRY void ferry_note_escape_to(const void* function, const void* pointer) noexcept {
  if (!is_in_executable(function)) escape(address_of(pointer));
}

FERRY_ENTRY void ferry_note_shift(const void* from, const void* to) noexcept {
  if (has_shifted_pointers()) return;
  // A stack's pointer comes here at each pop, and an allocation is found soonest from its start.
  static constinit thread_local word last_start = 0;
  allocation found = find_allocation(pointer_to(last_start));
  if (address_of(from) < found.begin || address_of(from) >= found.end) found = find_allocation(from);
  last_start = found.begin;
  if (address_of(to) + widest_element < found.begin) has_seen_shift = true;
}
