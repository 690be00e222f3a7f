#include "runtime/host_transfers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ferry/error.hpp>

#include "runtime/settings.hpp"

namespace ferry::runtime {
namespace {

/// A copy keeps the low bits of the host's addresses, and with them the alignment that the body may rely on.
constexpr std::int64_t kept_alignment = 64;
/// An index that may wrap round spans more. No array is likely to, and a snapshot of it would take long.
constexpr std::int64_t most_doubtful_bytes = std::int64_t{1} << 31;
/// A NaN as a float or a double, and a large number as an integer.
constexpr std::uint32_t poison = 0x7ffdeadb;

std::int64_t address_of(const binding::location& source) { return std::bit_cast<std::int64_t>(source.address); }

byte_range intersection(byte_range a, byte_range b) { return {std::max(a.begin, b.begin), std::min(a.end, b.end)}; }
byte_range moved(byte_range range, std::int64_t by) { return {range.begin + by, range.end + by}; }

}  // namespace

void host_transfers::touched::add(const touched& other) {
  reads.add(other.reads);
  writes.add(other.writes);
  overwritten.add(other.overwritten);
  valid.add(other.valid);
}

range_set host_transfers::touched::all() const {
  range_set both = reads;
  both.add(writes);
  return both;
}

host_transfers::host_transfers(const module::module& code, const binding& bound, const detail::loop_call& call,
                               device_state& device, windows shape)
    : code_(code), bound_(bound), call_(call), device_(device) {
  footprints reach(to_intervals(call.box), bound.scalars());
  std::vector<region> found;
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    const binding::location& source = bound[code.buffers[k].source];
    if (source.address == nullptr || source.vector != nullptr) continue;
    touched bytes = measure(code.buffers[k], reach);
    const std::int64_t start = address_of(source);
    const byte_range window = shape == windows::whole ? byte_range{start, start + source.bytes} : bytes.all().hull();
    if (window.empty()) continue;
    const bool is_aligned = start % code.buffers[k].alignment == 0;
    found.push_back({.window = window,
                     .bytes = std::move(bytes),
                     .buffers = {static_cast<int>(k)},
                     .anchor = is_aligned && shape == windows::touched ? 0 : start,
                     .is_in_place = is_aligned && device.is_zero_copy()});
  }

  std::ranges::sort(found, {}, &region::window);
  for (region& next : found) merge(std::move(next), shape);
  if (!regions_.empty()) check_scalars();
}

void host_transfers::merge(region next, windows shape) {
  if (shape == windows::whole) check_unshared(next);
  if (regions_.empty() || !regions_.back().window.overlaps(next.window) ||
      (shape == windows::whole && regions_.back().window.begin != next.window.begin)) {
    regions_.push_back(std::move(next));
    return;
  }
  region& shared = regions_.back();
  shared.window.end = std::max(shared.window.end, next.window.end);
  shared.bytes.add(next.bytes);
  shared.buffers.push_back(next.buffers.front());
  shared.anchor = std::max(shared.anchor, next.anchor);
  shared.is_in_place &= next.is_in_place;
  are_apart_ &= shared.bytes.writes.empty();
}

void host_transfers::check_unshared(const region& next) const {
  const auto name = [&](const region& area) { return code_.sources[code_.buffers[area.buffers.front()].source].name; };
  for (const region& other : regions_) {
    if (other.window.begin == next.window.begin) continue;
    if (other.bytes.writes.within(next.bytes.all()).empty() && next.bytes.writes.within(other.bytes.reads).empty())
      continue;
    throw argument_error(
        fmt::format("{}'{}' and '{}' overlap from different starts and one is written, which OpenCL's buffers cannot "
                    "do; pass one container and an offset",
                    prefix(label_of(call_.where)), name(other), name(next)));
  }
}

host_transfers::touched host_transfers::measure(const module::buffer& buffer, footprints& reach) {
  const binding::location& source = bound_[buffer.source];
  const std::int64_t start = address_of(source);
  const bool is_sized = source.bytes != module::none;
  touched found;
  for (const module::access& access : buffer.accesses) {
    auto [bytes, is_exact] = reach.reach_of(access);
    if (is_sized) bytes = intersection(bytes, {0, source.bytes});
    if (!access.member.empty()) bytes = intersection(bytes, access.member);
    if (bytes.empty()) continue;
    bytes = moved(bytes, start);
    if (access.reads) found.reads.add(bytes);
    if (access.writes) found.writes.add(bytes);
    if (is_sized || is_exact || !access.member.empty()) found.valid.add(bytes);
    names_.emplace_back(bytes, &access);
  }
  found.valid.add(found.valid.hull());  // what lies between two elements of an array is in it
  const range_set all = found.all();
  if (all.hull().size() - found.valid.hull().size() >= most_doubtful_bytes) {
    throw argument_error(
        fmt::format("{0}'{1}' is a pointer of unknown size, and its index may range over {2} bytes; "
                    "capture std::span({1}, count) instead",
                    prefix(label_of(call_.where)), code_.sources[buffer.source].name, all.hull().size()));
  }
  if (!found.writes.empty() && !device_.is_zero_copy()) {
    for (const byte_range& bytes : reach.overwritten(buffer)) found.overwritten.add(moved(bytes, start));
  }
  for (const byte_range& bytes : buffer.pointer_fields) found.writes.remove(moved(bytes, start));
  return found;
}

