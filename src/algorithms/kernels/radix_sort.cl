// A stable sort by one byte of the keys in each pass. Needs GROUP, ROWS, ONE_PASS, KEY_SIZE, IS_SIGNED, IS_REAL,
// DESCENDING and VALUE_SIZE.
//
// Where a tile may wait for earlier ones, the digits of all passes are counted first, and a pass reads the keys once.
// Otherwise, in each pass, each group counts its share and then moves it. With GROUP 1 that is the CPU's shape.

#define PASS ((uint)FERRY_OWN(4))
#define SHARE FERRY_OWN(5)
#define STARTS ((FERRY_GLOBAL ulong*)own2)
#define FOR_DIGITS for (uint digit = FERRY_LOCAL_ID(0); digit < 256; digit += GROUP)

#define ALL_BITS ((ferry_key)~0ul)
#define SIGN_BIT ((ferry_key)(ALL_BITS ^ ALL_BITS >> 1))

// The bits in the order of the sort: the zeros are equal, and NaNs come last either way.
FERRY_FUNCTION ferry_key ordered(ferry_key key) {
#if IS_REAL
  const ferry_key size = key & ~SIGN_BIT;
  if (size > (KEY_SIZE == 4 ? (ferry_key)0x7f800000u : (ferry_key)0x7ff0000000000000ul)) return ALL_BITS;
  return (key == size) != DESCENDING ? SIGN_BIT + size : SIGN_BIT - size;
#else
  return key ^ (IS_SIGNED ? SIGN_BIT : 0) ^ (DESCENDING ? ALL_BITS : 0);
#endif
}

#define LAST_KEY (IS_REAL ? ALL_BITS : ordered(ALL_BITS))
#define DIGIT_OF(key, pass) ((uint)(ordered(key) >> 8 * (pass)) & 255)

FERRY_KERNEL void clear_notes(FERRY_KERNEL_PARAMETERS) { STARTS[256ul * FERRY_GROUP_ID(0) + FERRY_LOCAL_ID(0)] = 0; }

// Turns SHARE rows of counts into the place where each row's digit starts. Each group has rows of its own.
FERRY_KERNEL void find_starts(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY ulong totals[256];
  FERRY_GLOBAL ulong* counts = STARTS + 256 * SHARE * FERRY_GROUP_ID(0);
  FOR_DIGITS {
    ulong total = 0;
    for (ulong row = 0; row < SHARE; ++row) total += counts[256 * row + digit];
    totals[digit] = total;
  }
  FERRY_BARRIER();
  FOR_DIGITS {
    ulong start = 0;
    for (uint lower = 0; lower < digit; ++lower) start += totals[lower];
    for (ulong row = 0; row < SHARE; ++row) {
      const ulong count = counts[256 * row + digit];
      counts[256 * row + digit] = start;
      start += count;
    }
  }
}

#if KEY_SIZE == 1
// One pass leaves the result in the spare arrays.
FERRY_KERNEL void copy_back(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  const ulong to = LESSER(COUNT, (FERRY_GROUP_ID(0) + 1) * SHARE);
  for (ulong first = FERRY_GROUP_ID(0) * SHARE + FERRY_LOCAL_ID(0); first < to; first += TILE) {
    ferry_key keys[ROWS];
    FOR_ROWS keys[row] = KEYS_IN[LESSER(first + row * GROUP, to - 1)];
    FOR_ROWS {
      const ulong k = first + row * GROUP;
      if (k < to) KEYS_OUT[k] = keys[row];
      if (k < to && VALUE_SIZE > 0) VALUES_OUT[k] = VALUES_IN[k];
    }
  }
}
#endif

#if GROUP == 1

FERRY_KERNEL void count_digits(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  FERRY_GLOBAL const ferry_key* keys = KEYS_IN;
  const ulong from = FERRY_GROUP_ID(0) * SHARE;
  const ulong to = LESSER(COUNT, from + SHARE);
  ulong counts[256] = {0};
  for (ulong k = from; k < to; ++k) ++counts[DIGIT_OF(keys[k], PASS)];
  FOR_DIGITS STARTS[256 * FERRY_GROUP_ID(0) + digit] = counts[digit];
}

// A CPU cannot follow 256 streams of stores by itself, so each asks for the line that it will need next. OpenCL's own
// prefetch() may do nothing, and a compiler that goes through SPIR may lack the builtin.
#if !FERRY_GPU && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH_AFTER(element) __builtin_prefetch((FERRY_GLOBAL uchar*)&(element) + 64, 1)
#else
#define PREFETCH_AFTER(element) (void)0
#endif

FERRY_KERNEL void move_keys(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  const ulong from = FERRY_GROUP_ID(0) * SHARE;
  const ulong to = LESSER(COUNT, from + SHARE);
  ulong next[256];
  FOR_DIGITS next[digit] = STARTS[256 * FERRY_GROUP_ID(0) + digit];
  for (ulong k = from; k < to; ++k) {
    const ferry_key key = KEYS_IN[k];
    const ulong place = next[DIGIT_OF(key, PASS)]++;
    KEYS_OUT[place] = key;
    PREFETCH_AFTER(KEYS_OUT[place]);
    if (VALUE_SIZE == 0) continue;
    VALUES_OUT[place] = VALUES_IN[k];
    PREFETCH_AFTER(VALUES_OUT[place]);
  }
}

#endif
