// The GPU's shape of radix_sort.cl. A tile is put in order in local memory, so that it goes out in runs. GROUP is at
// least 256, so each digit has an item.

#define COUNTED_PASSES (ONE_PASS ? KEY_SIZE : 1)

FERRY_KERNEL void count_digits(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY uint counts[COUNTED_PASSES * 256];
  FERRY_ENTER();
  for (uint k = FERRY_LOCAL_ID(0); k < COUNTED_PASSES * 256; k += GROUP) counts[k] = 0;
  FERRY_BARRIER();
  const ulong from = FERRY_GROUP_ID(0) * SHARE;
  FERRY_GLOBAL const ferry_key* keys = KEYS_IN + from;
  const uint size = (uint)LESSER(COUNT - from, SHARE);
  for (uint first = FERRY_LOCAL_ID(0); first < size; first += TILE) {
    ferry_key own[ROWS];
    FOR_ROWS own[row] = first + row * GROUP < size ? keys[first + row * GROUP] : 0;
    FOR_ROWS {
      if (first + row * GROUP >= size) break;
#pragma unroll
      for (uint pass = 0; pass < COUNTED_PASSES; ++pass)
        ferry_atomic_add_u32(&counts[256 * pass + DIGIT_OF(own[row], ONE_PASS ? pass : PASS)], 1u);
    }
  }
  FERRY_BARRIER();
  for (uint k = FERRY_LOCAL_ID(0); k < COUNTED_PASSES * 256; k += GROUP) {
#if ONE_PASS
    __asm__ volatile("red.global.add.u64 [%0], %1;" ::"l"(STARTS + k), "l"((ulong)counts[k]) : "memory");
#else
    STARTS[256 * FERRY_GROUP_ID(0) + k] = counts[k];
#endif
  }
}

// The lanes that have the same digit.
FERRY_FUNCTION uint peers_of(FERRY_LOCAL uint* lanes, uint digit) {
  uint peers = ~0u;
#if FERRY_PTX
#pragma unroll
  for (uint bit = 1; bit < 256; bit *= 2) {
    uint alike;
    __asm__ volatile(
        "{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 "
        "%0, %0; }"
        : "=r"(alike)  // the first instruction reads both inputs, so it may share a register with one
        : "r"(digit), "r"(bit));
    peers &= alike;
  }
#else
  lanes[FERRY_LOCAL_ID(0)] = digit;
  FERRY_BARRIER();
  for (uint lane = 0; lane < 32; ++lane) peers ^= (uint)(lanes[32 * WARP + lane] != digit) << lane;
#endif
  return peers;
}

#if ONE_PASS
// A tile's word for a digit holds its count, and later the place where the next tile's keys start. The top byte says
// which, and for which pass, so the words are cleared only once.
#define STATUS(tile) ((volatile FERRY_GLOBAL ulong*)STARTS + 256 * (KEY_SIZE + (ulong)(tile)) + FERRY_LOCAL_ID(0))
#define HAS_COUNT ((ulong)(2 * PASS + 1) << 56)
#define HAS_END ((ulong)(2 * PASS + 2) << 56)

FERRY_FUNCTION ulong look_back(FERRY_PARAMETERS, FERRY_GLOBAL uchar* own2, uint tile) {
  if (tile == 0) return STARTS[256 * PASS + FERRY_LOCAL_ID(0)];
  ulong start = 0;
  for (;;) {
    const ulong status = *STATUS(tile - 1);
    if (status >= HAS_END) return start + (status - HAS_END);
    if (status < HAS_COUNT || tile == 1) continue;
    start += status - HAS_COUNT;
    --tile;
  }
}
#endif

