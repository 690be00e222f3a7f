#pragma once

// Bounds, overlaps and copies of the ranges that algorithms take.

#include <ferry/detail/job.hpp>
#include <limits>

#include "runtime/memory/storage.hpp"
#include "support/range_set.hpp"

namespace ferry::detail {

inline constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

inline runtime::storage& storage_of(const sequence& given) { return static_cast<runtime::storage&>(*given.storage); }
inline std::byte* first_byte(const sequence& given) {
  return static_cast<std::byte*>(given.data) + given.first * given.element_size;
}
inline bool is_host_data(const sequence& given) { return given.data != nullptr && given.storage == nullptr; }

/// A vector's host memory has a fixed address, so this also places a span of it.
inline module::byte_range addresses_of(const sequence& given, std::int64_t count) {
  return given.data == nullptr || count == 0 ? module::byte_range{}
                                             : runtime::addresses_of(first_byte(given), count * given.element_size);
}

inline bool overlap(const sequence& a, std::int64_t a_count, const sequence& b, std::int64_t b_count) {
  return addresses_of(a, a_count).overlaps(addresses_of(b, b_count));
}

/// What follows the first `skipped` elements.
inline sequence after(sequence given, std::int64_t skipped) {
  given.first += skipped;
  given.size -= given.is_range ? skipped : 0;
  return given;
}

/// Brings a vector to the host, for work that has no module to say what it touches. Keep the result while it writes.
runtime::block_hold open_to_native_code(const sequence& given, host_access wanted);

/// With no kernel. The two may overlap, and be on different devices.
void copy_bytes(const sequence& from, const sequence& to, std::int64_t count);
/// The two must not overlap. A null target leaves the place to `auto`.
void copy_in_loop(const device* target, const sequence& from, const sequence& to, std::int64_t count);

}  // namespace ferry::detail
