#pragma once

// The for-each and reduce skeletons, for generic bodies.

#include <ferry/detail/typed_job.hpp>
#include <ferry/parallel_for.hpp>
#include <ferry/parallel_reduce.hpp>
#include <limits>

namespace ferry::detail {

inline index_box box_of(std::int64_t count) { return {1, {0, 0, 0}, {static_cast<std::uint64_t>(count), 1, 1}}; }

template <class T, class Op>
void record_combine(const Op& op) {
  record::begin_hook(hook_kind::combine);
  if constexpr (!std::is_same_v<T, nothing>) {
    const auto left = read_argument<T>(0);
    write_argument<T>(0, detail::call(op, left, read_argument<T>(1)));
  }
}

inline namespace FERRY_FLAVOR {

template <class Body>
void each_recorded(const device* target, std::int64_t count, const Body& body) {
  recording code;
  record::begin_hook(hook_kind::iterate);
  body(integer_argument(0));
  const for_each_loop<Body, index_types<std::int64_t>> native{body};
  run_for_each(code.finish_with_native(native, target, box_of(count)));
}

template <class T, class Op, class Load, class Element>
T fold_recorded(const device* target, std::int64_t count, const T& init, const Op& op, const Load& load,
                const Element& element) {
  recording code;
  record::begin_hook(hook_kind::load);
  write_argument<T>(1, load(integer_argument(0)));
  record_combine<T>(op);
  record::begin_hook(hook_kind::finish);
  const auto total = read_argument<T>(0);
  write_argument<T>(0, detail::call(op, lift(init), total));
  using loop_type = reduce_loop<T, Op, Element, index_types<std::int64_t>>;
  const loop_type native{init, op, element};
  loop_traits traits = loop_type::traits;
  traits.commutes = commutative<Op, T>;
  const loop_call call = code.finish_with_native(native, target, box_of(count), traits);
  T result = init;
  if (reduce_on_device(call, &result)) return result;
  return fold_on_host<T>(call, [](const void* root, void* partials, std::size_t parts) {
    loop_type::fold_partials(recording::native_in(root), partials, parts);
  });
}

template <class Job, class Body>
void each(const Job& job, std::int64_t count, const Body& body) {
  if (count == 0) return;
  const auto plain = [&](std::int64_t index) { body(index); };
  if constexpr (Job::is_compiled) {
    for_each_index(job.target(), interval{0, count}, plain, {});
  } else {
    if constexpr (Job::is_recorded) {
      if (!job.on_host()) return each_recorded(job.target(), count, body);
    }
    for_each_index(nullptr, interval{0, count}, host_only(plain), {});
  }
}

template <class Job, class T, class Op, class Load>
T fold(const Job& job, std::int64_t count, const T& init, const Op& op, const Load& load) {
  if (count == 0) return init;
  const auto element = [&](std::int64_t index) { return cast<T>(load(index)); };
  if constexpr (Job::is_compiled) {
    return reduce_indices(job.target(), interval{0, count}, init, op, element, {});
  } else {
    if constexpr (Job::is_recorded) {
      if (!job.on_host()) return fold_recorded(job.target(), count, init, op, load, element);
    }
    return reduce_indices(nullptr, interval{0, count}, init, op, host_only(element), {});
  }
}

/// As fold(), for the user's `op`, which may take an Element as it is.
template <class Element, class Job, class T, class Op, class Load>
T fold_elements(const Job& job, std::int64_t count, const T& init, const Op& op, const Load& load) {
  using partial = partial_of<Op, T, Element>;
  return count == 0 ? init : total_of<T>(fold(job, count, static_cast<partial>(init), op_for<partial>(op), load));
}

template <class Job, class Test>
std::int64_t count_where(const Job& job, std::int64_t count, const Test& test) {
  return fold(job, count, std::int64_t{0}, std::plus<>(), test);
}

template <class Job, class Indices, class IsUsed>
std::int64_t footprint_of(const Job& job, const Indices& indices, std::int64_t count, const sequence& indexed,
                          const IsUsed& is_used) {
  // A negative index becomes the largest end.
  const auto end = static_cast<std::int64_t>(fold(job, count, std::uint64_t{0}, maximum<>(), [&](auto i) {
    const auto index = cast<std::int64_t>(indices[i]);
    const auto own_end = cast<std::uint64_t>(index) + cast<std::uint64_t>(index >= fixed<0>);
    return own_end * cast<std::uint64_t>(is_used(i));
  }));
  if (end < 0) job.refuse("the index " + std::to_string(end) + " is negative; count from zero");
  const std::int64_t room = job.room_in(indexed, std::numeric_limits<std::int64_t>::max());
  if (end > room)
    job.refuse("the index " + std::to_string(end - 1) + " lies outside " + std::to_string(room) +
               " elements; pass a longer range");
  return end;
}

/// `out[i] = function(in[i]...)`. Returns the output's end.
template <class Out, class Function, class... In>
auto map_into(const char* algorithm, std::int64_t count, Out& out, const Function& given, In&... in) {
  const auto& function = apart_from<Out>(given);
  job<parts_of<In>..., parts_of<Out>, Function> job(algorithm, in..., out);
  const auto map = [&](const auto&... from) {
    const auto to = job.write(out, count);
    each(job, count, [&](auto i) { to.put(i, detail::call(function, from[i]...)); });
  };
  map(job.read(in, count, true)...);
  job.finish();
  return start_of(out) + count;
}

template <class In, class Out>
void copy_into(const char* algorithm, In& in, Out& out) {
  if constexpr (std::is_same_v<element_of<In>, element_of<Out>> && is_stored<In> && is_stored<Out>) {
    static_assert(std::is_assignable_v<decltype(*start_of(out)), const element_of<In>&>,
                  "ferry: copy writes to a range that is const");
    copy_elements(sequence_of(in), sequence_of(out), length_of(in));
  } else {
    map_into(algorithm, length_of(in), out, std::identity(), in);
  }
}

/// Gives `run` the call of a scan or a sort: compiled, recorded by the loop itself, or only native.
template <class Job, class Loop, class Run>
auto with_call(const Job& job, const Loop& loop, std::int64_t count, const Run& run) {
  if constexpr (Job::is_recorded) {
    if (!job.on_host()) {
      recording code;
      loop.record_hooks();
      return run(code.finish_with_native(loop, job.target(), box_of(count), Loop::traits));
    }
  }
  return run(make_call<!Job::is_compiled>(job.target(), loop, box_of(count), {}));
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