FERRY_KERNEL FERRY_GROUP_OF(GROUP, AT_ONCE) void move_keys(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY ulong sorted[(TILE * (KEY_SIZE > VALUE_SIZE ? KEY_SIZE : VALUE_SIZE) + 7) / 8];
  FERRY_LOCAL_ARRAY ushort warp_counts[WARPS * 256];
  FERRY_LOCAL_ARRAY ulong shifts[256];
  FERRY_LOCAL_ARRAY uint sums[8];
  DECLARE_LANES();
  FERRY_ENTER();
  FERRY_LOCAL ferry_key* sorted_keys = (FERRY_LOCAL ferry_key*)sorted;
  FERRY_LOCAL ferry_value* sorted_values = (FERRY_LOCAL ferry_value*)sorted;
  volatile FERRY_LOCAL ushort* counts = warp_counts + 256 * WARP;
  const uint item = FERRY_LOCAL_ID(0);
  const uint first = WARP * (32 * ROWS) + LANE;
#if ONE_PASS
  const ulong start = (ulong)FERRY_GROUP_ID(0) * TILE;
#else
  ulong next = STARTS[256 * FERRY_GROUP_ID(0) + item % 256];
  for (ulong start = FERRY_GROUP_ID(0) * SHARE; start < LESSER(COUNT, (FERRY_GROUP_ID(0) + 1) * SHARE); start += TILE)
#endif
  {
    // Past the end stand keys that sort last.
    const uint size = (uint)LESSER(COUNT - start, TILE);
    FERRY_GLOBAL const ferry_key* keys_in = KEYS_IN + start + first;
    ferry_key keys[ROWS];
    if (size == TILE) {
      FOR_ROWS keys[row] = keys_in[32 * row];
    } else {
      FOR_ROWS keys[row] = first + 32 * row < size ? keys_in[32 * row] : LAST_KEY;
    }

    // Each key's rank among its warp's of the same digit.
#pragma unroll
    for (uint k = 0; k < 256; k += 32) counts[k + LANE] = 0;
    uint ranks[ROWS];
    FOR_ROWS {
      const uint digit = DIGIT_OF(keys[row], PASS);
      WARP_BARRIER();
      const uint peers = peers_of(lanes, digit);
      ranks[row] = counts[digit] + popcount(peers & LANES_BELOW);
      WARP_BARRIER();
      if (peers >> LANE == 1) counts[digit] = ranks[row] + 1;
    }
    FERRY_BARRIER();

    // Where each digit starts in the tile, and there each warp's keys.
    uint count = 0;
    if (item < 256) {
#pragma unroll
      for (uint warp = 0; warp < WARPS; ++warp) count += warp_counts[256 * warp + item];
#if ONE_PASS
      *STATUS(FERRY_GROUP_ID(0)) = HAS_COUNT + count;
#endif
    }
    uint place = count;
#pragma unroll
    for (uint step = 1; step < 32; step *= 2) {
      const uint lower = FROM_BELOW(place, step);
      if (LANE >= step) place += lower;
    }
    if (LANE == 31 && WARP < 8) sums[WARP] = place;
    FERRY_BARRIER();
    if (item < 256) {
      place -= count;
#pragma unroll
      for (uint warp = 0; warp < 7; ++warp) place += warp < WARP ? sums[warp] : 0;
      uint warp_place = place;
#pragma unroll
      for (uint warp = 0; warp < WARPS; ++warp) {
        const uint own = warp_counts[256 * warp + item];
        warp_counts[256 * warp + item] = warp_place;
        warp_place += own;
      }
    }
    FERRY_BARRIER();
    FOR_ROWS {
      ranks[row] += warp_counts[256 * WARP + DIGIT_OF(keys[row], PASS)];
      sorted_keys[ranks[row]] = keys[row];
    }

#if VALUE_SIZE > 0
    FERRY_GLOBAL const ferry_value* values_in = VALUES_IN + start + first;
    ferry_value carried[ROWS];
    FOR_ROWS {
      if (first + 32 * row < size) carried[row] = values_in[32 * row];
    }
#endif
    if (item < 256) {
#if ONE_PASS
      const ulong next = look_back(FERRY_ARGUMENTS, own2, FERRY_GROUP_ID(0));
      *STATUS(FERRY_GROUP_ID(0)) = HAS_END + next + count;
      shifts[item] = next - place;
#else
      shifts[item] = next - place;
      next += count;
#endif
    }
    FERRY_BARRIER();

    FERRY_GLOBAL ferry_key* keys_out = KEYS_OUT + item;
    uint digits[(ROWS + 3) / 4] = {0};
    FOR_ROWS {
      const ferry_key key = sorted_keys[row * GROUP + item];
      const uint digit = DIGIT_OF(key, PASS);
      digits[row / 4] |= digit << row % 4 * 8;
      if (row * GROUP + item < size) keys_out[shifts[digit] + row * GROUP] = key;
    }
#if VALUE_SIZE > 0
    FERRY_BARRIER();
    FOR_ROWS sorted_values[ranks[row]] = carried[row];
    FERRY_BARRIER();
    FERRY_GLOBAL ferry_value* values_out = VALUES_OUT + item;
    FOR_ROWS {
      if (row * GROUP + item < size)
        values_out[shifts[digits[row / 4] >> row % 4 * 8 & 255] + row * GROUP] = sorted_values[row * GROUP + item];
    }
#endif
    if (!ONE_PASS) FERRY_BARRIER();
  }
}
