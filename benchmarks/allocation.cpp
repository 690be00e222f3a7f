// Host code that only allocates, with Ferry's heap and with glibc's malloc. The file is built twice, and each run is a
// process of its own, so that its peak memory is known.
//
// Usage: benchmark_allocation [THREADS...]     The default is 1 and 16.

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <list>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace {

class random_numbers {
 public:
  explicit random_numbers(std::uint64_t seed) : state_(seed) {}

  std::size_t below(std::size_t limit) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return (state_ >> 32) * limit >> 32;
  }

  /// Each power of two from `low` up to `high` is as likely as the next.
  std::size_t size(int low, int high) {
    const std::size_t least = std::size_t{1} << (low + below(high - low));
    return least + below(least);
  }

 private:
  std::uint64_t state_;
};

/// Keeps the compiler from leaving an allocation out.
void use(const void* pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

/// Writes to each page and to all sets of the cache, as any use of the block would.
void* touched(void* block, std::size_t bytes) {
  for (std::size_t k = 0; k < bytes; k += 4096 - 64) static_cast<char*>(block)[k] = 1;
  use(block);
  return block;
}

/// Replaces random members of a set of live blocks.
void churn(random_numbers& random, std::size_t live, int steps, int low, int high) {
  std::vector<void*> blocks(live);
  for (int step = 0; step < steps; ++step) {
    void*& block = blocks[random.below(live)];
    const std::size_t bytes = random.size(low, high);
    std::free(block);
    block = touched(std::malloc(bytes), bytes);
  }
  for (void* each : blocks) std::free(each);
}

void short_lived(random_numbers& random) {
  std::vector<std::string> lines(100'000);
  for (int step = 0; step < 3'000'000; ++step) {
    std::string line(16 + random.below(100), 'a');
    line += line;
    use(line.data());
    if (step % 16 == 0) lines[random.below(lines.size())] = line;
  }
}

void ordered_map(random_numbers& random) {
  std::map<std::size_t, double> map;
  for (int step = 0; step < 500'000; ++step) {
    const auto [place, is_new] = map.emplace(random.below(400'000), step);
    if (!is_new) map.erase(place);
  }
}

void hash_map(random_numbers& random) {
  for (int round = 0; round < 3; ++round) {
    std::unordered_map<std::size_t, double> map;
    for (int step = 0; step < 250'000; ++step) map[random.below(1 << 30)] = step;
  }
}

void linked_list(random_numbers&) {
  for (int round = 0; round < 10; ++round) {
    std::list<double> list;
    for (int step = 0; step < 500'000; ++step) list.push_back(step);
    use(&list);
  }
}

void growing_vectors(random_numbers& random) {
  std::vector<std::vector<int>> rows(200);
  for (int step = 0; step < 3000; ++step) {
    std::vector<int> row;
    for (std::size_t k = random.size(2, 18); k > 0; --k) row.push_back(step);
    rows[random.below(rows.size())] = std::move(row);
  }
}

void growing_by_realloc(random_numbers& random) {
  for (int round = 0; round < 20; ++round) {
    std::vector<std::pair<char*, std::size_t>> buffers(32);
    for (int step = 0; step < 20'000; ++step) {
      auto& [data, bytes] = buffers[random.below(buffers.size())];
      const std::size_t more = random.size(4, 13);
      data = static_cast<char*>(std::realloc(data, bytes + more));  // NOLINT(bugprone-suspicious-realloc-usage)
      std::memset(data + bytes, 1, more);
      bytes += more;
    }
    for (const auto& each : buffers) std::free(each.first);
  }
}

struct workload {
  const char* name;
  void (*run)(random_numbers&);
};

constexpr workload workloads[] = {
    {"8 B to 1 KiB", [](random_numbers& random) { churn(random, 100'000, 4'000'000, 3, 10); }},
    {"1 to 64 KiB", [](random_numbers& random) { churn(random, 2000, 1'000'000, 10, 16); }},
    {"64 KiB to 1 MiB", [](random_numbers& random) { churn(random, 200, 200'000, 16, 20); }},
    {"1 to 64 MiB", [](random_numbers& random) { churn(random, 12, 400, 20, 26); }},
    {"short-lived strings", short_lived},
    {"std::map", ordered_map},
    {"std::unordered_map", hash_map},
    {"std::list", linked_list},
    {"growing vectors", growing_vectors},
    {"realloc", growing_by_realloc},
};

/// Even one runs beside the first thread, as in any program that has used a device. glibc then takes its locks.
void run_on_threads(const workload& work, int count) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  const auto run = [&work](int seed) {
    random_numbers random(seed);
    work.run(random);
  };
  for (int k = 1; k < count; ++k) threads.emplace_back(run, k);
  std::thread([] {}).join();
  run(0);
}

struct cost {
  double seconds = 1e9;
  double cpu_seconds = 1e9;
  double mebibytes = 1e9;
};

/// Lowers `least` to the costs of one run.
void measure(std::string program, std::size_t work, std::string threads, cost& least) {
  std::string flag = "--run", index = std::to_string(work);
  char* const arguments[] = {program.data(), flag.data(), index.data(), threads.data(), nullptr};
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  if (posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments, environ) != 0 ||
      wait4(child, &status, 0, &usage) != child || status != 0) {
    throw std::runtime_error(program + " failed");
  }
  const auto seconds_of = [](timeval time) { return time.tv_sec + time.tv_usec * 1e-6; };
  least.seconds =
      std::min(least.seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  least.cpu_seconds = std::min(least.cpu_seconds, seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
  least.mebibytes = std::min(least.mebibytes, usage.ru_maxrss / 1024.0);
}

void compare(const std::string& threads) {
  const std::string program = std::filesystem::canonical("/proc/self/exe");
  std::printf("%s threads: Ferry's heap over glibc, the least of 5 runs each\n", threads.c_str());
  for (std::size_t work = 0; work < std::size(workloads); ++work) {
    cost ours, theirs;
    for (int run = 0; run < 5; ++run) {
      measure(program, work, threads, ours);
      measure(program + "_glibc", work, threads, theirs);
    }
    std::printf("  %-20s time %.3f, CPU time %.3f, memory %.3f   (glibc: %.3f s, %.0f MiB)\n", workloads[work].name,
                ours.seconds / theirs.seconds, ours.cpu_seconds / theirs.cpu_seconds, ours.mebibytes / theirs.mebibytes,
                theirs.seconds, theirs.mebibytes);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int count, char** words) {
  std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() == 3 && arguments[0] == "--run") {
    run_on_threads(workloads[std::stoul(arguments[1])], std::stoi(arguments[2]));
    return 0;
  }
  if (arguments.empty()) arguments = {"1", "16"};
  for (const std::string& threads : arguments) compare(threads);
}
