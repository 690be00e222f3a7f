// The GPU's shape of scan.cl. A warp takes ROWS rows of 32 consecutive elements, so loads and stores need no
// reordering.

#define TILE (GROUP * ROWS)
#define FOR_ROWS _Pragma("unroll") for (int row = 0; row < ROWS; ++row)
#define MOVE_VALUE(to, from, exchange, where) \
  _Pragma("unroll") for (int k = 0; k < VALUE_WORDS; ++k)(to).word[k] = exchange((from).word[k], where)

typedef struct {
  ferry_value value[ROWS];
  ferry_payload payload[ROWS];
  uint flags;  // a bit for each row
} ferry_rows;

// Past the end, the last element stands in without its flag, so that the hooks see only real values.
FERRY_FUNCTION void load_rows(FERRY_PARAMETERS, ferry_rows* own, ulong first, bool is_full) {
  FOR_ROWS {
    const ulong index = first + 32 * row;
    const bool is_inside = is_full || index < COUNT;
    uchar flag = 0;
    LOAD(is_inside ? index : COUNT - 1, flag, own->value[row], own->payload[row]);
    if (HAS_FLAGS && is_inside) own->flags |= (uint)flag << row;
  }
}

// Makes each value the fold of its warp's, up to itself.
FERRY_FUNCTION void scan_rows(FERRY_PARAMETERS, FERRY_LOCAL uint* lanes, FERRY_LOCAL ferry_run* totals,
                              ferry_rows* own) {
  ferry_run total = {0};
  uint flags = 0;
  FOR_ROWS {
    const uint heads = HAS_FLAGS ? VOTES(own->flags >> row & 1) : 0;
    flags += popcount(heads);
#if VALUE_SIZE > 0
    const uint near_heads = heads << (31 - LANE);
    const uint reach = near_heads != 0 ? clz(near_heads) : LANE;
    ferry_value value = own->value[row];
#pragma unroll
    for (uint step = 1; step < 32; step *= 2) {
      ferry_value left = {{0}};
      MOVE_VALUE(left, value, FROM_BELOW, step);
      if (step <= reach) FOLD_INTO(value, left);
    }
    if (row > 0 && near_heads == 0) FOLD_INTO(value, total.value);
    own->value[row] = value;
    MOVE_VALUE(total.value, value, FROM_LANE, 31);
#endif
  }
  total.flags = flags;
  if (LANE == 0) totals[WARP] = total;
}

FERRY_FUNCTION void store_rows(FERRY_PARAMETERS, FERRY_LOCAL uint* lanes, ferry_rows* own, ulong first,
                               ferry_run earlier, bool is_full) {
  const bool is_first = first < 32;
  uint flags = 0;
  ferry_value last = earlier.value;
  FOR_ROWS {
    uchar flag = own->flags >> row & 1;
    const uint heads = HAS_FLAGS ? VOTES(flag) : 0;
    ferry_value after = own->value[row];
    if (VALUE_SIZE > 0 && !is_first && flags == 0 && heads << (31 - LANE) == 0) FOLD_INTO(after, earlier.value);
    ferry_value before = last;
#if NEEDS_BEFORE
    MOVE_VALUE(last, after, FROM_LANE, LANE + 31);  // lane 0 keeps this row's end for the next
    if (LANE > 0) before = last;
#endif
    const ulong index = first + 32 * row;
    if (is_full || index < COUNT)
      STORE(index, flag, own->payload[row], before, after, earlier.flags + (flags + popcount(heads & LANES_BELOW)));
    flags += popcount(heads);
  }
}

FERRY_FUNCTION void fold_warps(FERRY_PARAMETERS, ferry_run* all, FERRY_LOCAL ferry_run* totals, uint count) {
  *all = totals[0];
#pragma unroll
  for (uint warp = 1; warp < WARPS; ++warp) {
    if (warp < count) JOIN(*all, *all, totals[warp]);
  }
}

// Leaves the warps' totals in local memory.
FERRY_FUNCTION ulong begin_tile(FERRY_PARAMETERS, FERRY_LOCAL uint* lanes, FERRY_LOCAL ferry_run* totals,
                                ferry_rows* own, ulong start) {
  const ulong first = start + (WARP * (32 * ROWS) + LANE);
  if (start + TILE <= COUNT) {
    load_rows(FERRY_ARGUMENTS, own, first, true);
  } else {
    load_rows(FERRY_ARGUMENTS, own, first, false);
  }
  scan_rows(FERRY_ARGUMENTS, lanes, totals, own);
  FERRY_FULL_BARRIER();  // the output may be the input
  return first;
}

// Makes what comes before the tile into what comes before this warp.
FERRY_FUNCTION void add_earlier_warps(FERRY_PARAMETERS, ferry_run* earlier, FERRY_LOCAL ferry_run* totals,
                                      ulong start) {
  if (start == 0) earlier->flags = 0;
  if (WARP == 0) return;
  ferry_run near;
  fold_warps(FERRY_ARGUMENTS, &near, totals, WARP);
  if (start > 0) JOIN(near, *earlier, near);
  *earlier = near;
}

#if ONE_PASS

FERRY_KERNEL FERRY_GROUP_OF(GROUP, AT_ONCE) void scan_shares(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY ferry_run totals[WARPS];
  FERRY_LOCAL_ARRAY ferry_run found[2];
  DECLARE_LANES();
  FERRY_ENTER();
  const ulong start = (ulong)FERRY_GROUP_ID(0) * TILE;
  ferry_rows own = {0};
  const ulong first = begin_tile(FERRY_ARGUMENTS, lanes, totals, &own, start);
  ferry_run earlier = {0};
  if (WARP == 0) fold_warps(FERRY_ARGUMENTS, &earlier, totals, WARPS);
  earlier = look_back(FERRY_ARGUMENTS, own1, found, FERRY_GROUP_ID(0), earlier);
  add_earlier_warps(FERRY_ARGUMENTS, &earlier, totals, start);
  if (start + TILE < COUNT) {
    store_rows(FERRY_ARGUMENTS, lanes, &own, first, earlier, true);
  } else {
    store_rows(FERRY_ARGUMENTS, lanes, &own, first, earlier, false);
    if (FERRY_LOCAL_ID(0) == GROUP - 1) FLAGS_IN_ALL = earlier.flags + totals[WARP].flags;
  }
}

#else

FERRY_KERNEL void scan_shares(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY ferry_run totals[WARPS];
  DECLARE_LANES();
  FERRY_ENTER();
  const uint group = FERRY_GROUP_ID(0);
  const ulong end = LESSER(COUNT, (group + 1) * SHARE);
  const ulong known_from = STORES ? 0 : group * SHARE;
  ferry_run earlier = {0};
  if (STORES && group > 0) earlier = PARTIALS[group - 1];
  for (ulong start = group * SHARE; start < end; start += TILE) {
    ferry_rows own = {0};
    const ulong first = begin_tile(FERRY_ARGUMENTS, lanes, totals, &own, start);
    ferry_run run = earlier;
    if (STORES) {
      add_earlier_warps(FERRY_ARGUMENTS, &run, totals, start);
      store_rows(FERRY_ARGUMENTS, lanes, &own, first, run, false);
    }
    fold_warps(FERRY_ARGUMENTS, &run, totals, WARPS);
    if (start > known_from) JOIN(run, earlier, run);
    earlier = run;
    FERRY_BARRIER();
  }
  if (FERRY_LOCAL_ID(0) == 0 && !STORES) PARTIALS[group] = earlier;
  if (FERRY_LOCAL_ID(0) == 0 && STORES && end == COUNT) FLAGS_IN_ALL = earlier.flags;
}

#endif
