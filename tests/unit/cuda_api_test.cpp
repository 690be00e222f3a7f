// Ferry declares the driver's API itself. This holds the declarations to cuda.h.

#include <cuda.h>
#include <gtest/gtest.h>

#include <array>
#include <type_traits>
#include <vector>

#include "backends/cuda/driver_api.hpp"

namespace {

namespace ours = ferry::runtime::cuda;

/// Each parameter's size, and that of what it points to where both sides know that.
template <class Result, class... Parameter>
std::vector<std::size_t> shape_of(Result (* /*function*/)(Parameter...)) {
  const auto pointee = []<class T>(std::type_identity<T>) -> std::size_t {
    using target = std::remove_pointer_t<T>;
    if constexpr (std::is_pointer_v<T> && std::is_scalar_v<target>) return sizeof(std::array<target, 1>);
    return 0;
  };
  return {sizeof(Result), sizeof(std::array<Parameter, 1>)..., pointee(std::type_identity<Parameter>{})...};
}

TEST(CudaApi, SignaturesMatch) {
  using ours::address, ours::handle, ours::kernel_node, ours::result;
#define COMPARE(name, ...) \
  EXPECT_EQ(shape_of(std::add_pointer_t<result(__VA_ARGS__)>{}), shape_of(decltype(&::name){})) << #name;
  FERRY_CUDA_FUNCTIONS(COMPARE)
  EXPECT_EQ(shape_of(ours::driver_api{}.cuCtxGetId), shape_of(decltype(&::cuCtxGetId){}));
}

TEST(CudaApi, AKernelNodeMatches) {
  using theirs = CUDA_KERNEL_NODE_PARAMS_v1;
  EXPECT_EQ(sizeof(ours::kernel_node), sizeof(theirs));
  EXPECT_EQ(offsetof(ours::kernel_node, groups), offsetof(theirs, gridDimX));
  EXPECT_EQ(offsetof(ours::kernel_node, group), offsetof(theirs, blockDimX));
  EXPECT_EQ(offsetof(ours::kernel_node, local_bytes), offsetof(theirs, sharedMemBytes));
  EXPECT_EQ(offsetof(ours::kernel_node, parameters), offsetof(theirs, kernelParams));
}

TEST(CudaApi, ConstantsMatch) {
  EXPECT_EQ(ours::success, CUDA_SUCCESS);
  EXPECT_EQ(ours::error_out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(ours::error_deinitialized, CUDA_ERROR_DEINITIALIZED);
  EXPECT_EQ(ours::error_illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(ours::error_misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS);
  EXPECT_EQ(ours::device_max_threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  EXPECT_EQ(ours::device_max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
  EXPECT_EQ(ours::device_max_block_y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y);
  EXPECT_EQ(ours::device_max_block_z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
  EXPECT_EQ(ours::device_max_shared_memory_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  EXPECT_EQ(ours::device_multiprocessor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(ours::device_capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(ours::device_capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(ours::function_max_threads_per_block, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  EXPECT_EQ(ours::error_no_device, CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(ours::error_context_is_destroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_EQ(ours::error_driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
  EXPECT_EQ(ours::errors_of_a_module,
            (std::array<int, 6>{CUDA_ERROR_INVALID_IMAGE, CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_INVALID_PTX,
                                CUDA_ERROR_JIT_COMPILER_NOT_FOUND, CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                                CUDA_ERROR_JIT_COMPILATION_DISABLED}));
  EXPECT_EQ(ours::device_max_threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  EXPECT_EQ(ours::function_local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  EXPECT_EQ(ours::limit_stack_size, CU_LIMIT_STACK_SIZE);
  EXPECT_EQ(ours::pointer_range_start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
  EXPECT_EQ(ours::event_disable_timing, CU_EVENT_DISABLE_TIMING);
  EXPECT_EQ(ours::host_alloc_device_map, CU_MEMHOSTALLOC_DEVICEMAP);
}

}  // namespace
