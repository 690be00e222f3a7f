// The examples' template kernels, expanded by hand. expanded_peers.cu compiles the same text as CUDA.

#ifndef __CUDACC__
#define KERNEL kernel
#define GLOBAL global
#endif

#define NEWTON_STEP guess = guess * (1.5 - 0.5 * a * guess * guess)

KERNEL void rsqrt_double_4(GLOBAL const double* in, GLOBAL double* out) {
  const size_t i = get_global_id(0);
  const double a = in[i];
  double guess = as_float(0x5f3759df - (as_int((float)a) >> 1));
  NEWTON_STEP;
  NEWTON_STEP;
  NEWTON_STEP;
  NEWTON_STEP;
  out[i] = guess;
}

#define ITEMS 256
#define EACH 8

KERNEL void mergesort_256_8_int_float(GLOBAL int* keys, GLOBAL float* values) {
  local int near_keys[ITEMS * EACH];
  local float near_values[ITEMS * EACH];
  const size_t first = get_group_id(0) * (ITEMS * EACH);
  const int own = get_local_id(0);
#pragma unroll
  for (int k = 0; k < EACH; ++k) {
    near_keys[k * ITEMS + own] = keys[first + k * ITEMS + own];
    near_values[k * ITEMS + own] = values[first + k * ITEMS + own];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int level = 0; level < 11; ++level) {
    const int length = 1 << level;
    int key[EACH];
    float value[EACH];
    int place[EACH];
#pragma unroll
    for (int k = 0; k < EACH; ++k) {
      const int at = k * ITEMS + own;
      const int run = (at & -length) ^ length;
      const bool after_equals = (at & length) != 0;
      key[k] = near_keys[at];
      value[k] = near_values[at];
      int rank = 0;
#pragma unroll
      for (int bit = level - 1; bit >= 0; --bit) {
        const int other = near_keys[run + rank + (1 << bit) - 1];
        if (after_equals ? other <= key[k] : other < key[k]) rank += 1 << bit;
      }
      const int last = near_keys[run + rank];
      place[k] = (at & ~length) + rank + (after_equals ? last <= key[k] : last < key[k]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < EACH; ++k) {
      near_keys[place[k]] = key[k];
      near_values[place[k]] = value[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int k = 0; k < EACH; ++k) {
    keys[first + k * ITEMS + own] = near_keys[k * ITEMS + own];
    values[first + k * ITEMS + own] = near_values[k * ITEMS + own];
  }
}
