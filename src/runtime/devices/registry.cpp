#include "runtime/devices/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ferry/error.hpp>
#include <mutex>

#include "backends/cuda/cuda_backend.hpp"
#include "backends/host/host_backend.hpp"
#include "backends/host/host_threads.hpp"
#include "backends/opencl/opencl_devices.hpp"
#include "support/os/driver_signals.hpp"
#include "support/os/process.hpp"
#include "support/os/signals.hpp"
#include "support/unseen_errors.hpp"

namespace ferry::runtime {
namespace {

/// A driver may load more of itself as a device opens.
found_device opening_with_care(found_device found) {
  found.open = [open = std::move(found.open)] {
    const signal_actions_kept kept(signal_actions_kept::during::loading);
    std::unique_ptr<backend> opened = open();
    prepare_forks_first();
    return opened;
  };
  return found;
}

struct lazy_backend {
  std::string_view name;
  discovery (*discover)();
  std::mutex discovering;
  std::atomic<const backend_report*> found;

  const backend_report& report() {
    if (found != nullptr) return *found;
    if (is_forked()) throw_forked(name);
    const std::scoped_lock lock(discovering);
    if (found != nullptr) return *found;
    watch_for_fork();
    const signals_blocked quiet;  // a driver starts threads
    const bool is_shared = has_other_opencl_user();
    discovery listed = [this] {
      const signal_actions_kept kept(signal_actions_kept::during::loading);
      return discover();
    }();
    prepare_forks_first();
    auto* made = new backend_report{std::string(name), {}, listed.advice};
    for (found_device& each : listed.devices) {
      std::string id = fmt::format("{}:{}", name, made->devices.size() + made->unusable.size());
      if (!each.problem.empty()) {
        made->unusable.push_back({std::move(id), each.info.name, each.problem});
        continue;
      }
      if (is_shared && each.info.runs_on_host_cores) let_kernels_divide_by_zero();
      made->devices.push_back(new device_state(std::move(id), opening_with_care(std::move(each))));
    }
    found = made;
    return *made;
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

bool has_in_name(std::string_view name, const std::string& part) {
  return !part.empty() && lower_case(name).find(part) != std::string::npos;
}

void throw_if_unusable(const backend_report& report, const std::string& wanted) {
  for (const auto& [id, name, problem] : report.unusable) {
    if (wanted == report.name || wanted == id || has_in_name(name, wanted))
      throw device_error(fmt::format("{} ({}) cannot be used: {}", id, name, problem));
  }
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
  static device_state& host = []() -> device_state& {
    prepare_forks_first();  // the heap may have started after this library
    return *new device_state("host", {describe_host(), open_host});
  }();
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

void finish_devices_at_exit() noexcept {
  if (drivers_are_gone()) return;
  // The report at exit finds it by its list.
  const auto keep = [] { static_cast<void>(new (std::nothrow) unseen_error(std::current_exception())); };
  for (device_state* each : discovered_devices()) {
    const bool is_failure_known = has_program_seen_driver_failure();
    try {
      each->wait();
    } catch (const kernel_error&) {
      keep();
    } catch (const std::exception&) {
      if (!is_failure_known) keep();
    }
  }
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

device_state& automatic_source_device(bool prefers_opencl) {
  if (is_forked() || (!prefers_opencl && !automatic_device().is_host())) return automatic_device();
  const std::vector<device_state*>& of_opencl = backends[1].report().devices;
  return of_opencl.empty() ? automatic_device() : *of_opencl.front();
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
    throw_if_unusable(report, wanted);
    throw_no_match(selector, report.advice);
  }
  for (device_state* candidate : all_devices()) {
    if (has_in_name(candidate->info().name, wanted)) return *candidate;
  }
  for (const backend_report* report : backend_reports()) throw_if_unusable(*report, wanted);
  throw_no_match(selector, {});
}

}  // namespace ferry::runtime
