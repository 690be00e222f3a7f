#pragma once

// What a call's links lead to. All ranges here are host addresses.

#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/call/binding.hpp"
#include "runtime/call/footprint.hpp"
#include "runtime/memory/storage.hpp"

namespace ferry::runtime {

/// Where a walk starts: for a link from a source, the addresses that it may use.
struct link_root {
  std::int64_t address = 0;  ///< of the source
  byte_range bytes;
  std::int64_t vtable = 0;  ///< the address that the link asks for, whatever it starts from

  friend bool operator==(const link_root&, const link_root&) = default;
};

struct walk_request {
  std::vector<link_root> roots;  ///< by link
  bool keeps_objects = false;    ///< for FERRY_CHECK

  friend bool operator==(const walk_request&, const walk_request&) = default;
};

/// The result of one walk. It stays true while the pointers that it read do.
struct linked_data {
  /// Reached memory that is in one block, or in none.
  struct piece {
    block_ptr home;
    range_set touched;  ///< whole pages, as far as they are the block's
    range_set written;
    std::vector<int> buffers;
  };
  struct buffer_reach {
    range_set bytes;
    int group = module::none;  ///< the first buffer of those that overlap it, directly or through others
    /// The least distance between two pointers to one object, of any buffer of the group. It is `offset_set::far` if
    /// each has an object of its own, and is found only for a module that writes to linked data.
    std::int64_t spacing = 0;
  };
  /// A pointer in memory whose changes cannot be seen but by looking.
  struct seen_pointer {
    std::int64_t slot;
    std::int64_t value;
    std::int64_t end_of_object;  ///< zero if it does not matter
  };

  walk_request request;
  std::vector<buffer_reach> buffers;  ///< by the module's numbers, and empty for those that are not linked
  range_set touched;
  range_set written;
  std::vector<piece> pieces;
  std::vector<byte_range> objects;      ///< sorted and apart; only if the request asks for them
  std::vector<storage*> vectors;        ///< those whose host memory is reached
  int unbounded_buffer = module::none;  ///< one that indexes a pointer into memory of unknown size

  std::vector<std::pair<block_ptr, std::uint64_t>> watched;  ///< with their versions of links
  std::vector<seen_pointer> seen;
  bool can_be_reused = true;

  bool is_current() const;
};

/// Remembers a module's last few walks, so that a call over the same data follows no pointer.
class link_cache {
 public:
  using answer = std::shared_ptr<const linked_data>;

  struct limits {
    bool may_protect = false;  ///< pages, so that a change shows without a look
    std::uint64_t most_pointers = std::numeric_limits<std::uint64_t>::max();
  };

  explicit link_cache(const module::module& code) : code_(code) {}

  /// Null if it would have to follow more pointers than the limit.
  answer operator()(const binding& bound, std::span<const buffer_footprint> footprints, bool keeps_objects,
                    limits allowed);

  /// The time that calls have spent on the host since a walk was last tried. `auto` walks for about as long.
  std::atomic<double> seconds_on_host = 0;
  /// How many pointers were too few for that walk; zero if it came to its end.
  std::atomic<std::uint64_t> too_few_pointers = 0;

 private:
  const module::module& code_;
  std::mutex mutex_;
  std::list<answer> answers_;  ///< the latest first
};

}  // namespace ferry::runtime
