#pragma once

// The heap's side of runtime_hooks: holding memory open for a call, and telling of addresses that escape.

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>

#include "heap/activation.hpp"
#include "heap/address_map.hpp"
#include "heap/callers.hpp"

namespace ferry::heap {

/// Null until the runtime attaches.
extern std::atomic<const runtime_hooks*> attached_hooks;

/// While it is set, this thread's wrapped calls are the runtime's own, and pass through.
extern constinit thread_local bool is_in_hook;

/// The hooks must be attached. It keeps errno.
template <class Hook, class... Arguments>
auto call_hook(Hook runtime_hooks::* hook, Arguments&&... arguments) {
  struct scope {
    int error = errno;
    bool was_in_hook = is_in_hook;
    ~scope() {
      --library_scopes;
      is_in_hook = was_in_hook;
      errno = error;
    }
  } const restore;
  is_in_hook = true;
  ++library_scopes;
  return (attached_hooks.load(std::memory_order_acquire)->*hook)(arguments...);
}

bool attach_hooks(const runtime_hooks* hooks) noexcept;

/// Whether a wrapper has nothing to do for a call, because Ferry itself makes it.
bool is_ferrys_own_call(const void* caller);

enum class access : bool { reads, writes };

/// Keeps memory current and open while a call lasts. A thread that is cancelled in the call unwinds through it.
class held_memory {
 public:
  /// It does nothing for Ferry's own calls. It counts without hooks too, since a call may wait until they are there.
  explicit held_memory(const void* caller) : is_needed_(is_active() && !is_ferrys_own_call(caller)) {}
  held_memory(const held_memory&) = delete;
  held_memory& operator=(const held_memory&) = delete;
  ~held_memory() {
    if (count_ != 0) release();
  }

  bool is_needed() const { return is_needed_; }

  /// For data, which may be anywhere.
  void add(word start, std::size_t bytes, access kind);

  /// For a path or a struct of at most this size, which only matters if it lies in a large block or a span.
  void add_if_large(word start, std::size_t most_bytes, access kind);

 private:
  struct entry {
    large_block* block;
    void* token;
  };

  void hold(large_block* block, word start, std::size_t bytes, access kind);
  void release();

  bool is_needed_;
  std::size_t count_ = 0;
  std::array<entry, 64> entries_;
};

/// Unknown code may use the block that has this address at any time from now on.
void escape(word address);

/// The same, but quicker, and blind to all but large blocks and spans.
void escape_large(large_block& block, word address);
inline void escape_if_large(word address) {
  if (large_block* block = closable_at(address)) escape_large(*block, address);
}

/// The same for bytes that the kernel only reads. It calls no driver on this thread, so a child of vfork may use it.
void escape_for_reading(word start, std::size_t most_bytes);

/// For each block that a range of pages overlaps.
void escape_range(word start, std::size_t bytes);

/// Whether a library may keep pages registered with a card after their block is freed, as MPI does to save time.
bool may_cache_registrations();
void note_registering_library();

void note_asynchronous_io();
bool has_asynchronous_io() noexcept;

}  // namespace ferry::heap
