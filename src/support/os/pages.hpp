#pragma once

// The system's calls for protecting pages of memory, and for filling pages that are closed.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "support/range_set.hpp"

namespace ferry::runtime {

std::int64_t page_size() noexcept;
/// All the pages that these addresses touch.
byte_range outer_pages(byte_range addresses) noexcept;
range_set outer_pages(const range_set& addresses);
/// The pages that lie wholly inside them.
byte_range inner_pages(byte_range addresses) noexcept;

enum class protection : std::uint8_t { closed, read_only, open };

/// False if the system refuses, as it does when the process has vm.max_map_count mappings.
[[nodiscard]] bool protect(byte_range pages, protection wanted) noexcept;

/// Whether the process has half of the mappings that it may have. Each run of protected pages is one, and the program
/// needs the rest for its threads and allocations.
bool are_mappings_scarce();

/// Gives closed pages new contents. `fill` writes them at another address, and they then appear all at once, so that
/// no thread sees them half done. If this returns false or throws, the pages are still closed, and hold anything.
[[nodiscard]] bool refill(byte_range pages, protection after, const std::function<void(std::byte*)>& fill);

/// Memory on huge pages, already touched, that a child does not inherit. It is never freed. Null on failure.
void* map_for_pinning(std::size_t bytes) noexcept;

/// Asks the kernel, and so cannot fault.
bool is_writable(std::int64_t page) noexcept;
/// As memcpy, but it stops at a page that cannot be read. It returns the bytes copied, or -1 with errno set.
std::int64_t copy_readable(byte_range from, std::byte* to) noexcept;

struct mapping {
  byte_range addresses;
  protection access;
  bool is_private_data;  ///< neither shared nor executable
};
/// Those that overlap the addresses, in order; nothing if the system does not say. This is slow.
std::optional<std::vector<mapping>> mappings_in(byte_range addresses);

/// These are safe in a signal handler.
void wait_while_equal(const void* word, std::uint32_t value) noexcept;
void wake_waiter(const void* word) noexcept;

}  // namespace ferry::runtime
