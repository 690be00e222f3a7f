// Streaming, resident data, `auto` and checks, on an NVIDIA GPU. Usage: benchmark_memory [DEVICE...]
//
// Settings are read once, so where the peer is Ferry with other settings, it is this program in another process.

#include "cuda_peers.hpp"
#include "harness.hpp"

namespace {

using harness::compare;
using harness::median_milliseconds;
using harness::random_floats;
using harness::require_close;
using harness::smooth;
using harness::waiting_for;

void resident_heat() {
  constexpr int size = 4096;
  constexpr int steps = 1000;
  std::vector<float> u = random_floats(std::size_t{size} * size, 0, 1, 1);
  std::vector<float> v = u;
  std::vector<float> peer_u = u;
  std::vector<float> peer_v = u;
  compare(
      "1,000 resident heat steps (CUDA)",
      [&] {
        const ferry::resident keep(u, v);
        for (int step = 0; step < steps; ++step, u.swap(v)) smooth(u, v, size);
      },
      [&] { peers::heat_steps(peer_u.data(), peer_v.data(), size, steps); }, 1);
  require_close(u, peer_u);
}

/// Milliseconds for a stencil over 1.25 GiB of host data.
std::vector<double> time_streaming() {
  constexpr int size = 12953;
  const std::vector<float> in = random_floats(std::size_t{size} * size, 0, 1, 2);
  std::vector<float> out(in.size());
  smooth(in, out, size);
  const double time = median_milliseconds(waiting_for([&] { smooth(in, out, size); }), 7);
  std::vector<float> wanted(in.size());
  const ferry::device_scope on("host");
  smooth(in, wanted, size);
  require_close(out, wanted);
  return {time};
}

/// For the triad, the stencil, and a triad whose indices are data.
std::vector<double> time_checks() {
  constexpr int size = 1 << 14;
  const ferry::vector<float> a(size * size, 1);
  const ferry::vector<float> b(size * size, 2);
  ferry::vector<float> c(size * size);
  ferry::vector<int> places(size * size);
  ferry::iota(places);
  const auto time = [](const harness::work& work) { return median_milliseconds(waiting_for(work), 21); };
  return {time([&] { ferry::parallel_for(0, size * size, [&](int i) { c[i] = a[i] + 0.7F * b[i]; }); }),
          time([&] { smooth(a, c, size); }),
          time([&] { ferry::parallel_for(0, size * size, [&](int i) { c[i] = a[places[i]] + 0.7F * b[i]; }); })};
}

void compare_settings(const char* ours, const char* theirs, const char* part, const std::vector<const char*>& names) {
  const std::string arguments = std::string(part) + " " + ferry::device().id();
  const std::vector<double> our_times = harness::times_from_child(ours, arguments, names.size());
  const std::vector<double> their_times = harness::times_from_child(theirs, arguments, names.size());
  for (std::size_t k = 0; k < names.size(); ++k) harness::report(names[k], our_times[k], their_times[k]);
}

template <class Container>
void compare_auto(const char* name, const auto& body_for) {
  const ferry::device gpu;
  const ferry::device host("host");
  const ferry::device automatic("auto");
  for (int count = 100; count <= 100'000'000; count *= 10) {
    const auto time_on = [&](const ferry::device& device) {
      const ferry::device_scope on(device);
      Container values(count, 1.0F);
      const harness::work loop = waiting_for([&] { ferry::parallel_for(0, count, body_for(values)); });
      for (int warming = 0; warming < (device.is_automatic() ? 4 : 1); ++warming) loop();
      return median_milliseconds(loop, count < 1'000'000 ? 101 : count < 100'000'000 ? 9 : 3);
    };
    const double best = std::min(time_on(host), time_on(gpu));
    harness::report(std::string("auto, ") + name + ", " + std::to_string(count), time_on(automatic), best);
  }
}

void placement() {
  const auto cheap = [](auto& values) { return [&](int i) { values[i] = values[i] * 0.7F + 1; }; };
  const auto heavy = [](auto& values) {
    return [&](int i) {
      float x = values[i];
      for (int step = 0; step < 32; ++step) x = 3.9F * x * (1 - x) / (1 + x * x);
      values[i] = x + 0.5F;
    };
  };
  compare_auto<std::vector<float>>("cheap", cheap);
  compare_auto<std::vector<float>>("heavy", heavy);
  compare_auto<ferry::vector<float>>("cheap, held", cheap);
}

}  // namespace

int main(int count, char** arguments) {
  if (count == 3 && arguments[1][0] == '-') {
    const ferry::device_scope on(arguments[2]);
    for (const double time : arguments[1] == std::string("--checks") ? time_checks() : time_streaming())
      std::printf("%f\n", time);
    return 0;
  }
  return harness::run({arguments, static_cast<std::size_t>(count)}, {"cuda", "opencl"}, [] {
    resident_heat();
    compare_settings("FERRY_MEMORY_LIMIT=128M", "FERRY_LAZY=0", "--streaming", {"stencil, 10 x the limit (copies)"});
    compare_settings("FERRY_CHECK=1", "", "--checks",
                     {"checked triad (unchecked)", "checked stencil (unchecked)", "checked gather (unchecked)"});
    if (ferry::device() == ferry::device("auto")) placement();
  });
}
