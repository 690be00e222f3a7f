#pragma once

// Hands out a device's memory, and keeps freed buffers for reuse.

#include <cstddef>
#include <list>
#include <mutex>
#include <string>

#include <atomic>
#include "backends/backend.hpp"
#include "support/trace.hpp"

namespace ferry::runtime {

class memory_pool;

/// Device memory. Dropping it while queued work still uses it is safe, since whatever reuses it is queued later.
class device_buffer {
 public:
  device_buffer() = default;
  /// Memory that other code owns.
  explicit device_buffer(memory_handle borrowed) : handle_(borrowed) {}
  device_buffer(device_buffer&& other) noexcept { swap(other); }
  device_buffer& operator=(device_buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~device_buffer();

  memory_handle handle() const { return handle_; }

 private:
  friend class memory_pool;

  void swap(device_buffer& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(handle_, other.handle_);
    std::swap(bytes_, other.bytes_);
    std::swap(is_wrapped_, other.is_wrapped_);
  }

  memory_pool* pool_ = nullptr;
  memory_handle handle_ = nullptr;
  std::size_t bytes_ = 0;  ///< that count against the limit
  bool is_wrapped_ = false;
};

/// Keeps freed device memory for reuse, since drivers take up to milliseconds to allocate. It enforces the limits.
///
/// The bytes in use never exceed limit(), and idle buffers are released to make room for a new one. It is thread-safe,
/// and calls the reclaimer without its lock, since that gives buffers back.
class memory_pool {
 public:
  memory_pool(backend& driver, const std::string& device_id, const device_info& info);

  std::uint64_t limit() const { return limit_; }
  /// What is left under the limit. The driver may have less.
  std::uint64_t room() const { return limit_ - used_bytes_; }
  /// As in "FERRY_MEMORY_LIMIT is 1024 bytes, of which 64 are in use".
  std::string describe_limit() const;

  /// The size is rounded up to whole words at least. Throws out_of_memory.
  device_buffer allocate(std::size_t bytes, const label& purpose);
  /// Sets what all pools call when they are full. It frees some of the pool's memory, or returns false.
  static void set_reclaimer(bool (*reclaim)(const memory_pool& full)) { reclaimer = reclaim; }
  /// Reclaims until there is room for this much, or nothing is left to reclaim.
  void reclaim_room(std::uint64_t bytes) const;
  /// Host memory as a buffer. It counts against the limit only if it `lives_here`, as a vector's does.
  device_buffer wrap(void* host, std::size_t bytes, bool writable, bool lives_here, const label& purpose);

 private:
  friend class device_buffer;

  struct idle_buffer {
    memory_handle handle;
    std::size_t bytes;
  };

  static inline std::atomic<bool (*)(const memory_pool&)> reclaimer = nullptr;

  bool reclaim() const { return reclaimer != nullptr && reclaimer.load()(*this); }
  device_buffer allocate_once(std::size_t bytes, const label& purpose);
  void give_back(const device_buffer& buffer) noexcept;
  void make_room(std::size_t bytes, const label& purpose);
  void drop_oldest() noexcept;
  [[noreturn]] void refuse(std::size_t bytes, const label& purpose, const std::string& reason) const;

  backend& driver_;
  const std::string& device_id_;
  const device_info& info_;
  const std::uint64_t limit_;
  std::mutex mutex_;
  std::list<idle_buffer> idle_;  ///< newest first
  std::uint64_t idle_bytes_ = 0;
  std::atomic<std::uint64_t> used_bytes_ = 0;
};

}  // namespace ferry::runtime