void host_transfers::check_scalars() const {
  for (const module::scalar& value : code_.scalars) {
    if (value.kind != module::scalar_kind::field || !value.read_after_write) continue;
    const byte_range bytes = moved({value.offset, value.offset + value.size}, address_of(bound_[value.source]));
    for (const region& area : regions_) {
      for (const int number : area.buffers) {
        // The compiler has ruled out writes through the scalar's own source.
        if (code_.buffers[number].source == value.source || code_.buffers[number].use == module::role::read) continue;
        if (!area.bytes.writes.overlaps(bytes)) continue;
        throw argument_error(
            fmt::format("{}'{}' is read after a write to '{}', which may be the same memory; copy it "
                        "to a variable before the loop, or use one name for it",
                        prefix(label_of(call_.where)), value.name, label_for(bytes).name));
      }
    }
  }
}

label host_transfers::label_for(byte_range bytes) const {
  const auto named = std::ranges::find_if(names_, [&](const auto& each) { return each.first.overlaps(bytes); });
  return label_of(call_.where, named != names_.end() ? std::string_view(named->second->name) : std::string_view());
}

void host_transfers::allocate(region& area) {
  const label purpose = label_for(area.window);
  if (area.is_in_place) {
    area.base = area.window.begin;
    area.memory =
        device_.pool().wrap(pointer_to(area.base), area.window.size(), !area.bytes.writes.empty(), false, purpose);
    return;
  }
  area.base = area.anchor + ((area.window.begin - area.anchor) & -kept_alignment);
  const std::size_t bytes = area.window.end - area.base;
  area.memory = device_.pool().allocate(bytes, purpose);
  if (!environment().zero_copy) device_.driver().fill(area.memory.handle(), (bytes + 3) / 4, poison);
}

void host_transfers::send(region& area) {
  const auto upload = [&](byte_range bytes, const std::byte* from) {
    device_.upload(area.memory.handle(), bytes.begin - area.base, from, bytes.size(), label_for(bytes));
  };
  // What the loop may leave alone must be there too, since all that it may write comes back.
  range_set needed = area.bytes.writes.without(area.bytes.overwritten);
  needed.add(area.bytes.reads);

  const range_set doubtful = needed.without(area.bytes.valid);
  for (const byte_range& bytes : needed.without(doubtful)) upload(bytes, pointer_to(bytes.begin));
  for (const byte_range& bytes : doubtful.without(area.bytes.writes)) upload(bytes, snapshot(bytes).data());
  for (const byte_range& bytes : area.bytes.writes.without(area.bytes.valid)) {
    upload(bytes, area.doubtful_writes.emplace_back(bytes).data());
  }
}

void host_transfers::upload(std::span<memory_handle> memory, std::span<std::uint64_t> shifts) {
  for (region& area : regions_) allocate(area);
  for (region& area : regions_) {
    try {
      if (!area.is_in_place) send(area);
    } catch (const std::bad_alloc&) {
      throw out_of_memory(fmt::format("{}the host has no room to copy all that '{}' may reach; capture a std::span",
                                      prefix(label_of(call_.where)), label_for(area.window).name));
    }
    for (const int number : area.buffers) {
      memory[number] = area.memory.handle();
      shifts[number] = address_of(bound_[code_.buffers[number].source]) - area.base;
    }
  }
}

void host_transfers::receive(const region& area) {
  const auto download = [&](byte_range bytes, std::byte* to) {
    device_.download(area.memory.handle(), bytes.begin - area.base, to, bytes.size(), label_for(bytes));
  };
  for (const byte_range& bytes : area.bytes.writes.within(area.bytes.valid)) {
    download(bytes, pointer_to(bytes.begin));
  }
  constexpr std::int64_t piece_size = std::int64_t{32} << 20;
  for (const snapshot& before : area.doubtful_writes) {
    const byte_range all = before.addresses();
    std::vector<std::byte> after(std::min(piece_size, all.size()));
    for (std::int64_t at = all.begin; at < all.end; at += piece_size) {
      const byte_range piece = intersection(all, {at, at + piece_size});
      download(piece, after.data());
      before.write_changes(at - all.begin, std::span(after).first(piece.size()));
    }
  }
}

void host_transfers::download() {
  try {
    for (const region& area : regions_) {
      if (area.bytes.writes.empty()) continue;
      if (area.is_in_place) {
        device_.driver().publish(area.memory.handle(), area.window.size());
      } else {
        receive(area);
      }
    }
  } catch (const out_of_memory& late) {
    throw device_error(late.what());  // out_of_memory promises that nothing has changed
  }
}

}  // namespace ferry::runtime
