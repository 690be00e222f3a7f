#include "backends/opencl/opencl_backend.hpp"

#include <fmt/format.h>

#include <atomic>
#include <ferry/error.hpp>
#include <mutex>
#include <numeric>

#include "backends/opencl/status.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {
namespace {

struct releaser {
  void operator()(auto* object) const {
    if (!drivers_are_gone()) release(object);
  }
  static void release(cl_command_queue queue) { clReleaseCommandQueue(queue); }
  static void release(cl_context context) { clReleaseContext(context); }
  static void release(cl_event event) { clReleaseEvent(event); }
  static void release(cl_kernel kernel) { clReleaseKernel(kernel); }
  static void release(cl_mem memory) { clReleaseMemObject(memory); }
  static void release(cl_program program) { clReleaseProgram(program); }
};
template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, releaser>;

using owned_program = owned<cl_program>;

cl_mem as_buffer(memory_handle handle) { return static_cast<cl_mem>(handle); }

/// A queue that waits after some thousand launches. A driver holds memory for each queued launch, and need not ever
/// make the caller wait by itself.
class bounded_queue {
 public:
  explicit bounded_queue(cl_command_queue queue) : queue_(queue) {}

  cl_command_queue get() const { return queue_.get(); }

  cl_int launch(cl_kernel kernel, cl_uint rank, const std::size_t* offset, const std::size_t* items,
                const std::size_t* group) {
    constexpr unsigned most_launches = 4096;
    if (++launches_ > most_launches) finish();
    return clEnqueueNDRangeKernel(get(), kernel, rank, offset, items, group, 0, nullptr, nullptr);
  }

  void finish() {
    launches_ = 0;
    check(clFinish(get()), "clFinish");
  }

 private:
  owned<cl_command_queue> queue_;
  std::atomic<unsigned> launches_ = 0;
};

class opencl_kernel final : public kernel {
 public:
  opencl_kernel(cl_program built, const char* name, cl_device_id device, bounded_queue& queue)
      : kernel_(create("clCreateKernel", clCreateKernel, built, name)),
        device_(device),
        queue_(queue),
        largest_group_(
            property<std::size_t>(clGetKernelWorkGroupInfo, kernel_.get(), device, CL_KERNEL_WORK_GROUP_SIZE)) {}

  unsigned largest_group() const override { return largest_group_; }

  void launch(const launch_shape& shape, std::span<const memory_handle> buffers,
              std::span<const std::uint64_t> values) override {
    std::array<std::size_t, 3> items{};
    std::array<std::size_t, 3> group{};
    for (std::size_t k = 0; k < 3; ++k) {
      group[k] = shape.group[k];
      items[k] = shape.groups[k] * group[k];
    }
    const std::scoped_lock lock(mutex_);  // arguments are the kernel object's state
    cl_uint position = 0;
    for (const memory_handle& buffer : buffers) {
      check(clSetKernelArg(kernel_.get(), position++, sizeof(cl_mem), static_cast<const void*>(&buffer)),
            "clSetKernelArg");
    }
    check(clSetKernelArg(kernel_.get(), position, values.size_bytes(), values.data()), "clSetKernelArg");
    if (shape.local_bytes > 0) {
      check(clSetKernelArg(kernel_.get(), position + 1, shape.local_bytes, nullptr), "clSetKernelArg");
    }
    enqueue(3, nullptr, items.data(), group.data());
  }

  void launch_as_written(const plain_grid& range, std::span<const plain_argument> arguments) override {
    const std::scoped_lock lock(mutex_);
    cl_uint position = 0;
    for (const auto& [value, size] : arguments)
      check(clSetKernelArg(kernel_.get(), position++, size, value), "clSetKernelArg");
    const auto wanted = property<cl_ulong>(clGetKernelWorkGroupInfo, kernel_.get(), device_, CL_KERNEL_LOCAL_MEM_SIZE);
    const auto most = property<cl_ulong>(clGetDeviceInfo, device_, CL_DEVICE_LOCAL_MEM_SIZE);
    if (wanted > most) {
      throw argument_error(fmt::format(
          "a group asks for {} bytes of local memory, and the device allows {}; use smaller arrays", wanted, most));
    }
    enqueue(range.rank, range.offset.data(), range.items.data(), range.group[0] == 0 ? nullptr : range.group.data());
  }

