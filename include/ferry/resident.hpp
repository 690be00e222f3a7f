#pragma once

#include <cstddef>
#include <functional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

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

/// Until the end of the scope, loops and algorithms leave these host containers on the device. Residency follows the
/// storage, so they may be swapped with each other.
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

  /// Before the host reads or changes a container, or a span of one.
  void fetch(detail::host_elements auto&& part) { fetch_bytes(detail::bytes_of(part)); }
  /// After the host wrote, assigned or resized it.
  void push(detail::host_elements auto&& part) { push_bytes(detail::bytes_of(part)); }
  /// Writes back now. The containers are then ordinary again.
  void release();

 private:
  void fetch_bytes(std::span<const std::byte> part);
  void push_bytes(std::span<const std::byte> part);

  runtime::resident_set* set_;
};

}  // namespace ferry
