#include "runtime/devices/device_state.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "runtime/devices/registry.hpp"
#include "support/os/process.hpp"
#include "support/os/signals.hpp"
#include "support/settings.hpp"
#include "support/stats.hpp"

namespace ferry::runtime {
namespace {

void count(std::atomic<std::uint64_t>& with_host, tally counted, std::size_t bytes) {
  if (counted != tally::none) (counted == tally::with_host ? with_host : totals().bytes_between_devices) += bytes;
}

}  // namespace

void throw_forked(std::string_view device) {
  throw device_error(
      fmt::format("{} cannot be used after a fork, which drivers do not survive; fork before Ferry's "
                  "first use, start the child with exec, or run its loops on the host",
                  device));
}

bool device_state::is_zero_copy() const { return is_host() || (info().shares_host_memory && environment().zero_copy); }

device_state::open_device& device_state::opened() {
  if (is_forked() && !is_host()) throw_forked(id_);
  if (opened_.load(std::memory_order_acquire) == nullptr) {
    const std::scoped_lock lock(mutex_);
    const signals_blocked quiet;  // a driver starts threads
    if (opened_ == nullptr) opened_ = new open_device(found_.open(), *this);
  }
  if (!is_host())
    drain_at_exit([] {
      for (device_state* each : discovered_devices()) each->drain();
    });
  return *opened_.load(std::memory_order_acquire);
}

void device_state::upload(memory_handle to, std::size_t offset, const void* from, std::size_t bytes, const label& what,
                          tally counted, stager::lane* through) {
  if (is_host()) return driver().upload(to, offset, from, bytes);
  const trace_event event;
  const auto* start = static_cast<const std::byte*>(from);
  through != nullptr ? through->upload(to, offset, start, bytes) : staging().upload(to, offset, start, bytes);
  count(totals().bytes_to_device, counted, bytes);
  event.finish(id_, "upload", what, bytes, "bytes");
}

void device_state::download(memory_handle from, std::size_t offset, void* to, std::size_t bytes, const label& what,
                            tally counted, stager::lane* through) {
  throw_queued_failure();
  download_unchecked(from, offset, to, bytes, what, counted, through);
}

void device_state::download_unchecked(memory_handle from, std::size_t offset, void* to, std::size_t bytes,
                                      const label& what, tally counted, stager::lane* through) {
  if (is_host()) return driver().download(from, offset, to, bytes);
  was_waited_for_ = true;
  const trace_event event;
  auto* start = static_cast<std::byte*>(to);
  through != nullptr ? through->download(from, offset, start, bytes) : staging().download(from, offset, start, bytes);
  count(totals().bytes_to_host, counted, bytes);
  event.finish(id_, "download", what, bytes, "bytes");
}

memory_handle device_state::queued_report() {
  open_device& device = opened();
  const std::scoped_lock lock(mutex_);
  if (!device.queued_failure) device.queued_failure.emplace(*device.driver, device.pool);
  return device.queued_failure->handle();
}

void device_state::throw_queued_failure() {
  std::optional<kernel_report>& report = opened().queued_failure;
  const std::scoped_lock lock(failure_mutex_);
  if (!may_have_failed_.exchange(false) || !report) return;
  if (const std::uint32_t code = report->read().failure; code != 0) throw_failure(code, id_);
}

void device_state::wait() {
  if (opened_ == nullptr) return;
  const runtime_scope scope;
  was_waited_for_ = true;
  driver().finish();
  throw_queued_failure();
}

void device_state::drain() noexcept {
  if (opened_ == nullptr || drivers_are_gone()) return;
  const runtime_scope scope;
  try {
    opened_.load()->driver->finish();
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): a failed queue stays failed, so the next call reports it
  }
}

}  // namespace ferry::runtime
