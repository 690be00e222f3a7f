#pragma once

// The one record of which copies of some host memory are current.

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "module/heap_interface.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/memory/arena.hpp"
#include "support/os/pages.hpp"
#include "support/os/reentrant_mutex.hpp"

namespace ferry::runtime {

class storage;

/// What `auto` remembers of a block. It needs no lock.
struct block_history {
  std::atomic<bool> was_used = false;          ///< by an earlier loop
  std::atomic<int> resident_scopes = 0;        ///< that ask for it to be on the device
  std::atomic<double> balance = 0;             ///< seconds that staying has saved, less those spent in coming back
  std::atomic<int> relapses = 0;               ///< how often the balance has turned negative since it was last full
  std::atomic<double> seconds_lost = 0;        ///< by the present streak of loops, through running on the device
  std::atomic<std::uint64_t> bytes_taken = 0;  ///< by the program's own accesses, since the balance was last drawn
  std::atomic<std::uint64_t> times_taken = 0;
};

/// A stretch of host memory with replicas on devices: a large allocation, a ferry::vector, or a resident array.
///
/// Each page is current on the host, on some devices, or on both. A page that is current nowhere was freed or never
/// set, and may hold anything. A device that writes to a page has all of it, so nothing is ever merged.
///
/// Once the program has a pointer into the block, its accesses come unannounced. Then pages that are stale on the host
/// are closed, and pages that a device has too are read-only. If they cannot be protected, the block keeps nothing on
/// a device between calls.
///
/// All ranges are host addresses. Methods need the lock unless they say otherwise. A thread that holds it must not
/// touch a protected page of any block, since the fault could then wait for ever.
class block : public std::enable_shared_from_this<block> {
 public:
  enum class ownership : std::uint8_t {
    vector,
    heap,
    foreign,  ///< other code may free it without notice
  };

  /// `pages` are those that it may keep on a device. The host starts with the only copy.
  block(byte_range addresses, byte_range pages, ownership owner)
      : addresses_(addresses), pages_(pages), owner_(owner) {}

  void lock() { mutex_.lock(); }
  bool try_lock() { return mutex_.try_lock(); }
  void unlock() { mutex_.unlock(); }

  // These two need no lock.
  byte_range pages() const { return pages_; }
  ownership owner() const { return owner_; }

  byte_range addresses() const { return addresses_; }
  /// The address that the start of a replica stands for, unless that lies in an arena.
  std::int64_t base() const { return addresses_.begin & -widest_alignment; }
  std::int64_t replica_size() const { return addresses_.end - base(); }
  /// For pages that the heap has given out again with other bounds.
  void set_addresses(byte_range now);

  /// The program has a pointer into it from now on.
  void watch(bool can_protect);
  bool is_watched() const { return is_watched_; }
  /// Its owner announces the host's accesses again.
  void unwatch();
  /// Whether a call that starts now may leave data on a device.
  bool may_keep() const;
  /// The usual reason why it may: the program has no pointer into it. This needs no lock, but then may change at once.
  bool is_out_of_reach() const { return holds == 0 && !is_watched_; }
  /// Gives all to the host, for good.
  void stop_keeping();
  /// For a watched block that started without protection. False if it has been given to the host for good.
  bool start_protecting();
  void stop_protecting();
  /// Makes the host's next write to any page fault. False if it cannot.
  bool trap_writes();
  /// Lets pending expressions copy a vector, before its pages open for the program.
  void before_unannounced_write() const;

  // A device's side.
  bool has_replica_on(const device_state& device) const { return find_replica(device) != nullptr; }
  memory_handle allocate_on(device_state& device, const label& what);
  /// The address that the start of allocate_on's memory stands for.
  std::int64_t base_on(const device_state& device) const;
  /// Null unless the replica lies in one.
  std::shared_ptr<arena> arena_on(const device_state& device) const;
  /// Gives it a replica at this offset, with what the old one had.
  void move_replica(device_state& device, std::shared_ptr<arena> to, std::int64_t offset);
  /// Takes other code's memory as the replica.
  void adopt_replica(device_state& device, memory_handle memory);
  /// Makes the pages that a kernel touches current there. `overwritten` is asked only if it could save a copy. Nothing
  /// is lost if no launch follows.
  void upload(device_state& device, const range_set& touched, const std::function<range_set()>& overwritten,
              const label& what);
  /// Once the kernel is queued.
  void commit(device_state& device, const range_set& written, bool may_change_pointers = true);
  /// The host gets what only this pool's device has. Drop the result after the lock.
  device_buffer evict(const memory_pool& pool);
  bool has_replica_in(const memory_pool& pool) const;

