// Opens the GPU while a program is still setting up its data, so that its first long loop need not wait for that.
//
// No loop has been measured by then. But a program that was built to offload, and has spent a while on large arrays, is
// very likely to have long ones.

#include <strings.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

#include "runtime/devices/registry.hpp"
#include "runtime/kernels/prebuild.hpp"
#include "support/clock.hpp"
#include "support/os/allocations.hpp"
#include "support/os/gpu_files.hpp"
#include "support/os/process.hpp"
#include "support/settings.hpp"
#include "support/trace.hpp"

namespace ferry::offload {
namespace {

constexpr std::size_t bytes_worth_opening = std::size_t{32} << 20;
/// A program that ends sooner does not wait for a driver.
constexpr double seconds_before_opening = 0.02;

double start_of_program = 0;

/// Drivers read the environment as they load, and the program does not know that it has a thread that might.
class environment_hold {
 public:
  environment_hold() = default;
  environment_hold(const environment_hold&) = delete;
  environment_hold& operator=(const environment_hold&) = delete;
  ~environment_hold() { runtime::ferry_heap()->release_environment(); }

  bool is_held() const { return is_held_; }

 private:
  const runtime::library_scope scope_;  ///< It lets the drivers change the environment themselves.
  const bool is_held_ = runtime::ferry_heap()->hold_environment();
};

void open_gpu(const std::atomic<bool>& is_cancelled) try {
  while (runtime::seconds_now() < start_of_program + seconds_before_opening && !is_cancelled)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  const environment_hold hold;
  if (!hold.is_held() || is_cancelled || strcasecmp(runtime::environment().device.c_str(), "auto") != 0) return;
  runtime::device_state& best = runtime::automatic_device();
  if (best.is_host() || is_cancelled) return;
  if (runtime::is_tracing()) runtime::trace_note(best.id(), "opened ahead", {}, "the program has large arrays");
  best.staging().pin_ahead();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a loop that needs the device meets it again
}

void start_opening() noexcept try {
  if (!runtime::is_forked() && runtime::has_gpu_files()) runtime::prebuild({open_gpu});
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first long loop opens it
}

}  // namespace
}  // namespace ferry::offload

/// The plugin has each file with offered loops call this as it is loaded.
extern "C" void ferry_expect_offers() noexcept {
  using namespace ferry;
  static std::atomic<bool> is_done = false;
  if (is_done.exchange(true) || runtime::ferry_heap() == nullptr) return;
  offload::start_of_program = runtime::seconds_now();
  runtime::ferry_heap()->call_at_size(offload::bytes_worth_opening, offload::start_opening);
}
