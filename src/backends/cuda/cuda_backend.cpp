#include "backends/cuda/cuda_backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ferry/error.hpp>
#include <mutex>

#include "backends/cuda/driver_api.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "backends/cuda/stack_reserve.hpp"
#include "backends/cuda/stream.hpp"
#include "support/after_first_write.hpp"
#include "support/os/pages.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {
namespace cuda {
namespace {

address address_of(memory_handle memory, std::size_t offset = 0) { return std::bit_cast<address>(memory) + offset; }

int attribute(int device, int which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "reading a device attribute");
  return value;
}

int capability_of(int device) {
  return 10 * attribute(device, device_capability_major) + attribute(device, device_capability_minor);
}

version driver_version() {
  version found{};
  check(driver().cuDriverGetVersion(&found.number), "reading the driver's version");
  return found;
}

class cuda_kernel final : public kernel {
 public:
  cuda_kernel(stream& on, stack_reserve& stacks, handle module, const char* name) : stream_(on) {
    const entered api(on.context());
    check(api->cuModuleGetFunction(&function_, module, name), "finding a kernel");
    check(api->cuFuncGetAttribute(&largest_group_, function_max_threads_per_block, function_), "finding a kernel");
    int local_bytes = 0;
    check(api->cuFuncGetAttribute(&local_bytes, function_local_bytes, function_), "finding a kernel");
    if (stacks.is_large(local_bytes)) grown_stacks_ = &stacks;
  }

  unsigned largest_group() const override { return largest_group_; }

  void launch(const launch_shape& shape, std::span<const memory_handle> buffers,
              std::span<const std::uint64_t> values) override {
    if (grown_stacks_ != nullptr) {
      const entered context(stream_.context());
      grown_stacks_->expect_growth();
    }
    stream_.launch({function_, shape, buffers, values});
  }

 private:
  stream& stream_;
  stack_reserve* grown_stacks_ = nullptr;
  handle function_ = nullptr;
  int largest_group_ = 0;
};

class cuda_program final : public program {
 public:
  cuda_program(stream& on, stack_reserve& stacks, handle module, std::string binary)
      : stream_(on), stacks_(stacks), module_(module), binary_(std::move(binary)) {}
  cuda_program(const cuda_program&) = delete;
  cuda_program& operator=(const cuda_program&) = delete;
  ~cuda_program() override {
    if (drivers_are_gone() || stream_.was_reset()) return;
    stream_.forget_graphs();
    stream_.synchronize();  // a failure stays for the next call
    entered(stream_.context())->cuModuleUnload(module_);
  }

  std::unique_ptr<kernel> find(const char* name) override {
    return std::make_unique<cuda_kernel>(stream_, stacks_, module_, name);
  }
  std::string binary() override { return std::move(binary_); }

 private:
  stream& stream_;
  stack_reserve& stacks_;
  handle module_;
  std::string binary_;
};

/// It lasts as long as the process, so it frees nothing.
class cuda_staging_slot final : public staging_slot {
 public:
  cuda_staging_slot(handle context, std::size_t bytes) : context_(context) {
    const entered api(context);
    // The driver's own allocation is four times slower, but not every system lets it pin other memory.
    data_ = map_for_pinning(bytes);
    if (data_ == nullptr || api->cuMemHostRegister_v2(data_, bytes, 0) != success)
      check(api->cuMemHostAlloc(&data_, bytes, 0), "pinning host memory");
    check(api->cuEventCreate(&copied_, event_disable_timing), "creating an event");
  }

  std::byte* data() override { return static_cast<std::byte*>(data_); }

  void start_upload(queue_handle on, memory_handle to, std::size_t offset, std::size_t bytes) override {
    const entered api(context_);
    check(api->cuMemcpyHtoDAsync_v2(address_of(to, offset), data_, bytes, on), "uploading");
    check(api->cuEventRecord(copied_, on), "uploading");
  }

  void start_download(queue_handle on, memory_handle from, std::size_t offset, std::size_t bytes) override {
    const entered api(context_);
    check(api->cuMemcpyDtoHAsync_v2(data_, address_of(from, offset), bytes, on), "downloading");
    check(api->cuEventRecord(copied_, on), "downloading");
  }

  void wait() override { check(entered(context_)->cuEventSynchronize(copied_), "waiting for a copy"); }

 private:
  handle context_;
  void* data_ = nullptr;
  handle copied_ = nullptr;
};

/// Brings a few bytes to the host with a kernel that writes them there. A copy engine takes some microseconds more to
/// start, which each reduction would wait for. It lasts as long as the process.
class mailbox {
 public:
  explicit mailbox(stream& on) : stream_(on) {}

