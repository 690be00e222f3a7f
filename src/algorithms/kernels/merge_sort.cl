// A stable sort by ferry_less. Tiles are sorted alone; then each pass merges runs in pairs, with each group making an
// equal part of the output. Needs GROUP, ROWS and VALUE_SIZE. With GROUP 1 this is the CPU's shape.
//
// A comparator that is no strict weak order gives no particular result, but every index stays inside the arrays.

#define RUN FERRY_OWN(4)
#define SHARE FERRY_OWN(5)
#define SPLITS ((FERRY_GLOBAL ulong*)own2)
#define IS_LESS(a, b) is_less(FERRY_ARGUMENTS, a, b)

FERRY_FUNCTION bool is_less(FERRY_PARAMETERS, ferry_key a, ferry_key b) {
  uchar result = 0;
  ferry_less(FERRY_ARGUMENTS, (uchar*)&a, (uchar*)&b, &result);
  return result != 0;
}

// Where the first run has got to, once the merge of [first, middle) and [middle, last) has reached `place`.
#define DEFINE_SPLIT(name, space, index)                                                                          \
  FERRY_FUNCTION index name(FERRY_PARAMETERS, space const ferry_key* keys, index first, index middle, index last, \
                            index place) {                                                                        \
    index low = place - first > last - middle ? place - (last - middle) : first;                                  \
    for (index high = LESSER(place, middle); low < high;) {                                                       \
      const index half_way = (low + high) / 2;                                                                    \
      if (IS_LESS(keys[middle + place - half_way - 1], keys[half_way])) {                                         \
        high = half_way;                                                                                          \
      } else {                                                                                                    \
        low = half_way + 1;                                                                                       \
      }                                                                                                           \
    }                                                                                                             \
    return low;                                                                                                   \
  }
DEFINE_SPLIT(split_of, FERRY_GLOBAL, ulong)

#if GROUP == 1

// By insertion, from the user's arrays.
FERRY_KERNEL void sort_tiles(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  const ulong end = LESSER(COUNT, (FERRY_GROUP_ID(0) + 1) * SHARE);
  for (ulong k = FERRY_GROUP_ID(0) * SHARE; k < end; ++k) {
    const ferry_key key = USERS_KEYS[k];
    ferry_value value;
    if (VALUE_SIZE > 0) value = USERS_VALUES[k];
    ulong place = k;
    for (; place % TILE > 0 && IS_LESS(key, KEYS_OUT[place - 1]); --place) {
      KEYS_OUT[place] = KEYS_OUT[place - 1];
      if (VALUE_SIZE > 0) VALUES_OUT[place] = VALUES_OUT[place - 1];
    }
    KEYS_OUT[place] = key;
    if (VALUE_SIZE > 0) VALUES_OUT[place] = value;
  }
}

FERRY_KERNEL void merge_runs(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  FERRY_GLOBAL const ferry_key* keys = KEYS_IN;
  const ulong end = LESSER(COUNT, (FERRY_GROUP_ID(0) + 1) * SHARE);
  for (ulong place = FERRY_GROUP_ID(0) * SHARE; place < end;) {
    const ulong first = place - place % (2 * RUN);
    const ulong middle = LESSER(COUNT, first + RUN);
    const ulong last = LESSER(COUNT, middle + RUN);
    ulong a = split_of(FERRY_ARGUMENTS, keys, first, middle, last, place);
    for (ulong b = middle + place - a; place < LESSER(end, last); ++place) {
      const bool takes_b = b < last && (a == middle || IS_LESS(keys[b], keys[a]));
      KEYS_OUT[place] = keys[takes_b ? b : a];
      if (VALUE_SIZE > 0) VALUES_OUT[place] = VALUES_IN[takes_b ? b : a];
      b += takes_b;
      a += !takes_b;
    }
  }
}

#else

DEFINE_SPLIT(local_split_of, FERRY_LOCAL, uint)

// An item's ROWS consecutive elements of a tile, and the place in local memory that each came from.
typedef struct {
  ferry_key key[ROWS];
  uint origin[ROWS];
} ferry_rows;

#define OWN_FIRST (FERRY_LOCAL_ID(0) * ROWS)
#define STRIPED (row * GROUP + FERRY_LOCAL_ID(0))

// `near` has room for ROWS + 1 reads past its end.
FERRY_FUNCTION void merge_rows(FERRY_PARAMETERS, FERRY_LOCAL ferry_key* near, ferry_rows* own, uint first, uint middle,
                               uint last) {
  const uint place = LESSER(OWN_FIRST, last);
  uint a = local_split_of(FERRY_ARGUMENTS, near, first, middle, last, place);
  uint b = middle + place - a;
  ferry_key key_a = near[a];
  ferry_key key_b = near[b];
  FOR_ROWS {
    const bool takes_b = b < last && (a >= middle || IS_LESS(key_b, key_a));
    own->key[row] = takes_b ? key_b : key_a;
    own->origin[row] = takes_b ? b : a;
    const ferry_key next = near[own->origin[row] + 1];
    if (takes_b) {
      key_b = next;
      ++b;
    } else {
      key_a = next;
      ++a;
    }
  }
}

FERRY_FUNCTION void put_rows(FERRY_LOCAL ferry_key* near, FERRY_LOCAL ushort* origins, const ferry_rows* own) {
  FERRY_BARRIER();
  FOR_ROWS {
    near[OWN_FIRST + row] = own->key[row];
    if (VALUE_SIZE > 0) origins[OWN_FIRST + row] = own->origin[row];
  }
  FERRY_BARRIER();
}

#define DECLARE_TILE()                                                    \
  FERRY_LOCAL_ARRAY ferry_key near[TILE + ROWS + 1];                      \
  FERRY_LOCAL_ARRAY ushort origins[VALUE_SIZE > 0 ? TILE + ROWS + 1 : 1]; \
  FERRY_ENTER();                                                          \
  const ulong start = (ulong)FERRY_GROUP_ID(0) * TILE;                    \
  const uint size = (uint)LESSER(COUNT - start, TILE);                    \
  ferry_rows own

// From the user's arrays, which may be the target too.
FERRY_KERNEL FERRY_GROUP_OF(GROUP, AT_ONCE) void sort_tiles(FERRY_KERNEL_PARAMETERS) {
  DECLARE_TILE();
  FERRY_GLOBAL const ferry_key* keys_in = USERS_KEYS + start;
  FOR_ROWS own.key[row] = keys_in[LESSER(STRIPED, size - 1)];
  FOR_ROWS near[STRIPED] = own.key[row];
  FERRY_FULL_BARRIER();
  FOR_ROWS {
    own.key[row] = near[OWN_FIRST + row];
    own.origin[row] = OWN_FIRST + row;
  }

  // Only neighbours swap, which keeps equal keys in order.
  FOR_ROWS {
#pragma unroll
    for (int k = row % 2; k + 1 < ROWS; k += 2) {
      if (OWN_FIRST + k + 1 >= size || !IS_LESS(own.key[k + 1], own.key[k])) continue;
      const ferry_key key = own.key[k];
      own.key[k] = own.key[k + 1];
      own.key[k + 1] = key;
      const uint origin = own.origin[k];
      own.origin[k] = own.origin[k + 1];
      own.origin[k + 1] = origin;
    }
  }
  put_rows(near, origins, &own);
  for (uint items = 1; items < GROUP; items *= 2) {
    const uint first = LESSER(size, (FERRY_LOCAL_ID(0) & -(2 * items)) * ROWS);
    merge_rows(FERRY_ARGUMENTS, near, &own, first, LESSER(size, first + items * ROWS),
               LESSER(size, first + 2 * items * ROWS));
    if (VALUE_SIZE > 0) {
      FOR_ROWS own.origin[row] = origins[own.origin[row]];
    }
    put_rows(near, origins, &own);
  }

  FERRY_GLOBAL ferry_key* keys_out = KEYS_OUT + start;
  FOR_ROWS {
    if (STRIPED < size) keys_out[STRIPED] = near[STRIPED];
  }
#if VALUE_SIZE > 0
  ferry_value carried[ROWS];
  FOR_ROWS carried[row] = USERS_VALUES[start + origins[LESSER(STRIPED, size - 1)]];
  FERRY_FULL_BARRIER();
  FOR_ROWS {
    if (STRIPED < size) VALUES_OUT[start + STRIPED] = carried[row];
  }
#endif
}

// For the start of each tile.
FERRY_KERNEL void find_splits(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  const ulong tile = (ulong)FERRY_GROUP_ID(0) * GROUP + FERRY_LOCAL_ID(0);
  if (tile * TILE >= COUNT) return;
  const ulong first = (tile & -(2 * SHARE)) * TILE;
  SPLITS[tile] = split_of(FERRY_ARGUMENTS, KEYS_IN, first, LESSER(COUNT, first + RUN), LESSER(COUNT, first + 2 * RUN),
                          tile * TILE);
}

// SHARE is the number of tiles in a run.
FERRY_KERNEL FERRY_GROUP_OF(GROUP, AT_ONCE) void merge_runs(FERRY_KERNEL_PARAMETERS) {
  DECLARE_TILE();
  const ulong first = (FERRY_GROUP_ID(0) & -(2 * SHARE)) * TILE;
  const ulong middle = LESSER(COUNT, first + RUN);
  const ulong last = LESSER(COUNT, middle + RUN);
  const ulong a = SPLITS[FERRY_GROUP_ID(0)];
  const ulong a_end = start + size == last ? middle : SPLITS[FERRY_GROUP_ID(0) + 1];
  const uint from_a = a_end < a ? 0 : (uint)LESSER(a_end - a, size);
  const ulong b_shift = middle + start - a - from_a;
#define SOURCE_OF(place) ((place) + ((place) < from_a ? a : b_shift))

  FERRY_GLOBAL const ferry_key* keys_in = KEYS_IN;
  FOR_ROWS {
    if (STRIPED < size) own.key[row] = keys_in[SOURCE_OF(STRIPED)];
  }
  FOR_ROWS near[STRIPED] = own.key[row];
  FERRY_BARRIER();
  merge_rows(FERRY_ARGUMENTS, near, &own, 0, from_a, size);
  put_rows(near, origins, &own);

  FERRY_GLOBAL ferry_key* keys_out = KEYS_OUT + start;
  FOR_ROWS {
    if (STRIPED < size) keys_out[STRIPED] = near[STRIPED];
  }
#if VALUE_SIZE > 0
  ferry_value carried[ROWS];
  FOR_ROWS {
    if (STRIPED < size) carried[row] = VALUES_IN[SOURCE_OF(origins[STRIPED])];
  }
  FOR_ROWS {
    if (STRIPED < size) VALUES_OUT[start + STRIPED] = carried[row];
  }
#endif
}

#endif
