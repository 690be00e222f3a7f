#include "runtime/call/binding.hpp"

#include <bit>
#include <cerrno>
#include <cstring>

#include "runtime/memory/storage.hpp"
#include "support/os/allocations.hpp"

namespace ferry::runtime {
namespace {

using module::extent_kind;

template <class Value>
Value read(const std::byte* object, std::int64_t offset) {
  Value value;
  std::memcpy(static_cast<void*>(&value), object + offset, sizeof(Value));
  return value;
}

std::byte* writable(const void* address) { return static_cast<std::byte*>(const_cast<void*>(address)); }

/// Zero if the pointer leads nowhere, since the body then cannot follow it either.
__attribute__((no_sanitize("address"))) std::uint64_t read_if_present(byte_range addresses) {
  std::array<std::byte, sizeof(std::uint64_t)> bytes{};
  const object_bounds object = bounds_of(pointer_to(addresses.begin));
  const bool is_own_stack = object.addresses.overlaps(addresses_of(&bytes, 1));
  if ((object.found == object_bounds::kind::object || is_own_stack) && contains(object.addresses, addresses)) {
    const volatile std::byte* from = pointer_to(addresses.begin);
    for (std::int64_t k = 0; k < addresses.size(); ++k) bytes[k] = from[k];
  } else {
    const host_hold readable(addresses, false, {}, host_hold::user::program);
    if (copy_readable(addresses, bytes.data()) < 0 && errno != EFAULT)
      std::memcpy(bytes.data(), pointer_to(addresses.begin), addresses.size());  // a sandbox forbids the probe
  }
  return std::bit_cast<std::uint64_t>(bytes);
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

  const std::byte* parent = sources_[path.parent].address;
  if (parent == nullptr) return {};
  for (const std::int64_t flag : path.flags) {
    if (parent[flag] == std::byte{0}) return {};
  }
  auto* address = read<std::byte*>(parent, path.offset);
  if (address == nullptr) return {};
  switch (path.extent) {
    case extent_kind::end_pointer: return {address, read<std::byte*>(parent, path.extent_offset) - address};
    case extent_kind::count: return {address, read<std::int64_t>(parent, path.extent_offset) * path.size};
    case extent_kind::text: return {address, (read<std::int64_t>(parent, path.extent_offset) + 1) * path.size};
    case extent_kind::argument: {
      auto* vector =
          static_cast<storage*>(read<detail::storage_header*>(parent, path.extent_offset + sizeof(std::int64_t)));
      if (vector != nullptr) return {address, static_cast<std::int64_t>(vector->bytes()), vector};
      return {address, read<std::int64_t>(parent, path.extent_offset) * path.size};
    }
    case extent_kind::storage: {
      auto* vector = static_cast<storage*>(read<detail::storage_header*>(parent, path.extent_offset));
      return {address, static_cast<std::int64_t>(vector->bytes()), vector};
    }
    default: return {address - path.shift, plain_size};
  }
}

std::uint64_t binding::evaluate(const module::module& code, const module::scalar& wanted) const {
  const location& source = sources_[wanted.source];
  const module::source& path = code.sources[wanted.source];
  if (source.address == nullptr) return wanted.kind == module::scalar_kind::address ? -path.shift : 0;
  switch (wanted.kind) {
    case module::scalar_kind::address: return std::bit_cast<std::uint64_t>(source.address);
    case module::scalar_kind::extent: return source.bytes;
    case module::scalar_kind::distance:
      return read<std::byte*>(sources_[path.parent].address, wanted.offset) - source.address;
    case module::scalar_kind::field: break;
  }
  std::uint64_t bits = 0;
  if (wanted.may_be_absent) return read_if_present(addresses_of(source.address + wanted.offset, wanted.size));
  std::memcpy(&bits, source.address + wanted.offset, wanted.size);
  return bits;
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
