#pragma once

// The scan skeleton. Each element may have a flag and a value. It counts the flags, and folds the values, starting
// afresh at each flag. So it serves scans, selections, and both of them by key.

#include <algorithm>
#include <ferry/detail/each_and_fold.hpp>

namespace ferry::detail {

/// What `load(i)` gives. Any part may be `nothing`. The payload passes to the store untouched.
template <class Flag, class Value, class Payload>
struct scan_input {
  Flag flag;
  Value value;
  Payload payload;
};

/// What `store(i, result)` gets.
template <class Flag, class Value, class Payload, class Count>
struct scan_result {
  Flag flag;
  Payload payload;
  Value before;  ///< the fold up to the element before, if it was asked for and there is one
  Value after;
  Count flags_before;
};

enum class stored : std::uint8_t {
  after,
  before_too,
  /// The store may be skipped for elements without a flag. With one, `after` may mean nothing, and the last element may
  /// then have a second call without the flag, where `flags_before` counts all. Where there are values, a flagged
  /// element's index may mean nothing either. Where there are none, it is the element's place among the flagged, so
  /// that a chunk's stores are known to stay in its own part of the output.
  flagged,
};

template <class FlagType, class ValueType, class PayloadType = nothing, stored Stored = stored::after>
struct scan_shape {
  using flag = FlagType;
  using value = ValueType;
  using payload = PayloadType;
  using input = scan_input<flag, value, payload>;
  using result = scan_result<flag, value, payload, std::int64_t>;

