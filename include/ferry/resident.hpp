#pragma once

// Keeps the program's own containers on a device between loops.

#include <cstddef>
#include <functional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include <ferry/detail/standard_library.hpp>

namespace ferry {

namespace runtime {
class resident_set;
}

namespace detail {

template <class T>
concept host_elements = std::ranges::contiguous_range<T> && std::ranges::sized_range<T> &&
                        std::is_trivially_copy_constructible_v<std::ranges::range_value_t<T>>;

template <host_elements Range>
std::span<const std::byte> bytes_of(Range&& range) {
  return std::as_bytes(std::span(std::ranges::data(range), std::ranges::size(range)));
}

/// Says where a container's elements are now.
using storage_finder = std::function<std::span<const std::byte>()>;
struct from_finders {};

template <class Container>
storage_finder finder_for(Container&& container) {
  if constexpr (std::ranges::borrowed_range<std::remove_cvref_t<Container>>) {
    return [bytes = detail::bytes_of(container)] { return bytes; };
  } else {
    static_assert(std::is_lvalue_reference_v<Container>,
                  "ferry: a resident container must outlive the scope; give it a name");
    return [&container] { return detail::bytes_of(container); };
  }
}

}  // namespace detail

/// Asks that these host containers stay on the device between calls. The host may use them at any time, and sees their
/// current values. Residency follows the storage, so they may be swapped with each other.
///
/// An executable with Ferry's heap keeps large allocations there unasked, so this matters most where that heap is
/// absent, as in a library that another program loads. A container under 64 KiB still travels at each call.
class resident {
 public:
  template <detail::host_elements... Container>
  explicit resident(Container&&... containers)
      : resident({detail::finder_for(std::forward<Container>(containers))...}, detail::from_finders()) {}
  resident(std::vector<detail::storage_finder> containers, detail::from_finders tag);
  resident(const resident&) = delete;
  resident& operator=(const resident&) = delete;
  /// As release(), except that an error is left for this thread's next loop, algorithm or synchronize().
  ~resident();

  /// Brings a container, or a span of one, to the host in one copy. Without Ferry's heap, call it before the memory
  /// goes to MPI or a driver, which cannot fetch it as a load or a store does.
  void fetch(detail::host_elements auto&& part) { fetch_bytes(detail::bytes_of(part)); }
  /// Follows a container to its new storage, after it was resized or assigned. It copies nothing to the device.
  void push(detail::host_elements auto&& part) { push_bytes(detail::bytes_of(part)); }
  /// Ends the request now. Memory that stayed only because of it is written back.
  void release();

 private:
  void fetch_bytes(std::span<const std::byte> part);
  void push_bytes(std::span<const std::byte> part);

  runtime::resident_set* set_;
};

}  // namespace ferry
