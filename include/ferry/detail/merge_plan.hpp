#pragma once

// Merges and set operations, in two steps. First each work-item walks 32 places of the merge, and notes in one bit each
// which range the place is from, and whether it is kept. Then each place finds its element and its output from those
// bits alone, so that neighbours on a GPU load and store neighbouring elements. Where tiles can look back, a set
// operation takes both steps in one kernel.
//
// In a set operation, the k-th of some equal elements on the left and the k-th on the right are *partners*. Its merge
// takes partners in turn, so that they meet as the two heads.

#include <bit>
#include <ferry/detail/each_and_fold.hpp>
#include <ferry/detail/searches.hpp>

namespace ferry::detail {

/// What the first step notes. The merge is cut into *parts* of 32 places, and each sequence here has one element for
/// each part. They lie in the job's scratch memory, so the plan must not outlive the job.
struct merge_plan {
  static constexpr std::int64_t part = 32;
  /// A search of the whole ranges is made only for each tile. Its parts then search memory that is in the cache. A GPU
  /// that walks in local memory has tiles of its own.
  static constexpr std::int64_t tile = 2048;
  /// One iteration moves elements of this many parts, so that it has several loads in flight.
  static constexpr std::int64_t batch = 8;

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
  std::int64_t parts;  ///< whole batches; those past the end keep nothing
  sequence starts;     ///< how many elements of the left come before the part
  sequence from_left;  ///< a bit for each place, set if its element is from the left
  sequence kept;       ///< a bit for each place, set if its element goes to the output
  sequence ends;       ///< where the part's elements end in the output
};

/// The elements that a set operation keeps. Of two partners, that is never the right one.
struct kept_elements {
  bool partners = false;
  bool single_left = false;
  bool single_right = false;

