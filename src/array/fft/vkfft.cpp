#include <clocale>
#include <memory>

#include <fmt/core.h>

#include "array/fft/plan.hpp"
#include "backends/opencl/loader.hpp"

// VkFFT sets the whole process's locale while it prints a kernel, and restores it from a string that is freed by then.
// A c_numbers does that job for this thread alone.
#define setlocale(category, name) nullptr
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef setlocale

namespace ferry::nd {
namespace {

/// While it lives, this thread prints numbers as C source has them.
class c_numbers {
 public:
  c_numbers() : own_(newlocale(LC_ALL_MASK, "C", nullptr)), outer_(uselocale(own_)) {}
  c_numbers(const c_numbers&) = delete;
  c_numbers& operator=(const c_numbers&) = delete;
  ~c_numbers() {
    uselocale(outer_);
    freelocale(own_);
  }

 private:
  locale_t own_;
  locale_t outer_;
};

class on_vkfft : public fft_plan {
 public:
  on_vkfft(runtime::device_state& device, const fft_problem& problem)
      : device_(device), is_forward_(problem.way == direction::forward), bytes_(problem.bytes()) {
    auto* queue = static_cast<cl_command_queue>(device.driver().native_queue());
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), static_cast<void*>(&id_), nullptr);
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context_), nullptr);
    VkFFTConfiguration wanted{};
    wanted.FFTdim = 1;
    wanted.size[0] = problem.lengths[0];
    wanted.numberBatches = problem.count;
    wanted.device = &id_;
    wanted.context = &context_;
    wanted.bufferSize = &bytes_;
    wanted.doublePrecision = problem.type == dtype::complex128 ? 1 : 0;
    wanted.useLUT = 1;  // a device's native sine may have only a few right digits
    (is_forward_ ? wanted.makeForwardPlanOnly : wanted.makeInversePlanOnly) = 1;
    const c_numbers locale;
    check(initializeVkFFT(&application_, wanted));  // which frees what it made if it fails
  }
  on_vkfft(const on_vkfft&) = delete;
  on_vkfft& operator=(const on_vkfft&) = delete;
  ~on_vkfft() override { deleteVkFFT(&application_); }

  void run(library_call& /*call*/, runtime::memory_handle from, runtime::memory_handle to) override {
    if (from != to) device_.driver().copy(from, 0, to, 0, bytes_);
    queue_ = static_cast<cl_command_queue>(device_.driver().native_queue());
    data_ = static_cast<cl_mem>(to);
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue_;
    launch.buffer = &data_;
    check(VkFFTAppend(&application_, is_forward_ ? -1 : 1, &launch));
  }

 private:
  void check(VkFFTResult status) const {
    if (status == VKFFT_SUCCESS) return;
    throw device_error(
        fmt::format("fft: VkFFT failed on {} with status {}; free some memory there, or use another device",
                    device_.id(), static_cast<int>(status)));
  }

  runtime::device_state& device_;
  bool is_forward_;
  // The application keeps the addresses of these.
  std::uint64_t bytes_;
  cl_device_id id_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_mem data_ = nullptr;
  VkFFTApplication application_{};
};

}  // namespace

std::unique_ptr<fft_plan> vkfft_plan(runtime::device_state& device, const fft_problem& problem) {
  return std::make_unique<on_vkfft>(device, problem);
}

}  // namespace ferry::nd
