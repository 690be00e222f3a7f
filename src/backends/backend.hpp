#pragma once

// What the runtime asks of a driver: CUDA, OpenCL or the host.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace ferry::runtime {

/// A CUdeviceptr or a cl_mem.
using memory_handle = void*;
/// A CUstream or a cl_command_queue.
using queue_handle = void*;

enum class language : std::uint8_t { host, opencl, cuda };

/// What a device promises beyond OpenCL 1.2. Every kernel also has a form that needs none of it.
struct capabilities {
  bool compiles_ptx = false;               ///< Its compiler takes NVIDIA's inline assembly.
  bool has_shuffles = false;               ///< The 32 items of a warp can vote, and read each other's registers.
  bool has_clock = false;                  ///< A kernel can read the time.
  bool has_forward_progress = false;       ///< A group may wait for one that began before it.
  bool barriers_skip_ended_items = false;  ///< So an item that gives up may simply return.
  bool runs_largest_groups = false;        ///< A group may have any allowed size, whatever registers the kernel needs.
  bool understates_groups = false;         ///< A kernel may run larger groups than the driver says; a launch tells.
  bool builds_in_parallel = false;         ///< One thread's build does not make another's wait.
};

/// Those of NVIDIA's GPUs, under CUDA and under OpenCL.
inline constexpr capabilities nvidia_capabilities{.compiles_ptx = true,
                                                  .has_shuffles = true,
                                                  .has_clock = true,
                                                  .has_forward_progress = true,
                                                  .barriers_skip_ended_items = true,
                                                  .runs_largest_groups = true};

inline constexpr capabilities cuda_capabilities = [] {
  capabilities features = nvidia_capabilities;
  features.builds_in_parallel = true;  // NVRTC does, but NVIDIA's OpenCL builds one program at a time.
  return features;
}();

struct device_info {
  language speaks = language::host;
  std::string name;
  std::string vendor;
  std::uint64_t memory = 0;
  std::uint64_t largest_allocation = 0;
  bool has_fp64 = true;
  bool has_wide_atomics = true;  ///< of 64 bits
  bool is_gpu = false;
  bool runs_on_host_cores = false;  ///< It is the host's CPU, under an OpenCL driver.
  bool shares_host_memory = false;  ///< Kernels can work on the host's data in place, with no copy.
  bool sees_host_writes = false;    ///< A running kernel sees what the host writes to wrapped memory.
  capabilities features;
  unsigned compute_units = 1;
  unsigned largest_group = 1;
  std::array<std::size_t, 3> largest_sides{1, 1, 1};  ///< of a group
  std::uint64_t local_memory = 0;
  std::size_t most_parameter_bytes = 0;
  std::vector<std::string> macros;  ///< that an OpenCL device's compiler defines, as NAME=VALUE
  std::string compiler;             ///< The file of a CUDA device's NVRTC.
  int cuda_release = 0;             ///< The newest whose libraries suit a CUDA device and its driver.
};

struct launch_shape {
  std::array<std::uint64_t, 3> groups{1, 1, 1};
  std::array<unsigned, 3> group{1, 1, 1};
  std::size_t local_bytes = 0;  ///< nonzero only for a kernel with FERRY_LOCAL_PARAMETER
};

struct build_options {
  bool rounds_as_host = true;                       ///< Floats divide and take roots exactly. Only for the dialect.
  std::optional<std::string> of_opencl_c;           ///< The user's flags, if the source is their own OpenCL C.
  const std::atomic<bool>* is_cancelled = nullptr;  ///< once it is set, a build may stop and throw
};

/// An argument of a user's OpenCL C kernel, as clSetKernelArg takes it. `value` is null for local memory.
struct plain_argument {
  const void* value;
  std::size_t size;
};

/// The range of such a kernel, as clEnqueueNDRangeKernel takes it. A group of zeros is left to the driver.
struct plain_grid {
  unsigned rank;
  std::array<std::size_t, 3> items, group, offset;
};

