// Folds ferry_load over a box with ferry_combine. Needs ferry_value, RANK, GROUP, TEAM, UNROLL, LEVELS and COMMUTES.
//
// A team, which is a warp or the whole group, folds a run of tiles. Each group leaves one partial, and a last group
// folds the partials. The grouping depends only on the length and the device, so results repeat. A CPU's shape has
// groups of one, whose long runs are folded pairwise in LEVELS levels, so that a sum of floats stays accurate.

#define FIRST FERRY_OWN(0)
#define COUNT FERRY_OWN(1)
#define SHARE FERRY_OWN(2)
#define FINISHES FERRY_OWN(3)
// The total of the chunks so far, then one for each group.
#define PARTIALS ((FERRY_GLOBAL ferry_value*)own0)

#define LANE (FERRY_LOCAL_ID(0) % TEAM)
#define TILE (TEAM * UNROLL)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define COMBINE(left, right) ferry_combine(FERRY_ARGUMENTS, (uchar*)&(left), (uchar*)&(right))

// With one dimension the kernels count in indices. With more they count positions in the flattened box, of which a
// launch has under 2^31. X is the fastest dimension.
#if RANK == 1
#define START FIRST
#define LOAD(index, value) ferry_load(FERRY_ARGUMENTS, index, (uchar*)&(value))
#else
#define START 0
#define COUNT_X ((uint)FERRY_OWN(3))
#define FIRST_Y FERRY_OWN(4)
#define COUNT_Y ((uint)FERRY_OWN(5))
#define FIRST_Z FERRY_OWN(6)
#if RANK == 2
#define OUTER_INDICES(row) (ferry_index)(FIRST_Y + (row))
#else
#define OUTER_INDICES(row) (ferry_index)(FIRST_Z + (row) / COUNT_Y), (ferry_index)(FIRST_Y + (row) % COUNT_Y)
#endif
#define ROW(position) ((uint)(position) / COUNT_X)
#define COLUMN(position) ((uint)(position) % COUNT_X)
#define LOAD_AT(row, column, value) \
  ferry_load(FERRY_ARGUMENTS, OUTER_INDICES(row), (ferry_index)(FIRST + (column)), (uchar*)&(value))
#define LOAD(position, value) LOAD_AT(ROW(position), COLUMN(position), value)
#endif

// There is no neutral element, so a total starts empty.
#define ACCUMULATE(total, is_empty, next) \
  if (is_empty) {                         \
    total = next;                         \
  } else {                                \
    COMBINE(total, next);                 \
  }                                       \
  is_empty = false

#if LEVELS > 0
// Blocks of this many tiles are folded from left to right.
#define BLOCK (UNROLL > 1 ? 8 : 16)

// A binary counter of blocks. While bit k of `count` is set, level k has the total of 2^k blocks, which come before
// those of lower levels. The top level takes all that reach it.
#define HAS_LEVEL(count, level) ((level) == LEVELS - 1 ? (count) >> (level) != 0 : ((count) >> (level) & 1) != 0)
#define FOLD_AFTER(left, value) \
  {                             \
    ferry_value folded = left;  \
    COMBINE(folded, value);     \
    value = folded;             \
  }
#define PUSH_BLOCK(levels, count, value)       \
  {                                            \
    uint level = 0;                            \
    for (; HAS_LEVEL(count, level); ++level) { \
      FOLD_AFTER(levels[level], value);        \
      if (level == LEVELS - 1) break;          \
    }                                          \
    levels[level] = value;                     \
    ++count;                                   \
  }
// Puts all earlier blocks before the last one's value.
#define FOLD_LEVELS(levels, count, value)                                \
  for (uint level = 0; level < LEVELS && count >> level != 0; ++level) { \
    if (HAS_LEVEL(count, level)) FOLD_AFTER(levels[level], value);       \
  }

FERRY_FUNCTION ferry_value fold_block(FERRY_PARAMETERS, ulong start, uint size) {
  ferry_value total = {{0}};
  bool is_empty = true;
  uint done = 0;
  for (; UNROLL > 1 && done + UNROLL <= size; done += UNROLL) {
    const ferry_index index = (ferry_index)(start + done);
    ferry_value loaded[UNROLL] = {{{0}}};
#if RANK == 1
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) LOAD(index + k, loaded[k]);
#else
    // A CPU divides slowly, so the position is split once for the tile.
    uint row = ROW(index);
    uint column = COLUMN(index);
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) {
      LOAD_AT(row, column, loaded[k]);
      if (++column == COUNT_X) column = 0, ++row;
    }
#endif
#pragma unroll
    for (int k = 1; k < UNROLL; ++k) COMBINE(loaded[0], loaded[k]);
    ACCUMULATE(total, is_empty, loaded[0]);
  }
#pragma unroll 1
  for (; done < size; ++done) {
    ferry_value next = {{0}};
    LOAD((ferry_index)(start + done), next);
    ACCUMULATE(total, is_empty, next);
  }
  return total;
}

FERRY_KERNEL void fold_tiles(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  const ulong start = FERRY_GROUP_ID(0) * SHARE;
  const ulong length = LESSER(COUNT - start, SHARE);
  ferry_value levels[LEVELS];
  ferry_value total;
  ulong blocks = 0;
  for (ulong done = 0;;) {
    total = fold_block(FERRY_ARGUMENTS, START + start + done, (uint)LESSER(length - done, BLOCK * UNROLL));
    done += BLOCK * UNROLL;
    if (done >= length) break;
    PUSH_BLOCK(levels, blocks, total);
  }
  FOLD_LEVELS(levels, blocks, total);
  PARTIALS[1 + FERRY_GROUP_ID(0)] = total;
}

// One item folds COUNT partials from FIRST on into the total.
FERRY_KERNEL void fold_partials(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  ferry_value levels[LEVELS];
  ferry_value total = PARTIALS[FIRST];
  for (ulong blocks = 0; blocks + 1 < COUNT; total = PARTIALS[FIRST + blocks]) PUSH_BLOCK(levels, blocks, total);
  FOLD_LEVELS(levels, (COUNT - 1), total);
  if (FINISHES) ferry_finish(FERRY_ARGUMENTS, (uchar*)&total);
  PARTIALS[0] = total;
}

#else

