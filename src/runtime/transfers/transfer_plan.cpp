#include "runtime/transfers/transfer_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

namespace ferry::runtime {
namespace {

/// A copy keeps the low bits of the host's addresses, and with them the alignment that the body may rely on.
constexpr std::int64_t kept_alignment = 64;
/// An index that may wrap round spans more. No array is likely to, and a snapshot of it would take long.
constexpr std::int64_t most_doubtful_bytes = std::int64_t{1} << 31;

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
  overwritten.add(other.overwritten);
  valid.add(other.valid);
  buffers.insert(buffers.end(), other.buffers.begin(), other.buffers.end());
  anchor = std::max(anchor, other.anchor);
  is_aligned &= other.is_aligned;
}

std::int64_t region::base() const { return anchor + ((window.begin - anchor) & -kept_alignment); }

transfer_plan::transfer_plan(const bound_call& loop, bool will_copy) : loop_(loop) {
  footprint_solver solver(to_intervals(loop.call().box), loop.bound().scalars());
  std::vector<region> found;
  for (int k = 0; k < std::ssize(loop.code().buffers); ++k) {
    if (loop.location_of(k).address == nullptr || loop.location_of(k).vector != nullptr) continue;
    region next = measure(k, solver, will_copy, &names_);
    check_size(next);
    if (!next.window.empty()) found.push_back(std::move(next));
  }
  std::ranges::sort(found, {}, &region::window);
  for (region& next : found) merge(std::move(next));
  if (!regions_.empty()) check_scalars();
}

region transfer_plan::measure(int number, footprint_solver& solver, bool will_copy,
                              std::vector<std::pair<byte_range, const module::access*>>* names) const {
  const module::buffer& buffer = loop_.code().buffers[number];
  const binding::location& source = loop_.location_of(number);
  const std::int64_t start = address_of(source.address);
  region found{.buffers = {number}, .is_aligned = start % buffer.alignment == 0};
  for (const module::access& access : buffer.accesses) {
    const footprint_solver::footprint reached = solver.footprint_of(access);
    const std::optional<byte_range> limits = limits_of(access, source);
    const byte_range bytes = moved(intersection(reached.bytes, limits.value_or(reached.bytes)), start);
    if (bytes.empty()) continue;
    if (access.reads) found.reads.add(bytes);
    if (access.writes) found.writes.add(bytes);
    if (limits || reached.is_exact()) found.valid.add(bytes);
    if (names != nullptr) names->emplace_back(bytes, &access);
  }
  found.valid.add(found.valid.hull());  // what lies between two elements of an array is in it
  if (!found.writes.empty() && will_copy) {
    for (const byte_range& bytes : solver.overwritten(buffer)) found.overwritten.add(moved(bytes, start));
  }
  for (const byte_range& bytes : buffer.pointer_fields) found.writes.remove(moved(bytes, start));
  const bool is_whole = loop_.shape() == windows::whole;
  found.window = is_whole ? byte_range{start, start + source.bytes} : found.touched().hull();
  found.anchor = found.is_aligned && !is_whole ? 0 : start;
  return found;
}

region transfer_plan::part_of(const region& whole, const detail::index_box& indices, bool will_copy) const {
  footprint_solver solver(to_intervals(indices), loop_.bound().scalars());
  region part;
  for (const int buffer : whole.buffers) part.add(measure(buffer, solver, will_copy, nullptr));
  part.reads = part.reads.within(whole.reads);
  part.writes = part.writes.within(whole.writes);
  part.valid = whole.valid;
  part.window = part.touched().hull();
  return part;
}

void transfer_plan::check_size(const region& found) const {
  const std::int64_t size = found.touched().hull().size();
  if (size - found.valid.hull().size() < most_doubtful_bytes) return;
  throw argument_error(
      fmt::format("{0}'{1}' is a pointer of unknown size, and its index may range over {2} bytes; "
                  "capture std::span({1}, count) instead",
                  prefix(label_of(loop_.call().where)), loop_.source_of(found.buffers.front()).name, size));
}

void transfer_plan::merge(region next) {
  const bool is_whole = loop_.shape() == windows::whole;
  if (is_whole) check_unshared(next);
  if (regions_.empty() || !regions_.back().window.overlaps(next.window) ||
      (is_whole && regions_.back().window.begin != next.window.begin)) {
    regions_.push_back(std::move(next));
    return;
  }
  regions_.back().add(next);
  are_apart_ &= regions_.back().writes.empty();
}

void transfer_plan::check_unshared(const region& next) const {
  const auto name = [&](const region& area) { return loop_.source_of(area.buffers.front()).name; };
  for (const region& other : regions_) {
    if (other.window.begin == next.window.begin) continue;
    if (other.writes.within(next.touched()).empty() && next.writes.within(other.reads).empty()) continue;
    throw argument_error(
        fmt::format("{}'{}' and '{}' overlap from different starts and one is written, which OpenCL's buffers cannot "
                    "do; pass one container and an offset",
                    prefix(label_of(loop_.call().where)), name(other), name(next)));
  }
}

void transfer_plan::check_scalars() const {
  for (const module::scalar& value : loop_.code().scalars) {
    if (value.kind != module::scalar_kind::field || !value.read_after_write) continue;
    const byte_range bytes =
        moved({value.offset, value.offset + value.size}, address_of(loop_.bound()[value.source].address));
    for (const region& area : regions_) {
      for (const int number : area.buffers) {
        // The compiler has ruled out writes through the scalar's own source.
        if (loop_.code().buffers[number].source == value.source ||
            loop_.code().buffers[number].use == module::role::read)
          continue;
        if (!area.writes.overlaps(bytes)) continue;
        throw argument_error(
            fmt::format("{}'{}' is read after a write to '{}', which may be the same memory; copy it "
                        "to a variable before the loop, or use one name for it",
                        prefix(label_of(loop_.call().where)), value.name, label_for(bytes).name));
      }
    }
  }
}

label transfer_plan::label_for(byte_range bytes) const {
  const auto named = std::ranges::find_if(names_, [&](const auto& each) { return each.first.overlaps(bytes); });
  return label_of(loop_.call().where,
                  named != names_.end() ? std::string_view(named->second->name) : std::string_view());
}

}  // namespace ferry::runtime
