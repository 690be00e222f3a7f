#include "runtime/transfers/linked_transfers.hpp"

#include <cstring>
#include <ferry/error.hpp>
#include <list>

#include "runtime/devices/registry.hpp"
#include "runtime/transfers/region_copy.hpp"

namespace ferry::runtime {

/// A part of an arena that has some loose pages, one run after the other, and then a table.
struct linked_transfers::loose_copy {
  std::weak_ptr<arena> in;
  range_set pages;
  std::size_t table_entries = 0;
  std::int64_t offset = 0;
  std::vector<std::int64_t> starts;    ///< of the runs, from `offset`
  std::unique_ptr<host_memory> bytes;  ///< as the device has them; null until they are sent
  std::vector<segment> readable;       ///< that the device's table was made from
  std::vector<segment> writable;

  std::int64_t table_offset() const { return offset + pages.size(); }
};

namespace {

template <class Copy>
struct kept_copies {
  std::mutex mutex;
  std::list<std::unique_ptr<Copy>> all;  ///< the latest first; a call takes its own out while it runs

  static kept_copies& only() {
    static auto& made = *new kept_copies;
    return made;
  }
};

std::int64_t room_for_table(std::size_t entries) {
  return arena::room_for(static_cast<std::int64_t>(entries * sizeof(segment)));
}

/// Under FERRY_CHECK each object is a segment of its own, so that an index cannot pass from one to the next.
std::vector<segment> cut_to_objects(std::span<const segment> segments, std::span<const byte_range> objects) {
  std::vector<segment> parts;
  for (const segment& whole : segments) {
    for (auto each = std::ranges::upper_bound(objects, whole.addresses.begin, {}, &byte_range::end);
         each != objects.end() && each->overlaps(whole.addresses); ++each)
      parts.push_back({intersection(*each, whole.addresses), whole.distance});
  }
  return parts;
}

/// A store through a link must fail there, since the kernel has only a copy of the scalar.
void leave_out(std::vector<segment>& sorted, byte_range scalar) {
  const auto found =
      std::ranges::upper_bound(sorted, scalar.begin, {}, [](const segment& each) { return each.addresses.end; });
  if (scalar.empty() || found == sorted.end() || !found->addresses.overlaps(scalar)) return;
  const segment whole = *found;
  auto place = sorted.erase(found);
  for (const byte_range part : {byte_range{scalar.end, whole.addresses.end}, {whole.addresses.begin, scalar.begin}}) {
    if (!part.empty()) place = sorted.insert(place, {part, whole.distance});
  }
}

}  // namespace

linked_transfers::linked_transfers(const transfer_plan& plan, device_state& device) : plan_(plan), device_(device) {}
linked_transfers::~linked_transfers() = default;

void linked_transfers::add_loose(std::vector<region> regions) {
  for (region& area : regions) {
    // Captured data must lie in one run, even where the loop leaves gaps in it.
    loose_.add(area.buffers.empty() ? outer_pages(area.touched()) : outer_pages(area.window));
    loose_written_.add(outer_pages(area.writes));
    loose_regions_.push_back(std::move(area));
  }
}

std::unique_ptr<linked_transfers::loose_copy> linked_transfers::take_kept_copy(const std::shared_ptr<arena>& in,
                                                                               const range_set& pages,
                                                                               std::size_t entries) {
  auto& kept = kept_copies<loose_copy>::only();
  const std::scoped_lock lock(kept.mutex);
  std::erase_if(kept.all, [](const auto& each) { return each->in.expired(); });
  const auto found = std::ranges::find_if(kept.all, [&](const auto& each) {
    return each->in.lock() == in && each->table_entries == entries && std::ranges::equal(each->pages, pages);
  });
  if (found == kept.all.end()) return nullptr;
  std::unique_ptr<loose_copy> taken = std::move(*found);
  kept.all.erase(found);
  return taken;
}

bool linked_transfers::place_in(const std::shared_ptr<arena>& wanted, std::span<block* const> blocks,
                                std::size_t entries) {
  copy_ = take_kept_copy(wanted, loose_, entries);
  std::int64_t bytes = copy_ == nullptr ? loose_.size() + room_for_table(entries) : 0;
  for (const block* each : blocks)
    bytes += each->arena_on(device_) != wanted ? arena::room_for(each->replica_size()) : 0;
  const std::optional<std::int64_t> start = wanted->take(bytes);
  if (!start) return false;

  arena_ = wanted;
  std::int64_t next = *start;
  for (block* each : blocks) {
    if (each->arena_on(device_) == wanted) continue;
    each->move_replica(device_, wanted, next + each->base() % arena::alignment);
    next += arena::room_for(each->replica_size());
  }
  if (copy_ != nullptr) return true;
  copy_ = std::make_unique<loose_copy>(loose_copy{wanted, loose_, entries, next});
  for (std::int64_t before = 0; const byte_range& run : loose_)
    copy_->starts.push_back(std::exchange(before, before + run.size()));
  return true;
}

void linked_transfers::allocate(std::span<const region> staying) {
  const bound_call& loop = plan_.loop();
  if (loop.linked() == nullptr) return;
  std::vector<block*> blocks;
  std::size_t readable = std::distance(loose_.begin(), loose_.end());
  std::size_t writable = std::distance(loose_written_.begin(), loose_written_.end());
  std::int64_t bytes = arena::alignment + loose_.size();
  for (const region& area : staying) {
    if (!area.is_linked) continue;
    readable += std::distance(area.reads.begin(), area.reads.end());
    writable += std::distance(area.writes.begin(), area.writes.end());
    if (!blocks.empty() && blocks.back() == area.home.get()) continue;
    blocks.push_back(area.home.get());
    bytes += arena::room_for(area.home->replica_size());
  }
  // A block's ends may part a loose run in two.
  const std::size_t parts = loop.linked()->objects.size() + blocks.size();
  const std::size_t entries =
      longest_segment_table(readable + parts, writable + (writable > 0 ? parts + loop.code().scalars.size() : 0));
  bytes += room_for_table(entries);
  what_ = plan_.label_of_links();

  std::vector<std::shared_ptr<arena>> tried;
  for (const block* each : blocks) {
    const std::shared_ptr<arena> own = each->arena_on(device_);
    if (own == nullptr || std::ranges::count(tried, own) > 0) continue;
    if (place_in(own, blocks, entries)) return list_segments(staying);
    tried.push_back(own);
  }

  // Data that has outgrown one arena, or that loops use in several combinations, gets room to spare.
  constexpr std::int64_t usual_spare = std::int64_t{1} << 20;
  const auto most = static_cast<std::int64_t>(std::min(device_.pool().room() / 2, device_.info().largest_allocation));
  const std::int64_t spare = blocks.empty() ? 0 : tried.empty() ? usual_spare + bytes / 16 : usual_spare + bytes;
  const std::int64_t size = std::max(bytes, std::min(bytes + spare, most));
  const auto made = std::make_shared<arena>(device_.pool(), size, what_);
  poison_if_asked(device_, made->handle(), size);
  place_in(made, blocks, entries);
  list_segments(staying);
}

std::int64_t linked_transfers::distance_of(std::int64_t loose_address) const {
  const byte_range* run = std::ranges::upper_bound(loose_, loose_address, {}, &byte_range::end);
  return copy_->offset + copy_->starts[run - loose_.begin()] - run->begin;
}

void linked_transfers::list_segments(std::span<const region> staying) {
  for (const auto& [list, part, loose] :
       {std::tuple(&readable_, &region::reads, loose_), std::tuple(&writable_, &region::writes, loose_written_)}) {
    list->clear();
    range_set outside_blocks = loose;
    for (const region& area : staying) {
      if (!area.is_linked) continue;
      outside_blocks.remove(area.home->addresses());
      if (!area.buffers.empty()) continue;
      for (const byte_range& bytes : area.*part) list->push_back({bytes, -area.home->base_on(device_)});
    }
    for (const byte_range& bytes : outside_blocks) list->push_back({bytes, distance_of(bytes.begin)});
    std::ranges::sort(*list);
    if (plan_.loop().guards().check) *list = cut_to_objects(*list, plan_.loop().linked()->objects);
  }
  for (const module::scalar& each : plan_.loop().code().scalars) leave_out(writable_, plan_.loop().bytes_at_risk(each));
}

void linked_transfers::upload_loose() {
  const std::int64_t total = loose_.size();
  auto now = std::make_unique<host_memory>(total);
  auto* bytes = static_cast<std::byte*>(now->data());
  for (std::size_t k = 0; const byte_range& run : loose_) copy_what_is_readable(run, bytes + copy_->starts[k++]);
  range_set changed = byte_range{0, copy_->bytes == nullptr ? total : 0};
  for (std::int64_t at = 0; copy_->bytes != nullptr && at < total; at += page_size()) {
    if (std::memcmp(bytes + at, static_cast<const std::byte*>(copy_->bytes->data()) + at, page_size()) != 0)
      changed.add({at, at + page_size()});
  }
  copy_->bytes = std::move(now);
  for (const byte_range& part : changed)
    device_.upload(arena_->handle(), copy_->offset + part.begin, bytes + part.begin, part.size(), what_);
}

void linked_transfers::upload(const buffer_arguments& arguments) {
  if (arena_ == nullptr) return;
  if (copy_->bytes == nullptr || copy_->readable != readable_ || copy_->writable != writable_) {
    const std::vector<segment> table = make_segment_table(readable_, writable_);
    device_.upload(arena_->handle(), copy_->table_offset(), table.data(), table.size() * sizeof(segment), what_);
    copy_->readable = readable_;
    copy_->writable = writable_;
  }
  upload_loose();

  const module::module& code = plan_.loop().code();
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    const bool is_table = plan_.loop().source_of(k).kind == module::source_kind::segments;
    if (!is_table && !code.is_linked(k)) continue;
    arguments.memory[k] = arena_->handle();
    arguments.shifts[k] = is_table ? copy_->table_offset() : 0;
  }
  for (const region& area : loose_regions_) {
    if (!area.buffers.empty()) arguments.bind(plan_.loop(), area, arena_->handle(), -distance_of(area.window.begin));
  }
}

void linked_transfers::download() {
  if (arena_ == nullptr) return;
  if (!loose_written_.empty()) {
    const auto place_of = [&](std::int64_t address) { return address + distance_of(address) - copy_->offset; };
    const byte_range all{place_of(loose_written_.hull().begin), place_of(loose_written_.hull().end - 1) + 1};
    const host_memory memory(all.size());
    auto* after = static_cast<std::byte*>(memory.data());
    auto* before = static_cast<std::byte*>(copy_->bytes->data());
    device_.download(arena_->handle(), copy_->offset + all.begin, after, all.size(), what_);
    for (const byte_range& run : loose_written_) {
      const std::int64_t place = place_of(run.begin);
      write_changes(before + place, std::span(after + (place - all.begin), run.size()), pointer_to(run.begin));
    }
    std::memcpy(before + all.begin, after, all.size());
  }
  for (const region& area : loose_regions_) {
    for (const int buffer : area.buffers) {
      if (storage* vector = plan_.loop().location_of(buffer).vector)
        vector->note_use(host_device(), plan_.loop().writes(buffer));
    }
  }
  // Without a block, the arena ends with this call.
  if (arena_.use_count() == 1) return;
  auto& kept = kept_copies<loose_copy>::only();
  const std::scoped_lock lock(kept.mutex);
  kept.all.push_front(std::move(copy_));
  constexpr std::size_t most_kept = 64;
  if (kept.all.size() > most_kept) kept.all.pop_back();
}

}  // namespace ferry::runtime
