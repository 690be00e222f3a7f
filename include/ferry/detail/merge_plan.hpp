#pragma once

// Merges and set operations, in two steps. First each work-item walks 32 places of the merge, and notes in one bit each
// which range the place is from, and whether it is kept. Then each place finds its element and its output from those
// bits alone, so that neighbours on a GPU load and store neighbouring elements.
//
// In a set operation, the k-th of some equal elements on the left and the k-th on the right are *partners*. Its merge
// takes partners in turn, so that they meet as the two heads.

#include <bit>
#include <ferry/detail/each_and_fold.hpp>
#include <ferry/detail/searches.hpp>

namespace ferry::detail {

/// A merge in *parts*. Each sequence but the first has one element for each part.
struct merge_plan {
  static constexpr std::int64_t part = 32;
  /// A search of the whole ranges is made only for each tile. Its parts then search memory that is in the cache.
  static constexpr std::int64_t tile = 2048;
  /// One iteration moves elements of this many parts, so that it has several loads in flight.
  static constexpr std::int64_t batch = 4;

  merge_plan(job_base& job, std::int64_t left_elements, std::int64_t right_elements);

  /// Sets `ends` for a plan that keeps everything. Without a strict weak order, or on ranges that are not sorted, the
  /// parts may not fit together. The plan then becomes one range after the other, so that no element is lost.
  void keep_each_once(job_base& job) const;
  /// Sets `ends` for a set operation, and returns the last.
  std::int64_t count_kept(const job_base& job) const;