  /// False, with nothing done, if the driver is to copy them.
  bool fetch(address from, void* to, std::size_t bytes, backend& waiter) {
    // Only a program that comes back often gains the time that the driver takes to compile the kernel.
    constexpr std::uint64_t calls_before_opening = 32;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || bytes == 0 || bytes > most_bytes) return false;
    if (++calls_ == calls_before_opening) open();
    if (function_ == nullptr) return false;
    std::array<void*, 2> parameters{&from, &on_device_};
    check(entered(stream_.context())
              ->cuLaunchKernel(function_, 1, 1, 1, bytes, 1, 1, 0, stream_.flushed(), parameters.data(), nullptr),
          "downloading");
    waiter.finish();
    std::memcpy(to, on_host_, bytes);
    return true;
  }

 private:
  static constexpr std::size_t most_bytes = 64;

  /// After a failure it stays shut.
  void open() {
    constexpr const char* copy_a_byte_each = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry post(.param .u64 source, .param .u64 destination) {
  .reg .u32 item, value;
  .reg .u64 offset, from, to;
  mov.u32 item, %tid.x;
  cvt.u64.u32 offset, item;
  ld.param.u64 from, [source];
  ld.param.u64 to, [destination];
  add.u64 from, from, offset;
  add.u64 to, to, offset;
  ld.global.u8 value, [from];
  st.global.u8 [to], value;
  ret;
})";
    const entered api(stream_.context());
    handle module = nullptr;
    if (api->cuModuleLoadData(&module, copy_a_byte_each) != success ||
        api->cuMemHostAlloc(&on_host_, most_bytes, host_alloc_device_map) != success ||
        api->cuMemHostGetDevicePointer_v2(&on_device_, on_host_, 0) != success ||
        api->cuModuleGetFunction(&function_, module, "post") != success)
      function_ = nullptr;
  }

  stream& stream_;
  std::mutex mutex_;
  std::uint64_t calls_ = 0;
  handle function_ = nullptr;
  void* on_host_ = nullptr;
  address on_device_ = 0;
};

class cuda_backend final : public backend {
 public:
  cuda_backend(int device, const nvrtc& compiler, std::size_t memory)
      : compiler_(compiler),
        capability_(capability_of(device)),
        stream_(device),
        stacks_(static_cast<std::size_t>(attribute(device, device_multiprocessor_count)) *
                    attribute(device, device_max_threads_per_multiprocessor),
                memory) {}

  memory_handle allocate(std::size_t bytes) override {
    const entered api(stream_.context());
    address memory = 0;
    result status = api->cuMemAlloc_v2(&memory, bytes);
    if (status == error_out_of_memory && stacks_.has_grown()) {
      shrink_stacks();
      status = api->cuMemAlloc_v2(&memory, bytes);
    }
    check(status, "allocating");
    return std::bit_cast<memory_handle>(memory);
  }

  memory_handle wrap(void* /*host*/, std::size_t /*bytes*/, bool /*writable*/) override { throw_not_shared(); }
  void publish(memory_handle /*wrapped*/, std::size_t /*bytes*/) override { throw_not_shared(); }

  void release(memory_handle memory) noexcept override {
    if (stream_.synchronize() == error_context_is_destroyed) return;  // the address may be another's by now
    entered(stream_.context())->cuMemFree_v2(address_of(memory));
  }

  shared_word make_shared_word() override {
    const entered api(stream_.context());
    void* on_host = nullptr;
    address on_device = 0;
    check(api->cuMemHostAlloc(&on_host, sizeof(std::uint32_t), host_alloc_device_map), "pinning host memory");
    check(api->cuMemHostGetDevicePointer_v2(&on_device, on_host, 0), "mapping host memory");
    return {static_cast<std::uint32_t*>(on_host), std::bit_cast<memory_handle>(on_device)};
  }

  /// One reserved range may hold many mappings side by side, as PyTorch's expandable segments do.
  std::size_t size_of(memory_handle foreign, std::size_t wanted) override {
    const entered api(stream_.context());
    const auto range_of = [&](address inside) {
      address start = 0;
      return api->cuPointerGetAttribute(&start, pointer_range_start, inside) == success ? start : inside;
    };
    const address first = address_of(foreign);
    address end = first;
    do {
      address base = 0;
      std::size_t size = 0;
      if (api->cuMemGetAddressRange_v2(&base, &size, end) != success || base + size <= end) break;
      end = base + size;
    } while (end - first < wanted && range_of(end) == range_of(first));
    if (end == first)
      throw argument_error("the address is not in CUDA device memory; pass one from cudaMalloc or cuMemAlloc");
    return end - first;
  }

