#pragma once

// ferry::parallel_reduce, which folds what a body gives for each index into one value.

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>
#include <vector>

#include <ferry/box.hpp>
#include <ferry/detail/indices.hpp>
#include <ferry/detail/loop_call.hpp>
#include <ferry/detail/pairwise.hpp>
#include <ferry/detail/partial_fold.hpp>
#include <ferry/device.hpp>
#include <ferry/extent.hpp>
#include <ferry/placement.hpp>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

template <class T>
T take(std::optional<T>& partial) {
  return std::move(*partial);  // NOLINT(bugprone-unchecked-optional-access): each chunk has filled its own
}

template <class T, class Op, class Body, class Indices>
struct reduce_loop;

template <class T, class Op, class Body, class... Index>
struct reduce_loop<T, Op, Body, index_types<Index...>> {
  static_assert(!std::is_integral_v<T> ||
                    !std::is_floating_point_v<std::remove_cvref_t<std::invoke_result_t<const Body&, Index...>>>,
                "ferry: the result has the type of `init`, an integer, which would cut off the body's fractions; "
                "write 0.0 or 0.0f for 0");
  static constexpr loop_traits traits{
      .kind = loop_kind::reduction, .value_size = sizeof(T), .value_alignment = alignof(T)};
  using body_type = Body;
  using carrier = typename index_types<Index...>::carrier;
  template <class>
  using carried = carrier;

  const T& init;
  const Op& op;
  const Body& body;

  T element(carried<Index>... index) const { return static_cast<T>(body(static_cast<Index>(index)...)); }
  T fold(T left, T right) const {
    if constexpr (std::is_invocable_v<const Op&, T, T>) {
      return static_cast<T>(op(std::move(left), std::move(right)));
    } else {
      return static_cast<T>(op(left, right));
    }
  }
  auto fold_function() const {
    return [this](T left, T right) { return fold(std::move(left), std::move(right)); };
  }

  static void load(const reduce_loop* loop, carried<Index>... index, T* value) {
    ::new (value) T(loop->element(index...));
  }
  static void combine(const reduce_loop* loop, T* left, const T* right) {
    const T folded = loop->fold(*left, *right);
    ::new (left) T(folded);
  }
  static void finish(const reduce_loop* loop, T* total) {
    const T folded = loop->fold(loop->init, *total);
    ::new (total) T(folded);
  }

  static void on_host(const void* root, const index_box& box, std::uint64_t from, std::uint64_t to, void* partial) {
    const reduce_loop loop = *static_cast<const reduce_loop*>(root);
    const auto fold_row = [&](std::uint64_t first, std::uint64_t length, auto... outer) __attribute__((always_inline)) {
      auto index = static_cast<carrier>(first);
      const auto next = [&] { return loop.element(outer..., index++); };
      return fold_pairwise<T, elements_in_a_block<T>>(length, next, loop.fold_function());
    };
    auto& total = *static_cast<std::optional<T>*>(partial);
    if constexpr (sizeof...(Index) == 1) {
      total.emplace(fold_row(box.first[0] + from, to - from));
    } else {
      row_cursor<carrier, sizeof...(Index)> rows(box, from, to);
      total.emplace(fold_pairwise<T, 16>(rows.rows_left(), [&] { return rows.next(fold_row); }, loop.fold_function()));
    }
  }

  static void fold_partials(const void* root, void* partials, std::size_t count) {
    const auto& loop = *static_cast<const reduce_loop*>(root);
    auto* partial = static_cast<std::optional<T>*>(partials);
    std::size_t k = 0;
    const auto next = [&] { return detail::take(partial[k++]); };
    partial->emplace(loop.fold(loop.init, fold_pairwise<T, 16>(count, next, loop.fold_function())));
  }
};

/// The host's grouping depends on the length alone, so that sums repeat on any number of threads.
inline constexpr std::size_t most_host_partials = 1024;

