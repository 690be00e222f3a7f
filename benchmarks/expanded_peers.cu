#include "expanded_peers.hpp"

#define KERNEL __global__
#define GLOBAL
#define local __shared__
#define barrier(fences) __syncthreads()
#define get_global_id(axis) (size_t(blockIdx.x) * blockDim.x + threadIdx.x)
#define get_group_id(axis) size_t(blockIdx.x)
#define get_local_id(axis) threadIdx.x
#define as_float __int_as_float
#define as_int __float_as_int
#include "expanded.cl"

void peers::expanded_rsqrt(void* stream, int items, void* in, void* out) {
  rsqrt_double_4<<<items / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<double*>(in),
                                                                             static_cast<double*>(out));
}

void peers::expanded_sort(void* stream, int items, void* keys, void* values) {
  mergesort_256_8_int_float<<<items / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<int*>(keys),
                                                                                        static_cast<float*>(values));
}
