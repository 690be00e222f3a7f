// A block's replicas, and the copies between them and the host.

#include "runtime/memory/block.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/memory/laziness.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {

const block::replica* block::find_replica(const device_state& device) const {
  const auto found = std::ranges::find(replicas_, &device, &replica::device);
  return found != replicas_.end() ? &*found : nullptr;
}

block::replica& block::replica_on(const device_state& device) {
  return *std::ranges::find(replicas_, &device, &replica::device);
}

bool block::has_replica_in(const memory_pool& pool) const {
  return std::ranges::any_of(replicas_, [&](const replica& each) { return &each.device->pool() == &pool; });
}

range_set block::on_devices() const {
  if (replicas_.size() == 1) return replicas_.front().current;
  range_set all;
  for (const replica& each : replicas_) all.add(each.current);
  return all;
}

std::int64_t block::bytes_missing_on(const device_state& device, const range_set& wanted) const {
  const replica* there = find_replica(device);
  if (there != nullptr && there->current.contains(wanted)) return 0;
  const range_set defined = wanted.without(stale_.without(on_devices()));
  return (there != nullptr ? defined.without(there->current) : defined).size();
}

void block::set_addresses(byte_range now) {
  for (const byte_range& pages : on_devices()) give_to_host(pages, true, {});
  note_change(pages_);
  replicas_.clear();
  addresses_ = now;
}

memory_handle block::allocate_on(device_state& device, const label& what) {
  if (const replica* known = find_replica(device)) return known->handle();
  device_buffer memory = device.pool().allocate(replica_size(), what);
  return replicas_.emplace_back(replica{&device, std::move(memory)}).memory.handle();
}

std::int64_t block::base_on(const device_state& device) const {
  const replica* there = find_replica(device);
  return base() - (there != nullptr ? there->offset : 0);
}

std::shared_ptr<arena> block::arena_on(const device_state& device) const {
  const replica* there = find_replica(device);
  return there != nullptr ? there->shared : nullptr;
}

void block::move_replica(device_state& device, std::shared_ptr<arena> to, std::int64_t offset) {
  replica& own = has_replica_on(device) ? replica_on(device) : replicas_.emplace_back(replica{&device});
  if (const byte_range bytes = moved(intersection(own.current.hull(), addresses_), -base()); !bytes.empty())
    device.driver().copy(own.handle(), own.offset + bytes.begin, to->handle(), offset + bytes.begin, bytes.size());
  own.memory = {};
  own.shared = std::move(to);
  own.offset = offset;
}

void block::adopt_replica(device_state& device, memory_handle memory) {
  replicas_.push_back({&device, device_buffer(memory)});
}

void block::upload(device_state& device, const range_set& touched, const std::function<range_set()>& overwritten,
                   const label& what) {
  static std::atomic<std::uint64_t> uses = 0;
  // A count that two threads share only blurs the order of eviction, so it takes no atomic addition.
  const std::uint64_t use = uses.load(std::memory_order_relaxed);
  uses.store(use + 1, std::memory_order_relaxed);
  last_use.store(use, std::memory_order_relaxed);
  recent_windows_.clear();
  if (bytes_faulted_ != 0) bytes_faulted_before_ = std::exchange(bytes_faulted_, 0);

  replica& to = replica_on(device);
  if (to.current.contains(touched)) return;
  const range_set pages = outer_pages(touched).within(pages_).without(to.current);
  if (replicas_.size() == 1 && stale_.contains(pages)) return to.current.add(pages);  // They were freed or never set.
  // First, so that another thread's write either is in the copy or faults.
  set_protection(pages.without(unwritable_), protection::read_only);

  const range_set skipped = overwritten();
  const range_set needed = pages.within(addresses_).without(skipped);
  const range_set elsewhere = needed.within(defined_stale());
  for (const byte_range& bytes : elsewhere) give_to_host(bytes, false, what, tally::none);
  const auto send = [&](const range_set& all, tally counted) {
    for (const byte_range& bytes : all)
      device.upload(to.handle(), to.offset + bytes.begin - base(), pointer_to(bytes.begin), bytes.size(), what,
                    counted);
  };
  send(elsewhere, tally::between_devices);
  send(needed.without(stale_).without(elsewhere), tally::with_host);
  to.current.add(pages.without(outer_pages(skipped)));
}

