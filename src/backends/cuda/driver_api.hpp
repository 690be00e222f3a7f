#pragma once

// The part of CUDA's driver API that Ferry calls, so that building needs no CUDA. A test compares it with cuda.h.

#include <array>
#include <cstddef>

namespace ferry::runtime::cuda {

using result = int;
using address = unsigned long long;
using handle = void*;

inline constexpr result success = 0;
inline constexpr result error_out_of_memory = 2;
inline constexpr result error_deinitialized = 4;
inline constexpr result error_no_device = 100;
inline constexpr result error_illegal_address = 700;
inline constexpr result error_context_is_destroyed = 709;
inline constexpr result error_misaligned_address = 716;
inline constexpr result error_driver_mismatch = 803;
/// An invalid image, no binary for the GPU, invalid PTX, no compiler for PTX, PTX that is too new, and that compiler
/// turned off. The device is none the worse for these.
inline constexpr std::array errors_of_a_module{200, 209, 218, 221, 222, 223};

inline constexpr int device_max_threads_per_block = 1;
inline constexpr int device_max_block_x = 2;
inline constexpr int device_max_block_y = 3;
inline constexpr int device_max_block_z = 4;
inline constexpr int device_max_shared_memory_per_block = 8;
inline constexpr int device_multiprocessor_count = 16;
inline constexpr int device_max_threads_per_multiprocessor = 39;
inline constexpr int device_capability_major = 75;
inline constexpr int device_capability_minor = 76;
inline constexpr int function_max_threads_per_block = 0;
inline constexpr int function_local_bytes = 3;
inline constexpr int limit_stack_size = 0;
inline constexpr int pointer_range_start = 11;
inline constexpr unsigned event_disable_timing = 2;
inline constexpr unsigned host_alloc_device_map = 2;

/// The first version of CUDA_KERNEL_NODE_PARAMS, which goes with the symbol cuGraphAddKernelNode.
struct kernel_node {
  handle function;
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> group;
  unsigned local_bytes;
  void** parameters;
  void** extra = nullptr;
};

#define FERRY_CUDA_FUNCTIONS(X)                                                                                   \
  X(cuInit, unsigned)                                                                                             \
  X(cuGetErrorString, result, const char**)                                                                       \
  X(cuDriverGetVersion, int*)                                                                                     \
  X(cuDeviceGetCount, int*)                                                                                       \
  X(cuDeviceGet, int*, int)                                                                                       \
  X(cuDeviceGetName, char*, int, int)                                                                             \
  X(cuDeviceGetAttribute, int*, int, int)                                                                         \
  X(cuDeviceTotalMem_v2, std::size_t*, int)                                                                       \
  X(cuDevicePrimaryCtxRetain, handle*, int)                                                                       \
  X(cuDevicePrimaryCtxGetState, int, unsigned*, int*)                                                             \
  X(cuCtxGetLimit, std::size_t*, int)                                                                             \
  X(cuCtxSetLimit, int, std::size_t)                                                                              \
  X(cuCtxGetCurrent, handle*)                                                                                     \
  X(cuCtxSetCurrent, handle)                                                                                      \
  X(cuStreamCreate, handle*, unsigned)                                                                            \
  X(cuStreamSynchronize, handle)                                                                                  \
  X(cuEventCreate, handle*, unsigned)                                                                             \
  X(cuEventRecord, handle, handle)                                                                                \
  X(cuEventSynchronize, handle)                                                                                   \
  X(cuMemAlloc_v2, address*, std::size_t)                                                                         \
  X(cuMemFree_v2, address)                                                                                        \
  X(cuMemGetAddressRange_v2, address*, std::size_t*, address)                                                     \
  X(cuPointerGetAttribute, void*, int, address)                                                                   \
  X(cuMemHostAlloc, void**, std::size_t, unsigned)                                                                \
  X(cuMemHostGetDevicePointer_v2, address*, void*, unsigned)                                                      \
  X(cuMemHostRegister_v2, void*, std::size_t, unsigned)                                                           \
  X(cuMemcpyHtoDAsync_v2, address, const void*, std::size_t, handle)                                              \
  X(cuMemcpyDtoHAsync_v2, void*, address, std::size_t, handle)                                                    \
  X(cuMemcpyDtoDAsync_v2, address, address, std::size_t, handle)                                                  \
  X(cuMemsetD32Async, address, unsigned, std::size_t, handle)                                                     \
  X(cuModuleLoadData, handle*, const void*)                                                                       \
  X(cuModuleUnload, handle)                                                                                       \
  X(cuModuleGetFunction, handle*, handle, const char*)                                                            \
  X(cuFuncGetAttribute, int*, int, handle)                                                                        \
  X(cuGraphCreate, handle*, unsigned)                                                                             \
  X(cuGraphAddKernelNode, handle*, handle, const handle*, std::size_t, const kernel_node*)                        \
  X(cuGraphInstantiateWithFlags, handle*, handle, unsigned long long)                                             \
  X(cuGraphDestroy, handle)                                                                                       \
  X(cuGraphLaunch, handle, handle)                                                                                \
  X(cuGraphExecDestroy, handle)                                                                                   \
  X(cuLaunchKernel, handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, handle, void**, \
    void**)

struct driver_api {
#define FERRY_DECLARE(name, ...) result (*name)(__VA_ARGS__) = nullptr;
  FERRY_CUDA_FUNCTIONS(FERRY_DECLARE)
#undef FERRY_DECLARE
  result (*cuCtxGetId)(handle, unsigned long long*) = nullptr;  ///< from CUDA 12 on
};

/// Loads the driver, or throws device_error.
const driver_api& driver();

[[noreturn]] void throw_result(result status, const char* doing);

inline void check(result status, const char* doing) {
  if (status != success) throw_result(status, doing);
}

}  // namespace ferry::runtime::cuda
