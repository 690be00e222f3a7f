#pragma once

// The elements that an algorithm's loops see. Each kind gives them by a plain or a traced index, and those that can be
// written have put().

#include <ferry/detail/job.hpp>
#include <ferry/functional.hpp>
#include <iterator>
#include <tuple>

namespace ferry::detail {

/// These are stored elements, of a vector or in host memory. T is const for an input.
template <class T>
class cells {
 public:
  explicit cells(const sequence& range)
      : data_(static_cast<T*>(range.data)),
        count_(range.first + range.size),
        storage_(range.storage),
        first_(range.first) {}

  T* start() const { return data_ + first_; }
  T& operator[](std::int64_t index) const { return data_[first_ + index]; }

  auto operator[](const std::same_as<traced<std::int64_t>> auto& index) const {
    using plain = std::remove_const_t<T>;
    return traced<plain>{record::load(memory(), dtype_of<plain>, from_data(index))};
  }

  template <class Index, class Value>
  void put(const Index& index, const Value& value) const {
    if constexpr (is_traced<Index>) {
      record::store(memory(), from_data(index), cast<T>(lift(value)).code);
    } else if constexpr (std::is_copy_assignable_v<T>) {
      (*this)[index] = static_cast<T>(value);
    } else {
      ::new (&(*this)[index]) T(value);
    }
  }

  template <class Index>
  void add_one(const Index& index) const {
    if constexpr (is_traced<Index>) {
      record::add_one(memory(), from_data(index));
    } else {
      __atomic_fetch_add(&(*this)[index], 1, __ATOMIC_RELAXED);
    }
  }

 private:
  memory_range memory() const {
    return {const_cast<std::remove_const_t<T>*>(data_), count_ * std::int64_t{sizeof(T)}, storage_};
  }
  term from_data(traced<std::int64_t> index) const { return first_ == 0 ? index.code : (index + first_).code; }

  // The plugin finds the first two by name, and the runtime looks for a vector's storage right after them.
  T* data_;
  std::int64_t count_;
  storage_header* storage_;
  std::int64_t first_;
};

template <class T>
struct counted_cells {
  auto operator[](const auto& index) const {
    return cast<T>(cast<std::uint64_t>(index) + static_cast<std::uint64_t>(first));
  }

  T first;
};

template <class T>
struct constant_cells {
  auto operator[](const auto& index) const { return variable(index, value); }

  T value;
};

struct discarded_cells {
  void put(const auto& /*index*/, const auto& /*value*/) const {}
};

template <class Base>
struct reversed_cells {
  decltype(auto) operator[](const auto& index) const { return base[last - index]; }
  void put(const auto& index, const auto& value) const { base.put(last - index, value); }

  Base base;
  std::int64_t last;
};

template <class Base, class Function>
struct transformed_cells {
  auto operator[](const auto& index) const {
    const auto& element = base[index];
    return detail::call(function, element);
  }

  Base base;
  Function function;
};

template <class Values, class Indices>
struct permuted_cells {
  decltype(auto) operator[](const auto& index) const { return values[cast<std::int64_t>(indices[index])]; }
  void put(const auto& index, const auto& value) const { values.put(cast<std::int64_t>(indices[index]), value); }

  Values values;
  Indices indices;
};

/// An element is a tuple of copies, or of references if a function is to change them.
template <bool Refers, class... Base>
struct zipped_cells {
  auto operator[](std::int64_t index) const {
    return std::apply(
        [index](const Base&... each) {
          if constexpr (Refers) {
            return std::tuple<decltype(each[index])...>(each[index]...);
          } else {
            return std::tuple<std::remove_cvref_t<decltype(each[index])>...>(each[index]...);
          }
        },
        bases);
  }

  void put(std::int64_t index, const auto& value) const { put_each(index, value, std::index_sequence_for<Base...>()); }

  template <class Value, std::size_t... K>
  void put_each(std::int64_t index, const Value& value, std::index_sequence<K...> /*bases*/) const {
    static_assert(std::tuple_size_v<Value> == sizeof...(K),
                  "ferry: zipped ranges take a tuple with one value for each of them");
    (std::get<K>(bases).put(index, std::get<K>(value)), ...);
  }

  std::tuple<Base...> bases;
};

/// These call the iterator itself, for a view whose function Ferry cannot get at. So they cannot be recorded.
template <class Iterator>
struct iterated_cells {
  decltype(auto) operator[](std::int64_t index) const {
    return first[static_cast<std::iter_difference_t<Iterator>>(index)];
  }

  Iterator first;
};

/// Returns the index before this one, or zero for zero. A load there needs no branch, so it can overlap other loads.
auto previous(const auto& index) { return index - cast<std::int64_t>(index > fixed<0>); }

}  // namespace ferry::detail
