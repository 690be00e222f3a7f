// Transforms on the host. They are all done in doubles, which cost KISS FFT no more time than floats.
#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>
#include <optional>
#include <vector>

#include <kissfft/kissfft.hh>

#include "array/fft/plan.hpp"
#include "backends/host/host_threads.hpp"

namespace ferry::nd {
namespace {

using wide_complex = std::complex<double>;
using fft_line = std::vector<wide_complex>;

bool has_prime_over(std::size_t limit, std::size_t length) {
  for (std::size_t factor = 2; factor <= limit; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

/// KISS FFT's time grows with each prime factor of the length. Bluestein's algorithm avoids a large one: it writes the
/// transform as a convolution with a chirp, which may be padded to a power of two.
class on_kissfft : public fft_plan {
 public:
  explicit on_kissfft(const fft_problem& problem)
      : problem_(problem),
        length_(problem.lengths[0]),
        padded_(has_prime_over(31, length_) ? std::bit_ceil(2 * length_ - 1) : length_),
        tables_(padded_, padded_ == length_ && problem.way == direction::backward) {
    if (padded_ != length_) make_chirp();
  }

  void run(library_call& /*call*/, runtime::memory_handle from, runtime::memory_handle to) override {
    const auto run_some = [&](std::uint64_t first, std::uint64_t end) {
      problem_.type == dtype::complex64 ? run_lines<float>(from, to, first, end)
                                        : run_lines<double>(from, to, first, end);
    };
    constexpr std::size_t least_bytes_for_threads = 1 << 16;
    if (problem_.count == 1 || problem_.bytes() < least_bytes_for_threads) return run_some(0, problem_.count);
    runtime::run_on_threads(problem_.count, run_some);
  }

 private:
  void make_chirp() {
    const double sign = problem_.way == direction::forward ? -1 : 1;
    fft_line filter(padded_);
    // The square is kept modulo the period, so that the angle stays exact.
    for (std::size_t k = 0, square = 0; k < length_; square = (square + 2 * k + 1) % (2 * length_), ++k) {
      chirp_.push_back(
          std::polar(1.0, sign * std::numbers::pi * static_cast<double>(square) / static_cast<double>(length_)));
      filter[k] = filter[(padded_ - k) % padded_] = std::conj(chirp_[k]) / static_cast<double>(padded_);
    }
    filter_spectrum_.resize(padded_);
    tables_.transform(filter.data(), filter_spectrum_.data());
  }

  /// The conjugates make the second forward transform a backward one.
  void convolve_with_chirp(fft_line& given, fft_line& result) const {
    for (std::size_t k = 0; k < length_; ++k) given[k] *= chirp_[k];
    std::fill(given.begin() + static_cast<std::ptrdiff_t>(length_), given.end(), 0);
    tables_.transform(given.data(), result.data());
    for (std::size_t k = 0; k < padded_; ++k) given[k] = std::conj(result[k] * filter_spectrum_[k]);
    tables_.transform(given.data(), result.data());
    for (std::size_t k = 0; k < length_; ++k) result[k] = std::conj(result[k]) * chirp_[k];
  }

  template <class Real>
  void run_lines(const void* from, void* to, std::uint64_t first, std::uint64_t end) const {
    // The butterfly for primes over 5 writes to its tables, so threads cannot share those.
    const std::optional<kissfft<double>> own = has_prime_over(5, padded_) ? std::optional(tables_) : std::nullopt;
    fft_line given(padded_);
    fft_line result(padded_);
    for (std::uint64_t line = first; line < end; ++line) {
      std::copy_n(static_cast<const std::complex<Real>*>(from) + line * length_, length_, given.begin());
      if (padded_ == length_) {
        (own ? *own : tables_).transform(given.data(), result.data());
      } else {
        convolve_with_chirp(given, result);
      }
      std::copy_n(result.begin(), length_, static_cast<std::complex<Real>*>(to) + line * length_);
    }
  }

  fft_problem problem_;
  std::size_t length_;
  std::size_t padded_;
  kissfft<double> tables_;
  fft_line chirp_;
  fft_line filter_spectrum_;
};

}  // namespace

std::unique_ptr<fft_plan> kissfft_plan(const fft_problem& problem) { return std::make_unique<on_kissfft>(problem); }

}  // namespace ferry::nd
