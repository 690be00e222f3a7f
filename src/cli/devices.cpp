#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "runtime/devices/registry.hpp"

namespace ferry::cli {
namespace {

void print_lines() {
  constexpr double gibibyte = 1 << 30;
  for (const runtime::device_state* each : runtime::all_devices()) {
    const runtime::device_info& info = each->info();
    fmt::print("{:<9} {}, {}, {:.1f} GiB, {}{}\n", each->id(), info.name, info.is_gpu ? "GPU" : "CPU",
               static_cast<double>(info.memory) / gibibyte, info.has_fp64 ? "fp64" : "no fp64",
               each == &runtime::automatic_device() ? " (auto)" : "");
  }
  for (const runtime::backend_report* report : runtime::backend_reports()) {
    if (!report->advice.empty()) {
      fmt::print("{:<9} {}: {}\n", report->name, report->devices.empty() ? "none" : "note", report->advice);
    }
  }
}

void print_json() {
  nlohmann::ordered_json all{{"devices", nlohmann::ordered_json::array()},
                             {"auto", runtime::automatic_device().id()},
                             {"notes", nlohmann::ordered_json::object()}};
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
  }
  fmt::print("{}\n", all.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

}  // namespace

void list_devices(bool as_json) { as_json ? print_json() : print_lines(); }

}  // namespace ferry::cli
