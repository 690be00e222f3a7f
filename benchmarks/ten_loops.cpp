// What compile_time.py compiles.

#include <algorithm>
#include <array>
#include <atomic>
#include <complex>
#include <ferry/ferry.hpp>
#include <vector>

#include "formulas.hpp"

using floats = std::vector<float>;

float ten_loops(floats& a, floats& b, floats& c, std::vector<int>& keys, std::vector<body>& bodies,
                std::vector<body>& pulls, ferry::vector<float>& resident, int n) {
  ferry::parallel_for(0, n, [&](int i) { a[i] *= 0.7F; });
  ferry::parallel_for(0, n, [&](int i) { resident[i] = a[i] + 2 * b[i]; });
  ferry::parallel_for(0, n, [&](int i) { black_scholes(a[i], b[i], 1, c[i], resident[i]); });
  ferry::parallel_for(0, n, [&](int i) { ++std::atomic_ref(keys[static_cast<int>(a[i]) % 16]); });
  ferry::parallel_for(0, n, [&](int i) {
    for (const body& other : bodies) attract(bodies[i], other, pulls[i]);
  });
  ferry::parallel_for(ferry::extent{n - 2, n - 2}, [&](int row, int column) {
    const int at = (row + 1) * n + column + 1;
    c[at] = 0.25F * (a[at - 1] + a[at + 1] + a[at - n] + a[at + n]);
  });
  ferry::parallel_for(ferry::extent{n, n}, [&](int row, int column) {
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
  });
  ferry::parallel_for(0, n, [&](int i) {
    std::complex<float> z;
    for (keys[i] = 0; keys[i] < 100 && std::norm(z) < 4; ++keys[i]) z = z * z + std::complex(a[i], b[i]);
  });
  ferry::parallel_for(2, n - 2, [&](int i) {
    std::array<float, 5> window{a[i - 2], a[i - 1], a[i], a[i + 1], a[i + 2]};
    std::sort(window.begin(), window.end());
    b[i] = window[2];
  });
  return ferry::parallel_reduce(0, n, 0.0F, std::plus<>{}, [&](int i) { return a[i] * b[i]; });
}
