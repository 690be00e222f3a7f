#pragma once

// Algorithms that give each element to a function.

#include <ferry/detail/each_and_fold.hpp>

namespace ferry {
namespace detail {
inline namespace FERRY_FLAVOR {

/// `out[i] = function(in[i]...)` where the stencil's element passes. Returns the output's end.
template <class Out, class Stencil, class Predicate, class Function, class... In>
auto map_where(const char* algorithm, std::int64_t count, Out& out, Stencil& stencil, const Predicate& predicate,
               const Function& given, In&... in) {
  const auto& test = apart_from<Out>(predicate);
  const auto& function = apart_from<Out>(given);
  job<parts_of<In>..., parts_of<Stencil>, parts_of<Out>, Predicate, Function> job(algorithm, in..., stencil, out);
  const auto tested = job.read(stencil, count, true);
  const auto map = [&](const auto&... from) {
    const auto to = job.update(out, count);
    each(job, count,
         [&](auto i) { when(holds(test, tested[i]), [&] { to.put(i, detail::call(function, from[i]...)); }); });
  };
  map(job.read(in, count, true)...);
  job.finish();
  return start_of(out) + count;
}

}  // namespace FERRY_FLAVOR
}  // namespace detail

inline namespace FERRY_FLAVOR {

template <detail::any_range In, detail::range_or_iterator Out, class Function>
  requires(!detail::range_or_iterator<Function>)
auto transform(In&& in, Out&& out, const Function& function) {
  return detail::map_into("transform", detail::length_of(in), out, function, in);
}

template <detail::any_range In, detail::range_after<In> Other, detail::range_or_iterator Out, class Function>
auto transform(In&& in, Other&& other, Out&& out, const Function& function) {
  return detail::map_into("transform", detail::length_of(in), out, function, in, other);
}
FERRY_TAKES_ITERATORS(transform)

/// Where the predicate fails, the output stays as it is.
template <detail::any_range In, detail::range_after<In> Stencil, detail::range_or_iterator Out, class Function,
          class Predicate>
  requires(!detail::range_or_iterator<Function>)
auto transform_if(In&& in, Stencil&& stencil, Out&& out, const Function& function, const Predicate& predicate) {
  return detail::map_where("transform_if", detail::length_of(in), out, stencil, predicate, function, in);
}

template <detail::any_range In, detail::range_or_iterator Out, class Function, class Predicate>
auto transform_if(In&& in, Out&& out, const Function& function, const Predicate& predicate) {
  return detail::map_where("transform_if", detail::length_of(in), out, in, predicate, function, in);
}

template <detail::any_range In, detail::range_after<In> Other, detail::range_or_iterator Stencil,
          detail::range_or_iterator Out, class Function, class Predicate>
auto transform_if(In&& in, Other&& other, Stencil&& stencil, Out&& out, const Function& function,
                  const Predicate& predicate) {
  return detail::map_where("transform_if", detail::length_of(in), out, stencil, predicate, function, in, other);
}
FERRY_TAKES_ITERATORS(transform_if)

/// The function may change its element, unless the range is const.
template <detail::any_range Range, class Function>
void for_each(Range&& range, const Function& given) {
  const auto& function = detail::apart_from<Range>(given);
  detail::job<detail::parts_of<Range>, Function> job("for_each", range);
  const std::int64_t count = detail::length_of(range);
  const auto elements = job.lend(range, count);
  detail::each(job, count, [&](auto i) { static_cast<void>(detail::unwrap(function)(elements[i])); });
  job.finish();
}
FERRY_TAKES_ITERATORS(for_each)

template <detail::range_or_iterator In, class Function>
auto for_each_n(In&& in, std::int64_t count, const Function& function) {
  const auto range = detail::first_n("for_each_n", in, count);
  ferry::for_each(range, function);
  return range.end();
}

template <detail::any_range Range, detail::range_after<Range> Stencil, class Predicate,
          class T = detail::element_of<Range>>
void replace_if(Range&& range, Stencil&& stencil, const Predicate& predicate, const T& value) {
  const constant_iterator replacement(static_cast<detail::element_of<Range>>(value));
  detail::map_where("replace_if", detail::length_of(range), range, stencil, predicate, std::identity(), replacement);
}

template <detail::any_range Range, class Predicate, class T = detail::element_of<Range>>
void replace_if(Range&& range, const Predicate& predicate, const T& value) {
  ferry::replace_if(range, range, predicate, value);
}
FERRY_TAKES_ITERATORS(replace_if)

template <detail::any_range Range, class Old = detail::element_of<Range>, class T = detail::element_of<Range>>
void replace(Range&& range, const Old old, const T& value) {
  ferry::replace_if(range, detail::equality_with(old), value);
}
FERRY_TAKES_ITERATORS(replace)

template <detail::any_range In, detail::range_after<In> Stencil, detail::range_or_iterator Out, class Predicate,
          class T = detail::element_of<Out>>
auto replace_copy_if(In&& in, Stencil&& stencil, Out&& out, const Predicate& predicate, const T& value) {
  using result = detail::element_of<Out>;
  const auto& test = detail::apart_from<Out>(predicate);
  const auto chosen = [&test, replacement = static_cast<result>(value)](const auto& element, const auto& tested) {
    return detail::choose(detail::holds(test, tested), replacement, detail::cast<result>(element));
  };
  return detail::map_into("replace_copy", detail::length_of(in), out, detail::made_of<Predicate>(chosen), in, stencil);
}

template <detail::any_range In, detail::range_or_iterator Out, class Predicate, class T = detail::element_of<Out>>
auto replace_copy_if(In&& in, Out&& out, const Predicate& predicate, const T& value) {
  return ferry::replace_copy_if(in, in, out, predicate, value);
}
FERRY_TAKES_ITERATORS(replace_copy_if)

template <detail::any_range In, detail::range_or_iterator Out, class Old = detail::element_of<In>,
          class T = detail::element_of<Out>>
auto replace_copy(In&& in, Out&& out, const Old old, const T& value) {
  return ferry::replace_copy_if(in, out, detail::equality_with(old), value);
}
FERRY_TAKES_ITERATORS(replace_copy)

template <detail::any_range In, detail::range_or_iterator Out, class Op = std::minus<>>
  requires(!detail::range_or_iterator<Op>)
auto adjacent_difference(In&& in, Out&& out, const Op& given = {}) {
  const auto& op = detail::apart_from<Out>(given);
  using T = detail::element_of<Out>;
  detail::job<detail::parts_of<In>, detail::parts_of<Out>, Op> job("adjacent_difference", in, out);
  const std::int64_t count = detail::length_of(in);
  const auto from = job.read(in, count);
  const auto to = job.write(out, count);
  detail::each(job, count, [&](auto i) {
    // One store on every path shows that the output need not be uploaded.
    const auto difference = [&] { return detail::cast<T>(detail::call(op, from[i], from[detail::previous(i)])); };
    if constexpr (detail::is_traced<decltype(i)>) {
      to.put(i, detail::choose(i == detail::fixed<0>, detail::cast<T>(from[i]), difference()));
    } else {
      to.put(i, i == 0 ? static_cast<T>(from[i]) : difference());
    }
  });
  job.finish();
  return detail::start_of(out) + count;
}
FERRY_TAKES_ITERATORS(adjacent_difference)

}  // namespace FERRY_FLAVOR
}  // namespace ferry