  void queue_upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes) override {
    check(entered(stream_.context())->cuMemcpyHtoDAsync_v2(address_of(to, offset), from, bytes, stream_.flushed()),
          "uploading");
  }

  void upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes) override {
    queue_upload(to, offset, from, bytes);
    finish();
  }

  void download(memory_handle from, std::size_t offset, void* to, std::size_t bytes) override {
    if (mailbox_.fetch(address_of(from, offset), to, bytes, *this)) return;
    check(entered(stream_.context())->cuMemcpyDtoHAsync_v2(to, address_of(from, offset), bytes, stream_.flushed()),
          "downloading");
    finish();
  }

  std::unique_ptr<staging_slot> make_staging_slot(std::size_t bytes) override {
    return std::make_unique<cuda_staging_slot>(stream_.context(), bytes);
  }

  void copy(memory_handle from, std::size_t from_offset, memory_handle to, std::size_t to_offset,
            std::size_t bytes) override {
    check(
        entered(stream_.context())
            ->cuMemcpyDtoDAsync_v2(address_of(to, to_offset), address_of(from, from_offset), bytes, stream_.flushed()),
        "copying");
  }

  void fill(memory_handle to, std::size_t words, std::uint32_t word) override {
    check(entered(stream_.context())->cuMemsetD32Async(address_of(to), word, words, stream_.flushed()), "filling");
  }

  std::string compiler_identity(const build_options& options) override {
    return fmt::format("{}\nsm_{}\ndriver {}\nexact {}", compiler_.identity(), capability_, driver_version().number,
                       options.rounds_as_host);
  }

  std::unique_ptr<program> build(const std::string& source, const build_options& options) override {
    std::string binary = compiler_.compile(source, capability_, options);
    handle module = nullptr;
    check(entered(stream_.context())->cuModuleLoadData(&module, binary.c_str()), "loading a kernel");
    return std::make_unique<cuda_program>(stream_, stacks_, module, std::move(binary));
  }

  std::unique_ptr<program> load(const std::string& binary, const build_options& /*options*/) override {
    handle module = nullptr;
    if (entered(stream_.context())->cuModuleLoadData(&module, binary.c_str()) != success) return nullptr;
    return std::make_unique<cuda_program>(stream_, stacks_, module, std::string());
  }

  void finish() override {
    const result status = stream_.synchronize();
    // If another driver was opened first, CUDA shuts down before the last wait at exit. The first has left it no work.
    // Nor is any left after a reset, with which many programs end.
    if (status == error_deinitialized || status == error_context_is_destroyed) return;
    after_first_write([&] { check(status, "running queued work"); });
    if (stacks_.is_due()) shrink_stacks();
  }
  queue_handle native_queue() override { return stream_.flushed(); }
  void share_queue() override { stream_.stop_replaying(); }

  queue_handle make_side_queue() override {
    handle side = nullptr;
    check(entered(stream_.context())->cuStreamCreate(&side, 0), "creating a stream");
    return side;
  }

  void with_context(const std::function<void()>& work) override {
    stream_.flushed();
    const entered context(stream_.context());
    work();
  }

 private:
  [[noreturn]] static void throw_not_shared() {
    throw std::logic_error("a CUDA device does not share the host's memory");
  }

  /// A graph may count on the stacks that it was made with.
  void shrink_stacks() {
    stream_.forget_graphs();
    const entered context(stream_.context());
    stacks_.shrink();
  }

  const nvrtc& compiler_;
  int capability_;
  stream stream_;
  stack_reserve stacks_;
  mailbox mailbox_{stream_};
};

found_device find_device(int ordinal) {
  int device = 0;
  std::array<char, 256> name{};
  std::size_t memory = 0;
  check(driver().cuDeviceGet(&device, ordinal), "listing devices");
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device), "listing devices");
  check(driver().cuDeviceTotalMem_v2(&memory, device), "listing devices");
  const auto limit = [&](int which) { return static_cast<unsigned>(attribute(device, which)); };
  found_device found{
      {.speaks = language::cuda,
       .name = name.data(),
       .vendor = "NVIDIA",
       .memory = memory,
       .largest_allocation = memory,
       .is_gpu = true,
       .features = cuda_capabilities,
       .compute_units = limit(device_multiprocessor_count),
       .largest_group = limit(device_max_threads_per_block),
       .largest_sides = {limit(device_max_block_x), limit(device_max_block_y), limit(device_max_block_z)},
       .local_memory = limit(device_max_shared_memory_per_block),
       .most_parameter_bytes = stream::most_parameter_bytes}};
  try {
    const nvrtc& compiler = nvrtc::serving(capability_of(device), driver_version());
    found.info.compiler = compiler.path();
    found.info.cuda_release = newest_release_for(capability_of(device), driver_version());
    found.open = [device, &compiler, memory] { return std::make_unique<cuda_backend>(device, compiler, memory); };
  } catch (const device_error& unserved) {
    found.problem = unserved.what();
  }
  return found;
}

}  // namespace
}  // namespace cuda

discovery discover_cuda() {
  discovery found;
  try {
    int count = 0;
    if (const cuda::result status = cuda::driver().cuInit(0); status != cuda::error_no_device) {
      cuda::check(status, "starting the driver");
      cuda::check(cuda::driver().cuDeviceGetCount(&count), "listing devices");
    }
    for (int ordinal = 0; ordinal < count; ++ordinal) found.devices.push_back(cuda::find_device(ordinal));
    if (count == 0) found.advice = "the driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
  } catch (const error& missing) {
    found.advice = missing.what();
  }
  return found;
}

}  // namespace ferry::runtime
