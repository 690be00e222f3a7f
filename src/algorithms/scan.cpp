#include <fmt/format.h>

#include <ferry/detail/job.hpp>

#include "algorithms/skeletons.hpp"
#include "runtime/launch/device_call.hpp"
#include "runtime/launch/placement.hpp"

namespace ferry::embedded {
extern const std::string_view look_back_skeleton;
extern const std::string_view scan_skeleton;
extern const std::string_view scan_tiles_skeleton;
extern const std::string_view warp_skeleton;
}  // namespace ferry::embedded

namespace ferry::algorithms {
namespace {

constexpr std::size_t scan_shares = 0;
constexpr std::size_t scan_partials = 1;  // in two passes
constexpr std::size_t clear_slots = 1;    // in one

/// Larger elements go the CPU's way on a GPU too.
constexpr std::int64_t largest_in_a_tile = 128;

struct scan_tiling {
  scan_tiling(const module::module& code, const runtime::device_info& device) {
    const auto words = [&](const char* size) { return divide_up(code.settings.at(size), 4); };
    const std::uint64_t element_words = std::max<std::uint64_t>(words("value_size") + words("payload_size"), 1);
    if (!has_room_for_tiles(device) || device.largest_group < 64 || 4 * element_words > largest_in_a_tile) return;
    is_one_pass = scans_in_one_pass(device, static_cast<std::int64_t>(4 * element_words));
    group = is_one_pass ? 256 : 64;
    // Large tiles look back less often. A group has 48 KiB of local memory.
    const std::uint64_t words_per_item = !is_one_pass ? 4 : element_words == 1 ? 32 : 44;
    rows = std::max<std::uint64_t>(words_per_item / element_words, 1);
    const std::uint64_t batches = code.is_light ? divide_up(rows, element_words == 1 ? 8 : 11) : rows;
    batch = rows / batches;
    rows = batch * batches;
    // A line of the cache for each, so that those who wait for one do not disturb the others.
    slot_words = divide_up(code.settings.at("has_flags") + words("value_size"), 16) * 16;
  }

  unsigned group = 1;
  unsigned rows = 1;
  unsigned batch = 1;
  unsigned slot_words = 0;
  bool is_one_pass = false;
};

void launch_in_one_pass(runtime::device_call& loop, runtime::device_state& device, const scan_tiling& shape,
                        std::uint64_t count) {
  const std::uint64_t tiles = divide_up(count, std::uint64_t{shape.group} * shape.rows);
  const std::uint64_t slots = tiles + 2 * divide_up(tiles, 32);
  const runtime::device_buffer memory =
      device.pool().allocate(slots * shape.slot_words * sizeof(std::uint64_t), {"a scan's totals"});
  loop.add_own_buffer(memory.handle());
  if (tiles > 1) loop.launch(clear_slots, {{divide_up(slots, shape.group), 1, 1}, {shape.group, 1, 1}}, {slots}, slots);
  loop.launch(scan_shares, {{tiles, 1, 1}, {shape.group, 1, 1}}, {count, tiles}, count);
}

void launch_in_two_passes(runtime::device_call& loop, runtime::device_state& device, const scan_tiling& shape,
                          std::uint64_t count) {
  constexpr std::uint64_t most_groups = 1024;
  const std::uint64_t tile = shape.group == 1 ? 1024 : std::uint64_t{shape.group} * shape.rows;
  const std::uint64_t share = divide_up(divide_up(count, tile), most_groups) * tile;
  const std::uint64_t groups = divide_up(count, share);
  const std::int64_t most_run_bytes =
      loop.code().settings.at("value_size") + 3 * std::max<std::int64_t>(loop.code().settings.at("alignment"), 8);
  const runtime::device_buffer partials = device.pool().allocate(groups * most_run_bytes, {"a scan's totals"});
  loop.add_own_buffer(partials.handle());
  if (groups > 1) loop.launch(scan_shares, {{groups - 1, 1, 1}, {shape.group, 1, 1}}, {count, share, 0}, count);
  if (groups > 2) loop.launch(scan_partials, {}, {count, groups - 1}, groups - 1);
  loop.launch(scan_shares, {{groups, 1, 1}, {shape.group, 1, 1}}, {count, share, 1}, count);
}

}  // namespace

bool scans_in_one_pass(const runtime::device_info& device, std::int64_t element_size) {
  return device.has_ptx && element_size <= largest_in_a_tile;
}

runtime::skeleton scan_skeleton(const module::module& code, std::size_t /*rank*/, const runtime::device_info& device) {
  const scan_tiling shape(code, device);
  runtime::skeleton made{{"scan_shares", shape.is_one_pass ? "clear_slots" : "scan_partials"},
                         define(code.settings) + define({{"group", shape.group},
                                                         {"rows", shape.rows},
                                                         {"batch", shape.batch},
                                                         {"slot_words", shape.slot_words},
                                                         {"one_pass", shape.is_one_pass}}),
                         2};
  made.text += embedded::scan_skeleton;
  if (shape.group > 1)
    made.text.append(embedded::warp_skeleton)
        .append(shape.is_one_pass ? embedded::look_back_skeleton : "")
        .append(embedded::scan_tiles_skeleton);
  return made;
}

}  // namespace ferry::algorithms

std::int64_t ferry::detail::scan_on_device(const loop_call& call, bool counts) {
  runtime::device_state& device = runtime::choose_device(call);
  runtime::bound_call bound(call);
  runtime::device_call loop(bound, device, algorithms::scan_skeleton, {.returns_value = counts});
  const algorithms::scan_tiling shape(loop.code(), device.info());
  std::int64_t flags = 0;
  const runtime::device_buffer result = device.pool().allocate(sizeof flags, {"result"});
  loop.add_own_buffer(result.handle());
  (shape.is_one_pass ? algorithms::launch_in_one_pass : algorithms::launch_in_two_passes)(loop, device, shape,
                                                                                          call.box.size());
  loop.finish();
  if (counts)
    device.download(result.handle(), 0, &flags, sizeof flags, {"result"},
                    device.is_zero_copy() ? runtime::tally::none : runtime::tally::with_host);
  return flags;
}