// Folds the values in the first `count` slots, in order, into item 0's. All the group's items must call it.
FERRY_FUNCTION void fold_group(FERRY_PARAMETERS, FERRY_LOCAL ferry_value* shared, ferry_value* value, uint slot,
                               uint count) {
#if GROUP > 1
  const uint item = FERRY_LOCAL_ID(0);
  if (slot < count) shared[slot] = *value;
  for (uint step = 1; step < count; step *= 2) {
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

#define EXCHANGE(to, from, shuffle, where)                                               \
  _Pragma("unroll") for (uint k = 0; k < sizeof(to).word / sizeof(to).word[0]; ++k) {    \
    const ulong word = (from).word[k];                                                   \
    const ulong high = sizeof(to).word[0] == 8 ? shuffle((uint)(word >> 32), where) : 0; \
    (to).word[k] = high << 32 | shuffle((uint)word, where);                              \
  }

// The same for the first `count` lanes of a team. A warp needs no barrier.
FERRY_FUNCTION void fold_team(FERRY_PARAMETERS, FERRY_LOCAL ferry_value* shared, ferry_value* value, uint count) {
#if TEAM == GROUP
  fold_group(FERRY_ARGUMENTS, shared, value, LANE, count);
#else
#pragma unroll
  for (uint step = 1; step < TEAM; step *= 2) {
    ferry_value right;
    EXCHANGE(right, *value, ferry_shuffle_down, step);
    if (LANE % (2 * step) == 0 && LANE + step < count) COMBINE(*value, right);
  }
#endif
}

// A whole tile, in order, into lane 0. It is read in pieces: if a lane took all its elements from one place, each
// load of the warp would touch so many lines of the cache that those, and not the memory, would set the speed.
#if TEAM < GROUP && UNROLL > 1
#define RUN 4
#define PIECES (UNROLL / RUN)
FERRY_FUNCTION ferry_value fold_pieces(FERRY_PARAMETERS, ferry_index start) {
  ferry_value loaded[PIECES][RUN] = {{{{0}}}};
#pragma unroll
  for (int k = 0; k < UNROLL; ++k)
    LOAD(start + (ferry_index)(LANE * RUN) + (k / RUN * TEAM * RUN + k % RUN), loaded[k / RUN][k % RUN]);
  ferry_value folds[PIECES];
#pragma unroll
  for (int piece = 0; piece < PIECES; ++piece) {
#pragma unroll
    for (int k = 1; k < RUN; ++k) COMBINE(loaded[piece][0], loaded[piece][k]);
    folds[piece] = loaded[piece][0];
  }
  // Two lanes share out their pieces as they meet, so one shuffle serves two. Lane k ends with piece k.
#pragma unroll
  for (uint step = 1; step < PIECES; step *= 2) {
    const bool is_later = (LANE & step) != 0;
#pragma unroll
    for (uint piece = 0; piece < PIECES; piece += 2 * step) {
      ferry_value other = is_later ? folds[piece] : folds[piece + step];
      EXCHANGE(other, other, ferry_shuffle, LANE ^ step);
      ferry_value right = is_later ? folds[piece + step] : other;
      if (is_later) folds[piece] = other;
      COMBINE(folds[piece], right);
    }
  }
  ferry_value right;
#pragma unroll
  for (uint step = PIECES; step < TEAM; step *= 2) {
    EXCHANGE(right, folds[0], ferry_shuffle_down, step);
    if (LANE % (2 * step) < PIECES) COMBINE(folds[0], right);
  }
#pragma unroll
  for (uint step = 1; step < PIECES; step *= 2) {
    EXCHANGE(right, folds[0], ferry_shuffle_down, step);
    if (LANE < PIECES && LANE % (2 * step) == 0) COMBINE(folds[0], right);
  }
  return folds[0];
}
#endif

FERRY_KERNEL void fold_tiles(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY ferry_value shared[GROUP];
  FERRY_ENTER();
  const ulong group_start = FERRY_GROUP_ID(0) * SHARE;
  const ulong group_length = LESSER(COUNT - group_start, SHARE);
  const ulong team_share = SHARE / (GROUP / TEAM);
  const uint team = TEAM == GROUP ? 0 : FERRY_LOCAL_ID(0) / TEAM;
  const ulong team_end = LESSER((team + 1) * team_share, group_length);
  // If the order is free, neighbouring lanes read neighbouring elements, and meet only once, at the end.
  const uint own_start = LANE * (COMMUTES ? 1 : UNROLL);
  const int step = COMMUTES ? TEAM : 1;

  ferry_value total = {{0}};
  bool is_empty = true;
  for (ulong done = team * team_share; done < team_end; done += TILE) {
    const uint size = (uint)LESSER(team_end - done, TILE);
    const ferry_index index = (ferry_index)(START + group_start + done + own_start);
    ferry_value own = {{0}};
#ifdef PIECES
    if (size == TILE) {
      own = fold_pieces(FERRY_ARGUMENTS, (ferry_index)(START + group_start + done));
      if (LANE == 0) {
        ACCUMULATE(total, is_empty, own);
      }
      continue;
    }
#endif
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
    if (!COMMUTES) fold_team(FERRY_ARGUMENTS, shared, &own, (size + UNROLL - 1) / UNROLL);
    if (COMMUTES ? own_start < size : LANE == 0) {
      ACCUMULATE(total, is_empty, own);
    }
  }
#if COMMUTES
  fold_group(FERRY_ARGUMENTS, shared, &total, LANE, (uint)LESSER(group_length, GROUP));
#elif TEAM < GROUP
  uint teams = 1;
  while (teams * team_share < group_length) ++teams;
  fold_group(FERRY_ARGUMENTS, shared, &total, LANE == 0 ? team : GROUP, teams);
#endif
  if (FERRY_LOCAL_ID(0) == 0) PARTIALS[1 + FERRY_GROUP_ID(0)] = total;
}

// One group folds COUNT partials from FIRST on, SHARE to an item, into the total.
FERRY_KERNEL void fold_partials(FERRY_KERNEL_PARAMETERS) {
  FERRY_LOCAL_ARRAY ferry_value shared[GROUP];
  FERRY_ENTER();
  const uint count = (uint)COUNT;
  const uint share = (uint)SHARE;
  const uint from = FERRY_LOCAL_ID(0) * share;
  ferry_value total = {{0}};
  const uint end = LESSER(from + share, count);
  if (from < end) total = PARTIALS[FIRST + from];
  uint k = from + 1;
  // Each load waits for another item's line of the cache, so several are in flight.
  for (; UNROLL > 1 && k + 2 * UNROLL <= end; k += 2 * UNROLL) {
    ferry_value loaded[2 * UNROLL];
#pragma unroll
    for (int j = 0; j < 2 * UNROLL; ++j) loaded[j] = PARTIALS[FIRST + k + j];
#pragma unroll
    for (int j = 0; j < 2 * UNROLL; ++j) COMBINE(total, loaded[j]);
  }
  for (; k < end; ++k) {
    ferry_value next = PARTIALS[FIRST + k];
    COMBINE(total, next);
  }
  fold_group(FERRY_ARGUMENTS, shared, &total, FERRY_LOCAL_ID(0), (count + share - 1) / share);
  if (FERRY_LOCAL_ID(0) == 0) {
    if (FINISHES) ferry_finish(FERRY_ARGUMENTS, (uchar*)&total);
    PARTIALS[0] = total;
  }
}

#endif
