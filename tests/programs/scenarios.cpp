// What needs a process of its own. Usage: scenarios NAME

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ferry/ferry.hpp>
#include <fstream>
#include <locale>
#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

ferry::vector<int> outlives_main;

void show(const auto& values) {
  for (const double value : values) std::printf("%g ", value);
  std::printf("\n");
}

void report_error(const auto& work) {
  try {
    work();
    std::printf("no error\n");
  } catch (const ferry::build_error& problem) {
    std::printf("build_error: %s\nlog: %s\n", problem.what(), problem.log().c_str());
  } catch (const ferry::out_of_memory& problem) {
    std::printf("out_of_memory: %s\n", problem.what());
  } catch (const ferry::device_error& problem) {
    std::printf("device_error: %s\n", problem.what());
  } catch (const ferry::argument_error& problem) {
    std::printf("argument_error: %s\n", problem.what());
  }
}

void square() {
  std::vector<int> values{2, 3, 4};
  ferry::parallel_for(0, 3, [&](int i) { values[i] *= values.at(i); });
  show(values);
}

void count_work() {
  square();
  std::printf("builds %lu launches %lu\n", ferry::stats().builds, ferry::stats().launches);
}

void use_a_vector() {
  ferry::vector<int> values{1, 2, 3};
  ferry::parallel_for(0, 3, [&](int i) { values[i] += 10; });
  ferry::launch(ferry::grid{{3}, {3}}, ferry::local_memory<int>(3), [&](ferry::item it, std::span<int> copy) {
    copy[it.local_id(0)] = values[it.local_id(0)];
    it.barrier();
    values[it.local_id(0)] = copy[2 - it.local_id(0)];
  });
  const int sum = ferry::parallel_reduce(0, 3, 0, std::plus<>{}, [&](int i) { return values[i]; });
  std::printf("%d %d\n", values.get(0), sum);
}

void with_decimal_comma() {
  struct comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  if (std::getenv("DECIMAL_COMMA") != nullptr) std::locale::global(std::locale(std::locale(), new comma));
  std::vector<float> x{1, 2};
  ferry::parallel_for(0, 2, [&](int i) { x[i] = x[i] * 1234.5F + 0.25F; });
  show(x);
  std::printf("builds %lu\n", ferry::stats().builds);
}

void float_then_double() {
  std::vector<float> x{3, 5};
  ferry::parallel_for(0, 2, [&](int i) { x[i] *= 0.5F; });
  show(x);
  report_error([&] {
    ferry::parallel_for(0, 2, [&](int i) {
      x[i] *= 0.7;  // needs fp64
    });
  });
  show(x);
}

void fail_and_recover() {
  std::vector<int> small(4, 1);
  std::vector<int> large(1 << 20, 2);
  const auto run = [&](int count) {
    ferry::parallel_for(0, count, [&](int i) {
      if (i < 4) small[i] = 7;
      ++std::atomic_ref(large[i]);
    });
  };
  report_error([&] { run(1 << 20); });
  show(std::vector{small[0], large[0]});
  report_error([&] { run(4); });
  show(std::vector{small[0], large[0]});
}

void spend_made_up_time(std::int64_t nanoseconds) {
  reinterpret_cast<void (*)(std::int64_t)>(dlsym(RTLD_DEFAULT, "fake_time_passes"))(nanoseconds);
}

void place_by_cost() {
  std::vector<float> small(100, 1);
  std::vector<float> large(1 << 20, 1);
  ferry::vector<float> held(100, 1);
  ferry::parallel_for(0, small.size(), [&](int i) { small[i] *= 2; });
  ferry::parallel_for(0, held.size(), [&](int i) { held[i] *= 2; });
  const auto iterate = [&](int i) {
    for (int step = 0; step < static_cast<int>(small[0]); ++step) large[i] *= 3;
  };
  ferry::parallel_for(0, large.size(), iterate);
  ferry::parallel_for(0, large.size(), [&](int i) { iterate(i), std::atomic_ref(large[i]) += 1; });
  show(std::vector{ferry::reduce(small), held.get(0), large.back()});
}

