// How a tile of a one-pass scan or set operation learns what came before it. It waits only for earlier tiles, which
// NVIDIA's GPUs have started by then.
//
// Tiles come in batches of 32. One warp folds the earlier tiles of its batch, in a fixed tree. Another finds the last
// batch whose prefix is known, and adds the later batches' totals from left to right. That is how each prefix was made
// too, so the grouping does not depend on timing, and sums of floats repeat.

// Each word of a slot says by its top bit whether it is there yet, so no fence is needed.
#define IS_THERE 0x8000000000000000ul

#define TILES FERRY_OWN(1)
#define TILE_TOTAL(tile) ((volatile FERRY_GLOBAL ulong*)own1 + (ulong)(tile) * SLOT_WORDS)
#define BATCH_TOTAL(batch) TILE_TOTAL(TILES + 2 * (batch))
#define BATCH_PREFIX(batch) TILE_TOTAL(TILES + 2 * (batch) + 1)

// To ask too soon or too often slows the very writes that are awaited.
#if FERRY_PTX_ARCH >= 70
#define FIRST_PAUSE() __asm__ volatile("nanosleep.u32 800;")
#define PAUSE() __asm__ volatile("nanosleep.u32 300;")
#else
#define FIRST_PAUSE()
#define PAUSE()
#endif

// NVIDIA's clEnqueueFillBuffer fills a small buffer at only 1 GB/s.
FERRY_KERNEL void clear_slots(FERRY_KERNEL_PARAMETERS) {
  const ulong slot = (ulong)FERRY_GROUP_ID(0) * GROUP + FERRY_LOCAL_ID(0);
  for (int k = 0; k < HAS_FLAGS + VALUE_WORDS && slot < FERRY_OWN(0); ++k) TILE_TOTAL(slot)[k] = 0;
}

FERRY_FUNCTION void publish(volatile FERRY_GLOBAL ulong* slot, const ferry_run* run) {
  if (HAS_FLAGS) slot[0] = IS_THERE | run->flags;
#pragma unroll
  for (int k = 0; k < VALUE_WORDS; ++k) slot[HAS_FLAGS + k] = IS_THERE | run->value.word[k];
}

FERRY_FUNCTION bool try_read(volatile FERRY_GLOBAL ulong* slot, ferry_run* run) {
  ulong all = HAS_FLAGS ? slot[0] : IS_THERE;
  run->flags = all & ~IS_THERE;
#pragma unroll
  for (int k = 0; k < VALUE_WORDS; ++k) {
    const ulong word = slot[HAS_FLAGS + k];
    run->value.word[k] = (uint)word;
    all &= word;
  }
  return (all & IS_THERE) != 0;
}

FERRY_FUNCTION void read_from_lane(ferry_run* to, const ferry_run* run, uint lane) {
  to->flags = HAS_FLAGS
                  ? (ulong)ferry_shuffle((uint)(run->flags >> 32), lane) << 32 | ferry_shuffle((uint)run->flags, lane)
                  : 0;
#pragma unroll
  for (int k = 0; k < VALUE_WORDS; ++k) to->value.word[k] = ferry_shuffle(run->value.word[k], lane);
}

// From the tile's total, lane k gets the fold of the batch's tiles up to k, as far as this tile.
FERRY_FUNCTION void scan_batch(FERRY_PARAMETERS, FERRY_GLOBAL uchar* own1, uint tile, ferry_run* run) {
  if (LANE == 0) publish(TILE_TOTAL(tile), run);
  if (tile % 32 > 0) FIRST_PAUSE();
  for (bool is_missing = LANE < tile % 32;;) {
    if (is_missing) is_missing = !try_read(TILE_TOTAL(tile / 32 * 32 + LANE), run);
    if (ferry_ballot(is_missing) == 0) break;
    PAUSE();
  }
#pragma unroll
  for (uint step = 1; step < 32; step *= 2) {
    ferry_run left = {0};
    read_from_lane(&left, run, LANE - step);
    if (LANE >= step && LANE <= tile % 32) JOIN(*run, left, *run);
  }
}

FERRY_FUNCTION void fold_earlier_batches(FERRY_PARAMETERS, FERRY_GLOBAL uchar* own1, uint batch, ferry_run* all) {
  const int other = (int)batch - 32 + (int)LANE;
  ferry_run run = {0};
  uint start;
  FIRST_PAUSE();
  for (bool has_total = other < 0, has_prefix = false;;) {
    ferry_run prefix = {0};
    if (!has_total) has_total = try_read(BATCH_TOTAL(other), &run);
    if (other >= 0 && !has_prefix && try_read(BATCH_PREFIX(other), &prefix)) {
      SET_RUN(run, prefix);
      has_total = has_prefix = true;
    }
    const uint prefixes = ferry_ballot(has_prefix);
    const uint missing = ferry_ballot(!has_total);
    start = 31 - clz(prefixes);
    if (prefixes != 0 && missing >> start == 0) break;
    PAUSE();
  }
  read_from_lane(all, &run, start);
  for (uint lane = start + 1; lane < 32; ++lane) {
    ferry_run next = {0};
    read_from_lane(&next, &run, lane);
    JOIN(*all, *all, next);
  }
}

// All the group's items call it. `run` comes as the tile's total in the first warp, and goes as what comes before the
// tile. For the first tile that is nothing of use.
FERRY_FUNCTION void look_back(FERRY_PARAMETERS, FERRY_GLOBAL uchar* own1, FERRY_LOCAL ferry_run* found, uint tile,
                              ferry_run* run) {
  const uint batch = tile / 32;
  const uint place = tile % 32;
  const bool ends_batch = place == 31 && FERRY_LOCAL_ID(0) == 31;
  if (WARP == 0) {
    scan_batch(FERRY_ARGUMENTS, own1, tile, run);
    if (LANE + 1 == place) SET_RUN(found[0], *run);
    if (ends_batch) publish(BATCH_TOTAL(batch), run);
  } else if (WARP == 1 && batch > 0) {
    fold_earlier_batches(FERRY_ARGUMENTS, own1, batch, run);
    if (LANE == 0) SET_RUN(found[1], *run);
  }
  FERRY_BARRIER();
  if (ends_batch && batch > 0) JOIN(*run, found[1], *run);
  if (ends_batch) publish(BATCH_PREFIX(batch), run);
  if (tile > 0) SET_RUN(*run, found[batch > 0]);
  if (batch > 0 && place > 0) JOIN(*run, *run, found[0]);
}
