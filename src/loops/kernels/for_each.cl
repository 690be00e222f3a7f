// Calls ferry_iterate for each index of a box. X is the fastest dimension. Needs RANK, GROUP, UNROLL and IN_ORDER.

#define FIRST_X FERRY_OWN(0)
#define COUNT_X FERRY_OWN(1)
#define FIRST_Y FERRY_OWN(2)
#define COUNT_Y FERRY_OWN(3)
#define FIRST_Z FERRY_OWN(4)

#if RANK == 1
#define ITERATE(z, y, x) ferry_iterate(FERRY_ARGUMENTS, x)
#elif RANK == 2
#define ITERATE(z, y, x) ferry_iterate(FERRY_ARGUMENTS, y, x)
#else
#define ITERATE(z, y, x) ferry_iterate(FERRY_ARGUMENTS, z, y, x)
#endif

#if FERRY_GPU && !IN_ORDER

// A light body runs UNROLL times in each item with no guard between, so that all its loads can be in flight at once.
// In one dimension they lie a group's width apart; in more, in consecutive rows, which share a stencil's loads.
#if RANK == 1
#define STEP_X GROUP
#define STEP_Y 0
#else
#define STEP_X 0
#define STEP_Y 1
#endif

FERRY_KERNEL void for_each(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  const uint column = FERRY_GROUP_ID(0) * FERRY_LOCAL_SIZE(0) * (RANK == 1 ? UNROLL : 1) + FERRY_LOCAL_ID(0);
  const uint row = RANK == 1 ? 0 : (FERRY_GROUP_ID(1) * FERRY_LOCAL_SIZE(1) + FERRY_LOCAL_ID(1)) * UNROLL;
  const ferry_index x = (ferry_index)(FIRST_X + column);
  const ferry_index y = (ferry_index)(FIRST_Y + row);
  const ferry_index z = (ferry_index)(FIRST_Z + FERRY_GROUP_ID(2));
#define IS_INSIDE(k) (column + (k) * STEP_X < (uint)COUNT_X && (RANK == 1 || row + (k) * STEP_Y < (uint)COUNT_Y))
  if (IS_INSIDE(UNROLL - 1)) {
#pragma unroll
    for (int k = 0; k < UNROLL; ++k) ITERATE(z, y + k * STEP_Y, x + k * STEP_X);
  } else if (UNROLL > 1) {
#pragma unroll 1
    for (int k = 0; IS_INSIDE(k); ++k) ITERATE(z, y + k * STEP_Y, x + k * STEP_X);
  }
}

#else

#define TOTAL FERRY_OWN(5)
#define CHUNK FERRY_OWN(6)

// One item walks one chunk of the flattened box, in a plain loop that the compiler can vectorise.
FERRY_KERNEL void for_each(FERRY_KERNEL_PARAMETERS) {
  FERRY_ENTER();
  const ulong from = FERRY_GROUP_ID(0) * CHUNK;
  ulong left = min(CHUNK, TOTAL - from);
  for (ulong row = from / COUNT_X, column = from % COUNT_X; left > 0; ++row, column = 0) {
    const ulong length = min(COUNT_X - column, left);
    const ferry_index y = (ferry_index)(FIRST_Y + row % COUNT_Y);
    const ferry_index z = (ferry_index)(FIRST_Z + row / COUNT_Y);
    const ferry_index last = (ferry_index)(FIRST_X + column + length - 1);
    for (ferry_index x = (ferry_index)(FIRST_X + column);; ++x) {
      ITERATE(z, y, x);
      if (x == last) break;
    }
    left -= length;
  }
}

#endif
