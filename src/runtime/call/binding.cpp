#include "runtime/call/binding.hpp"

#include <bit>
#include <cerrno>
#include <cstring>
#include <optional>

#include "runtime/memory/storage.hpp"
#include "support/os/allocations.hpp"

namespace ferry::runtime {
namespace {

using module::extent_kind;

std::byte* writable(const void* address) { return static_cast<std::byte*>(const_cast<void*>(address)); }

/// Nothing if the pointer leads nowhere, and then the body cannot follow it either.
__attribute__((no_sanitize("address"))) std::optional<std::uint64_t> read_if_present(byte_range addresses) {
  std::array<std::byte, sizeof(std::uint64_t)> bytes{};
  const object_bounds object = bounds_of(pointer_to(addresses.begin));
  const bool is_own_stack = object.addresses.overlaps(addresses_of(&bytes, 1));
  if ((object.found == object_bounds::kind::object || is_own_stack) && contains(object.addresses, addresses)) {
    const volatile std::byte* from = pointer_to(addresses.begin);
    for (std::int64_t k = 0; k < addresses.size(); ++k) bytes[k] = from[k];
    return std::bit_cast<std::uint64_t>(bytes);
  }
  const host_hold readable(addresses, false, {}, host_hold::user::program);
  if (copy_readable(addresses, bytes.data()) < 0) {
    if (errno == EFAULT) return std::nullopt;
    std::memcpy(bytes.data(), pointer_to(addresses.begin), addresses.size());  // a sandbox forbids the probe
  }
  return std::bit_cast<std::uint64_t>(bytes);
}

std::uint64_t read_bits(const binding::location& object, std::int64_t offset, std::int64_t size) {
  if (object.may_dangle) return read_if_present(addresses_of(object.address + offset, size)).value_or(0);
  std::uint64_t bits = 0;
  std::memcpy(&bits, object.address + offset, size);
  return bits;
}

template <class Value>
Value read(const binding::location& object, std::int64_t offset) {
  return std::bit_cast<Value>(read_bits(object, offset, sizeof(std::uint64_t)));
}

/// What the header of a container leads to, if it was read from freed memory, may be anything.
bool is_plausible(const binding::location& found) {
  if (found.bytes == module::none || found.bytes == 0 || found.vector != nullptr) return true;
  const std::int64_t first = address_of(found.address);
  if (first < 0 || first >= module::offset_set::far || found.bytes < 0 || found.bytes >= module::offset_set::far)
    return false;
  const byte_range all = addresses_of(found.address, found.bytes);
  return contains(bounds_of(found.address).addresses, all) ||
         (read_if_present({all.begin, all.begin + 1}) && read_if_present({all.end - 1, all.end}));
}

binding::location follow(const module::source& path, const binding::location& parent) {
  if (parent.address == nullptr) return {};
  for (const std::int64_t flag : path.flags) {
    if (read_bits(parent, flag, 1) == 0) return {};
  }
  auto* address = read<std::byte*>(parent, path.offset);
  if (address == nullptr) return {};
  const auto counted = [&](std::uint64_t more) {
    return static_cast<std::int64_t>((read<std::uint64_t>(parent, path.extent_offset) + more) * path.size);
  };
  const auto in_vector = [&](detail::storage_header* header) -> binding::location {
    auto* vector = static_cast<storage*>(header);
    if (parent.may_dangle && !storage::is_alive(vector)) return {};
    return {address, static_cast<std::int64_t>(vector->used_bytes()), vector};
  };
  switch (path.extent) {
    case extent_kind::end_pointer: return {address, read<std::byte*>(parent, path.extent_offset) - address};
    case extent_kind::count: return {address, counted(0)};
    case extent_kind::text: return {address, counted(1)};
    case extent_kind::argument: {
      auto* header = read<detail::storage_header*>(parent, path.extent_offset + std::int64_t{sizeof(std::int64_t)});
      return header != nullptr ? in_vector(header) : binding::location{address, counted(0)};
    }
    case extent_kind::storage: return in_vector(read<detail::storage_header*>(parent, path.extent_offset));
    case extent_kind::unknown: return {address - path.shift, module::none};
    default: return {address - path.shift, path.size};
  }
}

}  // namespace

binding::binding(const module::module& code, const detail::loop_call& call) {
  sources_.reserve(code.sources.size());
  for (const module::source& path : code.sources) sources_.push_back(locate(path, call));
  scalars_.reserve(code.scalars.size());
  for (const module::scalar& wanted : code.scalars) scalars_.push_back(evaluate(code, wanted));
}

binding::location binding::locate(const module::source& path, const detail::loop_call& call) const {
  const std::int64_t plain_size = path.extent == extent_kind::unknown ? module::none : path.size;
  if (path.kind == module::source_kind::root) return {writable(call.root), plain_size};
  if (path.kind == module::source_kind::global) return {writable(call.image->globals[path.offset]), plain_size};
  if (path.kind != module::source_kind::pointer) return {};

  const location& parent = sources_[path.parent];
  location found = follow(path, parent);
  if (parent.may_dangle && !is_plausible(found)) return {};
  found.may_dangle = parent.may_dangle || path.extent == extent_kind::unknown;
  return found;
}

std::uint64_t binding::evaluate(const module::module& code, const module::scalar& wanted) const {
  const location& source = sources_[wanted.source];
  const module::source& path = code.sources[wanted.source];
  if (source.address == nullptr) return wanted.kind == module::scalar_kind::address ? -path.shift : 0;
  switch (wanted.kind) {
    case module::scalar_kind::address: return std::bit_cast<std::uint64_t>(source.address);
    case module::scalar_kind::extent: return source.bytes;
    case module::scalar_kind::distance: return read<std::byte*>(sources_[path.parent], wanted.offset) - source.address;
    case module::scalar_kind::field: break;
  }
  return read_bits({.address = source.address, .may_dangle = source.may_dangle || wanted.may_be_absent}, wanted.offset,
                   wanted.size);
}

void binding::relocate(const module::module& code, int source, const location& now) {
  sources_[source] = now;
  for (std::size_t k = 0; k < scalars_.size(); ++k) {
    const module::scalar& wanted = code.scalars[k];
    const bool is_of_place = wanted.kind == module::scalar_kind::address || wanted.kind == module::scalar_kind::extent;
    if (wanted.source == source && is_of_place) scalars_[k] = evaluate(code, wanted);
  }
}

}  // namespace ferry::runtime
