#pragma once

// A time step makes the same short calls again and again, and planning each takes longer than its kernel. So a call
// that comes back with the same values repeats the launch that it made before.

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runtime/call/binding.hpp"
#include "runtime/memory/block_map.hpp"

namespace ferry::runtime {

/// What one call did on a device. All its data lay in blocks of the heap, and it left one kernel queued that cannot
/// fail. Such a call's plan follows from its key and from those blocks' bounds and replicas, which repeat() checks.
struct call_memo {
  struct block_use {
    block_ptr data;
    byte_range addresses;
    memory_handle replica;
    std::int64_t base;
    range_set touched;
    range_set written;
    bool stores_pointers;
  };
  struct launch {
    kernel* code = nullptr;
    launch_shape shape;
    std::vector<memory_handle> buffers;
    std::vector<std::uint64_t> values;
  };

  /// A second launch makes the memo unrepeatable.
  void note_launch(kernel& code, const launch_shape& shape, const std::vector<memory_handle>& buffers,
                   const std::vector<std::uint64_t>& values);
  /// Returns false, with nothing changed, if a block is not as it was or the device lacks some of its data.
  bool repeat(device_state& device) const;

  std::vector<std::uint64_t> key;
  std::vector<block_use> blocks;  ///< in the order of their locks
  launch only_launch;
  bool is_repeatable = false;  ///< The call is of that kind, as far as it has gone.
  double gain = 0;             ///< how many seconds sooner `auto` expected the GPU to end the call than the host
};

/// The memos of one module. It is thread-safe.
class call_memos {
 public:
  /// At most one of the two memos is set.
  struct answer {
    std::shared_ptr<const call_memo> known;
    std::shared_ptr<call_memo> to_fill;  ///< It has its key. Pass it to keep() after the call.
    std::optional<binding> bound;        ///< what the key was made from, so that a planned call need not read it again
  };

  /// `device` is the one that was named, or else the best.
  answer look_up(const module::module& code, const detail::loop_call& call, const device_state& device, bool is_named);
  void keep(std::shared_ptr<call_memo> filled);

 private:
  struct entry {
    std::shared_ptr<const call_memo> memo;
    unsigned calls = 0;
  };

  void note_miss();

  /// How many calls will skip the look-up. A loop whose calls do not repeat looks only now and then.
  std::atomic<unsigned> pause_ = 0;
  std::mutex mutex_;
  unsigned misses_ = 0;             ///< in a row
  std::vector<std::uint64_t> key_;  ///< a member only so that its memory is used again
  std::unordered_map<std::uint64_t, entry> by_hash_;
};

}  // namespace ferry::runtime
