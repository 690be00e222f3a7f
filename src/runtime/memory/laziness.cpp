#include "runtime/memory/laziness.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "runtime/devices/registry.hpp"
#include "runtime/memory/block_map.hpp"
#include "runtime/memory/host_faults.hpp"
#include "runtime/memory/system_call_holds.hpp"
#include "support/os/allocations.hpp"
#include "support/os/process.hpp"
#include "support/settings.hpp"

namespace ferry::runtime {
namespace {

std::atomic<int> suspensions = 0;
std::atomic<bool> has_queued_host_loop = false;
thread_local bool has_queued_from_here = false;

/// A debugger would stop at each fault, and the others take a fault for the program's error.
bool is_observed() {
  for (const char* name : {"__asan_init", "__hwasan_init", "__msan_init", "__tsan_init"}) {
    if (dlsym(RTLD_DEFAULT, name) != nullptr) return true;
  }
  const char* preloaded = std::getenv("LD_PRELOAD");
  if (preloaded != nullptr && std::string_view(preloaded).find("vgpreload") != std::string_view::npos) return true;
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "TracerPid:") return status >> word && word != "0";
  }
  return false;
}

void suspend_laziness() noexcept {
  ++suspensions;
  const runtime_scope scope;
  for (const block_ptr& each : all_blocks()) {
    const std::scoped_lock lock(*each);
    or_abort([&] {
      each->check_mapping();
      each->before_unannounced_write();
      each->give_to_host(each->pages(), true, {"for the host"});
    });
  }
}

void discard_allocation(heap::large_allocation& freed) noexcept {
  if (is_forked()) return;
  block& own = *static_cast<block*>(freed.block.load());
  const std::scoped_lock lock(own);
  own.discard();
}

void forget_allocation(heap::large_allocation& freed) noexcept {
  block& own = *static_cast<block*>(freed.block.exchange(nullptr));
  if (is_forked()) return;
  {
    const std::scoped_lock lock(own);
    or_abort([&] {
      own.trust_host();
      own.stop_keeping();  // a call that followed a dangling pointer may still have it
    });
    own.allocation = nullptr;
  }
  retire_block(own);
}

void wait_before_reading_clock() noexcept {
  if (!has_queued_host_loop.load(std::memory_order_relaxed) || runtime_scope::has_this_thread()) return;
  // Any other thread may be a driver's, which the queue waits for.
  if (!has_queued_from_here && gettid() != getpid()) return;
  const runtime_scope scope;
  has_queued_host_loop = false;
  for (device_state* each : discovered_devices()) each->drain();
}

constexpr heap::runtime_hooks hooks_for_heap{.discard = discard_allocation,
                                             .forget = forget_allocation,
                                             .hold = hold_for_system_call,
                                             .release = end_system_call_hold,
                                             .escape = note_escape,
                                             .escape_all = suspend_laziness,
                                             .before_reading_clock = wait_before_reading_clock,
                                             .resolve_fault = resolve_fault};

}  // namespace

void note_escape(const void* address) noexcept {
  if (!any_block_exists() || runtime_scope::has_this_thread()) return;
  // This is called for any pointer, and a scope may cost two system calls.
  if (first_block_overlapping(moved({-page_size(), page_size() + 1}, address_of(address))) == nullptr) return;
  const runtime_scope scope;
  block_ptr found = first_block_overlapping(addresses_of(address, 1));
  if (found == nullptr) found = find_block(address_of(address));
  if (found == nullptr) return;
  const std::scoped_lock lock(*found);
  or_abort([&] {
    found->check_mapping();
    found->before_unannounced_write();
    found->stop_keeping();
  });
}

bool may_protect_pages() {
  static const bool is_allowed = environment().lazy && !is_observed();
  return is_allowed && !is_forked();
}

bool has_lazy_heap() {
  if (!may_protect_pages()) return false;
  static const bool is_attached = [] {
    if (ferry_heap() == nullptr || !ferry_heap()->attach(&hooks_for_heap)) return false;
    if (ferry_heap()->has_asynchronous_io()) ++suspensions;
    return true;
  }();
  return is_attached;
}

bool is_laziness_suspended() noexcept { return suspensions > 0 || is_forked(); }

void bring_home_at_fork_and_exit() {
  static constexpr fork_steps steps{suspend_laziness, [] { --suspensions; }};
  take_steps_at_fork(steps);
  // A driver is open by now, so this runs before the driver's own handlers.
  static_cast<void>(std::atexit(suspend_laziness));
}

void note_queued_host_loop() noexcept {
  has_queued_from_here = true;
  has_queued_host_loop.store(true, std::memory_order_relaxed);
}

void abort_for_lost_data(const char* reason) noexcept {
  const std::string message = fmt::format(
      "ferry: a device failed while it had the only copy of the program's data: {}\n"
      "ferry: set FERRY_CHECK=1 to look for a bad index, or FERRY_LAZY=0 to get this as an exception\n",
      reason);
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  std::abort();
}

}  // namespace ferry::runtime
