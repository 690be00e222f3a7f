#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "runtime/memory/storage.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// A stretch of the user's memory whose newest contents may be on a device.
class resident_range {
 public:
  explicit resident_range(byte_range addresses);

  byte_range addresses() const { return addresses_; }
  storage& memory() { return memory_; }
  /// Whether a loop has written it since the host last had all of it.
  bool is_ahead_of_host() const { return is_ahead_; }

  /// Under FERRY_CHECK, throws argument_error if the host has written it with no push.
  void begin_use(bool writes, const label& what);
  void end_use() noexcept;

  void fetch(byte_range part);
  void push(byte_range part);
  /// Leaves the host with the only copy.
  void give_to_host();

 private:
  std::string hash_of_host() const;
  void check_host(const label& what);

  const byte_range addresses_;
  storage memory_;
  std::atomic<bool> is_ahead_ = false;
  std::mutex mutex_;
  std::string host_hash_;  ///< as Ferry last saw it; empty while a loop may be writing it, and without FERRY_CHECK
  int users_ = 0;
};

}  // namespace ferry::runtime
