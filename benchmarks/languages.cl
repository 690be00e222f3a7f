// Kernels as people write them, on a square matrix and in groups of 256. languages.cu has the same text as CUDA C++.

#ifndef __CUDACC__
#define KERNEL kernel
#define GLOBAL global
#endif

#define SIDE 4096
#define TILE 16

KERNEL void square(GLOBAL const float* in, GLOBAL float* out) {
  local float left[TILE][TILE];
  local float right[TILE][TILE];
  const int x = get_local_id(0) % TILE;
  const int y = get_local_id(0) / TILE;
  const int column = get_group_id(0) % (SIDE / TILE) * TILE + x;
  const int row = get_group_id(0) / (SIDE / TILE) * TILE + y;
  float sum = 0;
  for (int start = 0; start < SIDE; start += TILE) {
    left[y][x] = in[row * SIDE + start + x];
    right[y][x] = in[(start + y) * SIDE + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * SIDE + column] = sum;
}

KERNEL void shares(GLOBAL const float* in, GLOBAL float* out) {
  local float sums[256];
  const int own = get_local_id(0);
  const size_t i = get_global_id(0);
  sums[own] = in[i];
  for (int apart = 128; apart > 0; apart /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < apart) sums[own] += sums[own + apart];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = in[i] / sums[0];
}

KERNEL void blur(GLOBAL const float* in, GLOBAL float* out) {
  const int column = get_global_id(0) % SIDE;
  const int row = get_global_id(0) / SIDE;
  float sum = 0;
  for (int r = max(row - 3, 0); r <= min(row + 3, SIDE - 1); ++r) {
    for (int c = max(column - 3, 0); c <= min(column + 3, SIDE - 1); ++c) sum += exp(-in[r * SIDE + c]);
  }
  out[row * SIDE + column] = sum;
}
