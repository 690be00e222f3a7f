#include "runtime/memory/block_map.hpp"

#include <algorithm>
#include <map>
#include <shared_mutex>
#include <utility>

#include "runtime/devices/registry.hpp"
#include "runtime/memory/laziness.hpp"
#include "support/os/allocations.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {
namespace {

/// Its lock is taken last, and nothing waits under it.
struct block_table {
  std::shared_mutex mutex;
  std::map<std::int64_t, block_ptr> by_end;  ///< of their pages
  block_list retired;
};

std::atomic<std::size_t> block_count = 0;
std::atomic<bool> has_retired_blocks = false;
/// A signal handler or an allocation may call libc's wrappers, and through them this file, while the lock is held.
thread_local bool is_changing_table = false;

bool reclaim_oldest(const memory_pool& full);

block_table& table() {
  static block_table& all = []() -> block_table& {
    watch_for_fork();
    memory_pool::set_reclaimer(reclaim_oldest);
    return *new block_table;
  }();
  return all;
}

void change_table(const auto& change) {
  const std::unique_ptr<bool, void (*)(bool*)> until_done(&is_changing_table, [](bool* flag) { *flag = false; });
  is_changing_table = true;
  const std::scoped_lock lock(table().mutex);
  change(table());
  block_count = table().by_end.size();
}

block_ptr take_out(block_table& all, const block& unwanted) {
  const auto found = all.by_end.find(unwanted.pages().end);
  if (found == all.by_end.end() || found->second.get() != &unwanted) return nullptr;
  return std::move(all.by_end.extract(found).mapped());
}

void drop_replicas(block& retired) {
  for (device_state* device : discovered_devices()) {
    device_buffer freed;
    const std::unique_lock lock(retired, std::try_to_lock);  // this thread may hold others
    if (lock && !retired.is_in_call && retired.has_replica_on(*device)) freed = retired.evict(device->pool());
  }
}

bool free_retired_blocks() {
  if (!has_retired_blocks.load(std::memory_order_relaxed) || !has_retired_blocks.exchange(false)) return false;
  block_list freed;
  change_table([&](block_table& all) { freed.swap(all.retired); });
  // A remembered walk of linked data may keep the block itself for long.
  for (const block_ptr& each : freed) {
    if (each.use_count() > 1 && !is_forked()) drop_replicas(*each);
  }
  return !freed.empty();
}

/// A vector stays, since other code may have its handle.
bool reclaim_oldest(const memory_pool& full) {
  if (free_retired_blocks()) return true;
  std::multimap<std::uint64_t, block_ptr> by_age;
  for (const block_ptr& each : all_blocks()) {
    if (each->owner() != block::ownership::vector) by_age.emplace(each->last_use, each);
  }
  for (const auto& [age, each] : by_age) {
    device_buffer freed;
    const std::unique_lock lock(*each, std::try_to_lock);  // this thread may hold others
    if (!lock || each->is_in_call || !each->has_replica_in(full)) continue;
    freed = each->evict(full);
    return true;
  }
  return false;
}

block_ptr block_with_page(std::int64_t address) { return first_block_overlapping({address, address + 1}); }

heap::large_allocation* span_at(std::int64_t address) {
  return has_lazy_heap() ? ferry_heap()->find_span(pointer_to(address)) : nullptr;
}

block_ptr block_of(heap::large_allocation& large, byte_range addresses) {
  const byte_range pages = inner_pages({static_cast<std::int64_t>(large.begin), static_cast<std::int64_t>(large.end)});
  const auto known = [&]() -> block_ptr {
    if (!any_block_exists()) return nullptr;
    // The record lets go of its block before the table does.
    const std::shared_lock lock(table().mutex);
    auto* own = static_cast<block*>(large.block.load());
    return own != nullptr ? own->shared_from_this() : nullptr;
  };
  block_ptr found = known();
  if (found == nullptr) {
    static std::mutex& making = *new std::mutex;
    const std::scoped_lock lock(making);
    if (found = known(); found == nullptr) {
      found = std::make_shared<block>(addresses, pages, block::ownership::heap);
      found->allocation = &large;
      found->watch(true);
      add_block(found);
      large.block = found.get();
    }
  }
  const std::scoped_lock lock(*found);
  if (found->addresses() != addresses) found->set_addresses(addresses);
  return found;
}

}  // namespace

