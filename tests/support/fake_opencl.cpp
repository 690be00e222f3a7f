// Preloaded in front of the OpenCL loader, this makes the real device look like another. FAKE_OPENCL lists how:
// gpu, own-cores, llvmpipe, idle, no-fp64, small, few-registers, no-extensions, no-context, no-memory, late-memory,
// bad-build; full-disk, for the cache; eight-cores, for the process; and clock, for made-up times.

#include <CL/cl.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <numeric>

#include "support/real_opencl.hpp"

namespace {

bool fakes(const char* trait) {
  const char* traits = std::getenv("FAKE_OPENCL");
  return traits != nullptr && std::strstr(traits, trait) != nullptr;
}

// The limits of a small device.
constexpr std::size_t most_items = 32;
constexpr cl_ulong most_local_bytes = 4096;
constexpr std::size_t most_parameter_bytes = 256;
constexpr cl_ulong largest_buffer = 1 << 20;

/// With few registers, each kernel allows groups of this size only.
constexpr std::size_t most_items_of_a_kernel = 16;

/// On the made-up clock work takes no time, but for launches and for what the program declares.
std::atomic<std::int64_t> nanoseconds = 1'000'000'000;
constexpr std::int64_t time_of_a_reading = 100;
constexpr std::int64_t time_of_a_launch = 12'000;

/// Null until this library starts. A sanitizer's allocator reads the clock before then, and dlsym would allocate.
const auto real_clock = REAL(clock_gettime);

}  // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* now) {
  if (real_clock == nullptr) {
    long result = SYS_clock_gettime;  // Even `syscall` may be a wrapper that calls dlsym.
    __asm__ volatile("syscall" : "+a"(result) : "D"(clock), "S"(now) : "rcx", "r11", "memory");
    return static_cast<int>(result);
  }
  if (clock != CLOCK_MONOTONIC || gettid() != getpid() || !fakes("clock")) return real_clock(clock, now);
  const std::int64_t reading = nanoseconds += time_of_a_reading;
  *now = {reading / 1'000'000'000, reading % 1'000'000'000};
  return 0;
}

bool finds_no_room(cl_mem buffer) {
  if (!fakes("late-memory")) return false;
  std::size_t size = 0;
  REAL(clGetMemObjectInfo)(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  return size > (std::size_t{48} << 20);
}

/// The kernel has a file for a GPU.
extern "C" int access(const char* path, int mode) noexcept {
  return fakes("gpu") && std::strcmp(path, "/dev/dri") == 0 ? 0 : faccessat(AT_FDCWD, path, mode, 0);
}

/// How a program says what its own work takes on the made-up clock.
extern "C" void fake_time_passes(std::int64_t spent) { nanoseconds += spent; }

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* size_out) {
  const cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, size_out);
  if (value == nullptr) return status;
  if (name == CL_DEVICE_TYPE && fakes("gpu"))
    *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU | (fakes("own-cores") ? 0 : CL_DEVICE_TYPE_CPU);
  if (name == CL_DEVICE_DOUBLE_FP_CONFIG && fakes("no-fp64")) *static_cast<cl_device_fp_config*>(value) = 0;
  if (name == CL_DEVICE_EXTENSIONS && fakes("no-extensions")) std::memset(value, 0, size);
  if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && fakes("late-memory")) *static_cast<cl_bool*>(value) = CL_FALSE;
  if (name == CL_DEVICE_NAME && fakes("llvmpipe")) std::snprintf(static_cast<char*>(value), size, "llvmpipe");
  if (!fakes("small")) return status;
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) *static_cast<std::size_t*>(value) = most_items;
  if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES) std::fill_n(static_cast<std::size_t*>(value), 3, most_items);
  if (name == CL_DEVICE_LOCAL_MEM_SIZE) *static_cast<cl_ulong*>(value) = most_local_bytes;
  if (name == CL_DEVICE_MAX_PARAMETER_SIZE) *static_cast<std::size_t*>(value) = most_parameter_bytes;
  if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) *static_cast<cl_ulong*>(value) = largest_buffer;
  if (name == CL_DEVICE_HOST_UNIFIED_MEMORY) *static_cast<cl_bool*>(value) = CL_FALSE;
  return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void* value, size_t* size_out) {
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, size_out);
  if (name == CL_KERNEL_WORK_GROUP_SIZE && fakes("few-registers"))
    *static_cast<std::size_t*>(value) = most_items_of_a_kernel;
  return status;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
  *status = fakes("no-context") ? CL_DEVICE_NOT_AVAILABLE : injected_failure();
  return *status != CL_SUCCESS ? nullptr : REAL(clCreateContext)(properties, count, devices, notify, data, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  *status = injected_failure();
  if (size >= 4096 && fakes("no-memory")) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (size > largest_buffer && fakes("small")) *status = CL_INVALID_BUFFER_SIZE;
  return *status != CL_SUCCESS ? nullptr : counted(REAL(clCreateBuffer)(context, flags, size, host, status));
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                                     cl_int* status) {
  const char* broken = "#error the fake compiler objects\n";
  *status = injected_failure();
  if (*status != CL_SUCCESS) return nullptr;
  return counted(
      REAL(clCreateProgramWithSource)(context, count, fakes("bad-build") ? &broken : texts, lengths, status));
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* list,
                              cl_event* event) {
  if (fakes("small")) {
    cl_ulong local_bytes = 0;
    REAL(clGetKernelWorkGroupInfo)(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes,
                                   nullptr);
    if (local_bytes > most_local_bytes) return CL_OUT_OF_RESOURCES;
    if (group != nullptr && std::reduce(group, group + rank, std::size_t{1}, std::multiplies()) > most_items)
      return CL_INVALID_WORK_GROUP_SIZE;
  }
  if (fakes("few-registers") && group != nullptr &&
      std::reduce(group, group + rank, std::size_t{1}, std::multiplies()) > most_items_of_a_kernel)
    return CL_INVALID_WORK_GROUP_SIZE;
  if (fakes("idle")) return CL_SUCCESS;
  nanoseconds += time_of_a_launch;
  const cl_int status = injected_failure();
  return status != CL_SUCCESS
             ? status
             : REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, items, group, waits, list, event);
}

extern "C" int sched_getaffinity(pid_t process, size_t size, cpu_set_t* allowed) {
  const int status = REAL(sched_getaffinity)(process, size, allowed);
  for (int core = 0; core < 8 && fakes("eight-cores"); ++core) CPU_SET_S(core, size, allowed);
  return status;
}

/// The file that the cache is about to write takes no bytes.
extern "C" int mkstemp(char* name) {
  const int file = REAL(mkstemp)(name);
  if (file >= 0 && fakes("full-disk") && std::strstr(name, ".kernel.") != nullptr)
    dup2(open("/dev/full", O_WRONLY), file);
  return file;
}