  bool is_for_gpu;
  std::int64_t left_count;
  std::int64_t right_count;
  std::int64_t count;
  std::int64_t parts;    ///< whole batches; those past the end keep nothing
  sequence tile_starts;  ///< as `starts`, for each tile and for the end
  sequence starts;       ///< how many elements of the left come before it
  sequence from_left;    ///< a bit for each place
  sequence kept;         ///< a bit for each place
  sequence ends;         ///< where its elements end in the output
};

/// The elements that a set operation keeps. Of two partners, that is never the right one.
struct kept_elements {
  bool partners = false;
  bool single_left = false;
  bool single_right = false;
};

/// Of a uint32.
auto count_bits(const auto& word) {
  if constexpr (is_traced<std::remove_cvref_t<decltype(word)>>) {
    const auto twos = word - ((word >> fixed<1>)&fixed<0x55555555U>);
    const auto fours = (twos & fixed<0x33333333U>)+((twos >> fixed<2>)&fixed<0x33333333U>);
    const auto bytes = (fours + (fours >> fixed<4>)) & fixed<0x0F0F0F0FU>;
    return cast<std::int64_t>((bytes * fixed<0x01010101U>) >> fixed<24>);
  } else {
    return std::int64_t{std::popcount(word)};
  }
}

/// For a count from 0 to 32.
auto low_bits(const auto& count) { return cast<std::uint32_t>((fixed<std::uint64_t{1}> << count) - fixed<1U>); }

/// Moves a split that lies among equal elements to where the merge is when it takes partners in turn. Returns whether
/// the left one of two partners then lies before the split, and the right one after it.
auto pair_off(const auto& left, const auto& right, std::int64_t right_count, auto& a, auto& b, const auto& compare) {
  constexpr auto none = std::int64_t{0};
  const auto lefts = gallop(a, choose(b < right_count, a, none),
                            [&](const auto& k) { return !comes_before(compare, left[a - fixed<1> - k], right[b]); });
  const auto rights = gallop(a, choose(lefts > fixed<0>, b, none), [&](const auto& k) {
    return !comes_before(compare, right[b - fixed<1> - k], left[a - fixed<1>]);
  });
  const auto lead = maximum<>()(lefts - rights, none);
  const auto waiting = gallop(a, minimum<>()((lead + fixed<1>) >> fixed<1>, right_count - b),
                              [&](const auto& k) { return !comes_before(compare, left[a - fixed<1>], right[b + k]); });
  const auto traded = minimum<>()(waiting, lead >> fixed<1>);
  set(a, a - traded);
  set(b, b + traded);
  return waiting > traded;
}

/// Takes `steps` elements from `a` and `b` on. Returns the bits of those from the left, and of those with a partner.
/// With `owes`, the first is the partner of the element before.
template <bool Pairs>
auto walk_part(const merge_plan& plan, const auto& left, const auto& right, auto a, auto b, auto owes,
               const auto& steps, const auto& compare) {
  const auto load = [](auto& head, const auto& range, const auto& index, const auto& end) {
    when(index < end, [&] { set(head, range[index]); });
  };
  auto left_head = variable(a, blank<untraced<decltype(left[a])>>());
  auto right_head = variable(a, blank<untraced<decltype(right[b])>>());
  load(left_head, left, a, plan.left_count);
  load(right_head, right, b, plan.right_count);
  // A GPU loads only the head that was taken. A CPU loads both again, since it could not guess the branch.
  const std::int64_t idle_left_end = plan.is_for_gpu ? 0 : plan.left_count;
  const std::int64_t idle_right_end = plan.is_for_gpu ? 0 : plan.right_count;
  auto from_left = variable(a, fixed<0U>);
  auto paired = variable(a, fixed<0U>);
  auto step = variable(a, fixed<0>);
  const auto take_one = [&] {
    auto is_left_first = variable(a, a < plan.left_count);
    auto are_equal = variable(a, fixed<false>);
    when(a < plan.left_count && b < plan.right_count, [&] {
      set(is_left_first, !comes_before(compare, right_head, left_head));
      if constexpr (Pairs) set(are_equal, !comes_before(compare, left_head, right_head) && is_left_first);
    });
    const auto takes_left = is_left_first && !owes;
    const auto has_partner = are_equal || owes;
    set(from_left, from_left | (cast<std::uint32_t>(takes_left) << step));
    set(paired, paired | (cast<std::uint32_t>(has_partner) << step));
    set(owes, has_partner && takes_left);
    set(a, a + cast<std::int64_t>(takes_left));
    set(b, b + cast<std::int64_t>(!takes_left));
    load(left_head, left, a, choose(takes_left, plan.left_count, idle_left_end));
    load(right_head, right, b, choose(takes_left, idle_right_end, plan.right_count));
    set(step, step + fixed<1>);
  };
  repeat_while([&] { return step < steps; }, take_one);
  return both{from_left, paired};
}

template <class IsKept, class Place, class Element>
struct merged_element {
  IsKept is_kept;
  Place place;
  Element element;
};

inline namespace FERRY_FLAVOR {

/// Sets all of the plan but `ends`. With `Pairs` it is a set operation's; otherwise no element has a partner.
template <bool Pairs, class Job, class Left, class Right, class Compare>
void walk_merge(const Job& job, const merge_plan& plan, const Left& left, const Right& right, const Compare& compare,
                kept_elements keeps) {
  constexpr std::int64_t part = merge_plan::part;
  constexpr std::int64_t tile = merge_plan::tile;
  const cells<std::int64_t> tile_starts(plan.tile_starts);
  const cells<std::int64_t> starts(plan.starts);
  const cells<std::uint32_t> left_bits(plan.from_left);
  const cells<std::uint32_t> kept_bits(plan.kept);
  const auto clamped = [&](const auto& place) { return minimum<>()(place, plan.count); };
  each(job, plan.tile_starts.size, [&](auto k) {
    tile_starts.put(k, split_of(left, plan.left_count, right, plan.right_count, clamped(k * fixed<tile>), compare));
  });
  // These are values and not types, so that all set operations share one kernel.
  const std::uint32_t partners = keeps.partners ? ~0U : 0;
  const std::uint32_t single_left = keeps.single_left ? ~0U : 0;
  const std::uint32_t single_right = keeps.single_right ? ~0U : 0;
  each(job, plan.parts, [&](auto k) {
    const auto place = clamped(k * fixed<part>);
    const auto own_tile = k / fixed<tile / part>;
    const auto early = tile_starts[own_tile];
    const auto late = tile_starts[own_tile + fixed<1>];
    const auto since = place - clamped(own_tile * fixed<tile>);
    const auto until = clamped((own_tile + fixed<1>)*fixed<tile>) - place;
    auto a =
        split_between(left, right, place, maximum<>()(early, late - until), minimum<>()(late, early + since), compare);
    auto b = variable(k, place - a);
    auto owes = variable(k, fixed<false>);
    if constexpr (Pairs) set(owes, pair_off(left, right, plan.right_count, a, b, compare));
    starts.put(k, a);
    const auto steps = cast<int>(clamped(place + fixed<part>) - place);
    const auto [from_left, paired] = walk_part<Pairs>(plan, left, right, a, b, owes, steps, compare);
    const auto singles = (from_left & single_left) | (~from_left & low_bits(steps) & single_right);
    left_bits.put(k, from_left);
    kept_bits.put(k, (paired & from_left & partners) | (~paired & singles));
  });
}

/// Moves what a finished plan keeps, as values of type T. The ranges may be those that it was made for, or others.
template <class T, class Job, class Left, class Right, class To>
void move_merged(const Job& job, const merge_plan& plan, const Left& left, const Right& right, const To& to) {
  constexpr std::int64_t part = merge_plan::part;
  const cells<const std::int64_t> starts(plan.starts);
  const cells<const std::uint32_t> left_bits(plan.from_left);
  const cells<const std::uint32_t> kept_bits(plan.kept);
  const cells<const std::int64_t> ends(plan.ends);
  const auto fetch = [&](const auto& k, const auto& lane) {
    const auto from_left = left_bits[k];
    const auto later = kept_bits[k] >> lane;
    const auto is_kept = (later & fixed<1U>) != fixed<0U>;
    const auto is_left = ((from_left >> lane) & fixed<1U>) != fixed<0U>;
    const auto a = starts[k] + count_bits(from_left & low_bits(lane));
    const auto b = k * fixed<part> + lane - a;
    // It loads from both ranges, so that no branch depends on the data. Its neighbours need the same memory anyway.
    const auto is_any_kept = kept_bits[k] != fixed<0U>;
    auto own_left = variable(k, blank<T>());
    auto own_right = variable(k, blank<T>());
    when(is_any_kept && a < plan.left_count, [&] { set(own_left, left[a]); });
    when(is_any_kept && b < plan.right_count, [&] { set(own_right, right[b]); });
    return merged_element{is_kept, ends[k] - count_bits(later), choose(is_left, own_left, own_right)};
  };
  static_assert(merge_plan::batch == 4);
  // Nothing need move to an output that is discarded.
  if constexpr (!std::is_same_v<To, discarded_cells>) {
    each(job, plan.parts / merge_plan::batch * part, [&](auto i) {
      const auto lane = i & fixed<part - 1>;
      const auto first = (i >> fixed<std::countr_zero(std::uint64_t{part})>)*fixed<merge_plan::batch>;
      const auto store = [&](const auto&... all) { (when(all.is_kept, [&] { to.put(all.place, all.element); }), ...); };
      store(fetch(first, lane), fetch(first + fixed<1>, lane), fetch(first + fixed<2>, lane),
            fetch(first + fixed<3>, lane));
    });
  }
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry::detail
