#pragma once

// ferry::launch, the loop whose work-items form groups with local memory and barriers.

#include <array>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <ferry/detail/group_call.hpp>
#include <ferry/detail/loop_call.hpp>
#include <ferry/device.hpp>
#include <ferry/grid.hpp>
#include <ferry/item.hpp>
#include <ferry/placement.hpp>

namespace ferry {
namespace detail {

template <class Argument>
inline constexpr bool is_local_memory = false;
template <class T>
inline constexpr bool is_local_memory<local_memory<T>> = true;

inline namespace FERRY_FLAVOR {

template <class Body, class... T>
struct group_loop {
  static_assert(std::is_invocable_v<const Body&, item, std::span<T>...>,
                "ferry: the body of a launch is called as const, with a ferry::item and then a std::span<T> for each "
                "ferry::local_memory<T>");
  static constexpr loop_traits traits{.kind = loop_kind::groups};
  using body_type = Body;

  const Body& body;
  group_shape shape;
  std::array<std::uint64_t, sizeof...(T)> offsets;
  std::array<std::size_t, sizeof...(T)> counts;

  template <std::size_t... K>
  void call(const item& self, [[maybe_unused]] std::byte* local, std::index_sequence<K...> /*arrays*/) const {
    static_cast<void>(body(self, std::span(reinterpret_cast<T*>(local + offsets[K]), counts[K])...));
  }

  static void work_item(const group_loop* loop, std::size_t x, std::size_t y, std::size_t z, std::uint32_t local_x,
                        std::uint32_t local_y, std::uint32_t local_z, std::size_t group_x, std::size_t group_y,
                        std::size_t group_z, std::byte* local) {
    const item self({x, y, z}, {local_x, local_y, local_z}, {group_x, group_y, group_z}, loop->shape, nullptr);
    loop->call(self, local, std::index_sequence_for<T...>{});
  }

  static void on_host(const void* root, const index_box& /*box*/, std::uint64_t /*from*/, std::uint64_t /*to*/,
                      void* state) {
    const auto& loop = *static_cast<const group_loop*>(root);
    const auto& at = *static_cast<const host_item*>(state);
    const auto global = [&](int k) { return loop.shape.offset[k] + at.group[k] * loop.shape.group[k] + at.local[k]; };
    const item self({global(0), global(1), global(2)}, {at.local[0], at.local[1], at.local[2]},
                    {at.group[0], at.group[1], at.group[2]}, loop.shape, at.scheduler);
    loop.call(self, at.local_memory, std::index_sequence_for<T...>{});
  }
};

template <class Body, class... T>
void launch_groups(const device* target, const located_grid& range, const Body& body,
                   const local_memory<T>&... arrays) {
  group_loop<unwrapped<Body>, T...> loop{
      unwrap(body), check_grid(target, range.wanted, range.where), {}, {arrays.size()...}};
  loop.offsets = {add_local_array(loop.shape, arrays.size(), sizeof(T))...};
  const auto& [items, group, offset, local_bytes] = loop.shape;
  const index_box box{3, {offset[0], offset[1], offset[2]}, {items[0], items[1], items[2]}};
  run_groups(make_call<is_host_only<Body>>(target, loop, box, range.where), loop.shape, range.wanted.group.rank() == 0);
}

template <class... Argument, std::size_t... K>
void launch_last(const device* target, const located_grid& range, const std::tuple<const Argument&...>& arguments,
                 std::index_sequence<K...> /*arrays*/) {
  static_assert((is_local_memory<std::tuple_element_t<K, std::tuple<Argument...>>> && ...),
                "ferry: launch takes a grid, then any ferry::local_memory, then the body; capture all else");
  launch_groups(target, range, std::get<sizeof...(K)>(arguments), std::get<K>(arguments)...);
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// `launch(grid, local_memory<T>(count)..., body)` calls `body(item, std::span<T>...)` for each item of the grid.
template <class First, class... Rest>
void launch(const detail::located_grid& range, const First& first, const Rest&... rest) {
  detail::launch_last(nullptr, range, std::tie(first, rest...), std::index_sequence_for<Rest...>{});
}

template <class First, class... Rest>
void launch(const device& target, const detail::located_grid& range, const First& first, const Rest&... rest) {
  detail::launch_last(&target, range, std::tie(first, rest...), std::index_sequence_for<Rest...>{});
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry
