// A GPU's walk of a merge; see merge_plan.hpp. A group copies a tile's elements to local memory, the left range's
// first, and each item walks 32 places there. Needs the macros of merge_walk.cpp.
//
// ferry_note gets each part's bits. With PACKS it gets each element that a set operation keeps instead, with its place
// in the output, which a tile learns by looking back.
//
// A split is twice the number of left elements before it, plus one if it lies between two partners.

#define COUNT FERRY_OWN(0)
#define PARTS FERRY_OWN(2)
#define PAIRS (PACKS || FERRY_OWN(3) != 0)
#define TILE (32 * GROUP)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
// The gaps keep neighbours on different banks where each takes 16 or 32 elements of a range.
#define KEY(index) keys[(index) + ((index) >> 5)]
#define IS_LESS(a, b) is_less(FERRY_ARGUMENTS, a, b)

FERRY_FUNCTION bool is_less(FERRY_PARAMETERS, ferry_key a, ferry_key b) {
  uchar result = 0;
  ferry_less(FERRY_ARGUMENTS, (uchar*)&a, (uchar*)&b, &result);
  return result != 0;
}

// Sets `k` to the first number below `limit` for which `passes` fails, or to `limit`. It takes few steps for a small
// one.
#define GALLOP(k, limit, passes)                \
  {                                             \
    uint low = 0;                               \
    for (uint high = limit; low < high;) {      \
      k = low + LESSER(low, (high - low) >> 1); \
      const bool has_passed = passes;           \
      low = has_passed ? k + 1 : low;           \
      high = has_passed ? high : k;             \
    }                                           \
    k = low;                                    \
  }

typedef struct {
  uint a;
  uint b;
  bool owes;  // The element at `b` is the partner of the one before `a`.
} ferry_place;

// Finds where the merge of [0, middle) and [start, end) is after `taken` elements.
FERRY_FUNCTION void find_place(FERRY_PARAMETERS, FERRY_LOCAL const ferry_key* keys, uint middle, uint start, uint end,
                               uint taken, ferry_place* found) {
  uint a = taken > end - start ? taken - (end - start) : 0;
  for (uint high = LESSER(taken, middle); a < high;) {
    const uint half_way = (a + high) / 2;
    const bool is_past = IS_LESS(KEY(start + taken - half_way - 1), KEY(half_way));
    high = is_past ? half_way : high;
    a = is_past ? a : half_way + 1;
  }
  const uint b = start + taken - a;
  uint lefts = 0;
  uint rights = 0;
  uint waiting = 0;
  if (PAIRS && b < end) GALLOP(lefts, a, !IS_LESS(KEY(a - 1 - lefts), KEY(b)));
  if (lefts > 0) GALLOP(rights, b - start, !IS_LESS(KEY(b - 1 - rights), KEY(a - 1)));
  const uint lead = lefts - LESSER(lefts, rights);
  GALLOP(waiting, LESSER((lead + 1) / 2, end - b), !IS_LESS(KEY(a - 1), KEY(b + waiting)));
  const uint traded = LESSER(waiting, lead / 2);
  found->a = a - traded;
  found->b = b + traded;
  found->owes = waiting > traded;
}

// Gives the bits of the next 32 elements that are from the left, and of those with a partner. Past the end of both
// ranges it reads on, but compares nothing.
FERRY_FUNCTION void walk(FERRY_PARAMETERS, FERRY_LOCAL const ferry_key* keys, uint middle, uint end, uint a, uint b,
                         bool owes, bool pairs, uint* bits) {
  ferry_key left = KEY(a);
  ferry_key right = KEY(b);
  uint from_left = 0;
  uint leaders = 0;
  const uint owed = owes;
#if IS_LIGHT
#pragma unroll
#else
#pragma unroll 1
#endif
  for (uint step = 0; step < 32; ++step) {
    bool takes_left = a < middle && !owes;
    owes = false;
    if (takes_left && b < end) {
      takes_left = !IS_LESS(right, left);
      if (pairs) owes = !IS_LESS(left, right) & takes_left;
    }
    if (owes) leaders |= 1u << step;
    if (takes_left) {
      from_left |= 1u << step;
      ++a;
    } else {
      ++b;
    }
    const uint moved = takes_left ? a : b;
    const ferry_key next = KEY(moved);
    if (takes_left) {
      left = next;
    } else {
      right = next;
    }
  }
  bits[0] = from_left;
  bits[1] = leaders | leaders << 1 | owed;
}

#if PACKS
#define PARTNERS ((uint)FERRY_OWN(3))
#define SINGLE_LEFT ((uint)FERRY_OWN(4))
#define SINGLE_RIGHT ((uint)FERRY_OWN(5))
#define ROOM FERRY_OWN(6)
#define KEPT_IN_ALL (*(FERRY_GLOBAL ulong*)own0)

// Returns how many elements are kept before the warp's, and leaves in `near` how many more come before the item's.
FERRY_FUNCTION ulong count_earlier(FERRY_PARAMETERS, FERRY_GLOBAL uchar* own1, FERRY_LOCAL uint* totals,
                                   FERRY_LOCAL ferry_run* found, uint own, uint* near) {
  uint so_far = own;
#pragma unroll
  for (uint step = 1; step < 32; step *= 2) {
    const uint below = FROM_BELOW(so_far, step);
    if (LANE >= step) so_far += below;
  }
  *near = so_far - own;
  if (LANE == 31) totals[WARP] = so_far;
  FERRY_BARRIER();
  uint in_tile = 0;
  uint in_earlier_warps = 0;
#pragma unroll
  for (uint warp = 0; warp < WARPS; ++warp) {
    if (warp == WARP) in_earlier_warps = in_tile;
    in_tile += totals[warp];
  }
  ferry_run run = {in_tile};
  look_back(FERRY_ARGUMENTS, own1, found, FERRY_GROUP_ID(0), &run);
  return (FERRY_GROUP_ID(0) > 0 ? run.flags : 0) + in_earlier_warps;
}

// The warp takes its parts in turn, with a lane for each place, so that its stores are dense. `both` is the sum of the
// two indices at which the first part starts.
FERRY_FUNCTION void store_parts(FERRY_PARAMETERS, FERRY_LOCAL const ferry_key* keys, ulong earlier, uint near, uint a,
                                uint both, uint from_left, uint kept) {
  const uint starts = near << 16 | a;
#pragma unroll 8
  for (uint part = 0; part < 32; ++part) {
    const uint its_kept = FROM_LANE(kept, part);
    const uint its_left = FROM_LANE(from_left, part);
    const uint its_starts = FROM_LANE(starts, part);
    const uint left = (its_starts & 0xffff) + popcount(its_left & LANES_BELOW);
    const uint index = (its_left & 1u << LANE) != 0 ? left : both + LANE + 32 * part - left;
    const uint place = (its_starts >> 16) + popcount(its_kept & LANES_BELOW);
    if ((its_kept & 1u << LANE) != 0) {
      ferry_key key = KEY(index);
      ferry_note(FERRY_ARGUMENTS, earlier + place, (uchar*)&key, 0);
    }
  }
}
#endif

FERRY_KERNEL void walk_tiles(FERRY_KERNEL_PARAMETERS) {
#if PACKS
  FERRY_LOCAL_ARRAY uint totals[WARPS];
  FERRY_LOCAL_ARRAY ferry_run found[2];
#endif
  FERRY_LOCAL_ARRAY ferry_key keys[TILE + GROUP + 36];
  FERRY_ENTER();
  const uint item = FERRY_LOCAL_ID(0);
  const ulong first = (ulong)FERRY_GROUP_ID(0) * TILE;
  const uint length = (uint)LESSER(COUNT - first, TILE);
  ulong early = 0;
  ulong late = 0;
  ferry_load_split(FERRY_ARGUMENTS, FERRY_GROUP_ID(0), (uchar*)&early);
  ferry_load_split(FERRY_ARGUMENTS, FERRY_GROUP_ID(0) + 1, (uchar*)&late);
  const ulong left_first = early / 2;
  // Without a strict weak order the two splits may not fit together.
  const uint middle = late / 2 < left_first ? 0 : (uint)LESSER(late / 2 - left_first, length);
  // A tile also has the partner that its last element waits for.
  const uint end = length + (left_first + middle == late / 2 ? (uint)late & 1 : 0);
  const uint owed = middle < end ? (uint)early & 1 : 0;

  const long own_left = left_first + item;
  const long own_right = first - left_first - middle + item;
#pragma unroll 1
  for (uint row = 0; row < 32; row += BATCH) {
    ferry_key loaded[BATCH] = {{{0}}};
#pragma unroll
    for (int k = 0; k < BATCH; ++k) {
      const uint index = (row + k) * GROUP + item;
      if (index < middle) ferry_load_left(FERRY_ARGUMENTS, own_left + row * GROUP + k * GROUP, (uchar*)&loaded[k]);
      if (index >= middle && index < end)
        ferry_load_right(FERRY_ARGUMENTS, own_right + row * GROUP + k * GROUP, (uchar*)&loaded[k]);
    }
#pragma unroll
    for (int k = 0; k < BATCH; ++k) (&KEY(item))[(row + k) * (GROUP + GROUP / 32)] = loaded[k];
  }
  if (item == 0 && end > TILE) {
    ferry_key partner = {{0}};
    ferry_load_right(FERRY_ARGUMENTS, own_right + TILE, (uchar*)&partner);
    KEY(TILE) = partner;
  }
  FERRY_BARRIER();

  ferry_place place = {0, middle, owed != 0};
  if (item > 0) find_place(FERRY_ARGUMENTS, keys, middle, middle + owed, end, LESSER(32 * item, length) - owed, &place);
  uint bits[2];
  if (PAIRS) {
    walk(FERRY_ARGUMENTS, keys, middle, end, place.a, place.b, place.owes, true, bits);
  } else {
    walk(FERRY_ARGUMENTS, keys, middle, end, place.a, place.b, false, false, bits);
  }
#if PACKS
  const uint steps = length - LESSER(32 * item, length);
  const uint singles = (bits[0] & SINGLE_LEFT) | (~bits[0] & SINGLE_RIGHT);
  uint kept = ((bits[1] & bits[0] & PARTNERS) | (~bits[1] & singles)) & (steps < 32 ? (1u << steps) - 1 : ~0u);
  uint near;
  const ulong earlier = count_earlier(FERRY_ARGUMENTS, own1, totals, found, popcount(kept), &near);
  // Only tiles that do not fit together can keep more than there is room for.
  while (kept != 0 && earlier + near + popcount(kept) > ROOM) kept ^= 1u << (31 - clz(kept));
  store_parts(FERRY_ARGUMENTS, keys, earlier, near, place.a, middle + 32 * 32 * WARP, bits[0], kept);
  if (first + TILE >= COUNT && item == GROUP - 1) KEPT_IN_ALL = LESSER(earlier + near + popcount(kept), ROOM);
#else
  const ulong part = first / 32 + item;
  if (part < PARTS) ferry_note(FERRY_ARGUMENTS, part, (uchar*)bits, left_first + place.a);
#endif
}