  static constexpr bool has_flags = !std::is_same_v<flag, nothing>;
  static constexpr std::size_t value_size = std::is_same_v<value, nothing> ? 0 : sizeof(value);
  static constexpr std::size_t payload_size = std::is_same_v<payload, nothing> ? 0 : sizeof(payload);
  static constexpr std::size_t alignment = std::max(alignof(value), alignof(payload));
  static constexpr bool needs_before = Stored != stored::after;
  static constexpr bool packs = Stored == stored::flagged;
};

template <class Shape, class Load, class Op, class Store>
void record_scan(const Load& load, const Op& op, const Store& store) {
  using value = typename Shape::value;
  record::begin_hook(hook_kind::scan_load);
  const auto input = load(integer_argument(0));
  write_argument<typename Shape::flag>(1, input.flag);
  write_argument<value>(2, input.value);
  write_argument<typename Shape::payload>(3, input.payload);
  record_combine<value>(op);
  record::begin_hook(hook_kind::store);
  store(integer_argument(0),
        scan_result{read_argument<typename Shape::flag>(1), read_argument<typename Shape::payload>(2),
                    read_argument<value>(3), read_argument<value>(4), integer_argument(5)});
}

/// The host's grouping depends on the length alone, so that sums repeat on any number of threads.
inline std::int64_t host_chunk_for(std::int64_t count) { return std::max<std::int64_t>(4096, (count + 1023) / 1024); }

inline namespace FERRY_FLAVOR {

template <class Shape, class Load, class Op, class Store>
struct scan_loop {
  static constexpr std::size_t value_size = Shape::value_size;
  static constexpr loop_traits traits{.kind = loop_kind::scan,
                                      .scan = {.value_size = value_size,
                                               .payload_size = Shape::payload_size,
                                               .alignment = Shape::alignment,
                                               .has_flags = Shape::has_flags,
                                               .needs_before = Shape::needs_before,
                                               .packs = Shape::packs}};

  using body_type = void;
  using flag = typename Shape::flag;
  using value = typename Shape::value;
  using payload = typename Shape::payload;

  const Load& loads;
  const Op& op;
  const Store& stores;

  static void load(const scan_loop* loop, std::int64_t index, flag* is_flagged, value* own, payload* carried) {
    const auto input = loop->loads(index);
    ::new (is_flagged) flag(input.flag);
    ::new (own) value(input.value);
    ::new (carried) payload(input.payload);
  }

  static void combine(const scan_loop* loop, value* left, const value* right) {
    if constexpr (value_size > 0) {
      const auto folded = static_cast<value>(detail::call(loop->op, std::as_const(*left), *right));
      ::new (left) value(folded);
    }
  }

  static void store(const scan_loop* loop, std::int64_t index, const flag* is_flagged, const payload* carried,
                    const value* before, const value* after, std::int64_t flags_before) {
    loop->stores(index, typename Shape::result{*is_flagged, *carried, *before, *after, flags_before});
  }

  void record_hooks() const { record_scan<Shape>(loads, op, stores); }

  struct run {
    std::int64_t flags = 0;
    value total = blank<value>();
    bool is_empty = true;
  };

  void append(run& left, std::int64_t flags, const value& right) const {
    if (left.is_empty || flags > 0) {
      ::new (&left.total) value(right);
    } else {
      combine(this, &left.total, &right);
    }
    left.flags += flags;
    left.is_empty = false;
  }

  template <bool Stores>
  run walk(run so_far, std::int64_t from, std::int64_t to) const {
    for (std::int64_t index = from; index < to; ++index) {
      const auto input = loads(index);
      const run before = so_far;
      bool is_flagged = false;
      if constexpr (Shape::has_flags) is_flagged = input.flag;
      append(so_far, is_flagged, value(input.value));
      if constexpr (Stores)
        stores(Shape::packs && value_size == 0 ? before.flags : index,
               typename Shape::result{input.flag, payload(input.payload), before.total, so_far.total, before.flags});
    }
    return so_far;
  }

  static void on_host(const void* root, const index_box& box, std::uint64_t /*from*/, std::uint64_t /*to*/,
                      void* flags) {
    const auto& loop = *static_cast<const scan_loop*>(root);
    const auto count = static_cast<std::int64_t>(box.size());
    const std::int64_t chunk = host_chunk_for(count);
    const std::int64_t chunks = (count + chunk - 1) / chunk;
    std::vector<run> starts(chunks);
    on_host_threads(chunks - 1, [&](std::int64_t k) {
      ::new (&starts[k + 1]) run(loop.template walk<false>({}, k * chunk, (k + 1) * chunk));
    });
    run so_far;
    for (std::int64_t k = 1; k < chunks; ++k) {
      loop.append(so_far, starts[k].flags, starts[k].total);
      ::new (&starts[k]) run(so_far);
    }
    on_host_threads(chunks, [&](std::int64_t k) {
      const run last = loop.template walk<true>(starts[k], k * chunk, std::min(count, (k + 1) * chunk));
      if (k == chunks - 1) *static_cast<std::int64_t*>(flags) = last.flags;
    });
  }
};

/// If it counts, it returns the places of those that were flagged. An element may be loaded twice.
template <class Shape, class Job, class Load, class Op, class Store>
std::vector<stretch> scan(const Job& job, std::int64_t count, const Load& load, const Op& op, const Store& store,
                          scan_options options = {}) {
  if (count == 0) return {};
  return with_call(job, scan_loop<Shape, Load, Op, Store>{load, op, store}, count,
                   [&](const loop_call& call) { return run_scan(call, options); });
}

/// Gives `use` a function that answers as `test` does, and that a scan may ask twice. If the user's callable may
/// keep state, it is asked once for each element, and the answers are stored.
template <class Job, class Test, class Use>
auto with_steady_answers(Job& job, std::int64_t count, const Test& test, const Use& use) {
  if constexpr (Job::is_recorded) {
    return use(test);
  } else {
    cells<bool> answers(sequence{});
    const auto ask = [&](std::int64_t i) { answers[i] = test(i); };
    if constexpr (Job::is_compiled) {
      if (!has_side_effects(*embed<for_each_loop<std::remove_const_t<decltype(ask)>, index_types<std::int64_t>>>()))
        return use(test);
    }
    if (count > 0) answers = cells<bool>(job.template scratch_for<bool>(count));
    if constexpr (Job::is_compiled) {
      for_each_index(job.target(), interval{0, count}, ask, {});
    } else {
      each(job, count, ask);
    }
    return use([&](std::int64_t i) { return answers[i]; });
  }
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry::detail
