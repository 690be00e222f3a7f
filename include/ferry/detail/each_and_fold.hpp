#pragma once

// The for-each and reduce skeletons, for generic bodies.

#include <array>
#include <ferry/detail/ranges.hpp>
#include <ferry/parallel_for.hpp>
#include <ferry/parallel_reduce.hpp>

namespace ferry::detail {

inline index_box box_of(std::int64_t count) { return {1, {0, 0, 0}, {static_cast<std::uint64_t>(count), 1, 1}}; }

/// For a place that needs a T, where its value does not matter.
template <class T>
T blank() {
  return std::bit_cast<T>(std::array<std::byte, sizeof(T)>());
}

template <class T, class Op>
void record_combine(const Op& op) {
  record::begin_hook("combine", "pp");
  if constexpr (!std::is_same_v<T, nothing>) {
    const auto left = read_argument<T>(0);
    write_argument<T>(0, detail::call(op, left, read_argument<T>(1)));
  }
}

template <class T, class Op, class Load>
T fold_recorded(const device& target, std::int64_t count, const T& init, const Op& op, const Load& load,
                bool commutes) {
  recording code;
  record::begin_hook("load", "ip");
  write_argument<T>(1, load(integer_argument(0)));
  record_combine<T>(op);
  record::begin_hook("finish", "p");
  const auto total = read_argument<T>(0);
  write_argument<T>(0, detail::call(op, lift(init), total));
  T result = init;
  reduce_on_device(code.finish(target, box_of(count), {sizeof(T), alignof(T), commutes}), &result);
  return result;
}

inline namespace FERRY_FLAVOR {

template <class Body>
void each_on_host(std::int64_t count, const Body& body) {
  for_each_index<1>(nullptr, interval{0, count}, host_only([&](std::int64_t index) { body(index); }), {});
}

template <class Job, class Body>
void each(const Job& job, std::int64_t count, const Body& body) {
  if (count == 0) return;
  if (job.on_host()) {
    each_on_host(count, body);
  } else if constexpr (Job::is_recorded) {
    recording code;
    record::begin_hook("iterate", "i");
    body(integer_argument(0));
    run_for_each(code.finish(job.target(), box_of(count)));
  } else if constexpr (Job::is_compiled) {
    for_each_index<1>(&job.target(), interval{0, count}, [&](std::int64_t index) { body(index); }, {});
  }
}

template <class Job, class T, class Op, class Load>
T fold(const Job& job, std::int64_t count, const T& init, const Op& op, const Load& load) {
  if (count == 0) return init;
  const auto element = [&](std::int64_t index) { return cast<T>(load(index)); };
  if constexpr (Job::is_recorded) {
    if (!job.on_host()) return fold_recorded(job.target(), count, init, op, load, commutative<Op, T>);
  } else if constexpr (Job::is_compiled) {
    if (!job.on_host()) return reduce_indices(&job.target(), {0, count}, init, op, element, {});
  }
  return reduce_indices(nullptr, {0, count}, init, op, host_only(element), {});
}

}  // namespace FERRY_FLAVOR

template <class Init, class Element>
constexpr void check_init() {
  constexpr bool are_numbers = std::is_arithmetic_v<Init> && std::is_arithmetic_v<Element>;
  constexpr bool is_narrower = std::is_floating_point_v<Init> == std::is_floating_point_v<Element>
                                   ? sizeof(Init) < sizeof(Element)
                                   : std::is_integral_v<Init>;
  static_assert(!are_numbers || !is_narrower,
                "ferry: the result has the type of `init`, which would truncate the elements; give `init` the wider "
                "type, as in std::int64_t{0} or 0.0");
}

}  // namespace ferry::detail