void add_block(const block_ptr& added) {
  if (is_forked()) return;
  runtime_scope::start_putting_off_signals();
  for (const block_ptr& old : blocks_overlapping(added->pages())) {
    if (old->owner() != block::ownership::foreign) continue;
    const std::scoped_lock lock(*old);
    old->check_mapping();
    old->stop_keeping();
    remove_block(*old);
  }
  change_table([&](block_table& all) { all.by_end.emplace(added->pages().end, added); });
}

void remove_block(const block& removed) noexcept {
  if (is_forked()) return;
  block_ptr last_owner;
  change_table([&](block_table& all) { last_owner = take_out(all, removed); });
}

void retire_block(const block& retired) noexcept {
  if (is_forked()) return;
  change_table([&](block_table& all) { all.retired.push_back(take_out(all, retired)); });
  has_retired_blocks = true;
}

/// A child got all its memory back before the fork, and may have copied the lock while it was held.
bool any_block_exists() noexcept { return block_count > 0 && !is_forked() && !is_changing_table; }

block_list blocks_overlapping(byte_range addresses) {
  block_list found;
  if (!any_block_exists() || addresses.empty()) return found;
  const std::shared_lock lock(table().mutex);
  for (auto each = table().by_end.upper_bound(addresses.begin);
       each != table().by_end.end() && each->second->pages().overlaps(addresses); ++each)
    found.push_back(each->second);
  return found;
}

block_ptr first_block_overlapping(byte_range addresses) noexcept {
  if (!any_block_exists() || addresses.empty()) return nullptr;
  const std::shared_lock lock(table().mutex);
  const auto found = table().by_end.upper_bound(addresses.begin);
  return found != table().by_end.end() && found->second->pages().overlaps(addresses) ? found->second : nullptr;
}

block_list all_blocks() { return blocks_overlapping({0, std::numeric_limits<std::int64_t>::max()}); }

block_ptr find_block(std::int64_t address) {
  // A foreign block's first and last bytes may lie on pages that it shares.
  for (const std::int64_t near : {address, address + page_size(), address - page_size()}) {
    block_ptr found = block_with_page(near);
    if (found == nullptr) continue;
    const std::scoped_lock lock(*found);
    if (found->addresses().overlaps({address, address + 1})) return found;
  }
  return nullptr;
}

block_ptr find_or_make_block(std::int64_t address) {
  free_retired_blocks();
  if (has_lazy_heap()) {
    const heap::allocation found = ferry_heap()->find(pointer_to(address));
    const byte_range addresses{static_cast<std::int64_t>(found.begin), static_cast<std::int64_t>(found.end)};
    if (found.large != nullptr) return block_of(*found.large, addresses);
  }
  return find_block(address);
}

block_ptr find_or_make_span(std::int64_t address) {
  free_retired_blocks();
  // The pointer may dangle, into memory that a driver has now or that another thread is freeing.
  const allocations_kept_mapped kept;
  if (heap::large_allocation* span = span_at(address))
    return block_of(*span, {static_cast<std::int64_t>(span->begin), static_cast<std::int64_t>(span->end)});
  const heap::large_allocation* large = has_lazy_heap() ? ferry_heap()->find(pointer_to(address)).large : nullptr;
  return large != nullptr && large->is_programs ? find_or_make_block(address) : find_block(address);
}

host_hold::host_hold(const range_set& read, const range_set& written, const label& what, user by) {
  // Another thread may make a span a block at any moment. A range may overshoot its small array at either end.
  const heap::large_allocation* last = nullptr;
  for (const byte_range& bytes : {read.hull(), written.hull()}) {
    for (const std::int64_t address : {bytes.begin, bytes.end - 1}) {
      heap::large_allocation* span = !bytes.empty() ? span_at(address) : nullptr;
      if (span == nullptr || std::exchange(last, span) == span) continue;
      ++span->holds;
      held_.emplace_back(nullptr, [span](void* /*nothing*/) { --span->holds; });
    }
  }
  for (const block_ptr& each : blocks_overlapping(hull(read.hull(), written.hull()))) {
    ++each->holds;
    held_.emplace_back(nullptr, [each](void* /*nothing*/) { --each->holds; });
    const std::scoped_lock lock(*each);
    if (written.overlaps(each->pages())) each->before_unannounced_write();
    for (const bool writes : {true, false}) {
      for (const byte_range& bytes : writes ? written : read) {
        each->check_mapping_at(bytes);
        by == user::program ? each->take(bytes, writes) : each->give_to_host(bytes, writes, what);
      }
    }
  }
}

}  // namespace ferry::runtime
