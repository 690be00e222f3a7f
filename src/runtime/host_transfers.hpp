#pragma once

#include <ferry/detail/loop_call.hpp>
#include <span>
#include <vector>

#include "runtime/binding.hpp"
#include "runtime/device_state.hpp"
#include "runtime/footprint.hpp"
#include "runtime/range_set.hpp"
#include "runtime/snapshot.hpp"

namespace ferry::runtime {

/// What a buffer on the device stands for. OpenCL C runs as written, so there each must start where its container does.
enum class windows : std::uint8_t { touched, whole };

/// The host memory that one call touches, and its copy on the device. Ranges here are host addresses.
class host_transfers {
 public:
  /// Plans, and moves nothing yet.
  host_transfers(const module::module& code, const binding& bound, const detail::loop_call& call, device_state& device,
                 windows shape);

  bool empty() const { return regions_.empty(); }
  /// Whether no two buffers, one of them written, share memory.
  bool are_apart() const { return are_apart_; }

  /// Fills in, for each buffer that is host memory, its device memory and how far into that its source starts. The
  /// shift is negative if only a later part of the source travels.
  void upload(std::span<memory_handle> memory, std::span<std::uint64_t> shifts);
  void download();

 private:
  struct touched {
    range_set reads;
    range_set writes;
    range_set overwritten;
    range_set valid;  ///< known to be the user's memory

    void add(const touched& other);
    range_set all() const;
  };

  /// Buffers that overlap share one, so that they see each other's writes.
  struct region {
    byte_range window;
    touched bytes;
    std::vector<int> buffers;
    std::int64_t anchor = 0;  ///< an address that the copy must have aligned
    bool is_in_place = false;
    device_buffer memory;
    std::int64_t base = 0;  ///< the address that the start of `memory` stands for
    std::vector<snapshot> doubtful_writes;
  };

  touched measure(const module::buffer& buffer, footprints& reach);
  void merge(region next, windows shape);
  void check_unshared(const region& next) const;
  void check_scalars() const;
  void allocate(region& area);
  void send(region& area);
  void receive(const region& area);
  label label_for(byte_range bytes) const;

  const module::module& code_;
  const binding& bound_;
  const detail::loop_call& call_;
  device_state& device_;
  std::vector<region> regions_;
  std::vector<std::pair<byte_range, const module::access*>> names_;
  bool are_apart_ = true;
};

}  // namespace ferry::runtime
