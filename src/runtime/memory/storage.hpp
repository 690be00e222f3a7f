#pragma once

// The memory under a ferry::vector or an array.

#include <atomic>
#include <cstddef>
#include <ferry/detail/storage.hpp>
#include <memory>
#include <mutex>
#include <span>

#include "runtime/memory/block_map.hpp"
#include "runtime/memory/in_place_views.hpp"
#include "runtime/memory/kept_contents.hpp"
#include "support/os/host_memory.hpp"

namespace ferry::runtime {

/// A block with an owner and a home device. The block knows which copies are current. This adds what a vector's users
/// may ask of it: elements, references on the host, and a handle for other code.
class storage : public detail::storage_header {
 public:
  /// `borrowed` is other code's memory on `home`, or null.
  storage(const device& home, std::size_t bytes, void* borrowed);
  /// Its copy on the host is the caller's own memory, and is current. The caller announces each access to it.
  storage(const device& home, std::span<std::byte> callers);
  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;
  ~storage();

  /// Those whose host memory is not the program's, sorted by its address. A pointer in linked data may lead there.
  static std::vector<std::pair<byte_range, storage*>> all_with_own_host_memory();
  /// For a pointer that was read through one that may dangle.
  static bool is_alive(const storage* vector);

  std::size_t bytes() const { return bytes_; }
  /// A vector may have room to grow after these.
  std::size_t used_bytes() const { return used_bytes_; }
  void set_used_bytes(std::size_t bytes) {
    before_write();  // an expression that waits keeps the elements that it saw
    used_bytes_ = bytes;
  }
  byte_range addresses() const { return addresses_of(host_data, bytes_); }
  const device& home() const { return home_; }
  const block_ptr& contents() const { return block_; }
  bool is_borrowed() const { return is_borrowed_; }
  /// Whether it is only a name for the program's own memory, which another block may have.
  bool is_view_of_host() const { return is_borrowed_ && home_.state().is_host(); }
  /// Whether it only stands for a vector of which each MPI rank has a part.
  bool is_distributed() const { return is_distributed_; }
  /// Whether other code may write it without notice.
  bool is_exposed() const { return is_exposed_; }
  /// Whether that device's kernels use the host's copy.
  bool is_in_place_on(const device_state& device) const;

  void fill(std::span<const std::byte> element);
  void read(std::size_t offset, std::size_t bytes, void* to);
  void write(std::size_t offset, std::size_t bytes, const void* from);
  /// Sends what was put into the host's memory to the current copies. It must stay until their queues are drained.
  void queue_from_host(std::size_t offset, std::size_t bytes);
  /// The two ranges must not overlap.
  void copy_from(storage& other, std::size_t from_offset, std::size_t to_offset, std::size_t bytes);

  /// For a loop on the host if `for_loop`. Otherwise it is for references, which the program may keep.
  void grant(detail::host_access wanted, const label& what, bool for_loop);
  /// For a pointer that the host may never follow. Where it can, this leaves the fetching to faults.
  void lend_pointer(bool writes, const label& what);
  /// Grants access to a loop that works on the host's copy. While the result lives, no other thread's call leaves a
  /// page on a device, where it would miss this loop's writes.
  [[nodiscard]] block_hold hold_for_loop(bool writes, const label& what);
  /// Call before a kernel uses the block, and with its lock.
  void before_use(device_state& device);
  /// Puts all of it on the device, for a kernel that is no module's. Nothing is lost if no launch follows.
  memory_handle place_on(device_state& device, const label& what, const std::function<bool()>& overwrites_all);
  /// Once that kernel is queued, or a loop has run on the host.
  void note_use(device_state& device, bool wrote);
  /// The part of note_use that is left when the caller has committed the block itself.
  void after_use(device_state& device, bool wrote);
  /// Makes the other copies stale, without fetching them.
  void take_host_contents();
  /// Waits until no queued kernel works on the host's copy.
  void drain() noexcept;
  /// Other code may read and write the home copy from now on.
  void* expose();

  /// The bytes as they are now. They are copied only if this is written while the result lives.
  std::shared_ptr<kept_contents> keep();
  /// Call before place_on or before_use, for a kernel that may write. The other methods call it themselves.
  void before_write();
  /// Destroys it, unless its contents are kept.
  static void release(std::unique_ptr<storage> unwanted) noexcept;

 protected:
  bool is_distributed_ = false;

 private:
  /// Its place among all storages.
  class listing {
   public:
    explicit listing(storage& owner);
    listing(const listing&) = delete;
    listing& operator=(const listing&) = delete;
    ~listing();

   private:
    std::list<storage*>::iterator place_;
  };

  byte_range part(std::size_t offset, std::size_t bytes) const { return moved(addresses_of(host_data, bytes), offset); }
  void make_block();
  void update_home();
  void distrust_copies_if_exposed();
  void watch_pointers();
  /// Has the program's next write through a pointer call before_write. False if that cannot be done.
  bool trap_writes();
  void stop_trapping_writes();
  void limit_access(detail::host_access most);

  const device home_;
  const std::size_t bytes_;
  std::size_t used_bytes_ = bytes_;
  const bool is_borrowed_;
  std::atomic<bool> is_exposed_;
  const bool has_own_pages_;
  host_memory owned_host_;
  block_ptr block_;  ///< its lock also guards the members below
  in_place_views views_;

  bool has_lent_for_writing_ = false;
  std::weak_ptr<kept_contents> keeper_;
  std::atomic<bool> is_kept_ = false;
  std::optional<listing> listed_;
};

}  // namespace ferry::runtime
