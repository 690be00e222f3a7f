#include <vector>

#include "array/fft/plan.hpp"
#include "array/libraries/cuda_libraries.hpp"

namespace ferry::nd {
namespace {

const cuda_library& cufft() {
  static const cuda_library library(maths_library::cufft, 2);
  return library;
}

/// Its work area comes from Ferry's pool for each run, so that a plan that is kept holds little of the device's memory.
class on_cufft : public fft_plan {
 public:
  on_cufft(runtime::device_state& device, fft_problem problem) : device_(device), problem_(std::move(problem)) {
    device_.driver().with_context([&] { cufft().call("cufftCreate", &plan_); });
  }
  on_cufft(const on_cufft&) = delete;
  on_cufft& operator=(const on_cufft&) = delete;

  ~on_cufft() override {
    device_.drain();
    try {
      device_.driver().with_context([&] { cufft().call("cufftDestroy", plan_); });
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): a device that has failed reports it at its next use
    }
  }

  void prepare() {
    // These are CUFFT_R2C, CUFFT_D2Z, CUFFT_C2C and CUFFT_Z2Z.
    const int kind = problem_.is_of_reals ? (is_single() ? 0x2a : 0x6a) : (is_single() ? 0x29 : 0x69);
    std::vector<long long> lengths(problem_.lengths.begin(), problem_.lengths.end());
    const long long* no_gaps = nullptr;
    const long long distance = count_of(problem_.lengths);
    device_.driver().with_context([&] {
      cufft().call("cufftSetAutoAllocation", plan_, 0);
      cufft().call("cufftMakePlanMany64", plan_, static_cast<int>(lengths.size()), lengths.data(), no_gaps, 1LL,
                   distance, no_gaps, 1LL, distance, kind, static_cast<long long>(problem_.count), &work_bytes_);
      cufft().call("cufftSetStream", plan_, device_.driver().native_queue());
    });
  }

  void run(library_call& call, runtime::memory_handle from, runtime::memory_handle to) override {
    void* work = call.scratch(work_bytes_);
    device_.driver().with_context([&] {
      cufft().call("cufftSetWorkArea", plan_, work);
      if (problem_.is_of_reals) return cufft().call(is_single() ? "cufftExecR2C" : "cufftExecD2Z", plan_, from, to);
      cufft().call(is_single() ? "cufftExecC2C" : "cufftExecZ2Z", plan_, from, to,
                   problem_.way == direction::forward ? -1 : 1);
    });
  }

 private:
  bool is_single() const { return problem_.type == dtype::complex64; }

  runtime::device_state& device_;
  fft_problem problem_;
  int plan_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace

std::unique_ptr<fft_plan> cufft_plan(runtime::device_state& device, const fft_problem& problem) {
  auto plan = std::make_unique<on_cufft>(device, problem);
  plan->prepare();
  return plan;
}

}  // namespace ferry::nd
