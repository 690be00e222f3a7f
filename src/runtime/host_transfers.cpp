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

range_set without(range_set kept, const range_set& removed) {
  kept.remove(removed);
  return kept;
}

}  // namespace

void host_transfers::touched::add(const touched& other) {
  reads.add(other.reads);
  writes.add(other.writes);
  overwritten.add(other.overwritten);
  valid.add(other.valid);
}

host_transfers::host_transfers(const module::module& code, const binding& bound, const detail::loop_call& call,
                               device_state& device)
    : code_(code), bound_(bound), call_(call), device_(device) {
  std::vector<region> found;
  for (std::size_t k = 0; k < code.buffers.size(); ++k) {
    const binding::location& source = bound[code.buffers[k].source];
    if (source.address == nullptr || source.vector != nullptr) continue;
    footprints reach(to_intervals(call.box), bound.scalars());
    touched bytes = measure(code.buffers[k], reach);
    range_set all = bytes.reads;
    all.add(bytes.writes);
    if (!all.empty()) found.push_back({all.hull(), std::move(bytes), {static_cast<int>(k)}});
  }

  std::ranges::sort(found, {}, &region::window);
  for (region& next : found) {
    if (regions_.empty() || !regions_.back().window.overlaps(next.window)) {
      regions_.push_back(std::move(next));
      continue;
    }
    region& shared = regions_.back();
    shared.window.end = std::max(shared.window.end, next.window.end);
    shared.bytes.add(next.bytes);
    shared.buffers.push_back(next.buffers.front());
    are_apart_ &= shared.bytes.writes.empty();
  }
  if (!regions_.empty()) check_scalars();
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
  range_set all = found.reads;
  all.add(found.writes);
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
  if (device_.is_zero_copy()) {
    area.base = area.window.begin;
    area.memory =
        device_.pool().wrap(pointer_to(area.base), area.window.size(), !area.bytes.writes.empty(), false, purpose);
    return;
  }
  area.base = area.window.begin & -kept_alignment;
  const std::size_t bytes = area.window.end - area.base;
  area.memory = device_.pool().allocate(bytes, purpose);
  if (!environment().zero_copy) device_.driver().fill(area.memory.handle(), (bytes + 3) / 4, poison);
}

void host_transfers::send(region& area) {
  const auto upload = [&](byte_range bytes, const std::byte* from) {
    device_.upload(area.memory.handle(), bytes.begin - area.base, from, bytes.size(), label_for(bytes));
  };
  // What the loop may leave alone must be there too, since all that it may write comes back.
  range_set needed = without(area.bytes.writes, area.bytes.overwritten);
  needed.add(area.bytes.reads);

  const range_set doubtful = without(needed, area.bytes.valid);
  for (const byte_range& bytes : without(needed, doubtful)) upload(bytes, pointer_to(bytes.begin));
  for (const byte_range& bytes : without(doubtful, area.bytes.writes)) upload(bytes, snapshot(bytes).data());
  for (const byte_range& bytes : without(area.bytes.writes, area.bytes.valid)) {
    upload(bytes, area.doubtful_writes.emplace_back(bytes).data());
  }
}

void host_transfers::upload(std::span<memory_handle> memory, std::span<std::uint64_t> shifts) {
  for (region& area : regions_) allocate(area);
  for (region& area : regions_) {
    try {
      if (!device_.is_zero_copy()) send(area);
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
  for (const byte_range& bytes : without(area.bytes.writes, without(area.bytes.writes, area.bytes.valid))) {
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
      if (device_.is_zero_copy()) {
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
