#include "runtime/call/call_memo.hpp"

#include <algorithm>
#include <bit>

#include "runtime/call/promise.hpp"
#include "runtime/memory/laziness.hpp"
#include "support/after_first_write.hpp"
#include "support/mix_hash.hpp"
#include "support/os/allocations.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {
namespace {

/// The scheduler and `auto` settle their choices in the first calls.
constexpr unsigned calls_before_memo = 3;
/// One call in so many is planned again, so that `auto` can change its mind.
constexpr unsigned calls_of_a_memo = 64;
constexpr std::size_t most_entries = 256;
constexpr unsigned most_misses = 256;
constexpr unsigned calls_of_a_pause = 4096;

std::uint64_t hash_of(std::span<const std::uint64_t> words) {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words) mix_into(hash, word);
  return hash;
}

bool is_ready(const call_memo::block_use& use, device_state& device) {
  block& data = *use.data;
  // `realloc` may have moved the end without the block's knowledge.
  const heap::allocation now = ferry_heap()->find(pointer_to(use.addresses.begin));
  return data.allocation != nullptr && now.large == data.allocation && data.addresses() == use.addresses &&
         std::cmp_equal(now.begin, use.addresses.begin) && std::cmp_equal(now.end, use.addresses.end) &&
         data.may_keep() && data.has_replica_on(device) && data.allocate_on(device, {}) == use.replica &&
         data.base_on(device) == use.base && data.bytes_missing_on(device, use.touched) == 0;
}

class blocks_locked {
 public:
  explicit blocks_locked(std::span<const call_memo::block_use> all) : all_(all) {
    for (const call_memo::block_use& each : all_) each.data->lock();
  }
  blocks_locked(const blocks_locked&) = delete;
  blocks_locked& operator=(const blocks_locked&) = delete;
  ~blocks_locked() {
    for (const call_memo::block_use& each : all_) each.data->unlock();
  }

 private:
  std::span<const call_memo::block_use> all_;
};

}  // namespace

void call_memo::note_launch(kernel& code, const launch_shape& shape, const std::vector<memory_handle>& buffers,
                            const std::vector<std::uint64_t>& values) {
  is_repeatable &= only_launch.code == nullptr;
  if (is_repeatable) only_launch = {&code, shape, buffers, values};
}

bool call_memo::repeat(device_state& device) const {
  const runtime_scope scope;
  const blocks_locked locked(blocks);
  if (!std::ranges::all_of(blocks, [&](const block_use& each) { return is_ready(each, device); })) return false;
  // This sends nothing, but gives the device the pages that were freed since.
  for (const block_use& each : blocks) each.data->upload(device, each.touched, [] { return range_set(); }, {});
  try {
    only_launch.code->launch(only_launch.shape, only_launch.buffers, only_launch.values);
  } catch (const out_of_memory&) {
    return false;  // A planned call knows what to do then.
  }
  after_first_write([&] {
    for (const block_use& each : blocks) each.data->commit(device, each.written, each.stores_pointers);
  });
  totals().launches.fetch_add(1, std::memory_order_relaxed);
  note_queued_host_loop();
  return true;
}

call_memos::answer call_memos::look_up(const module::module& code, const detail::loop_call& call,
                                       const device_state& device, bool is_named) {
  if (const unsigned left = pause_.load(std::memory_order_relaxed); left > 0) {
    pause_.store(left - 1, std::memory_order_relaxed);
    return {};
  }
  binding bound(code, call);
  const std::scoped_lock lock(mutex_);
  key_.assign({std::bit_cast<std::uint64_t>(&device), is_named ? 1U : 0U,
               static_cast<std::uint64_t>(promise_scope::current()), has_shifted_pointers() ? 1U : 0U});
  for (std::size_t k = 0; k < call.box.rank; ++k) key_.insert(key_.end(), {call.box.first[k], call.box.count[k]});
  for (int k = 0; k < std::ssize(code.sources); ++k) {
    if (bound[k].vector != nullptr) {
      pause_ = calls_of_a_pause;
      return {.bound = std::move(bound)};
    }
    key_.insert(key_.end(),
                {std::bit_cast<std::uint64_t>(bound[k].address), static_cast<std::uint64_t>(bound[k].bytes)});
  }
  key_.insert(key_.end(), bound.scalars().begin(), bound.scalars().end());

  if (by_hash_.size() > most_entries) by_hash_.clear();
  entry& found = by_hash_[hash_of(key_)];
  if (++found.calls % calls_of_a_memo != 0 && found.memo != nullptr && found.memo->key == key_) {
    misses_ = 0;
    return {.known = found.memo, .bound = std::move(bound)};
  }
  note_miss();
  if (found.calls < calls_before_memo) return {.bound = std::move(bound)};
  found.memo = nullptr;
  return {.to_fill = std::make_shared<call_memo>(call_memo{key_}), .bound = std::move(bound)};
}

void call_memos::note_miss() {
  if (++misses_ < most_misses) return;
  misses_ = 0;
  pause_ = calls_of_a_pause;
}

void call_memos::keep(std::shared_ptr<call_memo> filled) {
  if (!filled->is_repeatable || filled->only_launch.code == nullptr) return;
  const std::scoped_lock lock(mutex_);
  entry& place = by_hash_[hash_of(filled->key)];
  place.memo = std::move(filled);
}

}  // namespace ferry::runtime