 private:
  /// Callers exceed `largest_group_` only on a driver that understates it. If such a launch fails, the group really was
  /// too large.
  void enqueue(cl_uint rank, const std::size_t* offset, const std::size_t* items, const std::size_t* group) {
    const cl_int status = queue_.launch(kernel_.get(), rank, offset, items, group);
    if (group != nullptr && (status == CL_OUT_OF_RESOURCES || status == CL_INVALID_WORK_GROUP_SIZE)) {
      if (const auto size = std::reduce(group, group + rank, std::size_t{1}, std::multiplies());
          size > largest_group_) {
        throw argument_error(fmt::format(
            "a group asks for {} items of this body, and the device has registers for fewer; use groups of {}", size,
            largest_group_));
      }
    }
    check(status, "clEnqueueNDRangeKernel");
  }

  owned<cl_kernel> kernel_;
  cl_device_id device_;
  bounded_queue& queue_;
  unsigned largest_group_;
  std::mutex mutex_;
};

class opencl_program final : public program {
 public:
  opencl_program(owned_program built, cl_device_id device, bounded_queue& queue)
      : program_(std::move(built)), device_(device), queue_(queue) {}

  std::unique_ptr<kernel> find(const char* name) override {
    return std::make_unique<opencl_kernel>(program_.get(), name, device_, queue_);
  }

  std::string binary() override {
    std::string bytes(property<std::size_t>(clGetProgramInfo, program_.get(), CL_PROGRAM_BINARY_SIZES), '\0');
    char* start = bytes.data();
    check(clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start), nullptr),
          "clGetProgramInfo");
    return bytes;
  }

 private:
  owned_program program_;
  cl_device_id device_;
  bounded_queue& queue_;
};

/// A mapped CL_MEM_ALLOC_HOST_PTR buffer is OpenCL's way to ask for pinned memory.
class opencl_staging_slot final : public staging_slot {
 public:
  opencl_staging_slot(cl_context context, cl_command_queue queue, std::size_t bytes)
      : pinned_(create("clCreateBuffer", clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr)),
        data_(create("clEnqueueMapBuffer", clEnqueueMapBuffer, queue, pinned_.get(), CL_TRUE,
                     CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr)) {}

  std::byte* data() override { return static_cast<std::byte*>(data_); }

  void start_upload(queue_handle on, memory_handle to, std::size_t offset, std::size_t bytes) override {
    start(clEnqueueWriteBuffer, on, to, offset, bytes);
  }
  void start_download(queue_handle on, memory_handle from, std::size_t offset, std::size_t bytes) override {
    start(clEnqueueReadBuffer, on, from, offset, bytes);
  }

  void wait() override {
    const auto copied = std::move(copied_);
    cl_event event = copied.get();
    if (event != nullptr) check(clWaitForEvents(1, &event), "a staged copy");
  }

 private:
  void start(auto enqueue, queue_handle on, memory_handle memory, std::size_t offset, std::size_t bytes) {
    auto* queue = static_cast<cl_command_queue>(on);
    cl_event event = nullptr;
    check(enqueue(queue, as_buffer(memory), CL_FALSE, offset, bytes, data_, 0, nullptr, &event), "a staged copy");
    copied_.reset(event);
    check(clFlush(queue), "clFlush");
  }

  owned<cl_mem> pinned_;
  void* data_;
  owned<cl_event> copied_;
};

