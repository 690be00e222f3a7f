#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "array/libraries/installed.hpp"
#include "cli/commands.hpp"
#include "runtime/devices/registry.hpp"

namespace ferry::cli {
namespace {

/// NVRTC, of which each GPU may need its own, and then the maths libraries.
std::vector<nd::library_report> all_libraries() {
  std::vector<nd::library_report> all;
  for (const runtime::device_state* each : runtime::all_devices()) {
    const std::string& file = each->info().compiler;
    if (!file.empty() && std::ranges::count(all, file, &nd::library_report::path) == 0) all.push_back({"NVRTC", file});
  }
  std::ranges::move(nd::library_reports(), std::back_inserter(all));
  return all;
}

void print_lines() {
  constexpr double gibibyte = 1 << 30;
  for (const runtime::device_state* each : runtime::all_devices()) {
    const runtime::device_info& info = each->info();
    fmt::print("{:<9} {}, {}, {:.1f} GiB, {}{}\n", each->id(), info.name, info.is_gpu ? "GPU" : "CPU",
               static_cast<double>(info.memory) / gibibyte, info.has_fp64 ? "fp64" : "no fp64",
               each == &runtime::automatic_device() ? " (auto)" : "");
  }
  for (const runtime::backend_report* report : runtime::backend_reports()) {
    for (const auto& [id, name, problem] : report->unusable)
      fmt::print("{:<9} {} is not used: {}\n", id, name, problem);
    if (!report->advice.empty()) {
      fmt::print("{:<9} {}: {}\n", report->name, report->devices.empty() ? "none" : "note", report->advice);
    }
  }
  for (const auto& [name, path, problem] : all_libraries())
    fmt::print("{:<9} {}\n", name, path.empty() ? "none: " + problem : path);
}

void print_json() {
  nlohmann::ordered_json all{{"devices", nlohmann::ordered_json::array()},
                             {"auto", runtime::automatic_device().id()},
                             {"notes", nlohmann::ordered_json::object()},
                             {"unusable", nlohmann::ordered_json::array()},
                             {"libraries", nlohmann::ordered_json::array()}};
  for (const runtime::device_state* each : runtime::all_devices()) {
    const runtime::device_info& info = each->info();
    all["devices"].push_back({{"id", each->id()},
                              {"name", info.name},
                              {"vendor", info.vendor},
                              {"memory", info.memory},
                              {"has_fp64", info.has_fp64},
                              {"is_gpu", info.is_gpu}});
  }
  for (const runtime::backend_report* report : runtime::backend_reports()) {
    if (!report->advice.empty()) all["notes"][report->name] = report->advice;
    for (const auto& [id, name, problem] : report->unusable)
      all["unusable"].push_back({{"id", id}, {"name", name}, {"problem", problem}});
  }
  for (const auto& [name, path, problem] : all_libraries())
    all["libraries"].push_back({{"name", name}, {path.empty() ? "problem" : "path", path.empty() ? problem : path}});
  fmt::print("{}\n", all.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

}  // namespace

void list_devices(bool as_json) { as_json ? print_json() : print_lines(); }

}  // namespace ferry::cli
