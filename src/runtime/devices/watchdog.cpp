#include "runtime/devices/watchdog.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace ferry::runtime {

std::jthread start_watchdog(std::uint64_t& started, std::uint32_t& is_late, double seconds) {
  return std::jthread([&started, &is_late, seconds](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    const auto sleep = [&](double time) {
      never.wait_for(lock, stop, std::chrono::duration<double>(time), [] { return false; });
      return !stop.stop_requested();
    };
    while (std::atomic_ref(started) == 0) {
      if (!sleep(0.01)) return;
    }
    if (sleep(seconds)) std::atomic_ref(is_late).store(1);
  });
}

}  // namespace ferry::runtime
