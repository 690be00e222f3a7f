// Drives the skeleton that sorts with a comparator.

#include "algorithms/skeletons.hpp"
#include "algorithms/sort_buffers.hpp"
#include "runtime/launch/placement.hpp"

namespace ferry::embedded {
extern const std::string_view merge_sort_skeleton;
}

namespace ferry::algorithms {
namespace {

enum merge_kernel : std::uint8_t { sort_tiles, merge_runs, find_splits, mend_splits };

struct merge_tiling {
  merge_tiling(const module::module& code, const runtime::device_info& device) {
    const std::int64_t key = code.sort.key_size;
    const std::int64_t value = code.sort.value_size;
    constexpr std::int64_t largest_in_a_tile = 96;
    if (!has_room_for_tiles(device) || key > largest_in_a_tile || value > 4 * largest_in_a_tile) return;
    const bool has_large_tiles = device.features.runs_largest_groups;
    group = has_large_tiles ? 256 : std::min(64U, usual_group(device));
    // An odd number keeps neighbours on different banks of local memory.
    const std::int64_t words_per_item = has_large_tiles && code.is_light ? 17 : 3;
    rows = std::max<std::int64_t>(4 * words_per_item / std::max<std::int64_t>({key, value, 4}) - 1, 0) | 1;
  }

  unsigned group = 1;
  unsigned rows = 8;
};

void launch_merge_sort(runtime::device_call& loop, runtime::device_state& device, std::uint64_t count,
                       detail::sort_starts starts) {
  const auto [group, rows] = merge_tiling(loop.code(), loop.limits());
  const std::uint64_t tile = std::uint64_t{group} * rows;
  const std::uint64_t tiles = divide_up(count, tile);
  const std::uint64_t share =
      group > 1 ? tile : std::bit_ceil(divide_up(tiles, std::uint64_t{32} * device.info().compute_units)) * tile;
  const std::uint64_t groups = divide_up(count, share);
  sort_buffers buffers(loop, device, starts, count, groups * sizeof(std::uint64_t));

  // The tiles go where the last pass then ends in the user's arrays.
  bool to_spare = std::bit_width(tiles - 1) % 2 == 1;
  buffers.launch(sort_tiles, groups, group, to_spare, 0, share);
  for (std::uint64_t run = 1; run < tiles; run *= 2) {
    to_spare = !to_spare;
    const std::uint64_t parts = run * tile / share;  // of a run
    if (parts > 0) buffers.launch(find_splits, divide_up(groups, group), group, to_spare, run * tile, parts);
    if (2 * parts > group)
      buffers.launch(mend_splits, divide_up(groups, 2 * parts), group, to_spare, run * tile, parts);
    buffers.launch(merge_runs, groups, group, to_spare, run * tile, group > 1 ? run : share);
  }
}

void merge_on_device(runtime::bound_call& bound, runtime::device_state& device, detail::sort_starts starts) {
  runtime::run_on_device(bound, device, merge_sort_skeleton, {}, [&](runtime::device_call& loop) {
    launch_merge_sort(loop, device, bound.call().box.size(), starts);
  });
}

}  // namespace

runtime::skeleton merge_sort_skeleton(const module::module& code, std::size_t /*rank*/,
                                      const runtime::device_info& device) {
  const auto [group, rows] = merge_tiling(code, device);
  runtime::skeleton made{{"sort_tiles", "merge_runs", "find_splits", "mend_splits"},
                         declare_bytes("ferry_key", code.sort.key_size, code.sort.key_alignment) +
                             sort_prelude(code, group, rows, code.sort.value_size == 0 && code.is_light ? 5 : 1)
                                 .append(embedded::merge_sort_skeleton),
                         sort_buffers::count};
  if (code.sort.value_size > 0) made.updated_in_place = sorted_buffers(code).values;
  return made;
}

}  // namespace ferry::algorithms

void ferry::detail::run_merge_sort(const loop_call& call, sort_starts starts) {
  runtime::run_placed(call, false, [&](runtime::bound_call& bound, runtime::device_state& device) {
    if (!algorithms::ran_natively(bound, device)) algorithms::merge_on_device(bound, device, starts);
    return true;
  });
}
