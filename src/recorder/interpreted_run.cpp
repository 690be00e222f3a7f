#include "recorder/interpreted_run.hpp"

#include <algorithm>
#include <vector>

#include "runtime/devices/registry.hpp"
#include "runtime/memory/storage.hpp"
#include "support/settings.hpp"
#include "support/stats.hpp"

namespace ferry::recorder {
namespace {

runtime::storage& storage_of(const recorded_buffer& buffer) {
  return static_cast<runtime::storage&>(*buffer.memory.storage);
}

/// The most rounds that an inner loop is likely to make, since it walks an array.
std::uint64_t longest_walk(std::span<const recorded_buffer> buffers) {
  std::uint64_t bytes = 0;
  for (const recorded_buffer& each : buffers) bytes = std::max<std::uint64_t>(bytes, storage_of(each).bytes());
  return bytes / sizeof(float) + 1;
}

}  // namespace

bool may_interpret(runtime::device_state& device, const detail::index_box& box,
                   std::span<const recorded_buffer> buffers) {
  constexpr std::uint64_t most_items = 1 << 16;
  const runtime::device_info& info = device.info();
  const bool is_like_host = device.is_host() || (info.runs_on_host_cores && !info.is_gpu && info.has_fp64);
  return is_like_host && box.size() > 0 && box.size() <= most_items && runtime::environment().interprets &&
         std::ranges::all_of(buffers, [&](const recorded_buffer& each) {
           return each.memory.storage != nullptr && !storage_of(each).is_distributed() &&
                  storage_of(each).is_in_place_on(device);
         });
}

bool interpreted_code::is_cheaper(const runtime::device_state& device, std::uint64_t items,
                                  std::span<const recorded_buffer> buffers) const {
  if (!code_.can_run()) return false;
  const auto work = static_cast<double>(items) * static_cast<double>(code_.has_loops() ? longest_walk(buffers) : 1);
  if (code_.rounds_by_grouping() || (code_.rounds_by_library() && !device.is_host()))
    return work <= (device.is_host() ? 1024 : 4096);
  // Both are counted in steps of one work-item, which take about half a nanosecond.
  const double cost_of_launch = device.is_host() ? 4e3 : 4e4;
  const double cost_of_loading = device.is_host() ? 1e7 : 1e8;
  const double cost = work * static_cast<double>(code_.length());
  return cost <= cost_of_launch ||
         static_cast<double>(spent_.load(std::memory_order_relaxed)) + cost <= cost_of_loading;
}

bool interpreted_code::run_if_cheaper(runtime::device_state& device, const detail::index_box& box,
                                      std::span<const std::uint64_t> parameters,
                                      std::span<const recorded_buffer> buffers) {
  if (!is_cheaper(device, box.size(), buffers)) return false;
  const runtime::trace_event event;
  const runtime::label what{"array"};
  std::vector<runtime::block_hold> holds;
  std::vector<std::byte*> addresses;
  for (const recorded_buffer& each : buffers) {
    if (runtime::block_hold held = storage_of(each).hold_for_loop(each.is_written, what))
      holds.push_back(std::move(held));
    addresses.push_back(static_cast<std::byte*>(storage_of(each).host_data));
  }
  spent_ += code_.run({box, parameters, addresses});
  for (const recorded_buffer& each : buffers) storage_of(each).note_use(runtime::host_device(), each.is_written);
  if (!device.is_host()) ++runtime::totals().launches;
  event.finish(device.id(), "interpret", what, box.size(), "iterations");
  return true;
}

}  // namespace ferry::recorder
