#include "runtime/memory/resident_set.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

namespace ferry::runtime {
namespace {

/// It guards the list, and all sets.
std::mutex sets_mutex;
std::atomic<std::size_t> set_count = 0;

std::vector<resident_set*>& sets() {
  static auto& all = *new std::vector<resident_set*>;
  return all;
}

bool any_overlaps(const std::vector<byte_range>& ranges, byte_range addresses) {
  return std::ranges::any_of(ranges, [&](byte_range each) { return each.overlaps(addresses); });
}

void add_once(resident_ranges& found, const std::shared_ptr<resident_range>& range) {
  if (std::ranges::count(found, range) == 0) found.push_back(range);
}

}  // namespace

resident_set::resident_set(std::vector<detail::storage_finder> containers) : containers_(std::move(containers)) {
  const std::scoped_lock lock(sets_mutex);
  follow_containers();
  sets().push_back(this);
  ++set_count;
}

resident_set::~resident_set() {
  const std::scoped_lock lock(sets_mutex);
  std::erase(sets(), this);
  --set_count;
}

bool resident_set::any_exists() noexcept { return set_count.load(std::memory_order_relaxed) > 0; }

std::vector<byte_range> resident_set::owned() const {
  std::vector<byte_range> all;
  all.reserve(containers_.size());
  for (const detail::storage_finder& find : containers_) {
    const std::span<const std::byte> bytes = find();
    if (!bytes.empty()) all.push_back(addresses_of(bytes.data(), bytes.size()));
  }
  return all;
}

bool resident_set::holds(byte_range addresses) const {
  return std::ranges::any_of(ranges_, [&](const auto& range) { return range->addresses().overlaps(addresses); });
}

void resident_set::drop_unowned() {
  std::erase_if(ranges_, [this, now = owned()](const auto& range) {
    const bool is_gone = std::ranges::count(now, range->addresses()) == 0;
    if (is_gone && range->is_ahead_of_host()) ++losses_;
    return is_gone;
  });
}

void resident_set::adopt(byte_range addresses) {
  std::vector<resident_set*> holders = sets();
  holders.push_back(this);
  for (resident_set* holder : holders) {
    if (holder->holds(addresses)) holder->drop_unowned();
    for (const std::shared_ptr<resident_range>& range : holder->ranges_) {
      if (range->addresses() == addresses) return add_once(ranges_, std::shared_ptr(range));
      if (range->addresses().overlaps(addresses))
        throw argument_error(
            "ferry::resident: a part of this memory is resident already; name the whole container once, and no span of "
            "it");
    }
  }
  ranges_.push_back(std::make_shared<resident_range>(addresses));
}

std::vector<byte_range> resident_set::follow_containers() {
  drop_unowned();
  std::vector<byte_range> left = owned();
  std::erase_if(left,
                [&](byte_range each) { return std::ranges::count(ranges_, each, &resident_range::addresses) > 0; });
  if (losses_ > 0) return left;
  for (const byte_range& each : left) adopt(each);
  return {};
}

void resident_set::throw_lost(const label& what) {
  has_reported_loss_ = true;
  throw argument_error(fmt::format(
      "{}{} was resized, assigned or moved from after a loop wrote it, and so lacks what the loop wrote; call fetch() "
      "before such a change, and push() after it",
      prefix(what), what.name.empty() ? "a resident container" : fmt::format("the resident '{}'", what.name)));
}

resident_ranges resident_set::overlapping(byte_range addresses, const label& what) {
  const std::scoped_lock lock(sets_mutex);
  resident_ranges found;
  for (resident_set* set : sets()) {
    // Another thread may be swapping its containers, so they are looked at only if they seem to be these.
    if (!set->holds(addresses) && !(set->is_own_thread() && any_overlaps(set->owned(), addresses))) continue;
    if (any_overlaps(set->follow_containers(), addresses)) set->throw_lost(what);
    for (const auto& range : set->ranges_) {
      if (range->addresses().overlaps(addresses)) add_once(found, range);
    }
  }
  return found;
}

resident_ranges resident_set::all(const label& what) {
  const std::scoped_lock lock(sets_mutex);
  resident_ranges found;
  for (resident_set* set : sets()) {
    if (set->is_own_thread() && !set->follow_containers().empty()) set->throw_lost(what);
    const std::vector<byte_range> now = set->owned();
    for (const auto& range : set->ranges_) {
      if (std::ranges::count(now, range->addresses()) > 0) add_once(found, range);
    }
  }
  return found;
}

std::shared_ptr<resident_range> resident_set::holder_of(byte_range part, const char* method) {
  const std::scoped_lock lock(sets_mutex);
  if (any_overlaps(follow_containers(), part)) throw_lost({});
  const auto holder =
      std::ranges::find_if(ranges_, [&](const auto& range) { return contains(range->addresses(), part); });
  if (holder != ranges_.end()) return *holder;
  throw argument_error(fmt::format(
      "{}() was given memory that this ferry::resident does not hold; pass one of its containers, or a span of one",
      method));
}

void resident_set::fetch(byte_range part) {
  if (!part.empty()) holder_of(part, "fetch")->fetch(part);
}

void resident_set::push(byte_range part) {
  {
    const std::scoped_lock lock(sets_mutex);
    std::vector<byte_range> left = follow_containers();
    const bool is_replacement = std::erase(left, part) > 0;
    if (is_replacement) adopt(part);
    // Each push makes good one loss. The last stays while any container might be the one that had it.
    if ((is_replacement || part.empty()) && losses_ > (left.empty() ? 0 : 1)) --losses_;
    if (losses_ == 0) has_reported_loss_ = false;
  }
  if (!part.empty()) holder_of(part, "push")->push(part);
}

void resident_set::write_back() {
  resident_ranges ranges;
  {
    const std::scoped_lock lock(sets_mutex);
    drop_unowned();
    ranges = ranges_;
  }
  std::exception_ptr first;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const error&) {
      if (!first) first = std::current_exception();
    }
  };
  for (const auto& range : ranges) {
    // A queued loop's failure is thrown once, and stops only the first try.
    attempt([&] { range->fetch(range->addresses()); });
    attempt([&] { range->give_to_host(); });
  }
  if (first) std::rethrow_exception(first);
  if (losses_ > 0 && !has_reported_loss_) throw_lost({});
}

}  // namespace ferry::runtime
