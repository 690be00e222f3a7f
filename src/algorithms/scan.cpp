#include <fmt/format.h>

#include <ferry/detail/job.hpp>

#include "algorithms/skeletons.hpp"
#include "runtime/device_loop.hpp"

namespace ferry::embedded {
extern const std::string_view look_back_skeleton;
extern const std::string_view scan_skeleton;
extern const std::string_view scan_tiles_skeleton;
extern const std::string_view warp_skeleton;
}  // namespace ferry::embedded

namespace ferry::algorithms {
namespace {

constexpr std::size_t scan_shares = 0;
constexpr std::size_t scan_partials = 1;

/// Larger elements go the CPU's way on a GPU too.
constexpr std::int64_t largest_in_registers = 256;

struct tiling {
  tiling(const module::module& code, const runtime::device_info& device) {
    const std::int64_t bytes = code.settings.at("value_size") + code.settings.at("payload_size");
    if (!device.is_gpu || device.largest_group < 64 || bytes > largest_in_registers) return;
    is_one_pass = scans_in_one_pass(device, bytes);
    group = is_one_pass ? tuned("SCAN_GROUP", 256) : 64;
    at_once = tuned("SCAN_AT_ONCE", 1);
    const std::int64_t words_per_item = is_one_pass && code.is_light ? tuned("SCAN_WORDS", 24) : 4;
    rows = std::clamp<std::int64_t>(4 * words_per_item / std::max<std::int64_t>(bytes, 4), 1, 32);
  }

  unsigned group = 1;
  unsigned rows = 1;
  unsigned at_once = 1;
  bool is_one_pass = false;
};

void launch_in_one_pass(runtime::device_loop& loop, runtime::device_state& device, const tiling& shape,
                        std::uint64_t count) {
  const std::uint64_t tiles = divide_up(count, std::uint64_t{shape.group} * shape.rows);
  const std::uint64_t slot_words =
      loop.code().settings.at("has_flags") + divide_up(loop.code().settings.at("value_size"), 4);
  const std::uint64_t words = (tiles + 2 * divide_up(tiles, 32)) * slot_words;
  const runtime::device_buffer slots = device.pool().allocate(8 * words, {"a scan's totals"});
  device.driver().fill(slots.handle(), 2 * words, 0);
  loop.add_own_buffer(slots.handle());
  loop.launch(scan_shares, {{tiles, 1, 1}, {shape.group, 1, 1}}, {count, tiles}, count);
}

void launch_in_two_passes(runtime::device_loop& loop, runtime::device_state& device, const tiling& shape,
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
  return device.has_ptx && element_size <= largest_in_registers;
}

runtime::skeleton scan_skeleton(const module::module& code, std::size_t /*rank*/, const runtime::device_info& device) {
  const tiling shape(code, device);
  runtime::skeleton made{{"scan_shares"},
                         define(code.settings) + define({{"group", shape.group},
                                                         {"rows", shape.rows},
                                                         {"at_once", shape.at_once},
                                                         {"one_pass", shape.is_one_pass}}),
                         2};
  if (!shape.is_one_pass) made.kernels.push_back("scan_partials");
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
  runtime::device_loop loop(call, device, algorithms::scan_skeleton, counts);
  const algorithms::tiling shape(loop.code(), device.info());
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
