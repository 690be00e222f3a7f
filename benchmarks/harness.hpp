#pragma once

// What the benchmarks share: timing, reports, inputs and the check of results.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ferry/ferry.hpp>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace harness {

/// Does the work once, and returns when it is done.
using work = std::function<void()>;

inline work waiting_for(const work& queue) {
  return [queue] {
    queue();
    ferry::synchronize();
  };
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

inline double milliseconds_for(const work& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

inline double median_milliseconds(const work& run, int runs) {
  std::vector<double> times(runs);
  for (double& each : times) each = milliseconds_for(run);
  return median(times);
}

/// Runs this program again with the variables in `settings`, which Ferry reads only once, and returns the `count` times
/// that it prints.
inline std::vector<double> times_from_child(const std::string& settings, const std::string& arguments,
                                            std::size_t count) {
  const std::string command = settings + " /proc/" + std::to_string(getpid()) + "/exe " + arguments;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> child(popen(command.c_str(), "r"), pclose);
  std::vector<double> times(count);
  for (double& each : times) {
    if (!child || std::fscanf(child.get(), "%lf", &each) != 1) throw std::runtime_error(command + " failed");
  }
  return times;
}

inline void report(const std::string& name, double ours, double theirs) {
  std::printf("%-9s %-36s %9.3f ms, peer %9.3f ms, ratio %.3f\n", ferry::device().id().c_str(), name.c_str(), ours,
              theirs, ours / theirs);
  std::fflush(stdout);
}

/// Prints the median wall times and their ratio. The two take turns in batches, so that drift meets both; each batch
/// starts with a run that is not timed, since a GPU is slow to switch between CUDA and OpenCL.
inline void compare(
    const std::string& name, const work& ferry, const work& peer, int runs_in_batch = 10,
    const work& before_each = [] {}) {
  constexpr int batches = 5;
  std::vector<double> ours;
  std::vector<double> theirs;
  const auto run_batch = [&](const work& run, std::vector<double>& times) {
    run();
    for (int k = 0; k < runs_in_batch; ++k) {
      before_each();
      times.push_back(milliseconds_for(run));
    }
  };
  for (int batch = 0; batch < batches; ++batch) {
    run_batch(ferry, ours);
    run_batch(peer, theirs);
  }
  report(name, median(ours), median(theirs));
}

inline std::uint64_t mixed(std::uint64_t bits) {
  bits *= 0x9e3779b97f4a7c15U;
  return (bits ^ bits >> 31) * 0xd6e8feb86659fd93U;
}

/// Uniform in [low, high), and quick enough to fill gigabytes.
inline std::vector<float> random_floats(std::size_t count, float low, float high, std::uint64_t seed) {
  std::vector<float> values(count);
  ferry::parallel_for(0, count, ferry::host_only([&](std::uint64_t i) {
                        const std::uint64_t bits = mixed(i + (seed << 40));
                        values[i] = low + (high - low) * static_cast<float>(bits >> 40) * 0x1p-24F;
                      }));
  return values;
}

inline std::vector<int> random_integers(std::size_t count) {
  std::vector<int> values(count);
  ferry::parallel_for(0, count,
                      ferry::host_only([&](std::uint64_t i) { values[i] = static_cast<int>(mixed(i) >> 32); }));
  return values;
}

/// Runs of equal keys, four long on average.
inline std::vector<int> runs_of_keys(std::size_t count) {
  std::vector<int> keys = random_integers(count);
  int key = 0;
  for (int& each : keys) each = key += each % 4 == 0 ? 1 : 0;
  return keys;
}

/// One step of a five-point stencil over a square grid.
template <class Grid>
void smooth(const Grid& in, Grid& out, int size) {
  ferry::parallel_for(ferry::extent{size - 2, size - 2}, [&](int row, int column) {
    const int at = (row + 1) * size + column + 1;
    out[at] = 0.2F * (in[at] + in[at - 1] + in[at + 1] + in[at - size] + in[at + size]);
  });
}

/// A fast wrong answer is no result.
inline void require_close(std::span<const float> ours, std::span<const float> theirs) {
  double error = 0;
  double norm = 0;
  for (std::size_t k = 0; k < theirs.size(); ++k) {
    error += std::abs(ours[k] - theirs[k]);
    norm += std::abs(theirs[k]);
  }
  if (!(error <= 1e-4 * norm)) throw std::runtime_error("Ferry's result differs from the peer's");
}

/// Runs `benchmarks` on each device named on the command line, or on the defaults.
inline int run(std::span<char*> arguments, std::vector<std::string> devices, void (*benchmarks)()) {
  if (arguments.size() > 1) devices.assign(arguments.begin() + 1, arguments.end());
  try {
    for (const std::string& name : devices) {
      const ferry::device_scope on(name);
      std::printf("%s: %s\n", ferry::device().id().c_str(), ferry::device().name().c_str());
      benchmarks();
    }
    return 0;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
  }
}

}  // namespace harness
