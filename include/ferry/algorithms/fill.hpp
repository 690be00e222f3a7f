#pragma once

// Algorithms that write a range without reading one.

#include <ferry/detail/each_and_fold.hpp>

namespace ferry {
inline namespace FERRY_FLAVOR {

template <detail::any_range Out, class T = detail::element_of<Out>>
void fill(Out&& out, const T& value) {
  const constant_iterator element(static_cast<detail::element_of<Out>>(value));
  detail::map_into("fill", detail::length_of(out), out, std::identity(), element);
}
FERRY_TAKES_ITERATORS(fill)

template <detail::range_or_iterator Out, class T = detail::element_of<Out>>
auto fill_n(Out&& out, std::int64_t count, const T& value) {
  const auto range = detail::first_n("fill_n", out, count);
  ferry::fill(range, value);
  return range.end();
}

/// Element i is `first + i`.
template <detail::any_range Out, class T = detail::element_of<Out>>
void iota(Out&& out, const T first = T()) {
  detail::job<detail::parts_of<Out>, T> job("iota", out);
  const std::int64_t count = detail::length_of(out);
  const auto to = job.write(out, count);
  detail::each(job, count, [&](auto i) { to.put(i, detail::cast<T>(first + i)); });
  job.finish();
}
FERRY_TAKES_ITERATORS(iota)

/// Element i is `function(i)`, for an int64.
template <detail::any_range Out, class Function>
void tabulate(Out&& out, const Function& function) {
  const counting_iterator<std::int64_t> indices(0);
  detail::map_into("tabulate", detail::length_of(out), out, function, indices);
}
FERRY_TAKES_ITERATORS(tabulate)

/// Element i is `first + step * i`.
template <detail::any_range Out, class T = detail::element_of<Out>, class Step = T>
  requires(!detail::range_or_iterator<T>)
void sequence(Out&& out, const T& first = T(), const Step& step = Step(1)) {
  using common = std::common_type_t<detail::element_of<Out>, T, Step>;
  const auto term = [from = static_cast<common>(first), by = static_cast<common>(step)](const auto& i) {
    return from + by * detail::cast<common>(i);
  };
  ferry::tabulate(out, detail::made_of<common>(term));
}
FERRY_TAKES_ITERATORS(sequence)

/// The generator is called once for each element, in no particular order.
template <detail::any_range Out, class Generator>
void generate(Out&& out, const Generator& generator) {
  static_assert(std::is_invocable_v<const detail::unwrapped<Generator>&>,
                "ferry: a generator is called in parallel, and so must not change itself; remove `mutable`, or "
                "compute each element from its index with ferry::tabulate");
  detail::map_into("generate", detail::length_of(out), out, generator);
}
FERRY_TAKES_ITERATORS(generate)

template <detail::range_or_iterator Out, class Generator>
auto generate_n(Out&& out, std::int64_t count, const Generator& generator) {
  const auto range = detail::first_n("generate_n", out, count);
  ferry::generate(range, generator);
  return range.end();
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry
