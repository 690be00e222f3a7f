// A stand-in for libcuda.so.1, whose memory is the host's and whose work is done at once. Any call can be made to fail.
// FAKE_CUDA_GPUS lists each GPU's compute capability, as in "90 52", and FAKE_CUDA_VERSION is the driver's, as in
// 12040. FAKE_CUDA lists traits: idle, which takes real machine code and runs nothing; bad-module; and large-stacks.

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "backends/cuda/driver_api.hpp"
#include "support/cuda/host_kernels.hpp"

namespace {

using namespace ferry::runtime::cuda;

constexpr result invalid_value = 1;
constexpr result not_supported = 801;

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

bool fakes(const char* trait) { return setting("FAKE_CUDA", "").find(trait) != std::string::npos; }

std::vector<int> capabilities() {
  std::istringstream listed(setting("FAKE_CUDA_GPUS", "90"));
  return {std::istream_iterator<int>(listed), {}};
}

struct mapping {
  std::size_t size;
  address range;
};

struct function {
  const std::string* text;
  std::string name;
};

struct driver_state {
  std::mutex mutex;
  std::map<address, mapping> mappings;
  std::set<handle> unawaited_events;
  long modules = 0;
  long calls_left = -1;
  result failure = success;
  bool stays_lost = false;
  bool is_active = true;
  unsigned long long context_id = 1;
  std::size_t stack_bytes = 1024;
};
driver_state& state = *new driver_state;
thread_local handle current_context = nullptr;

constexpr int large_stack = 1 << 16;
int local_bytes() { return fakes("large-stacks") ? large_stack : 0; }

/// For a call that uses what Ferry made in the context. After a reset a real driver may crash, and this one does.
result in_context(const auto& work) {
  const std::scoped_lock lock(state.mutex);
  if (current_context == nullptr || state.context_id != 1) std::abort();
  const long left = state.calls_left--;
  if (state.failure != success && (left == 0 || (left < 0 && state.stays_lost))) return state.failure;
  work();
  return success;
}

/// Ferry can do nothing if one of these fails.
result freeing(const auto& work) {
  const std::scoped_lock lock(state.mutex);
  if (state.context_id != 1) std::abort();
  work();
  return success;
}

const std::pair<const address, mapping>* mapping_at(address inside) {
  const auto after = state.mappings.upper_bound(inside);
  if (after == state.mappings.begin()) return nullptr;
  const auto& found = *std::prev(after);
  return inside < found.first + found.second.size ? &found : nullptr;
}

void* pointer(address place) { return std::bit_cast<void*>(place); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

/// As in libfake_opencl.
bool fake_fail_after(long calls, result status, bool is_lost) {
  const std::scoped_lock lock(state.mutex);
  state.failure = status;
  state.stays_lost = is_lost;
  return std::exchange(state.calls_left, calls) < 0;
}
long fake_live_objects() { return state.modules + std::ssize(state.mappings); }
long fake_live_events() { return std::ssize(state.unawaited_events); }

/// As cuMemMap does, into a reserved range that starts at `range`.
void fake_map(void* range, void* start, std::size_t size) {
  state.mappings[std::bit_cast<address>(start)] = {size, std::bit_cast<address>(range)};
}
/// As cudaDeviceReset does, and perhaps a later call of CUDA's runtime.
void fake_reset(bool starts_again) {
  freeing([&] { ++state.context_id, state.is_active = starts_again; });
}
std::size_t fake_stack_bytes() { return state.stack_bytes; }

/// NVRTC 13 opens the driver and asks for this.
result cuGetExportTable(const void**, const void*) { return not_supported; }

/// With no spare core Ferry builds nothing ahead, so the order of its calls does not depend on timing.
result cuInit(unsigned) {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  return capabilities().empty() ? error_no_device : success;
}
result cuGetErrorString(result, const char** text) { return *text = "the stand-in objects", success; }
result cuDriverGetVersion(int* version) { return *version = std::stoi(setting("FAKE_CUDA_VERSION", "13000")), success; }
result cuDeviceGetCount(int* count) { return *count = static_cast<int>(capabilities().size()), success; }
result cuDeviceGet(int* device, int ordinal) { return *device = ordinal, success; }
result cuDeviceTotalMem_v2(std::size_t* bytes, int) { return *bytes = std::size_t{1} << 30, success; }
result cuDeviceGetName(char* name, int size, int device) {
  return std::snprintf(name, size, "Stand-in %d", capabilities()[device]), success;
}
result cuDeviceGetAttribute(int* value, int which, int device) {
  const std::map<int, int> values{{device_max_threads_per_block, 1024},
                                  {device_max_block_x, 1024},
                                  {device_max_block_y, 1024},
                                  {device_max_block_z, 64},
                                  {device_max_shared_memory_per_block, 49152},
                                  {device_multiprocessor_count, 2},
                                  {device_max_threads_per_multiprocessor, 2048},
                                  {device_capability_major, capabilities()[device] / 10},
                                  {device_capability_minor, capabilities()[device] % 10}};
  return *value = values.at(which), success;
}

result cuDevicePrimaryCtxRetain(handle* context, int) { return *context = &state, success; }
result cuDevicePrimaryCtxGetState(int, unsigned*, int* is_active) { return *is_active = state.is_active, success; }
result cuCtxGetId(handle, unsigned long long* id) {
  return state.is_active ? (*id = state.context_id, success) : error_context_is_destroyed;
}
result cuCtxGetCurrent(handle* context) { return *context = current_context, success; }
result cuCtxSetCurrent(handle context) { return current_context = context, success; }
result cuCtxGetLimit(std::size_t* size, int) {
  return in_context([&] { *size = state.stack_bytes; });
}
result cuCtxSetLimit(int, std::size_t size) {
  return in_context([&] { state.stack_bytes = size; });
}

result cuStreamCreate(handle* stream, unsigned) {
  return in_context([&] { *stream = &state; });
}
result cuStreamSynchronize(handle) {
  return in_context([] {});
}
result cuEventCreate(handle* event, unsigned) {
  return in_context([&] { *event = new char; });
}
result cuEventRecord(handle event, handle) {
  return in_context([&] { state.unawaited_events.insert(event); });
}
result cuEventSynchronize(handle event) {
  freeing([&] { state.unawaited_events.erase(event); });
  return in_context([] {});
}

result cuMemAlloc_v2(address* memory, std::size_t bytes) {
  return in_context([&] {
    *memory = std::bit_cast<address>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
    state.mappings[*memory] = {bytes, *memory};
  });
}
result cuMemFree_v2(address memory) {
  return freeing([&] { state.mappings.erase(memory), std::free(pointer(memory)); });
}
result cuMemGetAddressRange_v2(address* base, std::size_t* size, address inside) {
  const auto* found = mapping_at(inside);
  return found == nullptr ? invalid_value : (*base = found->first, *size = found->second.size, success);
}
result cuPointerGetAttribute(void* value, int which, address inside) {
  const auto* found = mapping_at(inside);
  if (found == nullptr || which != pointer_range_start) return invalid_value;
  return *static_cast<address*>(value) = found->second.range, success;
}
result cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return in_context([&] { *memory = std::calloc(bytes, 1); });
}
result cuMemHostGetDevicePointer_v2(address* on_device, void* on_host, unsigned) {
  return in_context([&] { *on_device = std::bit_cast<address>(on_host); });
}
result cuMemHostRegister_v2(void*, std::size_t, unsigned) {
  return in_context([] {});
}

result cuMemcpyHtoDAsync_v2(address to, const void* from, std::size_t bytes, handle) {
  return in_context([&] { std::memcpy(pointer(to), from, bytes); });
}
result cuMemcpyDtoHAsync_v2(void* to, address from, std::size_t bytes, handle) {
  return in_context([&] { std::memcpy(to, pointer(from), bytes); });
}
result cuMemcpyDtoDAsync_v2(address to, address from, std::size_t bytes, handle) {
  return in_context([&] { std::memmove(pointer(to), pointer(from), bytes); });
}
result cuMemsetD32Async(address to, unsigned word, std::size_t words, handle) {
  return in_context([&] { std::fill_n(static_cast<unsigned*>(pointer(to)), words, word); });
}

// A module is compiled at its first launch, which an idle driver never needs.
result cuModuleLoadData(handle* module, const void* image) {
  if (fakes("bad-module")) return errors_of_a_module[1];
  return in_context([&] { *module = new std::string(static_cast<const char*>(image)), ++state.modules; });
}
result cuModuleUnload(handle module) {
  return freeing([&] { delete static_cast<std::string*>(module), --state.modules; });
}
result cuModuleGetFunction(handle* found, handle module, const char* name) {
  return in_context([&] { *found = new function{static_cast<std::string*>(module), name}; });
}
result cuFuncGetAttribute(int* value, int which, handle) {
  return in_context([&] { *value = which == function_local_bytes ? local_bytes() : 1024; });
}
result cuLaunchKernel(handle kernel, unsigned across, unsigned down, unsigned deep, unsigned x, unsigned y, unsigned z,
                      unsigned, handle, void** parameters, void**) {
  return in_context([&] {
    state.stack_bytes = std::max<std::size_t>(state.stack_bytes, local_bytes());
    if (fakes("idle")) return;
    const auto& [text, name] = *static_cast<function*>(kernel);
    if (name == "post") {  // The mailbox's kernel is PTX, and copies a byte for each thread.
      const auto operand = [&](int k) { return static_cast<char*>(pointer(*static_cast<address*>(parameters[k]))); };
      std::copy_n(operand(0), x, operand(1));
      return;
    }
    void* library = fake_cuda::build_for_host(*text);
    if (library == nullptr) std::abort();  // the compiler has said why
    fake_cuda::run_kernel(library, dlsym(library, name.c_str()), {across, down, deep}, {x, y, z}, parameters);
  });
}

// Without graphs Ferry launches each kernel by itself. The replayer has unit tests of its own.
result cuGraphCreate(handle*, unsigned) { return not_supported; }
result cuGraphAddKernelNode(handle*, handle, const handle*, std::size_t, const kernel_node*) { return not_supported; }
result cuGraphInstantiateWithFlags(handle*, handle, unsigned long long) { return not_supported; }
result cuGraphDestroy(handle) { return not_supported; }
result cuGraphLaunch(handle, handle) { return not_supported; }
result cuGraphExecDestroy(handle) { return not_supported; }
}
// NOLINTEND(readability-identifier-naming)
