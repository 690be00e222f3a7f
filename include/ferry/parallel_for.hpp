#pragma once

// ferry::parallel_for, which calls a body for each index, on a device or on the host.

#include <cstddef>
#include <cstdint>
#include <source_location>

#include <ferry/box.hpp>
#include <ferry/detail/indices.hpp>
#include <ferry/detail/loop_call.hpp>
#include <ferry/device.hpp>
#include <ferry/extent.hpp>
#include <ferry/placement.hpp>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

template <class Body, class Indices>
struct for_each_loop;

template <class Body, class... Index>
struct for_each_loop<Body, index_types<Index...>> {
  static constexpr loop_traits traits{.kind = loop_kind::for_each};
  using body_type = Body;
  using carrier = typename index_types<Index...>::carrier;
  template <class>
  using carried = carrier;

  const Body& body;

  static void iterate(const for_each_loop* loop, carried<Index>... index) {
    static_cast<void>(loop->body(static_cast<Index>(index)...));
  }

  static void on_host(const void* root, const index_box& box, std::uint64_t from, std::uint64_t to, void* /*partial*/) {
    const for_each_loop loop = *static_cast<const for_each_loop*>(root);
    const auto run = [&](std::uint64_t first, std::uint64_t length, auto... outer)
                         __attribute__((always_inline)) { run_row(loop, first, length, outer...); };
    for (row_cursor<carrier, sizeof...(Index)> rows(box, from, to); !rows.at_end();) rows.next(run);
  }

  /// Tests after the call, so that the counter never steps past the end of its type.
  template <class... Outer>
  static void run_row(const for_each_loop& loop, std::uint64_t first, std::uint64_t length, Outer... outer) {
    const auto last = static_cast<carrier>(first + length - 1);
    for (auto index = static_cast<carrier>(first);; ++index) {
      iterate(&loop, outer..., index);
      if (index == last) break;
    }
  }
};

template <class Range, class Body>
void for_each_index(const device* target, const Range& range, const Body& body, const std::source_location& where,
                    const device_group* group = nullptr) {
  using indices = indices_of<unwrapped<Body>, rank_of<Range>>;
  if constexpr (check_callable<unwrapped<Body>>(indices{})) {
    const for_each_loop<unwrapped<Body>, indices> loop{unwrap(body)};
    const loop_call call = make_call<is_host_only<Body>>(target, loop, make_box(indices{}, range, where), where);
    group != nullptr ? run_for_each(*group, call) : run_for_each(call);
  }
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// Calls `body(i)` for each i in [begin, end), in parallel. Host containers are up to date on return.
template <detail::bound Begin, detail::bound End, class Body>
void parallel_for(Begin begin, End end, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  detail::for_each_index(nullptr, detail::interval{begin, end}, body, where);
}

template <detail::bound Begin, detail::bound End, class Body>
void parallel_for(const device& target, Begin begin, End end, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  detail::for_each_index(&target, detail::interval{begin, end}, body, where);
}

template <detail::bound Begin, detail::bound End, class Body>
void parallel_for(const device_group& group, Begin begin, End end, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  detail::for_each_index(group.devices().data(), detail::interval{begin, end}, body, where, &group);
}

/// Calls `body` with one index for each dimension of an extent or a box. The last index runs fastest.
template <detail::extent_or_box Range, class Body>
void parallel_for(const Range& range, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  detail::for_each_index(nullptr, range, body, where);
}

template <detail::extent_or_box Range, class Body>
void parallel_for(const device& target, const Range& range, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  detail::for_each_index(&target, range, body, where);
}

template <detail::extent_or_box Range, class Body>
void parallel_for(const device_group& group, const Range& range, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  detail::for_each_index(group.devices().data(), range, body, where, &group);
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry
