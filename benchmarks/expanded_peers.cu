#include "expanded_peers.hpp"

#include "opencl_as_cuda.hpp"

#include "expanded.cl"

void peers::expanded_rsqrt(void* stream, int items, void* in, void* out) {
  rsqrt_double_4<<<items / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<double*>(in),
                                                                             static_cast<double*>(out));
}

void peers::expanded_sort(void* stream, int items, void* keys, void* values) {
  mergesort_256_8_int_float<<<items / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<int*>(keys),
                                                                                        static_cast<float*>(values));
}
