#pragma once

// How an algorithm gets from each kind of iterator to its cells. An iterator that stands on others asks those, so the
// job learns of all the memory behind it, and checks sizes and overlaps as it does for a plain range.

#include <ferry/detail/cells.hpp>
#include <ferry/detail/parts.hpp>
#include <ferry/detail/ranges.hpp>
#include <ferry/iterators.hpp>
#include <optional>

namespace ferry::detail {

using output = job_base::output;

/// What an algorithm wants of an iterator.
struct request {
  std::int64_t count;
  bool may_be_output = false;
  bool is_reversed = false;
  std::optional<std::int64_t> room = {};  ///< the length of the range, for an output that may prove too short
};

template <class Iterator>
inline constexpr bool is_counting = false;
template <class T>
inline constexpr bool is_counting<counting_iterator<T>> = true;

template <class Iterator, class T = std::iter_value_t<Iterator>>
concept counts =
    is_counting<Iterator> || (std::integral<T> && !std::same_as<T, bool> &&
                              (std::same_as<Iterator, std::ranges::iterator_t<std::ranges::iota_view<T, T>>> ||
                               std::same_as<Iterator, std::ranges::iterator_t<std::ranges::iota_view<T>>>));

template <class Iterator>
concept has_base =
    requires(const Iterator& at) { requires std::random_access_iterator<std::remove_cvref_t<decltype(at.base())>>; };

inline namespace FERRY_FLAVOR {

// footprint_of and copy_into run loops, so each_and_fold.hpp defines them.

/// How many elements of `indexed` the indices reach, where `is_used(i)`. Throws if one lies outside.
template <class Job, class Indices, class IsUsed>
std::int64_t footprint_of(const Job& job, const Indices& indices, std::int64_t count, const sequence& indexed,
                          const IsUsed& is_used);
inline constexpr auto always = [](const auto& index) { return variable(index, fixed<true>); };

template <class In, class Out>
void copy_into(const char* algorithm, In& in, Out& out);

/// Tells a job how to use one kind of iterator. Each specialisation has `parts`, and these functions:
///
/// - `list(at, all)` adds the memory behind the iterator.
/// - `read(job, at, wanted)` and `write<Written>(job, at, wanted)` give its cells.
///
/// The general case is for the iterators of `std::views::transform` and its kin, which do not show their function. A
/// loop calls such an iterator itself.
template <class Iterator>
struct access_to;

template <class Given>
using access_for = access_to<iterator_of<Given>>;
template <class Given>
using parts_of = typename access_for<Given>::parts;

/// This is the base for iterators whose elements are computed. Only for_each may ask to write those, and its function
/// then gets what is read.
template <class Iterator>
struct read_only_access {
  template <class Job, output Written>
  static auto write(Job& job, const Iterator& at, const request& wanted, std::integral_constant<output, Written>) {
    static_assert(Written == output::by_function,
                  "ferry: this algorithm writes to a range that is const or has no storage");
    return access_to<Iterator>::read(job, at, wanted);
  }
};

template <class Iterator>
struct access_to : read_only_access<Iterator> {
  static_assert(std::random_access_iterator<Iterator> &&
                    (has_base<Iterator> || !std::is_reference_v<std::iter_reference_t<Iterator>>),
                "ferry: an algorithm takes a ferry::vector, contiguous host memory, a counting range, or a view of "
                "those with random access; copy this into a std::vector");

  using parts = detail::parts<Iterator, std::iter_value_t<Iterator>>;

  static void list(const Iterator& at, std::vector<sequence>& all) {
    if constexpr (has_base<Iterator>) access_for<decltype(at.base())>::list(at.base(), all);
  }

  static auto read(auto& job, const Iterator& at, request wanted) {
    if constexpr (has_base<Iterator>) {
      const auto span = static_cast<std::int64_t>((at + wanted.count).base() - at.base());
      wanted.may_be_output &= span == wanted.count;
      wanted.count = span;
      access_for<decltype(at.base())>::read(job, at.base(), wanted);
    }
    return iterated_cells<Iterator>{at};
  }
};

template <std::contiguous_iterator Iterator>
struct access_to<Iterator> {
  using T = std::iter_value_t<Iterator>;
  using parts = T;

  static void list(const Iterator& at, std::vector<sequence>& all) { all.push_back(sequence_of(at)); }

  static cells<const T> read(job_base& job, const Iterator& at, const request& wanted) {
    return cells<const T>(job.checked_input(memory_for(at, wanted), wanted.count, wanted.may_be_output));
  }

  template <output Written>
  static auto write(job_base& job, const Iterator& at, const request& wanted, std::integral_constant<output, Written>) {
    if constexpr (std::is_const_v<std::remove_reference_t<std::iter_reference_t<Iterator>>>) {
      static_assert(Written == output::by_function,
                    "ferry: this algorithm writes to a range that is const or has no storage");
      return read(job, at, wanted);
    } else {
      return cells<T>(job.checked_output(memory_for(at, wanted), wanted.count, Written));
    }
  }

  static sequence memory_for(const Iterator& at, const request& wanted) {
    sequence found = sequence_of(at);
    found.is_reversed = wanted.is_reversed;
    found.is_range |= wanted.room.has_value();
    found.size = wanted.room.value_or(0);
    return found;
  }
};

template <class Iterator>
  requires(!std::contiguous_iterator<Iterator> && counts<Iterator>)
struct access_to<Iterator> : read_only_access<Iterator> {
  using parts = std::iter_value_t<Iterator>;

  static void list(const Iterator& /*at*/, std::vector<sequence>& /*all*/) {}
  static counted_cells<parts> read(job_base& /*job*/, const Iterator& at, const request& /*wanted*/) { return {*at}; }
};

template <class T>
struct access_to<constant_iterator<T>> : read_only_access<constant_iterator<T>> {
  using parts = T;

  static void list(const constant_iterator<T>& /*at*/, std::vector<sequence>& /*all*/) {}
  static constant_cells<T> read(job_base& /*job*/, const constant_iterator<T>& at, const request& /*wanted*/) {
    return {*at};
  }
};

template <>
struct access_to<discard_iterator> {
  using parts = detail::parts<>;

  static void list(discard_iterator /*at*/, std::vector<sequence>& /*all*/) {}
  static discarded_cells write(job_base& /*job*/, discard_iterator /*at*/, const request& /*wanted*/, output /*how*/) {
    return {};
  }
};

template <class Base, class Function>
struct access_to<transform_iterator<Base, Function>> : read_only_access<transform_iterator<Base, Function>> {
  using iterator = transform_iterator<Base, Function>;
  using parts = detail::parts<parts_of<Base>, Function, std::iter_value_t<iterator>>;

  static void list(const iterator& at, std::vector<sequence>& all) { access_to<Base>::list(at.base(), all); }
  static auto read(auto& job, const iterator& at, const request& wanted) {
    const auto base = access_to<Base>::read(job, at.base(), wanted);
    return transformed_cells<std::remove_const_t<decltype(base)>, Function>{base, at.function()};
  }
};

/// Which memory a reversed or permuted output covers depends on how many elements it gets. So they wait in scratch
/// memory until that is known.
template <class Iterator>
auto write_later(job_base& job, const Iterator& at, const request& wanted) {
  using T = std::iter_value_t<Iterator>;
  sequence given = sequence_of(at);
  given.is_range = wanted.room.has_value();
  given.size = wanted.room.value_or(0);
  const auto deliver = [at, algorithm = job.algorithm()](const sequence& part, std::int64_t place) {
    const auto kept = range_of<const T>(part);
    const Iterator out = at + place;
    copy_into(algorithm, kept, out);
  };
  return cells<T>(job.staged_output(given, wanted.count, deliver));
}

template <class Base>
  requires std::random_access_iterator<Base>
struct access_to<std::reverse_iterator<Base>> {
  using iterator = std::reverse_iterator<Base>;
  using parts = parts_of<Base>;

  static void list(const iterator& at, std::vector<sequence>& all) { access_to<Base>::list(at.base(), all); }

  static auto read(auto& job, const iterator& at, const request& wanted) {
    return reversed(access_to<Base>::read(job, at.base() - wanted.count, turned(wanted)), wanted);
  }

  static auto write(auto& job, const iterator& at, const request& wanted, auto written) {
    if constexpr (written == output::at_most) {
      return write_later(job, at, wanted);
    } else {
      return reversed(access_to<Base>::write(job, at.base() - wanted.count, turned(wanted), written), wanted);
    }
  }

  static request turned(const request& wanted) { return {wanted.count, wanted.may_be_output, !wanted.is_reversed}; }
  template <class Cells>
  static reversed_cells<Cells> reversed(const Cells& base, const request& wanted) {
    return {base, wanted.count - 1};
  }
};

template <class Values, class Indices>
struct access_to<permutation_iterator<Values, Indices>> {
  using iterator = permutation_iterator<Values, Indices>;
  using parts = detail::parts<parts_of<Values>, parts_of<Indices>>;

  static void list(const iterator& at, std::vector<sequence>& all) {
    access_to<Values>::list(at.values(), all);
    access_to<Indices>::list(at.position(), all);
  }

  static auto read(auto& job, const iterator& at, const request& wanted) {
    return permuted(job, at, wanted,
                    [&](const request& all) { return access_to<Values>::read(job, at.values(), all); });
  }

  static auto write(auto& job, const iterator& at, const request& wanted, auto written) {
    if constexpr (written == output::at_most) {
      return write_later(job, at, wanted);
    } else {
      constexpr output of_values = written == output::all ? output::updated : written;  // The rest must stay.
      return permuted(job, at, wanted, [&](const request& all) {
        return access_to<Values>::write(job, at.values(), all, fixed<of_values>);
      });
    }
  }

  static auto permuted(auto& job, const iterator& at, const request& wanted, const auto& values_for) {
    auto indices = access_to<Indices>::read(job, at.position(), {wanted.count});
    auto values = values_for({footprint_of(job, indices, wanted.count, sequence_of(at.values()), always)});
    return permuted_cells<decltype(values), decltype(indices)>{values, indices};
  }
};

template <class... Base>
struct access_to<zip_iterator<Base...>> {
  using iterator = zip_iterator<Base...>;
  using parts = detail::parts<iterator, parts_of<Base>...>;

  static void list(const iterator& at, std::vector<sequence>& all) {
    std::apply([&](const Base&... each) { (access_to<Base>::list(each, all), ...); }, at.bases());
  }

  static auto read(auto& job, const iterator& at, const request& wanted) {
    return std::apply([&](const Base&... each) { return zipped<false>(access_to<Base>::read(job, each, wanted)...); },
                      at.bases());
  }

  static auto write(auto& job, const iterator& at, const request& wanted, auto written) {
    constexpr bool refers = written == output::by_function;
    return std::apply(
        [&](const Base&... each) { return zipped<refers>(access_to<Base>::write(job, each, wanted, written)...); },
        at.bases());
  }

  template <bool Refers, class... Cells>
  static zipped_cells<Refers, Cells...> zipped(const Cells&... bases) {
    return {std::tuple<Cells...>(bases...)};
  }
};

}  // namespace FERRY_FLAVOR
}  // namespace ferry::detail
