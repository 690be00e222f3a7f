#pragma once

// Chooses among the installed versions of NVIDIA's run-time compiler, and builds kernel text with one.

#include <mutex>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "support/os/shared_library.hpp"

namespace ferry::runtime::cuda {

/// A version of CUDA as the driver numbers it: 12040 is 12.4.
struct version {
  int number;

  int release() const { return number / 1000; }
  std::string text() const;
  auto operator<=>(const version&) const = default;
};

/// The newest release of CUDA whose code runs on this driver and on a GPU of this compute capability, such as 90.
int newest_release_for(int capability, version of_driver);

class nvrtc {
 public:
  /// The first that makes machine code for the GPU, or else the first whose PTX the driver can finish. It lasts as
  /// long as the process. Throws device_error with the reason against each that was tried, and with the cure.
  static const nvrtc& serving(int capability, version of_driver);

  /// Throws device_error if the library lacks a function.
  explicit nvrtc(const shared_library& library);

  std::string path() const { return library_.path(); }
  /// Its version and Ferry's options.
  std::string identity() const;
  /// Machine code; or PTX, if this NVRTC is older than the GPU. Needs no GPU.
  std::string compile(const std::string& source, int capability, const build_options& how = {}) const;

 private:
  struct output {
    int (*size)(void*, std::size_t*);
    int (*read)(void*, char*);

    std::string of(void* program) const;
  };

  void load_builtins() const;
  /// The newest architecture that it compiles for and the GPU can run. Zero if all that it knows are newer.
  int nearest_architecture(int capability) const;
  /// Empty if it can serve that GPU and driver.
  std::string why_it_cannot_serve(int capability, version of_driver) const;

  shared_library library_;
  version version_{};
  mutable std::once_flag has_builtins_;
  std::vector<int> architectures_;
  int (*create_)(void**, const char*, const char*, int, const char* const*, const char* const*) = nullptr;
  int (*compile_)(void*, int, const char* const*) = nullptr;
  int (*destroy_)(void**) = nullptr;
  int (*set_flow_callback_)(void*, int (*)(void*, void*), void*) = nullptr;  ///< older versions lack it
  output log_{}, cubin_{}, ptx_{};
};

}  // namespace ferry::runtime::cuda
