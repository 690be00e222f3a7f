#pragma once

// Finds blocks by address, so that two names for one memory cannot disagree. It has every block that the program has
// a pointer into.

#include <list>
#include <memory>
#include <vector>

#include "runtime/memory/block.hpp"

namespace ferry::runtime {

using block_ptr = std::shared_ptr<block>;
/// No vector, since a large allocation may call back into the map while its lock is held.
using block_list = std::list<block_ptr>;

/// Takes the place of any foreign blocks that overlap it, since their memory must have been freed.
void add_block(const block_ptr& added);
void remove_block(const block& removed) noexcept;
/// For a caller inside malloc, which may be a driver: the replicas are freed later.
void retire_block(const block& retired) noexcept;

/// Quick, and safe in a signal handler.
bool any_block_exists() noexcept;
/// Those with pages among these addresses.
block_list blocks_overlapping(byte_range addresses);
/// Null if there is none. It allocates nothing.
block_ptr first_block_overlapping(byte_range addresses) noexcept;
block_list all_blocks();
/// The block that has this address among its own, or null.
block_ptr find_block(std::int64_t address);
/// The same, but a large allocation of the heap becomes a block if it is not one yet.
block_ptr find_or_make_block(std::int64_t address);
/// The same again, but the span round a small allocation also becomes a block, whose addresses are all its pages.
/// The address may dangle, so only what the program itself allocated becomes one.
block_ptr find_or_make_span(std::int64_t address);

/// While it lives, some host memory is current and open, and so a driver or the kernel may be given it.
class host_hold {
 public:
  enum class user : std::uint8_t { runtime, program };

  host_hold(const range_set& read, const range_set& written, const label& what, user by = user::runtime);
  host_hold(byte_range addresses, bool writes, const label& what, user by = user::runtime)
      : host_hold(addresses, writes ? addresses : byte_range{}, what, by) {}

 private:
  std::vector<std::shared_ptr<void>> held_;
};

}  // namespace ferry::runtime
