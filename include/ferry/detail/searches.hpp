#pragma once

// Searches that one work-item makes by itself. `like` is any of the caller's values: if it is traced, the search is
// recorded, and otherwise it runs at once.

#include <ferry/functional.hpp>

namespace ferry::detail {

/// The first index in [first, last) for which `passes` fails, or `last`. Those that pass must come first.
/// Each step tries the index `stride(low, half)` past `low`, where `half` is half of what is left to search.
auto narrow_down(const auto& like, const auto& first, const auto& last, const auto& passes, const auto& stride) {
  auto low = variable(like, first);
  auto high = variable(like, last);
  repeat_while([&] { return low < high; },
               [&] {
                 const auto tried = low + stride(low, (high - low) >> fixed<1>);
                 const auto has_passed = passes(tried);
                 set(low, choose(has_passed, tried + fixed<1>, low));
                 set(high, choose(has_passed, high, tried));
               });
  return low;
}

/// This halves the range at each step.
auto bisect(const auto& like, const auto& first, const auto& last, const auto& passes) {
  return narrow_down(like, first, last, passes, [](const auto& /*low*/, const auto& half) { return half; });
}

/// This starts from zero with strides that double, so the number of steps follows the answer and not the limit.
auto gallop(const auto& like, const auto& limit, const auto& passes) {
  return narrow_down(like, fixed<std::int64_t{0}>, limit, passes,
                     [](const auto& low, const auto& half) { return minimum<>()(low, half); });
}

/// The first index below `limit` for which `passes` fails, or `limit`. It asks for each in turn.
auto count_while(const auto& like, const auto& limit, const auto& passes) {
  auto count = variable(like, fixed<std::int64_t{0}>);
  auto end = variable(like, limit);
  repeat_while([&] { return count < end; },
               [&] {
                 const auto has_passed = passes(count);
                 set(end, choose(has_passed, end, count));
                 set(count, count + cast<std::int64_t>(has_passed));
               });
  return count;
}

/// How many of the first `place` elements of a merge come from the left, if that is between `least` and `most`.
auto split_between(const auto& left, const auto& right, const auto& place, const auto& least, const auto& most,
                   const auto& compare) {
  return bisect(place, least, most,
                [&](const auto& a) { return !comes_before(compare, right[place - a - fixed<1>], left[a]); });
}

auto split_of(const auto& left, std::int64_t left_count, const auto& right, std::int64_t right_count, const auto& place,
              const auto& compare) {
  return split_between(left, right, place, maximum<>()(place - right_count, std::int64_t{0}),
                       minimum<>()(place, left_count), compare);
}

}  // namespace ferry::detail
