#include "runtime/transfers/transfer_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

namespace ferry::runtime {
namespace {

/// A copy keeps the low bits of the host's addresses, and with them the alignment that the body may rely on.
constexpr std::int64_t kept_alignment = 64;

bool stores_pointers(const module::buffer& buffer) {
  return std::ranges::any_of(buffer.accesses,
                             [](const module::access& each) { return each.writes && !each.stores_no_pointer; });
}

}  // namespace

range_set region::touched() const {
  range_set both = reads;
  both.add(writes);
  return both;
}

void region::add(const region& other) {
  window = hull(window, other.window);
  reads.add(other.reads);
  writes.add(other.writes);
  mapped.add(other.mapped);
  buffers.insert(buffers.end(), other.buffers.begin(), other.buffers.end());
  anchor = std::max(anchor, other.anchor);
  is_aligned &= other.is_aligned;
  stores_pointers |= other.stores_pointers;
  if (home != other.home) home = nullptr;
}

std::int64_t region::base() const { return anchor + ((window.begin - anchor) & -kept_alignment); }

transfer_plan::transfer_plan(const bound_call& loop, const device_state& device) : loop_(loop) {
  if (!device.is_host()) {
    if (const std::string problem = loop.unknown_bounds(); !problem.empty()) throw argument_error(problem);
  }
  std::vector<region> found;
  found.reserve(loop.code().buffers.size());
  // Numbers are quicker to sort than regions.
  boost::container::small_vector<std::pair<const std::byte*, int>, 32> order;
  for (int k = 0; k < std::ssize(loop.code().buffers); ++k) {
    if (loop.location_of(k).address != nullptr) order.emplace_back(loop.location_of(k).address, k);
  }
  std::ranges::sort(order);
  for (const auto& [address, k] : order) {
    describe(k, found.emplace_back());
    if (found.back().window.empty()) found.pop_back();
  }
  merge(std::move(found));
  if (loop.linked() != nullptr) add_linked_data();
  check_scalars();
}

void transfer_plan::describe(int number, region& found) const {
  const module::buffer& buffer = loop_.code().buffers[number];
  const binding::location& source = loop_.location_of(number);
  const buffer_footprint& touches = loop_.footprint_of(number);
  const std::int64_t start = address_of(source.address);
  for (const byte_range& bytes : touches.reads) found.reads.add(moved(bytes, start));
  for (const byte_range& bytes : touches.writes) found.writes.add(moved(bytes, start));
  found.mapped.add(moved(touches.mapped, start));
  found.buffers.push_back(number);
  found.is_aligned = start % buffer.alignment == 0;
  found.stores_pointers = stores_pointers(buffer);
  const bool is_whole = loop_.shape() == windows::whole;
  found.window = is_whole ? byte_range{start, start + source.bytes} : hull(found.reads.hull(), found.writes.hull());
  found.anchor = found.is_aligned && !is_whole ? 0 : start;
  if (!found.window.empty()) found.home = loop_.block_of(number);
}

void transfer_plan::add_linked_data() {
  const linked_data& linked = *loop_.linked();
  const module::module& code = loop_.code();
  // Both names for the same bytes must lead to one copy.
  for (region& area : regions_) {
    area.is_linked = std::ranges::any_of(area.buffers, [&](int buffer) { return loop_.meets_linked_data(buffer); });
    are_apart_ &= !area.is_linked;
    if (area.is_linked && area.home != nullptr && area.home->owner() == block::ownership::vector) area.home = nullptr;
  }
  // The code may have one more buffer than the walk knew of: the table that finds races.
  for (std::size_t k = 0; k < linked.buffers.size(); ++k) {
    const int group = linked.buffers[k].group;
    if (group != module::none && loop_.writes(k))
      are_apart_ &= std::ranges::count(linked.buffers, group, &linked_data::buffer_reach::group) == 1;
  }
  for (const linked_data::piece& each : linked.pieces) {
    regions_.push_back({.window = each.touched.hull(),
                        .reads = each.touched,
                        .writes = each.written,
                        .is_linked = true,
                        .stores_pointers = std::ranges::any_of(
                            each.buffers, [&](int buffer) { return stores_pointers(code.buffers[buffer]); }),
                        .home = each.home});
  }
}

range_set transfer_plan::overwritten_in(const region& area, const detail::index_box& indices) const {
  if (area.writes.empty()) return {};
  footprint_solver solver(to_intervals(indices), loop_.bound().scalars());
  range_set all;
  for (const int buffer : area.buffers) {
    if (loop_.writes(buffer))
      all.add(solver.overwritten(loop_.code().buffers[buffer]).moved_by(address_of(loop_.location_of(buffer).address)));
  }
  return all.within(area.writes);
}

region transfer_plan::part_of(const region& whole, const detail::index_box& indices, bool will_copy) const {
  footprint_solver solver(to_intervals(indices), loop_.bound().scalars());
  region part = whole;
  part.reads = part.writes = {};
  for (const int buffer : whole.buffers) {
    const index_ranges ranges(loop_.code().buffers[buffer], solver, true);
    const std::int64_t start = address_of(loop_.location_of(buffer).address);
    part.reads.add(ranges.reads.within(loop_.footprint_of(buffer).reads).moved_by(start));
    part.writes.add(ranges.writes.within(loop_.footprint_of(buffer).writes).moved_by(start).within(whole.writes));
  }
  part.window = part.touched().hull();
  if (will_copy) part.overwritten = overwritten_in(part, indices);
  return part;
}

std::vector<region> transfer_plan::take_out(const std::function<bool(const region&)>& is_wanted) {
  if (std::ranges::all_of(regions_, is_wanted)) return std::exchange(regions_, {});
  const auto wanted = std::ranges::partition(regions_, std::not_fn(is_wanted));
  std::vector<region> taken(std::move_iterator(wanted.begin()), std::move_iterator(wanted.end()));
  regions_.erase(wanted.begin(), wanted.end());
  return taken;
}

void transfer_plan::merge(std::vector<region> found) {
  const bool is_whole = loop_.shape() == windows::whole;
  if (!std::ranges::is_sorted(found, {}, &region::window)) std::ranges::sort(found, {}, &region::window);
  std::size_t count = 0;
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (is_whole) check_unshared(std::span(found).first(count), found[k]);
    region* last = count > 0 ? &found[count - 1] : nullptr;
    if (last != nullptr && last->window.overlaps(found[k].window) &&
        (!is_whole || last->window.begin == found[k].window.begin)) {
      last->add(found[k]);
      are_apart_ &= last->writes.empty();
    } else if (count++ != k) {
      found[count - 1] = std::move(found[k]);
    }
  }
  found.resize(count);
  regions_ = std::move(found);