  /// The most that it can keep of ranges of these lengths.
  std::int64_t most_of(std::int64_t left, std::int64_t right) const {
    if (!single_left && !single_right) return std::min(left, right);
    return (single_left || partners ? left : 0) + (single_right ? right : 0);
  }
};

/// A kernel gets kept_elements as masks and not as types, so that all set operations share one kernel.
constexpr std::uint32_t mask_of(bool is_kept) { return is_kept ? ~0U : 0; }

/// How many places a group walks in local memory, where the loop would run. Zero if that device cannot.
std::int64_t tile_of_merge_walk(const device* target, std::size_t key_size);
/// Returns false, with nothing done, if the kernel turns out not to run so large a group.
bool run_merge_walk(const loop_call& call, const merge_plan& plan, bool pairs);

bool packs_sets_in_one_pass(const device* target, std::size_t key_size);
/// Returns how many elements it stored, which is at most `room`.
std::int64_t run_set_in_one_pass(const loop_call& call, kept_elements keeps, std::int64_t room);

/// The word is a plain or a traced uint32.
auto count_bits(const auto& word) {
  if constexpr (is_traced<std::remove_cvref_t<decltype(word)>>) {
    return compute<std::uint32_t>("popcount", word);
  } else {
    return static_cast<std::uint32_t>(std::popcount(word));
  }
}

/// Returns a word whose lowest `count` bits are set. The count is from 0 to 32.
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

/// What the walk finds for a part: the bits of its places that are from the left, and of those with a partner.
using walked_bits = both<std::uint32_t, std::uint32_t>;

template <class Cells>
using key_of = untraced<decltype(std::declval<const Cells&>()[std::int64_t{0}])>;

/// Whether one array in a GPU's local memory can take the elements of both ranges.
template <class Job, class Left, class Right>
concept suit_local_memory = (Job::is_recorded || Job::is_compiled) && std::same_as<key_of<Left>, key_of<Right>> &&
                            copies_as_bytes<key_of<Left>> && sizeof(key_of<Left>) <= 32 && alignof(key_of<Left>) <= 8;

inline namespace FERRY_FLAVOR {

/// The hooks of the skeleton that walks a tile in a GPU's local memory. `notes` gets each part with its start and its
/// bits, or with `Packs` each kept element with its place.
template <bool Packs, class Left, class Right, class Compare, class Note, class Native>
struct walk_loop {
  using key_type = key_of<Left>;
  using noted = std::conditional_t<Packs, key_type, walked_bits>;
  static constexpr loop_traits traits{.kind = loop_kind::merge_walk,
                                      .scan = {.packs = Packs},
                                      .sort = {.key_size = sizeof(key_type), .key_alignment = alignof(key_type)}};
  using body_type = void;

  const Left& left;
  const Right& right;
  const Compare& compare;
  const cells<std::int64_t>& splits;
  const Note& notes;
  const Native& native;

  static void less(const walk_loop* loop, const key_type* a, const key_type* b, bool* result) {
    *result = comes_before(loop->compare, *a, *b);
  }
  static void load_left(const walk_loop* loop, std::int64_t index, key_type* key) {
    ::new (key) key_type(loop->left[index]);
  }
  static void load_right(const walk_loop* loop, std::int64_t index, key_type* key) {
    ::new (key) key_type(loop->right[index]);
  }
  static void load_split(const walk_loop* loop, std::int64_t tile, std::int64_t* split) { *split = loop->splits[tile]; }
  static void note(const walk_loop* loop, std::int64_t index, const noted* found, std::int64_t start) {
    loop->notes(index, start, *found);
  }

  void record_hooks() const {
    record::begin_hook(hook_kind::less);
    const auto a = read_argument<key_type>(0);
    write_argument<bool>(2, comes_before(compare, a, read_argument<key_type>(1)));
    record::begin_hook(hook_kind::load_left);
    write_argument<key_type>(1, left[integer_argument(0)]);
    record::begin_hook(hook_kind::load_right);
    write_argument<key_type>(1, right[integer_argument(0)]);
    record::begin_hook(hook_kind::load_split);
    write_argument<std::int64_t>(1, splits[integer_argument(0)]);
    record::begin_hook(hook_kind::note);
    const auto index = integer_argument(0);
    const auto start = integer_argument(2);
    notes(index, start, read_argument<noted>(1));
  }

  static void on_host(const void* root, const index_box& /*box*/, std::uint64_t /*from*/, std::uint64_t /*to*/,
                      void* /*partial*/) {
    static_cast<const walk_loop*>(root)->native();
  }
};

/// For each multiple of `tile` and the end: twice the number of left elements before it, plus one if it lies between
/// two partners. It looks for those only with `Pairs` and `pairs_off`.
template <bool Pairs, class Job, class Left, class Right, class Compare>
cells<std::int64_t> find_splits(Job& job, const Left& left, std::int64_t left_count, const Right& right,
                                std::int64_t right_count, const Compare& compare, std::int64_t tile, bool pairs_off) {
  const std::int64_t count = left_count + right_count;
  const std::int64_t tiles = (count + tile - 1) / tile;
  const cells<std::int64_t> splits(job.template scratch_for<std::int64_t>(tiles + 1));
  each(job, tiles + 1, [&](auto k) {
    const auto place = minimum<>()(k * tile, count);
    auto a = split_of(left, left_count, right, right_count, place, compare);
    auto b = variable(k, place - a);
    auto owes = variable(k, fixed<false>);
    if constexpr (Pairs)
      when(variable(k, pairs_off), [&] { set(owes, pair_off(left, right, right_count, a, b, compare)); });
    splits.put(k, a + a + cast<std::int64_t>(owes));
  });
  return splits;
}

/// Runs a set operation in one kernel, with no plan. packs_sets_in_one_pass() must allow it.
/// Returns how many elements it stored.
template <class Job, class Left, class Right, class To, class Compare>
std::int64_t pack_set(Job& job, const Left& left, std::int64_t left_count, const Right& right, std::int64_t right_count,
                      const To& to, std::int64_t room, const Compare& compare, kept_elements keeps) {
  const std::int64_t tile = tile_of_merge_walk(job.target(), sizeof(key_of<Left>));
  const auto splits = find_splits<true>(job, left, left_count, right, right_count, compare, tile, true);
  const auto store = [&](const auto& place, const auto& /*start*/, const auto& element) { to.put(place, element); };
  const auto never_native = [] {};  // The job's device is settled.
  const walk_loop<true, Left, Right, Compare, decltype(store), decltype(never_native)> loop{
      left, right, compare, splits, store, never_native};
  return with_call(job, loop, left_count + right_count,
                   [&](const loop_call& call) { return run_set_in_one_pass(call, keeps, room); });
}

/// Sets all of the plan but `ends`. With `Pairs` it is a set operation's; otherwise no element has a partner.
template <bool Pairs, class Job, class Left, class Right, class Compare>
void walk_merge(Job& job, const merge_plan& plan, const Left& left, const Right& right, const Compare& compare,
                kept_elements keeps) {
  if (plan.count == 0) return;
  constexpr std::int64_t part = merge_plan::part;
  constexpr std::int64_t tile = merge_plan::tile;
  constexpr bool may_be_local = suit_local_memory<Job, Left, Right>;
  const auto splits_for = [&](std::int64_t places, bool pairs_off) {
    return find_splits<(Pairs && may_be_local)>(job, left, plan.left_count, right, plan.right_count, compare, places,
                                                pairs_off);
  };
  const auto clamped = [&](const auto& place) { return minimum<>()(place, plan.count); };
  const cells<std::int64_t> starts(plan.starts);
  const cells<std::uint32_t> left_bits(plan.from_left);
  const cells<std::uint32_t> kept_bits(plan.kept);
  const std::uint32_t partners = mask_of(keeps.partners);
  const std::uint32_t single_left = mask_of(keeps.single_left);
  const std::uint32_t single_right = mask_of(keeps.single_right);
  const auto steps_of = [&](const auto& k) {
    return cast<int>(clamped((k + fixed<1>)*fixed<part>) - clamped(k * fixed<part>));
  };
  const auto note = [&](const auto& k, const auto& start, const auto& bits) {
    const auto& [from_left, paired] = bits;
    const auto singles = (from_left & single_left) | (~from_left & single_right);
    starts.put(k, start);
    left_bits.put(k, from_left);
    kept_bits.put(k, ((paired & from_left & partners) | (~paired & singles)) & low_bits(steps_of(k)));
  };
  // `early` and `late` are the numbers of left elements before the part's tile, and before the next one.
  const auto walk = [&](const auto& k, const auto& early, const auto& late) {
    const auto place = clamped(k * fixed<part>);
    const auto own_tile = k / fixed<tile / part>;
    const auto since = place - clamped(own_tile * fixed<tile>);
    const auto until = clamped((own_tile + fixed<1>)*fixed<tile>) - place;
    auto a =
        split_between(left, right, place, maximum<>()(early, late - until), minimum<>()(late, early + since), compare);
    auto b = variable(k, place - a);
    auto owes = variable(k, fixed<false>);
    if constexpr (Pairs) set(owes, pair_off(left, right, plan.right_count, a, b, compare));
    // The walk of recorded code changes `a` itself.
    const auto start = variable(k, a);
    note(k, start, walk_part<Pairs>(plan, left, right, a, b, owes, steps_of(k), compare));
  };

  if constexpr (may_be_local) {
    const auto split_at = [&](std::int64_t place) {
      return split_of(left, plan.left_count, right, plan.right_count, clamped(place), compare);
    };
    const auto native = [&] {
      on_host_threads((plan.count + tile - 1) / tile, [&](std::int64_t own_tile) {
        const std::int64_t early = split_at(own_tile * tile);
        const std::int64_t late = split_at((own_tile + 1) * tile);
        const std::int64_t end = std::min(plan.parts, (own_tile + 1) * (tile / part));
        for (std::int64_t k = own_tile * (tile / part); k < end; ++k) walk(k, early, late);
      });
    };
    const std::int64_t local_tile = tile_of_merge_walk(job.target(), sizeof(key_of<Left>));
    if (local_tile > 0 && plan.left_count > 0 && plan.right_count > 0) {
      const auto splits = splits_for(local_tile, true);
      using loop_type = walk_loop<false, Left, Right, Compare, decltype(note), decltype(native)>;
      const auto run = [&](const loop_call& call) { return run_merge_walk(call, plan, Pairs); };
      if (with_call(job, loop_type{left, right, compare, splits, note, native}, plan.parts * part, run)) return;
    }
  }
  const auto splits = splits_for(tile, false);
  each(job, plan.parts, [&](auto k) {
    const auto own_tile = k / fixed<tile / part>;
    const auto early = splits[own_tile] >> fixed<1>;
    walk(k, early, splits[own_tile + fixed<1>] >> fixed<1>);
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
  // Each stage gives the next one as a function. A whole batch goes through one before any part starts the next, so
  // that its loads are in flight together.
  const auto read_plan = [&](const auto& k, const auto& lane) {
    return [&, k, lane, from_left = left_bits[k], kept = kept_bits[k], start = starts[k], end = ends[k]] {
      const auto own_bit = fixed<1U> << lane;
      const auto lefts = count_bits(from_left & (own_bit - fixed<1U>));
      const auto is_left = (from_left & own_bit) != fixed<0U>;
      const auto kept_right = kept & ~from_left;
      // A place of the other range loads the part's first element, so that no branch depends on the place.
      const auto a = start + choose(is_left, lefts, fixed<0U>);
      const auto b = k * fixed<part> - start + choose((kept_right & own_bit) != fixed<0U>, lane - lefts, fixed<0U>);
      auto own_left = variable(k, blank<T>());
      auto own_right = variable(k, blank<T>());
      when((kept & from_left) != fixed<0U>, [&] { set(own_left, left[a]); });
      when(kept_right != fixed<0U>, [&] { set(own_right, right[b]); });
      return [&to, is_left, own_left, own_right, is_kept = (kept & own_bit) != fixed<0U>,
              place = end - count_bits(kept >> lane)] {
        when(is_kept, [&] { to.put(place, choose(is_left, own_left, own_right)); });
      };
    };
  };
  const auto store = [](const auto&... all) { (all(), ...); };
  const auto load = [&](const auto&... all) { store(all()...); };
  const auto move_batch = [&]<std::int64_t... K>(const auto& i, std::integer_sequence<std::int64_t, K...> /*parts*/) {
    const auto lane = cast<std::uint32_t>(i) & fixed<std::uint32_t{part - 1}>;
    const auto first = (i >> fixed<std::countr_zero(std::uint64_t{part})>)*fixed<merge_plan::batch>;
    load(read_plan(first + fixed<K>, lane)...);
  };
  // Nothing need move to an output that is discarded.
  if constexpr (!std::is_same_v<To, discarded_cells>) {
    each(job, plan.parts / merge_plan::batch * part,
         [&](auto i) { move_batch(i, std::make_integer_sequence<std::int64_t, merge_plan::batch>()); });
  }
}

}  // namespace FERRY_FLAVOR
}  // namespace ferry::detail
