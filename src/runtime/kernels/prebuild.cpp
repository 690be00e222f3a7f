#include "runtime/kernels/prebuild.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "support/os/process.hpp"
#include "support/os/signals.hpp"

namespace ferry::runtime {
namespace {

std::size_t spare_cores() {
  constexpr int most_threads = 16;  // a compiler takes much memory, and more would only wait for its locks
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores - 1, 0, most_threads);
}

/// A thread ends when no job is left. It is joined, since a compiler's thread-local objects outlive its last job.
class prebuilders {
 public:
  static prebuilders& instance() {
    static auto& only = *new prebuilders;
    return only;
  }

  void add(std::vector<prebuild_job> jobs, std::size_t threads) {
    const std::scoped_lock lock(mutex_);
    if (is_stopped_) return;
    forget_parents_work();
    if (working_ == 0) join(threads_);
    std::ranges::move(jobs, std::back_inserter(waiting_));
    const std::size_t wanted = std::min(threads, working_ + waiting_.size());
    const signals_blocked quiet;
    for (; working_ < wanted; ++working_) {
      try {
        pthread_setname_np(threads_.emplace_back([this] { work(); }).native_handle(), "ferry-prebuild");
      } catch (const std::system_error&) {
        return;  // each call then builds its own kernel
      }
    }
  }

  void stop() {
    if (is_forked()) return;  // the child has none of the threads, and one of them may have held the mutex
    std::unique_lock lock(mutex_);
    is_stopped_ = true;
    forget_parents_work();
    std::vector<std::thread> running = std::move(threads_);
    lock.unlock();
    join(running);
  }

 private:
  static void join(std::vector<std::thread>& threads) {
    for (std::thread& each : threads) each.join();
    threads.clear();
  }

  /// A child that was forked before any driver was loaded may still use one, but has none of these threads. Its own
  /// threads may get their handles, so they can be neither joined nor detached.
  void forget_parents_work() {
    if (std::exchange(process_, getpid()) == getpid()) return;
    std::ranges::move(threads_, std::back_inserter(threads_of_parents_));
    threads_.clear();
    waiting_.clear();
    working_ = 0;
  }

  void work() {
    // Not the lowest priority: a call or the exit may come to wait for this thread, and could not raise it again.
    constexpr int politeness = 5;
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + politeness);
    while (const prebuild_job job = next()) job(is_stopped_);
  }

  prebuild_job next() {
    const std::scoped_lock lock(mutex_);
    if (is_stopped_ || waiting_.empty()) {
      --working_;
      return {};
    }
    prebuild_job job = std::move(waiting_.front());
    waiting_.pop_front();
    return job;
  }

  std::mutex mutex_;
  std::deque<prebuild_job> waiting_;
  std::vector<std::thread> threads_;
  std::vector<std::thread> threads_of_parents_;
  pid_t process_ = getpid();
  std::size_t working_ = 0;
  std::atomic<bool> is_stopped_ = false;
};

struct prebuilding_stopper {
  ~prebuilding_stopper() { prebuilders::instance().stop(); }
};

}  // namespace

bool can_build_ahead(const device_info& device) {
  return device.is_gpu && !device.runs_on_host_cores && spare_cores() > 0;
}

void prebuild(std::vector<prebuild_job> jobs, const capabilities& features) {
  if (jobs.empty()) return;
  [[maybe_unused]] static const int registered = std::atexit([] { prebuilders::instance().stop(); });
  // Where builds take turns, a call's own would queue behind those of all the threads.
  const std::size_t cores = spare_cores();
  prebuilders::instance().add(std::move(jobs), features.builds_in_parallel ? cores : std::min<std::size_t>(cores, 1));
}

void stop_prebuilding_when_main_ends() {
  if (gettid() != getpid()) return;
  [[maybe_unused]] static thread_local const prebuilding_stopper on_exit;
}

}  // namespace ferry::runtime
