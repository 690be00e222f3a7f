// Plain containers that stay on an NVIDIA GPU, and a program's first run. Usage: benchmark_staying [DEVICE...]
//
// Where the peer is Ferry with other settings, both sides are this program in another process.

#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <utility>

#include "cuda_peers.hpp"
#include "harness.hpp"

namespace {

/// For a child process. The id alone would not say that the device is `auto`.
std::string device_setting() {
  const ferry::device device;
  return "FERRY_DEVICE=" + (device.is_automatic() ? "auto" : device.id());
}

void stencil_steps() {
  constexpr int size = 8192;
  constexpr int steps = 20;
  std::vector<float> u = harness::random_floats(std::size_t{size} * size, 0, 1, 1);
  std::vector<float> v = u;
  // The peer gets a copy, since data whose address has gone to CUDA no longer stays.
  const std::vector<float> start = u;
  const peers::array<float> peer_u(start);
  const peers::array<float> peer_v(start);
  harness::compare(
      "20 steps over std::vector (CUDA)", harness::waiting_for([&] {
        for (int step = 0; step < steps; ++step, u.swap(v)) harness::smooth(u, v, size);
      }),
      [&] { peers::stencil_steps(peer_u.data(), peer_v.data(), size, steps); }, 5);
  harness::require_close(u, peer_u.to_host());
}

/// The worst case for data that stays: the host wants it all back after each loop. Prints the milliseconds of the
/// first round, and the median of the later ones.
void time_pass_and_read() {
  constexpr int count = 1 << 28;
  const auto add_one = [](std::vector<unsigned>& to) { ferry::parallel_for(0, to.size(), [&](int i) { to[i] += 1; }); };
  std::vector<unsigned> few(1 << 10);
  add_one(few);
  std::vector<unsigned> values(count);
  std::uint64_t rounds = 0;
  const auto round = [&] {
    add_one(values);
    const std::uint64_t sum = std::accumulate(values.begin(), values.end(), std::uint64_t{0});
    if (sum != ++rounds * count) throw std::runtime_error("the host read stale values");
  };
  const double first = harness::milliseconds_for(round);
  std::printf("%f %f\n", first, harness::median_milliseconds(round, 7));
}

void pass_and_read() {
  const std::vector<double> copying = harness::times_from_child(device_setting() + " FERRY_LAZY=0", "--pass", 2);
  const std::vector<double> staying = harness::times_from_child(device_setting(), "--pass", 2);
  harness::report("pass and read, once (FERRY_LAZY=0)", staying[0], copying[0]);
  harness::report("pass and read, again (FERRY_LAZY=0)", staying[1], copying[1]);
}

template <unsigned Kernel>
unsigned scrambled(unsigned value) {
  for (unsigned round = 0; round < 8; ++round) value = (value ^ value >> (Kernel % 13 + 3)) * (2 * Kernel + 5) + round;
  return value;
}

template <unsigned Kernel>
void scramble(std::vector<unsigned>& values) {
  ferry::parallel_for(0, values.size(), [&](int i) { values[i] = scrambled<Kernel>(values[i]); });
}

/// Prints the milliseconds of a time-stepping program with one loop for each `Kernel`, from before the device opens.
template <unsigned... Kernel>
void time_many_kernels(std::integer_sequence<unsigned, Kernel...> /*kernels*/) {
  std::vector<unsigned> values(1 << 22, 1);
  unsigned wanted = 1;
  const double time = harness::milliseconds_for(harness::waiting_for([&] {
    for (int step = 0; step < 10; ++step) ((scramble<Kernel>(values), wanted = scrambled<Kernel>(wanted)), ...);
  }));
  if (std::ranges::count(values, wanted) != std::ssize(values)) throw std::runtime_error("the result is wrong");
  std::printf("%f\n", time);
}

void first_run() {
  std::string cache = "/tmp/ferry-benchmark-XXXXXX";
  if (mkdtemp(cache.data()) == nullptr) throw std::runtime_error("cannot make a folder in /tmp");
  const std::string settings = device_setting() + " CUDA_CACHE_DISABLE=1 FERRY_CACHE_DIR=" + cache;
  const double cold = harness::times_from_child(settings, "--kernels", 1)[0];
  const double warm = harness::times_from_child(settings, "--kernels", 1)[0];
  std::filesystem::remove_all(cache);
  harness::report("48 kernels, empty cache (warm cache)", cold, warm);
}

}  // namespace

int main(int count, char** arguments) {
  const std::string part = count == 2 ? arguments[1] : "";
  if (part == "--pass") {
    time_pass_and_read();
  } else if (part == "--kernels") {
    time_many_kernels(std::make_integer_sequence<unsigned, 48>());
  } else {
    return harness::run({arguments, static_cast<std::size_t>(count)}, {"auto", "cuda", "opencl"}, [] {
      std::printf("with %s\n", device_setting().c_str());
      first_run();
      stencil_steps();
      pass_and_read();
    });
  }
}
