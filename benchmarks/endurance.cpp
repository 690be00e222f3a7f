// Memory over a million launches, and over many distinct kernels. Usage: benchmark_endurance DEVICE [KERNELS]

#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ferry/ferry.hpp>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

/// Resident on the host, and then what this process has on an NVIDIA GPU.
std::pair<double, double> mebibytes() {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  double on_device = 0;
  if (ferry::device().is_gpu()) {
    const std::string command =
        "nvidia-smi --query-compute-apps=pid,used_memory --format=csv,noheader,nounits | sed -n 's/^" +
        std::to_string(getpid()) + ",//p'";
    std::FILE* answer = popen(command.c_str(), "r");
    if (std::fscanf(answer, "%lf", &on_device) != 1) throw std::runtime_error("nvidia-smi gives no figure");
    pclose(answer);
  }
  return {pages * getpagesize() / (1 << 20), on_device};
}

/// Compares the end with the first quarter, by when the caches are full.
void report(const char* name, int count, unsigned threads, const auto& work) {
  std::pair<double, double> early;
  for (int quarter = 1; quarter <= 4; ++quarter) {
    std::atomic<int> next = count / 4 * (quarter - 1);
    {
      std::vector<std::jthread> all(threads);
      for (std::jthread& each : all) {
        each = std::jthread([&] {
          for (int k = next++; k < count / 4 * quarter; k = next++) work(k);
        });
      }
    }
    ferry::synchronize();
    const auto [host, device] = mebibytes();
    if (quarter == 1) early = {host, device};
    std::printf("%s %7d %s: host %.0f MiB (%.2f), device %.0f MiB (%+.0f)\n", ferry::device().id().c_str(),
                count / 4 * quarter, name, host, host / early.first, device, device - early.second);
    std::fflush(stdout);
  }
}

/// The digits of `number` choose the operations, so each number has a kernel of its own.
void run_distinct_kernel(int number) {
  ferry::nd::array got = ferry::nd::array::from_host(std::vector{1}, {1});
  int wanted = 1;
  for (int rest = number + 1; rest > 0; rest /= 3) {
    got = rest % 3 == 0 ? got + 3 : rest % 3 == 1 ? got * 3 : got - 3;
    wanted = rest % 3 == 0 ? wanted + 3 : rest % 3 == 1 ? wanted * 3 : wanted - 3;
  }
  if (got.to_host<int>().front() != wanted) throw std::runtime_error("a wrong result");
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1) setenv("FERRY_DEVICE", arguments[1], 1);
  constexpr int launches = 1'000'000;
  ferry::vector<int> counts(256);
  report("launches", launches, 1, [&](int /*launch*/) {
    const ferry::vector<int> ones(256, 1);
    ferry::parallel_for(0, 256, [&](int i) { counts[i] += ones[i]; });
  });
  if (counts.get(255) != launches) throw std::runtime_error("a wrong count");
  report("kernels", count > 2 ? std::stoi(arguments[2]) : 10'000, std::thread::hardware_concurrency(),
         run_distinct_kernel);
}
