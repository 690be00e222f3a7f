// CUDA as people write it, with its host code.
#include <cuda_runtime.h>
#include <cufft.h>

#include "cuda.h"

cufftHandle plan;
struct transform {
  cufftHandle plan;
};
void destroy(transform* given) { cufftDestroy(given->plan); }

template <class T>
__device__ T larger(T a, T b) {
  return max(a, b);
}

template <class T, int Block>
__global__ void __launch_bounds__(Block) block_maxima(const T* __restrict__ in, T* out, int n) {
  __shared__ T part[Block];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  part[threadIdx.x] = i < n ? in[i] : T(0);
  for (int step = Block / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) part[threadIdx.x] = larger(part[threadIdx.x], part[threadIdx.x + step]);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

__constant__ float weights[3];
__constant__ int bias;
__constant__ float signs[2] = {1, -1};
__device__ unsigned calls;

// The threads past the end leave before the barrier.
__global__ void smooth(const float3* in, float4* out, int n) {
  extern __shared__ float near[];
  const int i = threadIdx.x + blockDim.x * blockIdx.x;
  if (i >= n) return;
  assert(bias >= 0);
  near[threadIdx.x] = in[i].x * weights[0] + in[i].y * weights[1] + in[i].z * weights[2];
  __syncthreads();
  out[i] = make_float4(near[threadIdx.x & ~1u], signs[i & 1], bias, gridDim.x);
  atomicInc(&calls, 1000);
}

__global__ void numbers(const float* in, float* reals, int* integers, double* total, unsigned long long* wide) {
  const int i = threadIdx.x;
  float sine = 0, cosine = 0;
  sincosf(in[i], &sine, &cosine);
  const float made[] = {rsqrtf(in[i]), __expf(in[i]), sine, cosine, sinpif(in[i]), cospi(in[i]), __saturatef(in[i])};
  for (int k = 0; k < 7; ++k) reals[7 * i + k] = made[k];
  const int whole = __float2int_rn(in[i] * 100);
  atomicAdd(integers, __popc(whole) + __clz(whole) + __ffs(whole));
  atomicMax(integers + 1, whole);
  atomicXor(integers + 2, __brev(whole));
  integers[3] = __syncthreads_count(in[i] > 1);
  atomicAdd(total, whole);
  atomicAdd(wide, 1ull << 40);
}

// The whole block makes each call.
__global__ void lanes(const long long* in, long long* out) {
  const long long own = in[threadIdx.x];
  long long* row = out + 6 * threadIdx.x;
  row[0] = __shfl_sync(~0u, own, 3, 8);
  row[1] = __shfl_up_sync(~0u, own, 2, 16);
  row[2] = __shfl_down_sync(~0u, own, 5);
  row[3] = __shfl_xor_sync(~0u, own, 9);
  row[4] = __ballot_sync(~0u, own & 1);
  row[5] = __any_sync(~0u, own == in[0]) + 2 * __all_sync(~0u, own != in[0]);
}

__device__ int warp_total(int value) {
  for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
  return value;
}

// Only some lanes, and then only one warp, make the calls.
__global__ void parted(const int* in, int* out, int* total) {
  __shared__ int of_warp[32];
  const int lane = threadIdx.x % 32;
  int own = in[threadIdx.x];
  if (lane < 16) own = __shfl_xor_sync(0xffff, own, 1);
  out[threadIdx.x] = __shfl_xor_sync(~0u, own, 16);
  own = warp_total(own);
  if (lane == 0) of_warp[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  own = warp_total(lane < blockDim.x / 32 ? of_warp[lane] : 0);
  if (lane == 0) *total = own;
}

// This counts on a warp's threads keeping in step, as older code does.
__global__ void in_step(int* data) {
  static volatile __shared__ int sums[48];
  const int own = threadIdx.x + 16;
  sums[threadIdx.x] = 0;
  sums[own] = data[threadIdx.x];
  for (int step = 1; step < 32; step *= 2) sums[own] += sums[own - step];
  data[threadIdx.x] = sums[own];
}

int main() {
  float* data = nullptr;
  cudaMalloc(&data, 256);
  block_maxima<float, 64><<<1, 64>>>(data, data, 64);
}
