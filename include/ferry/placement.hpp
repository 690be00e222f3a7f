#pragma once

// Lets a body ask where it runs, or be kept on the host.

#include <type_traits>
#include <utility>

namespace ferry {

/// In shared code: is this copy running on a device? The device's copy drops the other branch, so it may hold anything.
inline bool on_device() noexcept { return false; }

template <class Body>
struct host_only_body {
  Body body;
};

/// Marks a body that uses streams or allocates. It runs on host threads and is never compiled for a device.
template <class Body>
host_only_body<std::decay_t<Body>> host_only(Body&& body) {
  return {std::forward<Body>(body)};
}

namespace detail {

template <class Body>
inline constexpr bool is_host_only = false;
template <class Body>
inline constexpr bool is_host_only<host_only_body<Body>> = true;

template <class Body>
const Body& unwrap(const Body& body) noexcept {
  return body;  // NOLINT(bugprone-return-const-ref-from-parameter): a body outlives its loop
}
template <class Body>
const Body& unwrap(const host_only_body<Body>& marked) noexcept {
  return marked.body;
}

template <class Body>
using unwrapped = std::remove_cvref_t<decltype(unwrap(std::declval<const Body&>()))>;

}  // namespace detail
}  // namespace ferry
