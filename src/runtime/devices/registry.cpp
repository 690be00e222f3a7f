#include "runtime/devices/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ferry/error.hpp>

#include "backends/cuda/cuda_backend.hpp"
#include "backends/host/host_backend.hpp"
#include "backends/host/host_threads.hpp"
#include "backends/opencl/opencl_devices.hpp"
#include "support/os/process.hpp"
#include "support/os/signals.hpp"

namespace ferry::runtime {
namespace {

struct lazy_backend {
  std::string_view name;
  discovery (*discover)();
  std::once_flag once;
  std::atomic<const backend_report*> found;

  const backend_report& report() {
    if (found == nullptr && is_forked()) throw_forked(name);
    std::call_once(once, [this] {
      watch_for_fork();
      const signals_blocked quiet;  // a driver starts threads
      discovery listed = discover();
      auto* made = new backend_report{std::string(name), {}, listed.advice};
      for (found_device& each : listed.devices) {
        made->devices.push_back(new device_state(fmt::format("{}:{}", name, made->devices.size()), std::move(each)));
      }
      found = made;
    });
    return *found;
  }
};

constinit std::array<lazy_backend, 2> backends{{{"cuda", discover_cuda}, {"opencl", discover_opencl}}};

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lowered;
}

[[noreturn]] void throw_no_match(std::string_view selector, const std::string& advice) {
  std::vector<std::string> listed;
  for (const device_state* each : all_devices()) {
    listed.push_back(fmt::format("{} ({})", each->id(), each->info().name));
  }
  throw device_error(fmt::format("no device matches '{}'{}{}; choose one of {}", selector, advice.empty() ? "" : ": ",
                                 advice, fmt::join(listed, ", ")));
}

}  // namespace

device_state& host_device() {
  static device_state& host = *new device_state("host", {describe_host(), open_host});
  return host;
}

std::array<const backend_report*, 2> backend_reports() { return {&backends[0].report(), &backends[1].report()}; }

std::vector<device_state*> all_devices() {
  std::vector<device_state*> all;
  if (!is_forked()) {
    backend_reports();
    all = discovered_devices();
  }
  all.push_back(&host_device());
  return all;
}

std::vector<device_state*> discovered_devices() {
  std::vector<device_state*> all;
  for (const lazy_backend& each : backends) {
    if (const backend_report* report = each.found) {
      all.insert(all.end(), report->devices.begin(), report->devices.end());
    }
  }
  return all;
}

device_state& automatic_device() {
  if (is_forked()) return host_device();
  static device_state& best = []() -> device_state& {
    for (lazy_backend& each : backends) {
      const std::vector<device_state*>& found = each.report().devices;
      if (!found.empty() && found.front()->info().is_gpu) return *found.front();
    }
    return host_device();
  }();
  return best;
}

device_state& automatic_driver_device(bool cuda_will_do) {
  if (cuda_will_do && !automatic_device().is_host()) return automatic_device();
  return find_device("opencl");
}

device_state& find_device(std::string_view selector) {
  const std::string wanted = lower_case(selector);
  if (wanted == "host") return host_device();
  if (is_forked()) throw_forked(selector);
  for (lazy_backend& each : backends) {
    if (std::string_view(wanted).substr(0, wanted.find(':')) != each.name) continue;
    const backend_report& report = each.report();
    for (device_state* candidate : report.devices) {
      if (wanted == each.name || wanted == candidate->id()) return *candidate;
    }
    throw_no_match(selector, report.advice);
  }
  for (device_state* candidate : all_devices()) {
    if (!wanted.empty() && lower_case(candidate->info().name).find(wanted) != std::string::npos) return *candidate;
  }
  throw_no_match(selector, {});
}

}  // namespace ferry::runtime