  // Nothing is known of what lies under a view of a device's memory.
  const std::size_t buffers = loop_.code().buffers.size();
  for (std::size_t k = 0; k < buffers; ++k) {
    const storage* vector = loop_.location_of(k).vector;
    if (vector == nullptr || !vector->is_borrowed() || vector->is_view_of_host()) continue;
    for (std::size_t other = 0; other < buffers; ++other)
      are_apart_ &= other == k || !(loop_.writes(k) || loop_.writes(other));
  }
}

void transfer_plan::check_unshared(std::span<const region> earlier, const region& next) const {
  const auto name = [&](const region& area) { return loop_.source_of(area.buffers.front()).name; };
  for (const region& other : earlier) {
    if (other.window.begin == next.window.begin) continue;
    if (other.writes.within(next.touched()).empty() && next.writes.within(other.reads).empty()) continue;
    throw argument_error(
        fmt::format("{}'{}' and '{}' overlap from different starts and one is written, which OpenCL's buffers cannot "
                    "do; pass one container and an offset",
                    prefix(label_of(loop_.call().where)), name(other), name(next)));
  }
}

void transfer_plan::check_scalars() const {
  const module::module& code = loop_.code();
  for (const module::scalar& value : code.scalars) {
    const byte_range bytes = loop_.bytes_at_risk(value);
    for (std::size_t k = 0; k < code.buffers.size() && !bytes.empty(); ++k) {
      // The compiler has ruled out writes through the scalar's own source. All of a loop's variables lie on the stack
      // that bounds a pointer to a local array. Stores through links are checked as they happen.
      const buffer_footprint& touches = loop_.footprint_of(k);
      if (code.is_linked(k) || code.buffers[k].source == value.source || touches.spans_other_objects ||
          !touches.writes.overlaps(moved(bytes, -address_of(loop_.location_of(k).address))))
        continue;
      throw argument_error(
          fmt::format("{}'{}' is read after a write to '{}', which may be the same memory; copy it "
                      "to a variable before the loop, or use one name for it",
                      prefix(label_of(loop_.call().where)), value.name, label_for(bytes).name));
    }
  }
}

label transfer_plan::label_for(const region& area) const {
  return area.buffers.empty() ? label_of_links() : loop_.label_for(area.buffers.front());
}

label transfer_plan::label_of_links() const {
  return label_of(loop_.call().where, loop_.code().sources[loop_.code().pointees.front().source].name);
}

label transfer_plan::label_for(byte_range bytes) const {
  for (std::size_t k = 0; k < loop_.code().buffers.size(); ++k) {
    const byte_range wanted =
        intersection(moved(bytes, -address_of(loop_.location_of(k).address)), loop_.footprint_of(k).touched());
    const std::vector<module::access>& accesses = loop_.code().buffers[k].accesses;
    for (std::size_t n = 0; n < accesses.size() && !wanted.empty(); ++n) {
      if (loop_.ranges_of(k).of_access[n].bytes.overlaps(wanted) &&
          (accesses[n].member.empty() || accesses[n].member.overlaps(wanted)))
        return label_of(loop_.call().where, accesses[n].name);
    }
  }
  return label_of(loop_.call().where);
}

}  // namespace ferry::runtime
