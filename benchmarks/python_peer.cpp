// The loops of python_peers.py in C++, which it calls through ctypes. This library has a runtime apart from Python's.

#include <cmath>
#include <optional>
#include <vector>

#include <ferry/ferry.hpp>

namespace {

std::optional<ferry::device_scope> chosen;
std::vector<ferry::vector<float>> held;

std::vector<ferry::vector<float>>& operands(std::size_t count, int length) {
  while (held.size() < count) held.emplace_back(ferry::random::philox(held.size()).uniform<float>(length) + 1);
  return held;
}

}  // namespace

extern "C" void choose(const char* device) { chosen.emplace(device); }

extern "C" void synchronize() { ferry::synchronize(); }

extern "C" void release() {
  held.clear();
  chosen.reset();
}

extern "C" void triad() {
  constexpr int count = 1 << 28;
  auto& all = operands(3, count);
  ferry::parallel_for(0, count, [&x = all[0], &y = all[1], &z = all[2]](int i) { z[i] = x[i] + 0.7F * y[i]; });
}

extern "C" void stencil() {
  const int side = 1 << 14;
  auto& all = operands(2, side * side);
  ferry::parallel_for(ferry::extent{side - 2, side - 2}, [&old = all[0], &next = all[1]](int r, int c) {
    const int at = (r + 1) * side + c + 1;
    next[at] = 0.25F * (old[at - side] + old[at + side] + old[at - 1] + old[at + 1]);
  });
}

extern "C" void price() {
  constexpr int count = 1 << 26;
  auto& all = operands(5, count);
  ferry::parallel_for(
      0, count, [&spots = all[0], &strikes = all[1], &years = all[2], &calls = all[3], &puts = all[4]](int i) {
        const float spread = 0.3F * std::sqrt(years[i]);
        const float high = (std::log(spots[i] / strikes[i]) + 0.065F * years[i]) / spread;
        const float present = strikes[i] * std::exp(-0.02F * years[i]);
        const float call =
            0.5F * (spots[i] * std::erfc(-0.70710678F * high) - present * std::erfc(-0.70710678F * (high - spread)));
        puts[i] = call - spots[i] + present;
        calls[i] = call;
      });
}
