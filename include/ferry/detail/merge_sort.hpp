#pragma once

// The merge sort skeleton, for any comparator.

#include <algorithm>
#include <cstring>
#include <ferry/detail/each_and_fold.hpp>
#include <ferry/detail/searches.hpp>
#include <memory>

namespace ferry::detail {

/// The bytes of a sort's keys or values. The skeleton moves them itself, so a hook that never runs calls touch(), which
/// makes them buffers of the module that are read and written from end to end.
class sorted_bytes {
 public:
  sorted_bytes(const sequence& range, std::int64_t count)
      : bytes_({.data = range.data,
                .storage = range.storage,
                .first = range.first * static_cast<std::int64_t>(range.element_size),
                .size = count * static_cast<std::int64_t>(range.element_size)}) {}

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(bytes_.start());
  }

  void touch(const auto& element, std::int64_t size) const {
    if (size == 0) return;
    const auto first = element * size;
    const auto last = first + (size - 1);
    bytes_.put(first, bytes_[first] + fixed<1>);
    bytes_.put(last, bytes_[last] + fixed<1>);
  }

 private:
  cells<std::uint8_t> bytes_;
};

inline namespace FERRY_FLAVOR {

template <class Key, class Value, class Compare>
struct sort_loop {
  static constexpr std::size_t key_size = sizeof(Key);
  static constexpr std::size_t value_size = std::is_same_v<Value, nothing> ? 0 : sizeof(Value);
  static constexpr loop_traits traits{.kind = loop_kind::merge_sort,
                                      .sort = {.key_size = key_size,
                                               .key_alignment = alignof(Key),
                                               .value_size = value_size,
                                               .value_alignment = alignof(Value)}};
  using body_type = void;

  sorted_bytes keys;
  sorted_bytes values;
  const Compare& compare;

  static void touch(const sort_loop* loop, std::int64_t index) {
    loop->keys.touch(index, key_size);
    loop->values.touch(index, value_size);
  }

  static void less(const sort_loop* loop, const Key* a, const Key* b, bool* result) {
    *result = comes_before(loop->compare, *a, *b);
  }

  void record_hooks() const {
    record::begin_hook(hook_kind::less);
    const auto a = read_argument<Key>(0);
    write_argument<bool>(2, comes_before(compare, a, read_argument<Key>(1)));
    record::begin_hook(hook_kind::touch);
    keys.touch(integer_argument(0), key_size);
    values.touch(integer_argument(0), value_size);
  }

  static constexpr std::int64_t chunk = 8192;

  struct arrays {
    Key* keys;
    Value* values;

    void take(std::int64_t to, const arrays& other, std::int64_t from) const {
      std::memcpy(static_cast<void*>(keys + to), static_cast<const void*>(other.keys + from), key_size);
      if constexpr (value_size > 0) std::memcpy(static_cast<void*>(values + to), other.values + from, value_size);
    }
  };

  /// Writes places [from, to) of a merge whose second run starts at `middle`, given the splits at both ends.
  void merge_part(arrays in, arrays out, std::int64_t middle, std::int64_t from, std::int64_t to, std::int64_t a,
                  std::int64_t a_end) const {
    const std::int64_t b_end = middle + to - a_end;
    for (std::int64_t b = middle + from - a; from < to; ++from) {
      const bool takes_b = b < b_end && (a == a_end || comes_before(compare, in.keys[b], in.keys[a]));
      out.take(from, in, takes_b ? b : a);
      b += takes_b ? 1 : 0;
      a += takes_b ? 0 : 1;
    }
  }

  /// Where the first run of its pair has got to at the start of each chunk.
  std::vector<std::int64_t> find_splits(const Key* all, std::int64_t count, std::int64_t run) const {
    std::vector<std::int64_t> splits(run < chunk ? 0 : (count + chunk - 1) / chunk);
    on_host_threads(std::ssize(splits), [&](std::int64_t k) {
      const std::int64_t first = k * chunk - k * chunk % (2 * run);
      const std::int64_t middle = std::min(count, first + run);
      splits[k] = first + split_of(all + first, middle - first, all + middle, std::min(count - middle, run),
                                   k * chunk - first, compare);
    });
    // This changes nothing under a strict weak order. Under any other, it keeps the chunks from sharing elements.
    for (std::int64_t k = 1; k < std::ssize(splits); ++k) {
      if (k * chunk % (2 * run) != 0) splits[k] = std::clamp(splits[k], splits[k - 1], splits[k - 1] + chunk);
    }
    return splits;
  }

  static void on_host(const void* root, const index_box& box, std::uint64_t /*from*/, std::uint64_t /*to*/,
                      void* /*partial*/) {
    const auto& loop = *static_cast<const sort_loop*>(root);
    loop.sort_natively({loop.keys.template as<Key>(), loop.values.template as<Value>()},
                       static_cast<std::int64_t>(box.size()));
  }

  void sort_natively(arrays given, std::int64_t count) const {
    const auto free = [count]<class T>(T* memory) { std::allocator<T>().deallocate(memory, count); };
    const std::unique_ptr<Key, decltype(free)> spare_keys(std::allocator<Key>().allocate(count), free);
    const std::unique_ptr<Value, decltype(free)> spare_values(std::allocator<Value>().allocate(count), free);
    const auto each_chunk = [&](const auto& work) {
      on_host_threads((count + chunk - 1) / chunk,
                      [&](std::int64_t k) { work(k * chunk, std::min(count, (k + 1) * chunk)); });
    };
    arrays in = given;
    arrays out{spare_keys.get(), spare_values.get()};
    const auto bring_back = [&] {
      if (in.keys == given.keys) return;
      each_chunk([&](std::int64_t from, std::int64_t to) {
        for (; from < to; ++from) given.take(from, in, from);
      });
    };
    try {
      for (std::int64_t run = 1; run < count; run *= 2, std::swap(in, out)) {
        const std::vector<std::int64_t> splits = find_splits(in.keys, count, run);
        each_chunk([&](std::int64_t from, std::int64_t to) {
          for (std::int64_t first = from - from % (2 * run); first < to; first += 2 * run) {
            const std::int64_t last = std::min(count, first + 2 * run);
            const std::int64_t middle = std::min(count, first + run);
            merge_part(in, out, middle, std::max(from, first), std::min(to, last),
                       from > first ? splits[from / chunk] : first, to < last ? splits[to / chunk] : middle);
          }
        });
      }
    } catch (...) {
      bring_back();  // so that a comparator that throws loses no element
      throw;
    }
    bring_back();
  }
};

template <class Key, class Value, class Job, class Compare>
void merge_sort(const Job& job, const sequence& keys, const sequence& values, std::int64_t count,
                const Compare& compare) {
  using loop_type = sort_loop<Key, Value, Compare>;
  const loop_type loop{{keys, count}, {values, count}, compare};
  with_call(job, loop, count, [&](const loop_call& call) { run_merge_sort(call, {keys.first, values.first}); });
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry::detail
