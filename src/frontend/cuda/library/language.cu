// Comes before every file of CUDA C++, which Clang then reads as plain C++. The rest of the library follows.

#define __CUDACC__ 1
#define __CUDA_ARCH__ 700
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000

// CUDA declares the C library without being asked. No device has C++17's special functions, which are slow to read.
#define _GLIBCXX_BITS_SPECFUN_H 1
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <type_traits>

// frontend/clang/cuda_marks.hpp reads these.
#define __global__ __attribute__((annotate("ferry.kernel")))
#define __device__ __attribute__((annotate("ferry.device")))
#define __managed__ __device__
#define __constant__ __attribute__((annotate("ferry.constant")))
#define __launch_bounds__(...) __attribute__((annotate("ferry.bounds", __VA_ARGS__)))
#define __host__
// It implies `static` in a function, and also goes with `static` and `extern`, as no other word of C++ does.
#define __shared__ thread_local

#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline
#define __grid_constant__
#define __noinline__

/// A kernel that reaches this call is refused at the user's line, and the file's other kernels still build.
extern "C" void ferry_refuse(const char* reason);

inline void ferry_inline_ptx() {
  ferry_refuse("inline PTX runs only on NVIDIA's GPUs, so Ferry does not take it; write it in C++");
}
#define asm _Pragma("ferry_inline_ptx")

// The host's part of a file names these outside its functions, whose bodies are skipped.
enum cudaError { cudaSuccess };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
using cudaError_t = cudaError;
using cudaArray_t = struct cudaArray*;
using cudaEvent_t = struct ferry_cuda_event*;
using cudaGraph_t = struct ferry_cuda_graph*;
using cudaGraphExec_t = struct ferry_cuda_graph_run*;
using cudaStream_t = struct ferry_cuda_stream*;
struct cudaChannelFormatDesc {};
struct cudaDeviceProp {};

namespace ferry_cuda {

template <class T>
struct same {
  using type = T;
};
/// An argument of this type is converted, and has no say in what T is.
template <class T>
using as = typename same<T>::type;

template <class To, class From>
To same_bits(From value) {
  return __builtin_bit_cast(To, value);
}

template <class T>
T lacks_textures() {
  ferry_refuse("Ferry has no textures or surfaces; pass the data as a pointer, and index that");
  return {};
}

}  // namespace ferry_cuda

enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };
using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;
template <class T, int Rank = 1, cudaTextureReadMode = cudaReadModeElementType>
struct texture {};

#define FERRY_TEXTURE_CALL(name)                                         \
  template <class T, int Rank, cudaTextureReadMode Mode, class... Index> \
  T name(texture<T, Rank, Mode>, Index...) {                             \
    return ferry_cuda::lacks_textures<T>();                              \
  }                                                                      \
  template <class T = int, class... Rest>                                \
  T name(Rest...) {                                                      \
    return ferry_cuda::lacks_textures<T>();                              \
  }
// clang-format off
FERRY_TEXTURE_CALL(tex1D) FERRY_TEXTURE_CALL(tex1Dfetch) FERRY_TEXTURE_CALL(tex2D) FERRY_TEXTURE_CALL(tex3D)
FERRY_TEXTURE_CALL(surf1Dread) FERRY_TEXTURE_CALL(surf2Dread) FERRY_TEXTURE_CALL(surf3Dread)
FERRY_TEXTURE_CALL(surf1Dwrite) FERRY_TEXTURE_CALL(surf2Dwrite) FERRY_TEXTURE_CALL(surf3Dwrite)
#undef FERRY_TEXTURE_CALL
    // clang-format on
