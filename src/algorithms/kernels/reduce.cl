// Folds ferry_load over a range with ferry_combine. Needs ferry_value, GROUP, UNROLL and COMMUTES.
//
// Each group folds a run of whole tiles into one partial, and a last group folds the partials. The grouping depends
// only on the length and the device, so results repeat. With GROUP 1 this is the CPU's shape.

#define FIRST FERRY_OWN(0)
#define COUNT FERRY_OWN(1)
#define SHARE FERRY_OWN(2)
#define PARTIALS ((FERRY_GLOBAL ferry_value*)own0)

#define TILE (GROUP * UNROLL)
#define LOAD(index, value) ferry_load(FERRY_ARGUMENTS, index, (uchar*)&(value))
#define COMBINE(left, right) ferry_combine(FERRY_ARGUMENTS, (uchar*)&(left), (uchar*)&(right))

// There is no neutral element, so a total starts empty.
#define ACCUMULATE(total, is_empty, next) \
  if (is_empty) { \
    total = next; \
  } else { \
    COMBINE(total, next); \
  } \
  is_empty = false

// Folds the values of the first `count` items, in order, into item 0's. All items must call it.
FERRY_FUNCTION void fold_group(FERRY_PARAMETERS, FERRY_LOCAL ferry_value* shared, ferry_value* value, uint count) {
#if GROUP > 1
  const uint item = FERRY_LOCAL_ID(0);
  if (item < count) shared[item] = *value;
  for (uint step = 1; step < GROUP; step *= 2) {
    FERRY_BARRIER();
    const uint left = 2 * step * item;
    if (left + step < count) {
      ferry_value folded = shared[left];
      ferry_value right = shared[left + step];
      COMBINE(folded, right);
      shared[left] = folded;
    }
  }
  if (item == 0) *value = shared[0];
  FERRY_BARRIER();
#endif
}

FERRY_KERNEL void fold_tiles(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY ferry_value shared[GROUP];
  FERRY_ENTER();
  // If the order is free, neighbouring items read neighbouring elements, and the group meets only once, at the end.
  const uint own_start = FERRY_LOCAL_ID(0) * (COMMUTES ? 1 : UNROLL);
  const int step = COMMUTES ? GROUP : 1;
  const ulong from = FERRY_GROUP_ID(0) * SHARE;
  const ulong length = COUNT - from < SHARE ? COUNT - from : SHARE;

  ferry_value total = {{0}};
  bool is_empty = true;
  for (ulong done = 0; done < length; done += TILE) {
    const uint size = length - done < TILE ? (uint)(length - done) : TILE;
    const ferry_index index = (ferry_index)(FIRST + from + done + own_start);
    ferry_value own = {{0}};
    if (UNROLL > 1 && size == TILE) {
      ferry_value loaded[UNROLL] = {{{0}}};
#pragma unroll
      for (int k = 0; k < UNROLL; ++k) LOAD(index + k * step, loaded[k]);
#pragma unroll
      for (int k = 1; k < UNROLL; ++k) COMBINE(loaded[0], loaded[k]);
      own = loaded[0];
    } else {
      bool has_none = true;
#pragma unroll 1
      for (int k = 0; k < UNROLL && own_start + k * step < size; ++k) {
        ferry_value next = {{0}};
        LOAD(index + k * step, next);
        ACCUMULATE(own, has_none, next);
      }
    }
    if (!COMMUTES) fold_group(FERRY_ARGUMENTS, shared, &own, (size + UNROLL - 1) / UNROLL);
    if (COMMUTES ? own_start < size : own_start == 0) {
      ACCUMULATE(total, is_empty, own);
    }
  }
  if (COMMUTES) fold_group(FERRY_ARGUMENTS, shared, &total, length < GROUP ? (uint)length : GROUP);
  if (FERRY_LOCAL_ID(0) == 0) PARTIALS[FERRY_GROUP_ID(0)] = total;
}

// One group folds COUNT partials, SHARE to an item, and leaves the result after them.
FERRY_KERNEL void fold_partials(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY ferry_value shared[GROUP];
  FERRY_ENTER();
  const uint count = (uint)COUNT;
  const uint share = (uint)SHARE;
  const uint from = FERRY_LOCAL_ID(0) * share;
  ferry_value total = {{0}};
  bool is_empty = true;
  for (uint k = from; k < from + share && k < count; ++k) {
    ferry_value next = PARTIALS[k];
    ACCUMULATE(total, is_empty, next);
  }
  fold_group(FERRY_ARGUMENTS, shared, &total, (count + share - 1) / share);
  if (FERRY_LOCAL_ID(0) == 0) {
    ferry_finish(FERRY_ARGUMENTS, (uchar*)&total);
    PARTIALS[count] = total;
  }
}
