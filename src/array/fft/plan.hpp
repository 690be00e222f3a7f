// What the libraries for Fourier transforms have in common.
#pragma once

#include <cstdint>
#include <memory>

#include <ferry/nd/fft.hpp>

#include "array/libraries/library_call.hpp"

namespace ferry::nd {

/// Complex transforms over the last axes of a row-major array with no gaps. No length is below 2.
struct fft_problem {
  dtype type;
  shape lengths;
  std::int64_t count;  ///< of transforms
  direction way;
  /// The input is real, and the output has half of the last axis and one more. Only cuFFT is given these, out of place.
  bool is_of_reals = false;

  std::size_t bytes() const { return size_of(type) * count * count_of(lengths); }
  friend bool operator==(const fft_problem&, const fft_problem&) = default;
};

/// A library's tables and kernels for one problem on one device. It serves one thread at a time.
class fft_plan {
 public:
  virtual ~fft_plan() = default;
  /// `from` and `to` may be the same.
  virtual void run(library_call& call, runtime::memory_handle from, runtime::memory_handle to) = 0;
};

/// Only cuFFT is given more than one axis at a time.
inline constexpr std::size_t most_cufft_axes = 3;

std::unique_ptr<fft_plan> cufft_plan(runtime::device_state& device, const fft_problem& problem);
std::unique_ptr<fft_plan> vkfft_plan(runtime::device_state& device, const fft_problem& problem);
std::unique_ptr<fft_plan> kissfft_plan(const fft_problem& problem);

}  // namespace ferry::nd
