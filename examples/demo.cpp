// Runs three programs on every device, and checks each against the serial loop.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <ferry/ferry.hpp>
#include <numeric>
#include <vector>

#include "heat_plate.hpp"

namespace {

constexpr int plate_size = 1024;
constexpr int steps = 50;

std::vector<float> scale_table(bool serially) {
  std::vector<float> tab(255);
  std::iota(tab.begin(), tab.end(), 0.0F);
  if (serially) {
    for (int i = 0; i < 255; ++i) tab[i] *= 0.7;
  } else {
    ferry::parallel_for(0, 255, [&tab](int i) { tab[i] *= 0.7; });
  }
  return tab;
}

std::vector<float> spread_heat(bool serially) {
  heat_plate plate(plate_size);
  for (int step = 0; step < steps; ++step) serially ? plate.step_serially() : plate.step();
  return plate.temperatures();
}

std::vector<float> look_up(bool serially) {
  constexpr int count = 1000;
  std::vector<float> roots(count);
  std::vector<int> places(count);
  for (int i = 0; i < count; ++i) {
    roots[i] = std::sqrt(static_cast<float>(i));
    places[i] = i * i % count;
  }
  std::vector<float> found(count);
  const auto body = [&found, table = roots.data(), keys = places.data()](int i) { found[i] = table[keys[i]]; };
  if (serially) {
    for (int i = 0; i < count; ++i) body(i);
  } else {
    ferry::parallel_for(0, count, body);
  }
  return found;
}

bool show(const char* title, std::vector<float> (*program)(bool serially)) {
  std::printf("\n%s\n  %-9s %10s %12s %12s  %s\n", title, "device", "ms", "bytes up", "bytes down", "result");
  const std::vector<float> expected = program(true);
  bool all_agree = true;
  for (const ferry::device& device : ferry::devices()) {
    const ferry::device_scope on(device);
    try {
      program(false);  // the first run builds the kernel
      const ferry::statistics before = ferry::stats();
      const auto start = std::chrono::steady_clock::now();
      const std::vector<float> result = program(false);
      const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
      const ferry::statistics moved = ferry::stats() - before;
      std::printf("  %-9s %10.3f %12lu %12lu  %s\n", device.id().c_str(), elapsed.count(), moved.bytes_to_device,
                  moved.bytes_to_host, result == expected ? "equals the serial loop" : "DIFFERS from the serial loop");
      all_agree &= result == expected;
    } catch (const ferry::error& problem) {
      std::printf("  %-9s %s\n", device.id().c_str(), problem.what());
      all_agree = false;
    }
  }
  return all_agree;
}

}  // namespace

int main() {
  bool all_agree = show("tab[i] *= 0.7 over 255 floats", scale_table);
  all_agree &= show("50 heat steps on a 1024 x 1024 plate, over std::vector", spread_heat);
  all_agree &= show("table[keys[i]] through plain pointers", look_up);
  return all_agree ? 0 : 1;
}
