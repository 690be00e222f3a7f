#include "runtime/memory/snapshot.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <ferry/error.hpp>
#include <future>

#include "runtime/devices/stager.hpp"
#include "support/os/pages.hpp"

namespace ferry::runtime {
namespace {

/// On threads of its own. oneTBB might have this one run another loop's body, which could wait for this call's locks.
void in_parts(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t least_part = std::size_t{2} << 20;
  const std::size_t parts = std::clamp<std::size_t>(bytes / least_part, 1, stager::most_lanes());
  const std::size_t part = bytes / parts / 64 * 64;
  std::vector<std::future<void>> helpers;
  for (std::size_t k = 0; k + 1 < parts; ++k) helpers.push_back(std::async(work, k * part, part));
  work((parts - 1) * part, bytes - (parts - 1) * part);
  for (std::future<void>& helper : helpers) helper.get();
}

void write_changed_bytes(const std::byte* before, const std::byte* after, std::size_t bytes, std::byte* target) {
  // A store to elsewhere is quicker than a branch that cannot be guessed.
  std::byte elsewhere{};
  for (std::size_t k = 0; k < bytes; ++k)
    *static_cast<volatile std::byte*>(before[k] != after[k] ? target + k : &elsewhere) = after[k];
}

/// False, with errno set, if the system cannot be asked.
bool copy_or_zero(byte_range from, std::byte* to) {
  for (std::int64_t at = from.begin; at < from.end;) {
    const std::int64_t copied = copy_readable({at, from.end}, to + (at - from.begin));
    if (copied < 0 && errno != EFAULT) return false;
    const std::int64_t next = copied > 0 ? at + copied : std::min(outer_pages({at, at + 1}).end, from.end);
    if (copied <= 0) std::memset(to + (at - from.begin), 0, next - at);
    at = next;
  }
  return true;
}

}  // namespace

void write_changes(const std::byte* before, std::span<const std::byte> after, std::byte* target) {
  in_parts(after.size(), [&](std::size_t first, std::size_t bytes) {
    constexpr std::size_t line = 64;
    for (std::size_t at = first; at < first + bytes; at += line) {
      const std::size_t size = std::min(line, first + bytes - at);
      if (std::memcmp(before + at, &after[at], size) != 0)
        write_changed_bytes(before + at, &after[at], size, target + at);
    }
  });
}

void copy_what_is_readable(byte_range from, std::byte* to) {
  if (!copy_or_zero(from, to)) std::memcpy(to, pointer_to(from.begin), from.size());
}

snapshot::snapshot(byte_range addresses, const range_set& mapped) : addresses_(addresses), bytes_(addresses.size()) {
  const auto copy_of = [&](std::int64_t address) {
    return static_cast<std::byte*>(bytes_.data()) + (address - addresses.begin);
  };
  for (const byte_range& sure : mapped.within(addresses)) {
    in_parts(sure.size(), [&](std::size_t first, std::size_t bytes) {
      std::memcpy(copy_of(sure.begin) + first, pointer_to(sure.begin) + first, bytes);
    });
  }
  for (const byte_range& doubtful : range_set(addresses).without(mapped)) {
    if (copy_or_zero(doubtful, copy_of(doubtful.begin))) continue;
    throw argument_error(
        fmt::format("a raw pointer's footprint is not exact, and it cannot be probed here ({}); capture "
                    "a std::span instead",
                    std::strerror(errno)));
  }
}

}  // namespace ferry::runtime
