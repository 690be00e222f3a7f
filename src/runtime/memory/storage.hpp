#pragma once

#include <atomic>
#include <cstddef>
#include <ferry/detail/storage.hpp>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/devices/device_state.hpp"
#include "support/os/host_memory.hpp"

namespace ferry::runtime {

class kept_contents;

/// A vector's bytes. They may be on the host and on any devices at once; a copy moves only when it is asked for and
/// stale.
class storage : public detail::storage_header {
 public:
  /// `borrowed` is other code's memory on `home`, or null.
  storage(const device& home, std::size_t bytes, void* borrowed);
  /// Its copy on the host is the user's own memory, and is current.
  storage(const device& home, std::span<std::byte> users);
  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;
  ~storage();

  std::size_t bytes() const { return bytes_; }
  const device& home() const { return home_; }
  bool is_borrowed() const { return is_borrowed_; }
  /// Whether it only stands for a vector of which each MPI rank has a part.
  bool is_distributed() const { return is_distributed_; }
  /// Whether other code may write it without notice.
  bool is_exposed() const { return is_exposed_; }

  void fill(std::span<const std::byte> element);
  void read(std::size_t offset, std::size_t bytes, void* to);
  void write(std::size_t offset, std::size_t bytes, const void* from);
  /// Sends what was put into the host's memory to the current copies. It must stay until their queues are drained.
  void queue_from_host(std::size_t offset, std::size_t bytes);
  /// The two ranges must not overlap.
  void copy_from(storage& other, std::size_t from_offset, std::size_t to_offset, std::size_t bytes);

  /// For references on the host, or for a loop there if `for_loop`.
  void grant(detail::host_access wanted, const label& what, bool for_loop);
  /// For a kernel. `overwrites_all` is asked only if it could save a copy. Nothing is lost if no launch follows.
  memory_handle place_on(device_state& device, const label& what, const std::function<bool()>& overwrites_all);
  /// Once a loop that uses the vector has been launched, or has run on the host.
  void note_use(device_state& device, bool wrote);
  /// Whether a loop there would have to wait for a copy.
  bool is_stale_on(const device_state& device);
  /// Seconds that `auto` has saved up for moving it to the host. Any use clears them, so only a streak adds up.
  double savings() const { return savings_; }
  void set_savings(double seconds) { savings_ = seconds; }
  /// Makes the other copies stale, without fetching them.
  void take_host_contents();
  /// Waits until no queued kernel works on the host's copy.
  void drain() noexcept;
  /// Other code may read and write the home copy from now on.
  void* expose();

  /// The bytes as they are now. They are copied only if this is written while the result lives.
  std::shared_ptr<kept_contents> keep();

  /// Call before place_on, for a kernel that may write. The other methods call it themselves.
  void before_write();

  /// Destroys it, unless its contents are kept.
  static void release(std::unique_ptr<storage> unwanted) noexcept;

 protected:
  bool is_distributed_ = false;

 private:
  struct replica {
    device_state* device;
    device_buffer memory;
    bool is_current = false;
  };

  /// A zero-copy device's replica is the host's memory, and is current when that is.
  bool mirrors_host(const device_state& device) const;
  replica& replica_on(device_state& device, const label& what);
  replica& current_replica();
  bool is_current_on(const device_state& device) const;
  void update(device_state& device, const label& what);
  void update_host(const label& what, tally counted = tally::with_host);
  void keep_only(const device_state& device);
  void distrust_copies_if_exposed();
  void settle();
  void limit_access(detail::host_access most);

  const device home_;
  const std::size_t bytes_;
  const bool is_borrowed_;
  host_memory owned_host_;
  std::mutex mutex_;
  std::vector<replica> replicas_;
  bool host_is_current_ = false;
  std::atomic<bool> is_exposed_;
  std::atomic<double> savings_ = 0;
  device_state* in_use_by_ = nullptr;  ///< a zero-copy device whose queue may still touch the host's memory

  std::mutex keeper_mutex_;
  std::weak_ptr<kept_contents> keeper_;
  std::atomic<bool> is_kept_ = false;
};

class kept_contents {
 public:
  explicit kept_contents(storage& current) : current_(&current) {}

  /// Only to be read.
  storage& get() const { return *current_; }

  /// Null while the storage is still its first owner's. Only the last holder may ask.
  std::unique_ptr<storage> give_up() noexcept { return std::move(own_); }

  void take(std::unique_ptr<storage> own) noexcept {
    own_ = std::move(own);
    current_ = own_.get();
  }

 private:
  storage* current_;
  std::unique_ptr<storage> own_;
};

}  // namespace ferry::runtime
