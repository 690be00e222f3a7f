#include "runtime/device.hpp"

#include <strings.h>

#include <utility>
#include "runtime/process.hpp"
#include "runtime/registry.hpp"
#include "runtime/settings.hpp"

namespace ferry {
namespace {

thread_local const device* scoped_device = nullptr;
/// A pointer, since loops may run after the thread's destructors.
thread_local std::exception_ptr* left_error = nullptr;

runtime::device_state* find_unless_automatic(std::string_view selector) {
  return strcasecmp(std::string(selector).c_str(), "auto") == 0 ? nullptr : &runtime::find_device(selector);
}

device handle_to(runtime::device_state* named) {
  return named != nullptr ? device(*named) : device(runtime::automatic_device(), true);
}

}  // namespace

runtime::device_state* runtime::named_device(const device* argument) {
  const device* chosen = argument != nullptr ? argument : scoped_device;
  if (chosen != nullptr) return chosen->is_automatic() ? nullptr : &chosen->state();
  static device_state* const from_environment = find_unless_automatic(environment().device);
  return from_environment;
}

void runtime::leave_for_next_call(std::exception_ptr problem) noexcept {
  if (left_error == nullptr) left_error = new (std::nothrow) std::exception_ptr(std::move(problem));
}

void runtime::throw_if_error_was_left() {
  if (const std::unique_ptr<std::exception_ptr> problem{std::exchange(left_error, nullptr)})
    std::rethrow_exception(*problem);
}

device::device() : device(handle_to(runtime::named_device(nullptr))) {}
device::device(std::string_view selector) : device(handle_to(find_unless_automatic(selector))) {}

const std::string& device::id() const noexcept { return state_->id(); }
const std::string& device::name() const noexcept { return state_->info().name; }
const std::string& device::vendor() const noexcept { return state_->info().vendor; }
std::uint64_t device::memory() const noexcept { return state_->info().memory; }
bool device::has_fp64() const noexcept { return state_->info().has_fp64; }
bool device::is_gpu() const noexcept { return state_->info().is_gpu; }
void* device::native_queue() const { return state_->is_host() ? nullptr : state_->driver().native_queue(); }

std::vector<device> devices() {
  std::vector<device> all;
  for (runtime::device_state* each : runtime::all_devices()) all.emplace_back(*each);
  return all;
}

device_scope::device_scope(const device& chosen) noexcept : chosen_(chosen), outer_(scoped_device) {
  scoped_device = &chosen_;
}

device_scope::~device_scope() { scoped_device = outer_; }

void synchronize() {
  runtime::throw_if_error_was_left();
  if (runtime::is_forked()) return;  // the queues are the parent's
  const std::vector<runtime::device_state*> all = runtime::discovered_devices();
  try {
    for (runtime::device_state* each : all) each->wait();
  } catch (...) {
    for (runtime::device_state* each : all) each->drain();
    throw;
  }
}

void synchronize(const device& target) {
  runtime::throw_if_error_was_left();
  target.state().wait();
}

}  // namespace ferry
