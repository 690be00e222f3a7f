#pragma once

// Searches that one work-item makes by itself. They record themselves if `like` is traced.

#include <ferry/functional.hpp>

namespace ferry::detail {

/// The first index in [first, last) for which `passes` fails, or `last`. Those that pass must come first.
auto bisect(const auto& like, const auto& first, const auto& last, const auto& passes) {
  auto low = variable(like, first);
  auto high = variable(like, last);
  repeat_while([&] { return low < high; },
               [&] {
                 const auto half = low + ((high - low) >> fixed<1>);
                 const auto has_passed = passes(half);
                 set(low, choose(has_passed, half + fixed<1>, low));
                 set(high, choose(has_passed, high, half));
               });
  return low;
}

/// As bisect() from zero, in a number of steps that follows the answer and not the limit.
auto gallop(const auto& like, const auto& limit, const auto& passes) {
  auto low = variable(like, fixed<std::int64_t{0}>);
  auto high = variable(like, limit);
  repeat_while([&] { return low < high; },
               [&] {
                 const auto tried = low + minimum<>()(low, (high - low) >> fixed<1>);
                 const auto has_passed = passes(tried);
                 set(low, choose(has_passed, tried + fixed<1>, low));
                 set(high, choose(has_passed, high, tried));
               });
  return low;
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
