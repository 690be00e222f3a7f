// Both nvcc and Ferry compile this file. Ferry takes only the kernels.

#include "opencl_as_cuda.hpp"

#include "languages.cl"

namespace peers {

void run_original(int number, void* stream, void* in, void* out) {
  void (*const all[])(const float*, float*) = {square, shares, blur};
  all[number]<<<SIDE * SIDE / 256, 256, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<float*>(in),
                                                                                static_cast<float*>(out));
}

}  // namespace peers
