#include "backends/host/host_threads.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "backends/host/exit_gate.hpp"
#include "support/os/process.hpp"

namespace ferry::runtime {

device_info describe_host() {
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return {.name = "Host CPU",
          .vendor = "Ferry",
          .memory = memory,
          .largest_allocation = memory,
          .shares_host_memory = true,
          .sees_host_writes = true,
          .compute_units = std::thread::hardware_concurrency(),
          .largest_group = 1024,
          .largest_sides = {1024, 1024, 1024},
          .local_memory = std::uint64_t{1} << 20,
          .most_parameter_bytes = 65536};
}

void run_on_threads(std::uint64_t count, const std::function<void(std::uint64_t, std::uint64_t)>& work) {
  if (count == 1 || is_forked()) {
    work(0, count);
    return;
  }
  watch_for_fork();
  exit_gate gate;
  const auto run_piece = [&](std::uint64_t from, std::uint64_t to) { gate.pass([&] { work(from, to); }); };
#ifdef FERRY_PLAIN_THREADS
  if (count == 0) return;
  std::future<void> other = std::async(std::launch::async, run_piece, 0, count / 2);
  run_piece(count / 2, count);
  other.get();
#else
  using range = tbb::blocked_range<std::uint64_t>;
  // Isolated, so that a caller's cancelled task group cannot drop iterations without a word.
  tbb::task_group_context own(tbb::task_group_context::isolated);
  tbb::parallel_for(range(0, count), [&](const range& piece) { run_piece(piece.begin(), piece.end()); }, own);
#endif
}

}  // namespace ferry::runtime
