#pragma once

// Loops and reductions whose iterations are shared among MPI's ranks.

#include <ferry/detail/mpi_cluster.hpp>
#include <ferry/parallel_for.hpp>
#include <ferry/parallel_reduce.hpp>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

template <class Indices, class Loop, class Range>
void run_loop_on_cluster(MPI_Comm comm, const Loop& loop, const Range& range, const std::source_location& where,
                         const native_fold* reduction = nullptr) {
  run_on_cluster(
      *mpi_cluster::of(comm), [&] { return make_call<false>(nullptr, loop, make_box(Indices{}, range, where), where); },
      reduction);
}

template <class Range, class Body>
void for_each_on_cluster(MPI_Comm comm, const Range& range, const Body& body, const std::source_location& where) {
  static_assert(!is_host_only<Body>,
                "ferry: halos are worked out from a body's device code, so it cannot be host_only");
  using indices = indices_of<Body, rank_of<Range>>;
  if constexpr (check_callable<Body>(indices{})) {
    run_loop_on_cluster<indices>(comm, for_each_loop<Body, indices>{body}, range, where);
  }
}

template <class Range, class T, class Op, class Body>
T reduce_on_cluster(MPI_Comm comm, const Range& range, const T& init, const Op& op, const Body& body,
                    const std::source_location& where) {
  static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> &&
                    sizeof(T) <= largest_device_value,
                "ferry: ranks can reduce only values that copy as bytes and take at most 16 KiB; use a plain struct");
  using indices = indices_of<Body, rank_of<Range>>;
  if constexpr (!check_callable<Body>(indices{})) {
    return init;
  } else if constexpr (!std::is_same_v<loop_partial_of<Op, T, value_of<Body, indices>>, T>) {
    using partial = loop_partial_of<Op, T, value_of<Body, indices>>;
    return total_of<T>(reduce_on_cluster(comm, range, partial(init), op_for<partial>(op), body, where));
  } else {
    const T first = init;  // which the body may overwrite
    T result = first;
    using loop = reduce_loop<T, Op, Body, indices>;
    const native_fold reduction{
        [](const void* root, void* left, const void* right) {
          loop::combine(static_cast<const loop*>(root), static_cast<T*>(left), static_cast<const T*>(right));
        },
        [](const void* root, void* total) { loop::finish(static_cast<const loop*>(root), static_cast<T*>(total)); },
        &result};
    run_loop_on_cluster<indices>(comm, loop{first, op, body}, range, where, &reduction);
    return result;
  }
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

namespace mpi {
inline namespace FERRY_FLAVOR {

/// All ranks give the whole range. Each runs the iterations that write its share, after it got what they read.
template <detail::bound Begin, detail::bound End, class Body>
void parallel_for(MPI_Comm comm, Begin begin, End end, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  detail::for_each_on_cluster(comm, detail::interval{begin, end}, body, where);
}

template <detail::extent_or_box Range, class Body>
void parallel_for(MPI_Comm comm, const Range& range, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  detail::for_each_on_cluster(comm, range, body, where);
}

/// Every rank gets the same result.
template <detail::bound Begin, detail::bound End, class T, class Op, class Body>
T parallel_reduce(MPI_Comm comm, Begin begin, End end, const T& init, const Op& op, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  return detail::reduce_on_cluster(comm, detail::interval{begin, end}, init, op, body, where);
}

template <detail::extent_or_box Range, class T, class Op, class Body>
T parallel_reduce(MPI_Comm comm, const Range& range, const T& init, const Op& op, const Body& body,
                  const std::source_location& where = std::source_location::current()) {
  return detail::reduce_on_cluster(comm, range, init, op, body, where);
}

}  // namespace FERRY_FLAVOR
}  // namespace mpi
}  // namespace ferry
