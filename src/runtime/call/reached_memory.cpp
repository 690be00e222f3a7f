#include "runtime/call/reached_memory.hpp"

#include <map>

namespace ferry::runtime {
namespace {

using module::none;

/// An allocator leaves this much between neighbours, and nothing else fits there.
constexpr std::int64_t widest_gap = 16;

bool are_near(byte_range a, byte_range b) { return a.begin <= b.end + widest_gap && b.begin <= a.end + widest_gap; }

range_set joined(std::vector<byte_range> ranges) {
  std::ranges::sort(ranges, {}, &byte_range::begin);
  range_set all;
  byte_range run;
  for (const byte_range& each : ranges) {
    if (!run.empty() && !are_near(run, each)) all.add(std::exchange(run, {}));
    run = hull(run, each);
  }
  all.add(run);
  return all;
}

/// Adding each range to a set would take quadratic time.
range_set united(const range_set& a, const range_set& b) {
  std::vector<byte_range> both;
  std::ranges::merge(a, b, std::back_inserter(both));
  range_set all;
  for (const byte_range& each : both) all.add(each);
  return all;
}

}  // namespace

reached_memory::reached_memory(const module::module& code, bool keeps_objects)
    : code_(code), keeps_objects_(keeps_objects), buffers_(code.buffers.size()) {
  for (const module::pointee& each : code.pointees) {
    const auto buffer = std::ranges::find(code.buffers, each.source, &module::buffer::source);
    buffer_of_.push_back(buffer != code.buffers.end() ? static_cast<int>(buffer - code.buffers.begin()) : none);
    wants_spacing_ |=
        buffer != code.buffers.end() && buffer->use != module::role::read && code.has_free_order && !code.changes_links;
  }
}

void reached_memory::add(int pointee, byte_range bytes) {
  if (buffer_of_[pointee] == none || bytes.empty()) return;
  std::vector<byte_range>& ranges = buffers_[buffer_of_[pointee]].ranges;
  if (!ranges.empty() && are_near(ranges.back(), bytes)) {
    ranges.back() = hull(ranges.back(), bytes);
  } else {
    ranges.push_back(bytes);
  }
  if (keeps_objects_) objects_.push_back(bytes);
}

void reached_memory::note_pointer(int pointee, std::int64_t slot, std::int64_t value, byte_range object) {
  if (!wants_spacing_ || buffer_of_[pointee] == none) return;
  // A pointer that is not at the start of its object may have been shifted out of another.
  const bool is_plain = object.begin == value;
  buffers_[buffer_of_[pointee]].pointers.push_back({value, slot, is_plain ? object.end - 1 : module::offset_set::far});
}

void reached_memory::note_no_slot(int pointee) {
  if (buffer_of_[pointee] != none) buffers_[buffer_of_[pointee]].has_slots = false;
}

void reached_memory::note_unbounded(int pointee) {
  if (buffer_of_[pointee] != none) unbounded_ = buffer_of_[pointee];
}

void reached_memory::find_groups(linked_data& made) const {
  for (int k = 0; k < std::ssize(made.buffers); ++k) {
    if (!code_.is_linked(k)) continue;
    made.buffers[k].group = k;
    for (int earlier = 0; earlier < k; ++earlier) {
      const auto [low, high] = std::minmax({made.buffers[earlier].group, made.buffers[k].group});
      if (low == none || low == high || made.buffers[k].bytes.within(made.buffers[earlier].bytes).empty()) continue;
      for (linked_data::buffer_reach& each : made.buffers) each.group = each.group == high ? low : each.group;
    }
  }
}

void reached_memory::find_spacing(linked_data& made, int group) {
  std::vector<followed_pointer> pointers;
  std::int64_t spacing = module::offset_set::far;
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    if (made.buffers[k].group != group) continue;
    pointers.insert(pointers.end(), buffers_[k].pointers.begin(), buffers_[k].pointers.end());
    if (!buffers_[k].has_slots) spacing = 0;
  }
  std::ranges::sort(pointers);
  for (std::size_t k = 1; k < pointers.size(); ++k) {
    const followed_pointer& before = pointers[k - 1];
    const followed_pointer& next = pointers[k];
    const bool may_share = next.value <= before.reach || next.reach == module::offset_set::far;
    if (may_share && next.slot != before.slot) spacing = std::min(spacing, next.value - before.value);
  }
  for (linked_data::buffer_reach& each : made.buffers) each.spacing = each.group == group ? spacing : each.spacing;
}

void reached_memory::add_pieces(linked_data& made, int buffer) const {
  std::map<block_ptr, range_set> by_home;
  block_ptr home;
  byte_range own;  // the addresses that have that home
  for (byte_range left : made.buffers[buffer].bytes) {
    while (!left.empty()) {
      if (!own.overlaps({left.begin, left.begin + 1})) {
        home = find_or_make_span(left.begin);
        // A vector may be used in place, or by other code, so its pages are not moved into the copy of linked data.
        if (home != nullptr && home->owner() == block::ownership::vector) home = nullptr;
        const auto lock = home != nullptr ? std::unique_lock(*home) : std::unique_lock<block>();
        own = home != nullptr ? home->addresses() : outer_pages({left.begin, left.begin + 1});
        if (!own.overlaps({left.begin, left.begin + 1}))
          std::tie(home, own) =
              std::pair(nullptr, byte_range{left.begin, own.begin > left.begin ? own.begin : left.end});
      }
      const byte_range pages = outer_pages(intersection(left, own));
      by_home[home].add(home != nullptr ? intersection(pages, own) : pages);
      left.begin = own.end;
    }
  }
  for (const auto& [block, pages] : by_home) {
    auto piece = std::ranges::lower_bound(made.pieces, block, {}, &linked_data::piece::home);
    if (piece == made.pieces.end() || piece->home != block) piece = made.pieces.insert(piece, {block});
    piece->touched = united(piece->touched, pages);
    if (code_.buffers[buffer].use != module::role::read) piece->written = united(piece->written, pages);
    piece->buffers.push_back(buffer);
  }
}

void reached_memory::describe(linked_data& made) {
  made.unbounded_buffer = unbounded_;
  made.buffers.resize(buffers_.size());
  for (int k = 0; k < std::ssize(buffers_); ++k) {
    const range_set& bytes = made.buffers[k].bytes = joined(std::move(buffers_[k].ranges));
    made.touched = united(made.touched, bytes);
    if (code_.buffers[k].use != module::role::read) made.written = united(made.written, bytes);
    add_pieces(made, k);
  }
  find_groups(made);
  for (int k = 0; k < std::ssize(buffers_) && wants_spacing_; ++k) {
    if (made.buffers[k].group == k) find_spacing(made, k);
  }
  std::ranges::sort(objects_);
  for (const byte_range& each : objects_) {
    if (made.objects.empty() || !made.objects.back().overlaps(each)) made.objects.emplace_back();
    made.objects.back() = hull(made.objects.back(), each);
  }
}

}  // namespace ferry::runtime
