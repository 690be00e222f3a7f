// Where an algorithm runs.

#include <fmt/format.h>

#include <ferry/error.hpp>
#include <map>

#include "algorithms/job_extras.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "support/settings.hpp"

namespace ferry::detail {
namespace {

const device* home_of_all(const char* algorithm, std::initializer_list<sequence> all) {
  const device* home = nullptr;
  for (const sequence& given : all) {
    check_bounds(algorithm, given);
    if (given.storage == nullptr) continue;
    const device& own = storage_of(given).home();
    if (home != nullptr && *home != own) {
      throw_for(algorithm,
                fmt::format("its vectors are on {} and on {}; bring them to one device, as in ferry::vector(v, device)",
                            home->id(), own.id()));
    }
    if (home == nullptr || home->is_automatic()) home = &own;
  }
  return home;
}

runtime::cost_history& history_of(const char* algorithm, const void* kind) {
  static std::mutex mutex;
  static auto& histories = *new std::map<std::pair<std::string_view, const void*>, runtime::cost_history>;
  const std::scoped_lock lock(mutex);
  return histories[{algorithm, kind}];
}

}  // namespace

device job_base::extras::choose(const char* algorithm, std::initializer_list<sequence> all, body_code code,
                                bool uses_double, const void* kind) {
  runtime::throw_if_error_was_left();
  const device* home = home_of_all(algorithm, all);
  bool has_resident = false;
  for (const sequence& given : all) {
    if (!is_host_data(given)) continue;
    if (is_resident(given)) {
      has_resident = true;
    } else {
      host_bytes_each += static_cast<std::int64_t>(given.element_size);
      widest_element = std::max(widest_element, static_cast<std::int64_t>(given.element_size));
    }
  }
  const device host(runtime::host_device());
  if (code == body_code::host_only) return host;
  if (runtime::device_state* named = runtime::named_device(home)) {
    if (code != body_code::needs_plugin || named->is_host()) return device(*named);
    throw build_error(
        fmt::format("ferry::{}: {} was asked for, but this file was compiled without Ferry's plugin, so only numbers "
                    "and standard functors reach it; build it with `ferry c++`, or with ferry_target() in CMake",
                    algorithm, named->id()));
  }
  if (code == body_code::needs_plugin) return host;
  runtime::device_state& best = home != nullptr ? home->state() : runtime::automatic_device();
  if (best.is_host() || (uses_double && !best.info().has_fp64)) return host;
  if (home != nullptr || has_resident) return device(best);

  const auto count = static_cast<std::uint64_t>(all.begin()->size);
  const std::uint64_t room = std::min(best.info().memory, runtime::environment().memory_limit.value_or(UINT64_MAX));
  if (count == 0 || count * host_bytes_each > room / 2) return host;
  const runtime::workload work{
      .iterations = count,
      .bytes = count * host_bytes_each,
      .is_light = code == body_code::recorded && !std::string_view(algorithm).starts_with("sort"),
      .cores = runtime::host_device().info().compute_units};
  return device(choice.emplace(history_of(algorithm, kind), work, best, runtime::label{algorithm}).device());
}

}  // namespace ferry::detail
