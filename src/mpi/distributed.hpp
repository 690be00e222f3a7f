#pragma once

// The runtime's side of a ferry::mpi::vector.

#include <ferry/detail/cluster.hpp>
#include <map>
#include <memory>

#include "runtime/memory/storage.hpp"
#include "support/range_set.hpp"

namespace ferry::mpi {

using runtime::byte_range;
using runtime::range_set;

/// How a vector's bytes are shared out.
struct distribution {
  std::int64_t rows;
  std::int64_t row_bytes;
  std::int64_t element_size;
  int ranks;

  byte_range share(int rank) const;
  friend bool operator==(const distribution&, const distribution&) = default;
};

/// One rank's state of a ferry::mpi::vector. As a storage it gives only addresses; the window, which covers the share
/// and its halos, is the storage that loops use. Ranges here count from element zero.
class distributed final : public runtime::storage {
 public:
  distributed(std::shared_ptr<detail::cluster> ranks, const distribution& layout, const void* fill);

  ~distributed() { device_.drain(); }

  /// Throws argument_error for a vector that was never made, or was moved from.
  static distributed& of(detail::storage_header* vector);

  detail::cluster& ranks() const { return *ranks_; }
  const distribution& layout() const { return layout_; }
  byte_range share() const { return layout_.share(ranks_->rank); }
  runtime::device_state& device() const { return device_; }
  std::byte* at(std::int64_t offset) const { return static_cast<std::byte*>(host_data) + offset; }

  /// Null while this rank has needed nothing.
  runtime::storage* window() const { return window_.get(); }
  void widen_to(byte_range needed);

  // These move a range between the window's newest copy and the host's addresses. An upload may stay queued.
  void download(byte_range bytes);
  void upload(byte_range bytes);

  /// What of the others' shares is current here, and what of this share is current on each other rank.
  range_set held;
  std::map<int, range_set> given;
  /// Whether the share may have changed in a way that the other ranks have not heard of.
  std::atomic<bool> has_unannounced_writes = false;
  bool is_in_loop = false;

 private:
  std::shared_ptr<detail::cluster> ranks_;
  distribution layout_;
  runtime::device_state& device_;
  byte_range covered_;
  std::unique_ptr<runtime::storage> window_;
};

}  // namespace ferry::mpi
