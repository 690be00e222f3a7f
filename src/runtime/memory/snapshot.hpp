#pragma once

// Lets a call write back only the bytes that it changed.

#include <cstddef>
#include <span>

#include "support/os/host_memory.hpp"
#include "support/range_set.hpp"

namespace ferry::runtime {

/// Stores to `target` each byte in which `after` differs from `before`, and no other, since another thread may be
/// writing the rest.
void write_changes(const std::byte* before, std::span<const std::byte> after, std::byte* target);

/// As memcpy, but pages that cannot be read count as zeros. Where the system cannot be asked, all must be readable.
void copy_what_is_readable(byte_range from, std::byte* to);

/// A copy of host bytes as a kernel got them.
///
/// They may not all be the program's. In `if (mask[i]) p[i] = 0`, the indices bound what a raw pointer touches, but
/// the array may end sooner. So outside `mapped`, pages that cannot be read count as zeros.
class snapshot {
 public:
  snapshot(byte_range addresses, const range_set& mapped);

  byte_range addresses() const { return addresses_; }
  const std::byte* data() const { return static_cast<const std::byte*>(bytes_.data()); }

 private:
  byte_range addresses_;
  host_memory bytes_;
};

}  // namespace ferry::runtime
