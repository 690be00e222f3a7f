// ferry::resident. It makes blocks of memory that the heap does not know, and tells `auto` that they belong on the
// device.

#include "runtime/memory/resident.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>
#include <ferry/resident.hpp>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/devices/device.hpp"
#include "runtime/memory/block_map.hpp"
#include "runtime/memory/laziness.hpp"
#include "runtime/memory/redirected_calls.hpp"
#include "runtime/memory/watched_frees.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {
namespace {

constexpr label resident_data{"ferry::resident"};

/// Others may write shared memory, and a refill would part it from its file.
bool is_plain_memory(byte_range pages) {
  range_set plain;
  for (const mapping& each : mappings_in(pages).value_or(std::vector<mapping>())) {
    if (each.access == protection::open && each.is_private_data) plain.add(each.addresses);
  }
  return plain.contains(pages);
}

/// Null for memory that travels at each call.
block_ptr block_for_container(byte_range addresses) {
  if (!may_protect_pages() || std::cmp_less(addresses.size(), heap::smallest_large)) return nullptr;
  if (block_ptr known = find_or_make_block(addresses.begin)) {
    const std::scoped_lock lock(*known);
    known->check_mapping();
    if (known->owner() != block::ownership::foreign || (known->may_keep() && contains(known->addresses(), addresses)))
      return known;
  }
  for (const block_ptr& other : blocks_overlapping(addresses)) {
    const std::scoped_lock lock(*other);
    other->check_mapping();
    other->give_to_host(other->pages(), true, resident_data);
  }
  if (!is_plain_memory(inner_pages(addresses)) || !watch_free(addresses.begin)) return nullptr;
  auto made = std::make_shared<block>(addresses, inner_pages(addresses), block::ownership::foreign);
  made->watch(true);
  add_block(made);
  return made;
}

/// A container that has grown in place has a new block with the old one's start, and the two share one watch.
void unwatch_unless_needed(std::int64_t start) {
  const block_ptr successor = find_block(start);
  if (successor == nullptr || successor->owner() != block::ownership::foreign || successor->addresses().begin != start)
    unwatch_free(start);
}

struct open_sets {
  std::mutex mutex;
  std::vector<resident_set*> all;

  static open_sets& only() {
    static auto& made = *new open_sets;
    return made;
  }
};

}  // namespace

/// The containers of one ferry::resident, and the blocks that they had when it last looked.
class resident_set {
 public:
  explicit resident_set(std::vector<detail::storage_finder> containers) : containers_(std::move(containers)) {
    const std::scoped_lock lock(open_sets::only().mutex);
    open_sets::only().all.push_back(this);
  }
  resident_set(const resident_set&) = delete;
  resident_set& operator=(const resident_set&) = delete;
  ~resident_set() {
    const std::scoped_lock lock(open_sets::only().mutex);
    std::erase(open_sets::only().all, this);
  }

  /// Another thread may be changing its own containers, so it cannot look at those.
  void let_go_of_old_storage() {
    if (thread_ != std::this_thread::get_id()) return;
    const std::scoped_lock lock(mutex_);
    const auto is_in_use = [&](const member& each) {
      return each.data == nullptr || std::ranges::any_of(containers_, [&](const detail::storage_finder& find) {
               return address_of(find().data()) == each.addresses.begin;
             });
    };
    const auto old = std::partition(members_.begin(), members_.end(), is_in_use);
    const std::vector<member> leaving(old, members_.end());
    members_.erase(old, members_.end());
    let_go(leaving);
  }

  /// Containers may have been resized or assigned.
  void follow_containers() {
    const std::scoped_lock lock(mutex_);
    std::vector<member> now;
    for (const detail::storage_finder& find : containers_) {
      const std::span<const std::byte> bytes = find();
      const byte_range addresses = addresses_of(bytes.data(), bytes.size());
      const auto known = std::ranges::find(members_, addresses, &member::addresses);
      if (known != members_.end()) {
        now.push_back(*known);
        members_.erase(known);
      } else {
        now.push_back({addresses, block_for_container(addresses)});
        if (now.back().data != nullptr) ++now.back().data->history.resident_scopes;
      }
    }
    std::swap(members_, now);
    let_go(now);
  }

  void require_member(byte_range part, const char* method) const {
    if (part.empty() ||
        std::ranges::any_of(members_, [&](const member& each) { return contains(each.addresses, part); }))
      return;
    throw argument_error(fmt::format(
        "{}() was given memory that this ferry::resident does not hold; pass one of its containers, or a span of one",
        method));
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    let_go(std::exchange(members_, {}));
  }

 private:
  struct member {
    byte_range addresses;
    block_ptr data;
  };

  static void let_go(const std::vector<member>& leaving) {
    const runtime_scope scope;
    for (const auto& [addresses, data] : leaving) {
      if (data == nullptr || is_forked()) continue;
      std::unique_lock lock(*data);
      const bool is_last = --data->history.resident_scopes == 0;
      if (data->owner() != block::ownership::foreign || !is_last) continue;
      data->check_mapping();
      data->stop_keeping();
      remove_block(*data);
      lock.unlock();
      unwatch_unless_needed(data->addresses().begin);
    }
  }

  const std::vector<detail::storage_finder> containers_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::vector<member> members_;
};

void let_go_of_old_storage() {
  if (has_lazy_heap()) return;
  const std::scoped_lock lock(open_sets::only().mutex);
  for (resident_set* each : open_sets::only().all) each->let_go_of_old_storage();
}

}  // namespace ferry::runtime

namespace ferry {

resident::resident(std::vector<detail::storage_finder> containers, detail::from_finders /*tag*/)
    : set_(new runtime::resident_set(std::move(containers))) {
  std::unique_ptr<runtime::resident_set> unless_done(set_);
  runtime::redirect_frees();
  set_->follow_containers();
  set_ = unless_done.release();
}

resident::~resident() {
  try {
    release();
  } catch (const error&) {
    runtime::leave_for_next_call(std::current_exception());
  }
}

void resident::release() {
  const std::unique_ptr<runtime::resident_set> set(std::exchange(set_, nullptr));
  if (set) set->release();
}

void resident::fetch_bytes(std::span<const std::byte> part) {
  if (set_ == nullptr) return;
  const runtime::byte_range addresses = runtime::addresses_of(part.data(), part.size());
  set_->follow_containers();
  set_->require_member(addresses, "fetch");
  // Without the heap's wrappers, a system call could not write to a read-only page.
  const runtime::runtime_scope scope;
  const runtime::host_hold fetched(addresses, !runtime::has_lazy_heap(), runtime::resident_data);
}

void resident::push_bytes(std::span<const std::byte> part) {
  if (set_ == nullptr) return;
  set_->follow_containers();
  set_->require_member(runtime::addresses_of(part.data(), part.size()), "push");
}

}  // namespace ferry