class opencl_backend final : public backend {
 public:
  explicit opencl_backend(cl_device_id device)
      : device_(device),
        context_(create("clCreateContext", clCreateContext, nullptr, 1, &device_, nullptr, nullptr)),
        queue_(create("clCreateCommandQueue", clCreateCommandQueue, context_.get(), device, 0)),
        has_own_memory_(!has_unified_memory(device)) {
    const auto floats = property<cl_device_fp_config>(clGetDeviceInfo, device, CL_DEVICE_SINGLE_FP_CONFIG);
    if ((floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) exact_flags_ = " -cl-fp32-correctly-rounded-divide-sqrt";
    if (has_extension(device, "cl_nv_device_attribute_query")) {
      constexpr cl_device_info capability_major_nv = 0x4000;
      constexpr cl_device_info capability_minor_nv = 0x4001;
      dialect_flags_ +=
          fmt::format(" -DFERRY_PTX_ARCH={}", 10 * property<cl_uint>(clGetDeviceInfo, device, capability_major_nv) +
                                                  property<cl_uint>(clGetDeviceInfo, device, capability_minor_nv));
    }
    // Oclgrind cannot interpret all that its own optimiser makes.
    if (text_property(clGetDeviceInfo, device, CL_DEVICE_VENDOR) == "Oclgrind") flags_ += " -cl-opt-disable";
  }

  memory_handle allocate(std::size_t bytes) override {
    owned<cl_mem> made(create("clCreateBuffer", clCreateBuffer, context_.get(), CL_MEM_READ_WRITE, bytes, nullptr));
    // A driver may look for room only at a buffer's first use, when it is too late to stream or to free others.
    constexpr std::size_t least_in_doubt = std::size_t{16} << 20;
    if (has_own_memory_ && bytes >= least_in_doubt) fill(made.get(), 1, 0);
    return made.release();
  }

  memory_handle wrap(void* host, std::size_t bytes, bool writable) override {
    const cl_mem_flags flags = CL_MEM_USE_HOST_PTR | (writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY);
    return create("clCreateBuffer", clCreateBuffer, context_.get(), flags, bytes, host);
  }

  void publish(memory_handle wrapped, std::size_t bytes) override {
    void* mapped = create("clEnqueueMapBuffer", clEnqueueMapBuffer, queue_.get(), as_buffer(wrapped), CL_FALSE,
                          CL_MAP_READ, 0, bytes, 0, nullptr, nullptr);
    check(clEnqueueUnmapMemObject(queue_.get(), as_buffer(wrapped), mapped, 0, nullptr, nullptr),
          "clEnqueueUnmapMemObject");
    finish();
  }

  void release(memory_handle memory) noexcept override { clReleaseMemObject(as_buffer(memory)); }

  /// OpenCL 1.2 promises no such memory. A device that shares the host's uses it in place, NVIDIA's has an extension,
  /// and for others, pinned memory is the likeliest.
  shared_word make_shared_word() override {
    struct alignas(4096) page {  // a driver may copy memory that is less aligned
      std::uint32_t word = 0;
    };
    if (!has_own_memory_) {
      auto made = std::make_unique<page>();
      memory_handle wrapped = wrap(made.get(), sizeof(page), false);
      return {&made.release()->word, wrapped};
    }
    cl_mem pinned = allocate_on_host(sizeof(page));
    return {static_cast<std::uint32_t*>(create("clEnqueueMapBuffer", clEnqueueMapBuffer, queue_.get(), pinned, CL_TRUE,
                                               CL_MAP_READ | CL_MAP_WRITE, 0, sizeof(page), 0, nullptr, nullptr)),
            pinned};
  }

  std::size_t size_of(memory_handle foreign, std::size_t /*wanted*/) override {
    if (property<cl_context>(clGetMemObjectInfo, as_buffer(foreign), CL_MEM_CONTEXT) != context_.get()) {
      throw argument_error("the cl_mem is of another context; create it in the CL_QUEUE_CONTEXT of native_queue()");
    }
    return property<std::size_t>(clGetMemObjectInfo, as_buffer(foreign), CL_MEM_SIZE);
  }

  void upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes) override {
    check(clEnqueueWriteBuffer(queue_.get(), as_buffer(to), CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }

  void queue_upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes) override {
    check(clEnqueueWriteBuffer(queue_.get(), as_buffer(to), CL_FALSE, offset, bytes, from, 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }

  void download(memory_handle from, std::size_t offset, void* to, std::size_t bytes) override {
    check(clEnqueueReadBuffer(queue_.get(), as_buffer(from), CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  }

  std::unique_ptr<staging_slot> make_staging_slot(std::size_t bytes) override {
    return std::make_unique<opencl_staging_slot>(context_.get(), queue_.get(), bytes);
  }

  void copy(memory_handle from, std::size_t from_offset, memory_handle to, std::size_t to_offset,
            std::size_t bytes) override {
    check(clEnqueueCopyBuffer(queue_.get(), as_buffer(from), as_buffer(to), from_offset, to_offset, bytes, 0, nullptr,
                              nullptr),
          "clEnqueueCopyBuffer");
  }

  void fill(memory_handle to, std::size_t words, std::uint32_t word) override {
    check(clEnqueueFillBuffer(queue_.get(), as_buffer(to), &word, sizeof word, 0, words * sizeof word, 0, nullptr,
                              nullptr),
          "clEnqueueFillBuffer");
  }

  std::string compiler_identity(const build_options& options) override {
    const auto text = [&](cl_device_info which) { return text_property(clGetDeviceInfo, device_, which); };
    return fmt::format("{}\n{}\n{}\n{}", text(CL_DEVICE_NAME), text(CL_DEVICE_VERSION), text(CL_DRIVER_VERSION),
                       flags(options));
  }

  std::unique_ptr<program> build(const std::string& source, const build_options& options) override {
    const char* text = source.c_str();
    owned_program built(
        create("clCreateProgramWithSource", clCreateProgramWithSource, context_.get(), 1, &text, nullptr));
    const cl_int status = clBuildProgram(built.get(), 1, &device_, flags(options).c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS) {
      throw build_error(fmt::format("the OpenCL compiler failed with status {}", status),
                        text_property(clGetProgramBuildInfo, built.get(), device_, CL_PROGRAM_BUILD_LOG));
    }
    return std::make_unique<opencl_program>(std::move(built), device_, queue_);
  }

  std::unique_ptr<program> load(const std::string& binary, const build_options& options) override {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    owned_program built(clCreateProgramWithBinary(context_.get(), 1, &device_, &size, &bytes, nullptr, nullptr));
    if (!built || clBuildProgram(built.get(), 1, &device_, flags(options).c_str(), nullptr, nullptr) != CL_SUCCESS) {
      return nullptr;
    }
    return std::make_unique<opencl_program>(std::move(built), device_, queue_);
  }

  void finish() override { queue_.finish(); }
  queue_handle native_queue() override { return queue_.get(); }
  queue_handle make_side_queue() override {
    return create("clCreateCommandQueue", clCreateCommandQueue, context_.get(), device_, 0);
  }

 private:
  /// Pinned memory that stays on the host. NVIDIA's driver needs its extension for that, since it moves a plain
  /// CL_MEM_ALLOC_HOST_PTR buffer to the device once a kernel uses it.
  cl_mem allocate_on_host(std::size_t bytes) {
    if (!has_extension(device_, "cl_nv_create_buffer"))
      return create("clCreateBuffer", clCreateBuffer, context_.get(), CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
    using creator = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
    constexpr cl_bitfield location_host = 1;
    void* entry = clGetExtensionFunctionAddressForPlatform(
        property<cl_platform_id>(clGetDeviceInfo, device_, CL_DEVICE_PLATFORM), "clCreateBufferNV");
    if (entry == nullptr) throw_status(CL_INVALID_OPERATION, "clCreateBufferNV");
    return create("clCreateBufferNV", reinterpret_cast<creator>(entry), context_.get(), CL_MEM_READ_WRITE,
                  location_host, bytes, nullptr);
  }

  std::string flags(const build_options& options) const {
    if (options.of_opencl_c) return flags_ + " " + *options.of_opencl_c;
    return flags_ + dialect_flags_ + (options.rounds_as_host ? exact_flags_ : "");
  }

  cl_device_id device_;
  owned<cl_context> context_;
  bounded_queue queue_;
  bool has_own_memory_;
  std::string flags_ = "-w";
  std::string dialect_flags_ = " -cl-std=CL1.2";
  std::string exact_flags_;
};

}  // namespace

std::unique_ptr<backend> open_opencl(cl_device_id device) { return std::make_unique<opencl_backend>(device); }

}  // namespace ferry::runtime