void block::commit(device_state& device, const range_set& written, bool may_change_pointers) {
  if (may_change_pointers && !with_links_.empty()) {
    for (const byte_range& bytes : written) note_change(bytes);
  }
  history.seconds_lost.store(0, std::memory_order_relaxed);
  replica& own = replica_on(device);
  if (replicas_.size() > 1 || !stale_.contains(written) || !own.current.contains(written)) {
    const range_set pages = outer_pages(written).within(pages_);
    for (replica& each : replicas_) each.current.remove(pages);
    own.current.add(pages);
    const range_set newly_stale = pages.without(stale_);
    stale_.add(pages);
    set_protection(newly_stale, protection::closed);
  }
  if (!may_keep()) give_to_host(pages_, true, {});
}

device_buffer block::evict(const memory_pool& pool) {
  check_mapping();
  const auto leaving = std::ranges::find(replicas_, &pool, [](const replica& each) { return &each.device->pool(); });
  if (leaving == replicas_.end()) return {};
  for (const byte_range& pages : range_set(leaving->current)) give_to_host(pages, true, {"evicted data"});
  device_buffer memory = std::move(leaving->memory);
  replicas_.erase(leaving);
  return memory;
}

/// `to` stands for the start of `from`. What is current on no device is left alone.
void block::download(byte_range from, std::byte* to, const label& what, tally counted) const {
  range_set left = intersection(from, addresses_);
  for (const replica& each : replicas_) {
    for (const byte_range& bytes : left.within(each.current)) {
      each.device->download_unchecked(each.handle(), each.offset + bytes.begin - base(),
                                      to + (bytes.begin - from.begin), bytes.size(), what, counted);
    }
    left.remove(each.current);
  }
}

void block::give_to_host(byte_range wanted, bool writes, const label& what, tally counted) {
  const byte_range pages = intersection(outer_pages(wanted), pages_);
  if (writes) note_change(pages);
  for (const byte_range& each : stale_.within(pages)) {
    fetch(each, writes ? protection::open : protection::read_only, what, counted);
    // At once, so that an error in the next part leaves no open page current on a device.
    for (replica& other : replicas_) other.current.remove(writes ? each : byte_range{});
  }
  if (!writes) return;
  for (replica& each : replicas_) each.current.remove(pages);
  set_protection(unwritable_.within(pages), protection::open);
}

void block::take(byte_range wanted, bool writes) {
  const range_set pages = outer_pages(wanted);
  if (const std::int64_t bytes = pages.within(writes ? on_devices() : defined_stale()).size(); bytes > 0) {
    history.bytes_taken += bytes;
    ++history.times_taken;
  }
  give_to_host(wanted, writes, {"for the host"});
}

void block::throw_queued_failures(byte_range wanted) const {
  for (const replica& each : replicas_) {
    if (!each.current.within(stale_.within(wanted)).empty()) each.device->throw_queued_failure();
  }
}

void block::read(byte_range from, std::byte* to, const label& what) {
  const range_set away = stale_.within(from);
  for (const byte_range& bytes : range_set(from).without(away))
    std::memmove(to + (bytes.begin - from.begin), pointer_to(bytes.begin), bytes.size());
  for (const byte_range& bytes : away) download(bytes, to + (bytes.begin - from.begin), what, tally::with_host);
}

void block::write(byte_range to, const std::byte* from, const label& what) {
  note_change(to);
  const range_set on_host = range_set(to).without(stale_);
  for (const byte_range& bytes : on_host) {
    // To open a read-only page for a moment would hide another thread's write.
    if (is_protected_) give_to_host(bytes, true, what);
  }
  for (const replica& each : replicas_) {
    for (const byte_range& bytes : each.current.within(to))
      each.device->upload(each.handle(), each.offset + bytes.begin - base(), from + (bytes.begin - to.begin),
                          bytes.size(), what);
  }
  for (const byte_range& bytes : on_host)
    std::memmove(pointer_to(bytes.begin), from + (bytes.begin - to.begin), bytes.size());
}

void block::queue_from_host(byte_range written) {
  for (const replica& each : replicas_) {
    for (const byte_range& bytes : each.current.within(written)) {
      each.device->driver().queue_upload(each.handle(), each.offset + bytes.begin - base(), pointer_to(bytes.begin),
                                         bytes.size());
      totals().bytes_to_device += bytes.size();
    }
  }
}

void block::discard() {
  note_change(pages_);
  // What both sides have stays equal, and so is not sent again if the next owner leaves it unset.
  for (replica& each : replicas_) each.current.remove(stale_);
}

}  // namespace ferry::runtime