/// For a call that reduce_on_device left to the host.
template <class T>
T fold_on_host(const loop_call& call, decltype(host_reduction::fold_partials) fold_partials) {
  std::vector<std::optional<T>> partials(call.box.size() < most_host_partials ? call.box.size() : most_host_partials);
  reduce_on_host(call, {partials.data(), sizeof(std::optional<T>), partials.size(), fold_partials});
  return detail::take(partials.front());
}

template <class Body, class... Index>
std::invoke_result_t<const Body&, Index...> value_at(index_types<Index...>);

template <class Body, class Indices>
using value_of = decltype(value_at<Body>(Indices{}));

/// `init` is a copy, since the body may overwrite what the caller passed.
template <class Range, class T, class Op, class Body>
T reduce_indices(const device* target, const Range& range, const T init, const Op& op, const Body& body,
                 const std::source_location& where, const device_group* group = nullptr) {
  using indices = indices_of<unwrapped<Body>, rank_of<Range>>;
  if constexpr (!check_callable<unwrapped<Body>>(indices{})) {
    return init;
  } else if constexpr (!std::is_same_v<loop_partial_of<Op, T, value_of<unwrapped<Body>, indices>>, T>) {
    using partial = loop_partial_of<Op, T, value_of<unwrapped<Body>, indices>>;
    return total_of<T>(reduce_indices(target, range, partial(init), op_for<partial>(op), body, where, group));
  } else {
    constexpr bool host_only = is_host_only<Body> || is_host_only<Op>;
    constexpr bool plain_bytes = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> &&
                                 sizeof(T) <= largest_device_value;
    static_assert(plain_bytes || host_only || !has_plugin,
                  "ferry: a device can reduce only values that copy as bytes and take at most 16 KiB; use a plain "
                  "struct, or wrap the body in ferry::host_only");
    using loop_type = reduce_loop<T, unwrapped<Op>, unwrapped<Body>, indices>;
    const loop_type loop{init, unwrap(op), unwrap(body)};
    const index_box box = make_box(indices{}, range, where);
    const loop_call call = make_call<(host_only || !plain_bytes)>(target, loop, box, where);

    T result = init;
    const bool has_run = group != nullptr ? reduce_on_device(*group, call, &result) : reduce_on_device(call, &result);
    if (has_run || box.size() == 0) return result;
    return fold_on_host<T>(call, &loop_type::fold_partials);
  }
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

/// Folds `init` and `body(i)` for each i in [begin, end). `op` must be associative and need not commute.
template <detail::bound Begin, detail::bound End, class T, class Op, class Body>
T parallel_reduce(Begin begin, End end, const T& init, const Op& op, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  return detail::reduce_indices(nullptr, detail::interval{begin, end}, init, op, body, where);
}

template <detail::bound Begin, detail::bound End, class T, class Op, class Body>
T parallel_reduce(const device& target, Begin begin, End end, const T& init, const Op& op, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  return detail::reduce_indices(&target, detail::interval{begin, end}, init, op, body, where);
}

template <detail::bound Begin, detail::bound End, class T, class Op, class Body>
T parallel_reduce(const device_group& group, Begin begin, End end, const T& init, const Op& op, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  return detail::reduce_indices(group.devices().data(), detail::interval{begin, end}, init, op, body, where, &group);
}

/// The same over an extent or a box. The values are folded in the serial nest's order, the last index fastest.
template <detail::extent_or_box Range, class T, class Op, class Body>
T parallel_reduce(const Range& range, const T& init, const Op& op, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  return detail::reduce_indices(nullptr, range, init, op, body, where);
}

template <detail::extent_or_box Range, class T, class Op, class Body>
T parallel_reduce(const device& target, const Range& range, const T& init, const Op& op, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  return detail::reduce_indices(&target, range, init, op, body, where);
}

template <detail::extent_or_box Range, class T, class Op, class Body>
T parallel_reduce(const device_group& group, const Range& range, const T& init, const Op& op, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  return detail::reduce_indices(group.devices().data(), range, init, op, body, where, &group);
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry
