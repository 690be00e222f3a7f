// The GPU's shape of scan.cl. A warp takes ROWS rows of 32 consecutive elements, and scans each with shuffles. The
// results wait in local memory, which leaves the registers to other tiles' loads. If only flagged elements are stored,
// they are packed there, so that their stores are dense.

#define TILE (GROUP * ROWS)
#define OWN_FIRST (WARP * (32 * ROWS) + LANE)
#define MOVE_VALUE(to, from, exchange, where) \
  _Pragma("unroll") for (int k = 0; k < VALUE_WORDS; ++k)(to).word[k] = exchange((from).word[k], where)

#define DECLARE_TILE()                                                                   \
  FERRY_LOCAL_ARRAY ferry_value all_values[VALUE_SIZE > 0 ? TILE : 1];                   \
  FERRY_LOCAL_ARRAY ferry_payload all_payloads[PAYLOAD_SIZE > 0 ? TILE : 1];             \
  FERRY_LOCAL_ARRAY ferry_run totals[WARPS];                                             \
  DECLARE_LANES();                                                                       \
  FERRY_LOCAL ferry_value* folds = all_values + (VALUE_SIZE > 0 ? WARP * 32 * ROWS : 0); \
  FERRY_LOCAL ferry_payload* payloads = all_payloads + (PAYLOAD_SIZE > 0 ? WARP * 32 * ROWS : 0)
#define TILE_PARAMETERS                                                                                           \
  FERRY_PARAMETERS, FERRY_LOCAL uint *lanes, FERRY_LOCAL ferry_value *folds, FERRY_LOCAL ferry_payload *payloads, \
      FERRY_LOCAL ferry_run *totals
#define TILE_ARGUMENTS FERRY_ARGUMENTS, lanes, folds, payloads, totals

// Makes the value the fold of the row's, from the last flag up to this lane.
FERRY_FUNCTION void scan_row(TILE_PARAMETERS, ferry_value* value, uint heads) {
  // The top bit is this lane's. The row's start counts as a flag.
  const uint near_heads = (heads | 1) << (31 - LANE);
#pragma unroll
  for (uint step = 1; step < 32; step *= 2) {
    ferry_value left = {{0}};
    MOVE_VALUE(left, *value, FROM_BELOW, step);
    if (HAS_FLAGS ? near_heads < 1u << (32 - step) : step <= LANE) FOLD_INTO(*value, left);
  }
}

// What a warp has scanned of its rows so far.
typedef struct {
  ferry_value fold;
  uint flags;
  uint own_flags;  // a bit for each row; if elements are packed, for the first only
} ferry_progress;

// Leaves the element's fold within its warp. For a flagged element that is packed, it is the fold before it.
FERRY_FUNCTION void add_row(TILE_PARAMETERS, ferry_progress* done, uint row, bool is_flagged, ferry_value value,
                            ferry_payload payload, uint lanes_inside) {
  const uint heads = HAS_FLAGS ? VOTES(is_flagged) : 0;
  const uint rank = popcount(heads & LANES_BELOW);
#if VALUE_SIZE > 0
  scan_row(TILE_ARGUMENTS, &value, heads);
  if (row > 0 && (heads & (2 * LANES_BELOW + 1)) == 0) FOLD_INTO(value, done->fold);
  ferry_value left = value;
#if PACKS
  MOVE_VALUE(left, value, FROM_BELOW, 1);
  if (LANE == 0) left = done->fold;
  WARP_BARRIER();
#endif
  // A guard would cost more than the stores. So elements without a flag go to places that later rows overwrite.
  const uint place = PACKS ? done->flags + rank + (is_flagged ? 0 : 31 - LANE) : 32 * row + LANE;
  folds[place] = left;
  if (PAYLOAD_SIZE > 0) payloads[place] = payload;
  ferry_value row_end = {{0}};
  MOVE_VALUE(row_end, value, FROM_LANE, lanes_inside - 1);
  if (row == 0 || lanes_inside > 0) done->fold = row_end;
#else
  if (PAYLOAD_SIZE > 0 && (!PACKS || is_flagged)) payloads[PACKS ? done->flags + rank : 32 * row + LANE] = payload;
#endif
  done->flags += popcount(heads);
  if (!PACKS || row == 0) done->own_flags |= (uint)is_flagged << row;
}

// Leaves the warp's total, and returns the item's flags. The loads of BATCH rows are in flight at once.
FERRY_FUNCTION uint scan_rows(TILE_PARAMETERS, ulong first, bool is_full) {
  ferry_progress done = {{{0}}};
#pragma unroll 1
  for (uint row = 0; row < ROWS; row += is_full ? BATCH : 1) {
    ferry_value value[BATCH] = {{{0}}};
    ferry_payload payload[BATCH] = {{{0}}};
    uchar flag[BATCH] = {0};
    const ulong index = first + 32 * row;
    if (is_full) {
#pragma unroll
      for (int k = 0; k < BATCH; ++k) LOAD(index + 32 * k, flag[k], value[k], payload[k]);
#pragma unroll
      for (int k = 0; k < BATCH; ++k) add_row(TILE_ARGUMENTS, &done, row + k, flag[k] != 0, value[k], payload[k], 32);
    } else {
      // Past the end the last element stands in, so that the hooks see only real values.
      LOAD(LESSER(index, COUNT - 1), flag[0], value[0], payload[0]);
      const uint lanes_inside = (uint)LESSER(32, COUNT - LESSER(COUNT, index - LANE));
      add_row(TILE_ARGUMENTS, &done, row, flag[0] != 0 && index < COUNT, value[0], payload[0], lanes_inside);
    }
  }
  if (LANE == 0) totals[WARP].flags = done.flags, totals[WARP].value = done.fold;
  return done.own_flags;
}

#if PACKS
// Only a warp's first flag has elements of earlier warps before it. One more call without a flag ends the range.
FERRY_FUNCTION void store_rows(TILE_PARAMETERS, ulong first, const ferry_run* earlier, uint own_flags, bool is_full) {
  const ulong start = first - LANE;
  const uint flags = (uint)totals[WARP].flags;
  ferry_payload payload = {{0}};
  uchar flag = 1;
#pragma unroll 4
  for (uint place = LANE; place < flags; place += 32) {
    ferry_value before = earlier->value;
    if (VALUE_SIZE > 0 && (place > 0 || (own_flags & 1) == 0)) {
      before = folds[place];
      if (place == 0 && start > 0) FOLD_INTO(before, earlier->value);
    }
    if (PAYLOAD_SIZE > 0) payload = payloads[place];
    STORE(PACKED_INDEX(earlier->flags + place), flag, payload, before, before, earlier->flags + place);
  }
  if (!is_full && LANE == 0 && start < COUNT && COUNT <= start + 32 * ROWS) {
    ferry_run all;
    SET_RUN(all, totals[WARP]);
    if (start > 0) JOIN(all, *earlier, all);
    flag = 0;
    STORE(COUNT - 1, flag, payload, all.value, all.value, all.flags);
  }
}
#else
FERRY_FUNCTION void store_rows(TILE_PARAMETERS, ulong first, const ferry_run* earlier, uint own_flags, bool is_full) {
  uint flags = 0;
#if FERRY_HAS_SHUFFLES
#pragma unroll 4
#else
#pragma unroll 1
#endif
  for (uint row = 0; row < ROWS; ++row) {
    const uint place = 32 * row + LANE;
    uchar flag = own_flags >> row & 1;
    const uint heads = HAS_FLAGS ? VOTES(flag) : 0;
    const uint flags_before = flags + popcount(heads & LANES_BELOW);
    const bool continues = (ONE_PASS ? first >= 32 : first > LANE) && flags_before == 0;
    ferry_value before = earlier->value;
    ferry_value after = earlier->value;
    ferry_payload payload = {{0}};
    if (PAYLOAD_SIZE > 0) payload = payloads[place];
    if (VALUE_SIZE > 0) after = folds[place];
    if (VALUE_SIZE > 0 && continues && flag == 0) FOLD_INTO(after, earlier->value);
    if (NEEDS_BEFORE && place > 0) {
      before = folds[place - 1];
      if (continues) FOLD_INTO(before, earlier->value);
    }
    if (is_full || first + 32 * row < COUNT)
      STORE(first + 32 * row, flag, payload, before, after, earlier->flags + flags_before);
    flags += popcount(heads);
    // Without this, PoCL has all items take the first one's way at the guard.
    if (HAS_FLAGS && !FERRY_HAS_SHUFFLES) FERRY_BARRIER();
  }
}
#endif

FERRY_FUNCTION void fold_warps(FERRY_PARAMETERS, ferry_run* all, FERRY_LOCAL ferry_run* totals, uint count) {
  SET_RUN(*all, totals[0]);
#pragma unroll
  for (uint warp = 1; warp < WARPS; ++warp) {
    if (warp < count) JOIN(*all, *all, totals[warp]);
  }
}

// Makes what comes before the tile into what comes before this warp.
FERRY_FUNCTION void add_earlier_warps(FERRY_PARAMETERS, ferry_run* earlier, FERRY_LOCAL ferry_run* totals,
                                      ulong start) {
  if (start == 0) earlier->flags = 0;
  if (WARP == 0) return;
  ferry_run near;
  fold_warps(FERRY_ARGUMENTS, &near, totals, WARP);
  if (start > 0) JOIN(near, *earlier, near);
  SET_RUN(*earlier, near);
}

#if ONE_PASS

// The barrier is a full one, since the output may be the input.
FERRY_FUNCTION uint begin_tile(TILE_PARAMETERS, uint tile) {
  uint own_flags;
  if (tile > 0 && (ulong)tile * TILE + TILE <= COUNT) {
    // Written so, the compiler can tell that no index is zero, which a comparison with the one before must ask.
    own_flags = scan_rows(TILE_ARGUMENTS, (ulong)(tile - 1) * TILE + OWN_FIRST + TILE, true);
  } else {
    own_flags = scan_rows(TILE_ARGUMENTS, (ulong)tile * TILE + OWN_FIRST, false);
  }
  FERRY_FULL_BARRIER();
  return own_flags;
}

// Told how few groups fit, NVRTC spends the spare registers on more loads in flight. OpenCL cannot be told.
#if AT_ONCE > 0
#define BOUNDS FERRY_GROUP_OF(GROUP, AT_ONCE)
#else
#define BOUNDS
#endif

FERRY_KERNEL BOUNDS void scan_shares(FERRY_KERNEL_PARAMETERS) {
  DECLARE_TILE();
  FERRY_LOCAL_ARRAY ferry_run found[2];
  FERRY_ENTER();
  const ulong start = (ulong)FERRY_GROUP_ID(0) * TILE;
  const uint own_flags = begin_tile(TILE_ARGUMENTS, FERRY_GROUP_ID(0));
  ferry_run earlier = {0};
  if (WARP == 0) fold_warps(FERRY_ARGUMENTS, &earlier, totals, WARPS);
  look_back(FERRY_ARGUMENTS, own1, found, FERRY_GROUP_ID(0), &earlier);
  add_earlier_warps(FERRY_ARGUMENTS, &earlier, totals, start);
  if (start + TILE < COUNT) {
    store_rows(TILE_ARGUMENTS, start + OWN_FIRST, &earlier, own_flags, true);
  } else {
    store_rows(TILE_ARGUMENTS, start + OWN_FIRST, &earlier, own_flags, false);
    if (FERRY_LOCAL_ID(0) == GROUP - 1) FLAGS_IN_ALL = earlier.flags + totals[WARP].flags;
  }
}

#else

FERRY_KERNEL void scan_shares(FERRY_KERNEL_PARAMETERS) {
  DECLARE_TILE();
  FERRY_ENTER();
  const uint group = FERRY_GROUP_ID(0);
  const ulong from = FIRST + group * SHARE;
  const ulong end = LESSER(COUNT, from + SHARE);
  const ulong known_from = STORES ? 0 : from;
  ferry_run earlier = {0};
  if (STORES && from > 0) earlier = PARTIALS[group];
  for (ulong start = from; start < end; start += TILE) {
    const uint own_flags = scan_rows(TILE_ARGUMENTS, start + OWN_FIRST, false);
    FERRY_FULL_BARRIER();
    ferry_run run = earlier;
    if (STORES) {
      add_earlier_warps(FERRY_ARGUMENTS, &run, totals, start);
      store_rows(TILE_ARGUMENTS, start + OWN_FIRST, &run, own_flags, false);
    }
    // A warp past the end has no total, and the next chunk needs the true one.
    fold_warps(FERRY_ARGUMENTS, &run, totals, (uint)LESSER(WARPS, (end - start - 1) / (32 * ROWS) + 1));
    if (start > known_from) JOIN(run, earlier, run);
    earlier = run;
    FERRY_BARRIER();
  }
  if (FERRY_LOCAL_ID(0) == 0 && !STORES) PARTIALS[group + 1] = earlier;
  if (FERRY_LOCAL_ID(0) == 0 && STORES && end == COUNT) TOTAL = earlier;
}

#endif