/// Each loop is far too cheap to pay for its own copies.
void repeat_cheap_loops() {
  constexpr int count = 1 << 20;
  const auto launches_and_downloads = [](const auto& after_each) {
    std::vector<int> values(count, 1);
    const ferry::statistics before = ferry::stats();
    for (int call = 0; call < 40; ++call) {
      ferry::parallel_for(0, count, [&](int i) {
        values[i] += 1;
        if (!ferry::on_device() && i == 0) spend_made_up_time(300'000);
      });
      after_each(values);
    }
    const ferry::statistics done = ferry::stats() - before;
    show(std::vector<std::uint64_t>{done.launches, done.bytes_to_device / count / 4, done.bytes_to_host / count / 4});
  };
  volatile long seen = 0;
  launches_and_downloads([&](const auto& values) { seen = values[count / 2]; });
  launches_and_downloads([&](const auto& values) { seen = std::reduce(values.begin(), values.end(), 0L); });
}

void repeat_tiny_loops() {
  const ferry::device gpu("opencl");
  const auto uploads_and_downloads = [](const auto& after_each) {
    ferry::vector<unsigned> held(100);
    const ferry::statistics before = ferry::stats();
    for (int call = 0; call < 300; ++call) {
      ferry::parallel_for(0, held.size(), [&](int i) { held[i] += 1; });
      after_each(held);
    }
    const ferry::statistics moved = ferry::stats() - before;
    show(std::vector<std::uint64_t>{moved.bytes_to_device, moved.bytes_to_host, held.get(99)});
  };
  uploads_and_downloads([](auto& /*held*/) {});
  uploads_and_downloads([&](auto& held) {
    ferry::parallel_for(gpu, 0, held.size(), [&](int i) { held[i] |= i >> 8; });
    ferry::synchronize();
  });
  uploads_and_downloads([](auto& /*held*/) { ferry::synchronize(); });
}

void reuse_memory() {
  for (int round = 1; round <= 40; ++round) {
    const ferry::vector<char> values(std::size_t{20'000} * round, static_cast<char>(round));
    if (values.get(0) != round) std::abort();
  }
  const ferry::vector<char> held(600'000);
  report_error([] { const ferry::vector<char> second(600'000); });
}

void look_at_many_arrays() {
  constexpr int size = 32 << 10;
  std::vector<std::vector<int>> arrays(6000, std::vector<int>(size));
  int total = 0;
  for (std::vector<int>& each : arrays) {
    ferry::parallel_for(0, size, [&](int i) { each[i] += 1; });
    for (int k = 0; k < size; k += size / 4) total += each[k] + std::exchange(each[k + 4096], 0);
  }
  std::ifstream mappings("/proc/self/maps");
  std::printf("%d %td\n", total, std::count(std::istreambuf_iterator(mappings), {}, '\n'));
}

void exit_from_a_handler() {
  std::vector<float> values(1 << 20);
  for (int step = 0;; ++step) {
    ferry::parallel_for(0, values.size(), [&](int i) { values[i] = values[i] / 2 + 1; });
    if (step > 0) continue;
    std::signal(SIGALRM, [](int /*signal*/) { std::exit(0); });  // NOLINT(*-signal-handler): as programs do
    ualarm(50'000, 0);
  }
}

void exit_with_queued_work() {
  outlives_main = ferry::vector<int>(64);
  ferry::parallel_for(0, 64, [](int i) { outlives_main[i] = i; });
}

void fork_after_use() {
  square();
  ferry::parallel_for(0, 100, ferry::host_only([](int /*i*/) {}));
  std::fflush(stdout);
  if (fork() == 0) {
    report_error(square);
    const ferry::device_scope on("host");
    use_a_vector();
    if (ferry::sum(ferry::vector<int>(1 << 20, 1) * 2) != 1 << 21) std::abort();
    std::exit(0);
  }
  int status = 1;
  wait(&status);
  std::printf("child %d\n", status);
  square();
}

/// The fork's own handler waits for a thread that has yet to call Ferry.
void fork_behind_a_lock() {
  static std::mutex own;
  static std::atomic<bool> is_forking = false;
  const auto lock = [] {
    is_forking = true;
    own.lock();
  };
  pthread_atfork(lock, [] { own.unlock(); }, [] { own.unlock(); });
  alarm(60);
  use_a_vector();
  std::unique_lock held(own);
  std::thread forking([] {
    if (fork() == 0) _exit(ferry::sum(ferry::vector<int>(3, 2)));
  });
  while (!is_forking) usleep(100);
  use_a_vector();
  held.unlock();
  forking.join();
  int status = 0;
  wait(&status);
  std::printf("child %d\n", WEXITSTATUS(status));
}

void fork_beside_a_thread() {
  std::atomic<bool> is_done = false;
  const auto compute = [](int count) {
    const ferry::vector<float> x(count, 2, ferry::device("host"));
    return ferry::sum(x * x) + ferry::reduce(x) == 6.0F * static_cast<float>(count);
  };
  const auto stay_busy = [&] {
    while (!is_done) compute(100'000);
  };
  int failures = 0;
  const auto fork_often = [&] {
    for (int round = 0; round < 12; ++round) {
      usleep(round * 500);
      const pid_t child = fork();
      if (child == 0) {
        alarm(60);
        _exit(compute(3) ? 0 : 1);
      }
      int status = 1;
      waitpid(child, &status, 0);
      failures += status != 0 ? 1 : 0;
    }
    is_done = true;
  };
  std::thread other(stay_busy);
  fork_often();
  other.join();
  is_done = false;
  other = std::thread(fork_often);
  stay_busy();
  other.join();
  std::printf("%d children failed\n", failures);
}

sigjmp_buf after_trap;

int divide_by_zero() {
  const volatile int zero = 0;
  return 1000 / zero;
}

void divide_in_a_kernel() {
  std::vector<int> values(64);
  ferry::parallel_for(0, 64, [&](int i) { values[i] = 1000 / values[i] + i % values[i]; });
  ferry::synchronize();
  std::printf("the kernel went on\n");
  std::fflush(stdout);
}

void keep_signal_actions() {
  const auto handlers = [] {
    std::vector<void (*)(int)> all(SIGSYS + 1);
    for (int number = 1; number <= SIGSYS; ++number) {
      struct sigaction action{};
      if (number != SIGFPE && sigaction(number, nullptr, &action) == 0) all[number] = action.sa_handler;
    }
    return all;
  };
  std::signal(SIGUSR1, [](int /*signal*/) {});
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGFPE, [](int /*signal*/) { siglongjmp(after_trap, 1); });
  const auto before = handlers();
  divide_in_a_kernel();
  std::printf("%s\n", handlers() == before ? "same actions" : "other actions");
  std::printf("%s\n", sigsetjmp(after_trap, 1) == 0 ? std::to_string(divide_by_zero()).c_str() : "trapped");
}

void leave_a_failure() {
  ferry::vector<int> values(4);
  ferry::parallel_for(0, 4, [&](int i) {
    if (values[i] == 0) throw std::runtime_error("nobody waits");
  });
  std::printf("main ends\n");
}

/// The optimiser computes the row's address before it knows that there is one.
[[gnu::noinline]] const int* row_before(const int* grid, std::ptrdiff_t row, std::ptrdiff_t width) {
  return row > 0 ? grid + (row - 1) * width : nullptr;
}

void gather_after_moves_within_arrays() {
  const std::vector<int> grid(100);
  const int* table = grid.data();
  const volatile std::ptrdiff_t row = 0;
  std::vector<int> keys(100);
  if (row_before(table, row, row + 10) == nullptr)
    ferry::parallel_for(0, 100, [&](int i) { keys[i] = table[keys[i]]; });
}

/// The shifted pointer equals the start of `other`.
void gather_through_a_shifted_pointer() {
  for (const int size : {100, 1 << 16}) {
    const std::vector<int> one(size, 7);
    const std::vector<int> two(size, 7);
    const auto [other, data] = std::minmax({one.data(), two.data()});
    const volatile std::ptrdiff_t first = data - other;
    const int* shifted = data - first;
    const std::vector<std::ptrdiff_t> keys(size, +first + 5);
    std::vector<int> out(size);
    try {
      ferry::parallel_for(0, size, [&](int i) { out[i] = shifted[keys[i]]; });
      std::printf("%d\n", out[5]);
    } catch (const ferry::kernel_error& refused) {
      std::printf("%s\n", refused.what());
    }
  }
}

}  // namespace

extern "C" void run_scenario(const char* name) {
  const std::map<std::string, void (*)()> scenarios{{"auto", place_by_cost},
                                                    {"count", count_work},
                                                    {"vector", use_a_vector},
                                                    {"locale", with_decimal_comma},
                                                    {"fp64", float_then_double},
                                                    {"fail", fail_and_recover},
                                                    {"reuse", reuse_memory},
                                                    {"exit", exit_with_queued_work},
                                                    {"fork", fork_after_use},
                                                    {"busy fork", fork_beside_a_thread},
                                                    {"locked fork", fork_behind_a_lock},
                                                    {"signals", keep_signal_actions},
                                                    {"kernel trap", divide_in_a_kernel},
                                                    {"own trap", [] { std::printf("%d\n", divide_by_zero()); }},
                                                    {"unseen", leave_a_failure},
                                                    {"many", look_at_many_arrays},
                                                    {"interrupt", exit_from_a_handler},
                                                    {"tiny", repeat_tiny_loops},
                                                    {"unshifted", gather_after_moves_within_arrays},
                                                    {"shifted", gather_through_a_shifted_pointer},
                                                    {"cheap", repeat_cheap_loops},
                                                    {"try", [] { report_error(square); }}};
  scenarios.at(name)();
}

int main(int count, char** arguments) {
  for (int k = 1; k < count; ++k) run_scenario(arguments[k]);
}