  // The host's side.
  /// Makes the pages current and readable. If the host `writes`, they are also opened, and stale elsewhere.
  void give_to_host(byte_range wanted, bool writes, const label& what, tally counted = tally::with_host);
  /// The same, for the program's own access, which counts against staying.
  void take(byte_range wanted, bool writes);
  /// It allocates nothing.
  bool would_fault(byte_range wanted, bool writes) const;
  /// Takes some pages round the address. False if the access was allowed already.
  bool resolve_fault(std::int64_t address, bool writes);
  /// Throws what a queued loop failed with, if the host would wait for it to get these.
  void throw_queued_failures(byte_range wanted) const;
  /// These two move only the bytes named. The other memory must be open.
  void read(byte_range from, std::byte* to, const label& what);
  void write(byte_range to, const std::byte* from, const label& what);
  /// Sends what was put into the host's memory to the current replicas. It must stay until their queues are drained.
  void queue_from_host(byte_range written);

  /// Has links_version() change as soon as a pointer on these pages may. False if it cannot.
  bool watch_links(const range_set& pages);
  std::uint64_t links_version() const { return links_version_; }

  /// Its contents no longer matter. Protection and replicas stay, for the next owner.
  void discard();
  /// Opens all pages as they are, and makes the replicas stale.
  void trust_host();
  /// For foreign memory. If it is no longer mapped as Ferry left it, this gives it up without touching it.
  void check_mapping();
  /// A quicker check, for addresses that the program is about to use.
  void check_mapping_at(byte_range used);

  /// What the host would have to fetch.
  std::int64_t bytes_away_from_host(const range_set& wanted) const { return wanted.within(defined_stale()).size(); }
  /// What the device would have to be sent.
  std::int64_t bytes_missing_on(const device_state& device, const range_set& wanted) const;

  /// How many plain copies and host loops are using the host's memory. It keeps nothing meanwhile.
  std::atomic<int> holds = 0;
  /// Set while a call has bound a replica, so that the call's own allocations do not evict it.
  bool is_in_call = false;
  std::atomic<std::uint64_t> last_use = 0;
  block_history history;
  // Of these, at most one is set, from before the block is shared until its owner ends.
  storage* vector = nullptr;
  heap::large_allocation* allocation = nullptr;

 private:
  static constexpr std::int64_t widest_alignment = 16;

  struct replica {
    device_state* device;
    device_buffer memory;
    range_set current;
    std::shared_ptr<arena> shared;  ///< in place of `memory`
    std::int64_t offset = 0;        ///< in that

    memory_handle handle() const { return shared != nullptr ? shared->handle() : memory.handle(); }
  };

  const replica* find_replica(const device_state& device) const;
  replica& replica_on(const device_state& device);
  range_set on_devices() const;
  range_set defined_stale() const { return stale_.within(on_devices()); }
  void download(byte_range from, std::byte* to, const label& what, tally counted) const;
  void fetch(byte_range pages, protection after, const label& what, tally counted);
  byte_range window_round(byte_range page, byte_range run) const;
  void set_protection(const range_set& pages, protection wanted);
  void give_up_protection();
  void note_change(byte_range pages);

  reentrant_mutex mutex_;
  byte_range addresses_;
  const byte_range pages_;
  const ownership owner_;
  std::vector<replica> replicas_;
  range_set stale_;       ///< on the host; closed, if the block is protected
  range_set unwritable_;  ///< closed or read-only
  std::atomic<bool> is_watched_ = false;
  bool is_protected_ = false;
  bool has_stopped_keeping_ = false;

  range_set with_links_;  ///< watched pages
  std::uint64_t links_version_ = 0;

  std::vector<byte_range> recent_windows_;  ///< what faults have brought since a device last used it
  std::int64_t bytes_faulted_ = 0;
  std::int64_t bytes_faulted_before_ = 0;  ///< the last time that the host came
};

/// One of a block's `holds`, which it must not outlive.
struct end_hold {
  void operator()(block* held) const noexcept { --held->holds; }
};
using block_hold = std::unique_ptr<block, end_hold>;

/// It grows whenever a page of any block changes its protection.
std::uint64_t protection_changes() noexcept;

}  // namespace ferry::runtime