class kernel {
 public:
  virtual ~kernel() = default;
  virtual unsigned largest_group() const = 0;
  /// Queues the kernel. Its parameters are the buffers, then the values as one struct.
  virtual void launch(const launch_shape& shape, std::span<const memory_handle> buffers,
                      std::span<const std::uint64_t> values) = 0;
  /// Queues a kernel of the user's OpenCL C. Throws argument_error if it needs more local memory than there is.
  virtual void launch_as_written(const plain_grid& /*range*/, std::span<const plain_argument> /*arguments*/) {
    throw std::logic_error("only OpenCL runs OpenCL C");
  }
};

class program {
 public:
  virtual ~program() = default;
  virtual std::unique_ptr<kernel> find(const char* name) = 0;
  /// What backend::load takes. Empty if the driver gives none.
  virtual std::string binary() = 0;
};

/// Pinned host memory that the device can copy at full speed. Its copies go on the given queue.
class staging_slot {
 public:
  virtual ~staging_slot() = default;
  virtual std::byte* data() = 0;
  virtual void start_upload(queue_handle on, memory_handle to, std::size_t offset, std::size_t bytes) = 0;
  virtual void start_download(queue_handle on, memory_handle from, std::size_t offset, std::size_t bytes) = 0;
  virtual void wait() = 0;
};

/// A word that a running kernel sees the host write. It lasts as long as the process.
struct shared_word {
  std::uint32_t* on_host = nullptr;  ///< null if the device has no such memory
  memory_handle on_device = nullptr;
};

/// One open device, with one in-order queue. Every method is thread-safe and throws only Ferry's errors.
class backend {
 public:
  virtual ~backend() = default;

  virtual memory_handle allocate(std::size_t bytes) = 0;
  /// Makes a buffer of the host's memory, with no copy. The device must share that memory.
  virtual memory_handle wrap(void* host, std::size_t bytes, bool writable) = 0;
  /// Waits until the host can see what kernels wrote to wrapped memory.
  virtual void publish(memory_handle wrapped, std::size_t bytes) = 0;
  /// Queued work may still use the memory.
  virtual void release(memory_handle memory) noexcept = 0;
  virtual shared_word make_shared_word() { return {}; }
  /// How many bytes other code's handle has; the count may stop at `wanted`. Throws argument_error if it is not of
  /// this device.
  virtual std::size_t size_of(memory_handle foreign, std::size_t wanted) = 0;

  // These two wait for the copy.
  virtual void upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes) = 0;
  virtual void download(memory_handle from, std::size_t offset, void* to, std::size_t bytes) = 0;
  /// `from` must stay as it is until the queue has got that far.
  virtual void queue_upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes) {
    upload(to, offset, from, bytes);
  }
  virtual std::unique_ptr<staging_slot> make_staging_slot(std::size_t bytes) = 0;
  virtual void copy(memory_handle from, std::size_t from_offset, memory_handle to, std::size_t to_offset,
                    std::size_t bytes) = 0;
  virtual void fill(memory_handle to, std::size_t words, std::uint32_t word) = 0;

  /// Everything besides the source that decides what build() makes.
  virtual std::string compiler_identity(const build_options& options) = 0;
  virtual std::unique_ptr<program> build(const std::string& source, const build_options& options) = 0;
  /// Null if the driver rejects it.
  virtual std::unique_ptr<program> load(const std::string& binary, const build_options& options) = 0;

  virtual void finish() = 0;
  /// Work that is put on it now follows all that was queued so far.
  virtual queue_handle native_queue() = 0;
  /// Other code is getting the queue or some memory, and may order its own work by the queue at any later time. So a
  /// launch must be in the driver's queue when it returns, and not be held back for replay.
  virtual void share_queue() {}
  /// For staged copies that overlap the main queue's work, and are not ordered with it. It is never freed.
  virtual queue_handle make_side_queue() = 0;
  /// Runs `work` with the queue's context current on this thread, as libraries such as cuBLAS expect.
  virtual void with_context(const std::function<void()>& work) { work(); }
};

struct found_device {
  device_info info;
  std::function<std::unique_ptr<backend>()> open;
  std::string problem;  ///< Why it cannot be used, and the cure. It keeps its number all the same.
};

struct discovery {
  std::vector<found_device> devices;  ///< best first
  std::string advice;                 ///< why a device is missing, and the cure
};

}  // namespace ferry::runtime
