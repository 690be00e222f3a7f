// Ferry on the CPU beside OpenMP. Usage: benchmark_cpu [DEVICE...]

#include <omp.h>

#include "harness.hpp"

namespace {

constexpr int count = 1 << 26;

void openmp_triad(const float* a, const float* b, float* c, float scale) {
#pragma omp parallel for
  for (int i = 0; i < count; ++i) c[i] = a[i] + scale * b[i];
}

void triad() {
  const std::vector<float> a = harness::random_floats(count, 0, 1, 1);
  const std::vector<float> b = harness::random_floats(count, 0, 1, 2);
  std::vector<float> c(count);
  std::vector<float> expected(count);
  float scale = 0.7F;
  const auto peer = [&] { openmp_triad(a.data(), b.data(), expected.data(), scale); };

  harness::compare(
      "triad, std::vector", [&] { ferry::parallel_for(0, count, [&](int i) { c[i] = a[i] + scale * b[i]; }); }, peer);
  harness::require_close(c, expected);

  const ferry::vector<float> x(a);
  const ferry::vector<float> y(b);
  ferry::vector<float> z(count);
  harness::compare(
      "triad, ferry::vector",
      [&] {
        ferry::parallel_for(0, count, [&](int i) { z[i] = x[i] + scale * y[i]; });
        ferry::synchronize();
      },
      peer);
  harness::require_close(z.to_host(), expected);
}

}  // namespace

int main(int argument_count, char** arguments) {
  kmp_set_blocktime(1);  // by default idle OpenMP threads spin for 200 ms, on the cores that Ferry's turn needs
  return harness::run({arguments, static_cast<std::size_t>(argument_count)}, {"host", "opencl"}, triad);
}
