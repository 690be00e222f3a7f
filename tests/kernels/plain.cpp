// Kernel source, and also ordinary C++ that the tests call on the host.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <complex>
#include <concepts>
#include <numeric>
#include <span>
#include <stdexcept>

#include <ferry/item.hpp>

namespace plain {

struct particle {
  float place[3];
  int kind;
  double mass;
};

template <std::floating_point Real>
Real median_of(std::array<Real, 5> window) {
  std::sort(window.begin(), window.end());
  return window[2];
}

template <std::floating_point Real>
void median(ferry::item self, std::span<const Real> in, std::span<Real> out) {
  std::array<Real, 5> window;
  for (std::size_t k = 0; k < window.size(); ++k) window[k] = in[(self.global_id(0) + k) % in.size()];
  out[self.global_id(0)] = median_of(window);
}
template void median<float>(ferry::item, std::span<const float>, std::span<float>);

inline void drift(const ferry::item& self, particle* all, const particle& by, bool heavier) {
  particle& own = all[self.global_id(0)];
  for (int k = 0; k < 3; ++k) own.place[k] += by.place[(k + own.kind) % 3];
  if (heavier) own.mass += by.mass;
}

template <class T>
  requires std::integral<T>
void total(ferry::item self, const T* in, std::span<T> scratch, T& sum) {
  scratch[self.local_id(0)] = in[self.global_id(0)];
  self.barrier();
  if (self.local_id(0) == 0) std::atomic_ref(sum) += std::accumulate(scratch.begin(), scratch.end(), T());
}

inline void square(ferry::item self, std::complex<float>* data) { data[self.global_id(0)] *= data[self.global_id(0)]; }

inline void shift(ferry::item self, std::span<const int> from, std::span<int> to) {
  to[2 * self.global_id(0)] = from[2 * self.global_id(0)] + 1;
}

inline void checked(ferry::item self, std::span<int> data) {
  if (data[self.global_id(0)] < 0) throw std::domain_error("100% \"negative\"");
  data[self.global_id(0)] += 1;
}

extern "C" inline void alone(int (&pair)[2]) { pair[1] = std::gcd(pair[0], pair[1]); }

}  // namespace plain
