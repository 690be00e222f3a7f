// Drives the skeleton that sorts numbers by their bytes.

#include <fmt/format.h>

#include <ferry/detail/merge_sort.hpp>

#include "algorithms/host_radix_sort.hpp"
#include "algorithms/sequences.hpp"
#include "algorithms/skeletons.hpp"
#include "algorithms/sort_buffers.hpp"
#include "runtime/launch/placement.hpp"

namespace ferry::embedded {
extern const std::string_view radix_sort_skeleton;
extern const std::string_view radix_tiles_skeleton;
extern const std::string_view warp_skeleton;
}  // namespace ferry::embedded

namespace ferry::algorithms {
namespace {

enum radix_kernel : std::uint8_t { count_digits, find_starts, move_keys, clear_notes, copy_back };

constexpr std::uint64_t digits = 256;

struct radix_tiling {
  radix_tiling(const module::module& code, const runtime::device_info& device) {
    const std::int64_t widest = std::max<std::int64_t>({code.sort.key_size, code.sort.value_size, 4});
    constexpr std::int64_t largest_in_a_tile = 64;
    if (!has_room_for_tiles(device) || device.largest_group < digits || widest > largest_in_a_tile) return;
    is_one_pass = device.features.has_forward_progress && device.features.runs_largest_groups;
    group = is_one_pass ? 384 : digits;

    rows = std::max<std::int64_t>((is_one_pass ? 80 : 16) / widest, 1);
  }

  unsigned group = 1;
  unsigned rows = 1;

  bool is_one_pass = false;
};

struct radix_loop {
  const detail::sequence& keys;
  dtype type;
  bool descending;
  const detail::sequence& values;

  static void on_host(const void* root, const detail::index_box& box, std::uint64_t /*from*/, std::uint64_t /*to*/,
                      void* /*partial*/) {
    const auto& loop = *static_cast<const radix_loop*>(root);
    radix_sort_on_host(loop.keys, loop.type, loop.descending, loop.values, box.size());
  }
};

void launch_radix_sort(runtime::device_call& loop, runtime::device_state& device, std::uint64_t count,
                       detail::sort_starts starts) {
  const auto [group, rows, is_one_pass] = radix_tiling(loop.code(), loop.limits());
  const std::uint64_t passes = loop.code().sort.key_size;
  const std::uint64_t tile = group == 1 ? 16384 : std::uint64_t{group} * rows;
  const std::uint64_t tiles = divide_up(count, tile);
  constexpr std::uint64_t most_in_a_share = 1 << 30;
  const std::uint64_t share =
      divide_up(tiles, std::max<std::uint64_t>((is_one_pass ? 16 : 4) * device.info().compute_units,
                                               divide_up(count, most_in_a_share))) *
      tile;
  const std::uint64_t groups = divide_up(count, share);
  const std::uint64_t words = digits * (is_one_pass ? passes + tiles : groups);
  sort_buffers buffers(loop, device, starts, count, words * sizeof(std::uint64_t));

  if (is_one_pass) {
    buffers.launch(clear_notes, passes + tiles, digits, true, 0, 0);
    buffers.launch(count_digits, groups, group, true, 0, share);
    buffers.launch(find_starts, passes, group, true, 0, 1);
  }
  for (std::uint64_t pass = 0; pass < passes; ++pass) {
    const bool to_spare = pass % 2 == 0;
    if (!is_one_pass) {
      buffers.launch(count_digits, groups, group, to_spare, pass, share);
      buffers.launch(find_starts, 1, group, to_spare, pass, groups);
    }
    buffers.launch(move_keys, is_one_pass ? tiles : groups, group, to_spare, pass, share);
  }
  if (passes % 2 == 1) buffers.launch(copy_back, groups, group, false, 0, share);
}

void sort_on_device(runtime::bound_call& bound, runtime::device_state& device, detail::sort_starts starts) {
  runtime::run_on_device(bound, device, radix_sort_skeleton, {}, [&](runtime::device_call& loop) {
    launch_radix_sort(loop, device, bound.call().box.size(), starts);
  });
}

}  // namespace

runtime::skeleton radix_sort_skeleton(const module::module& code, std::size_t /*rank*/,
                                      const runtime::device_info& device) {
  const auto [group, rows, is_one_pass] = radix_tiling(code, device);
  std::string text =
      fmt::format("typedef ferry_u{} ferry_key;\n{}{}{}", 8 * code.sort.key_size, define({{"one_pass", is_one_pass}}),
                  sort_prelude(code, group, rows, 2), embedded::radix_sort_skeleton);
  if (group > 1) text.append(embedded::warp_skeleton).append(embedded::radix_tiles_skeleton);
  runtime::skeleton made{{"count_digits", "find_starts", "move_keys", "clear_notes"}, text, sort_buffers::count};
  if (code.sort.key_size == 1) made.kernels.push_back("copy_back");
  return made;
}

}  // namespace ferry::algorithms

void ferry::detail::radix_sort(const device* target, const sequence& keys, dtype type, bool descending,
                               const sequence& values, std::int64_t count) {
  const algorithms::radix_loop native{keys, type, descending, values};
  const auto run = [&](const loop_call& call) {
    runtime::run_placed(call, false, [&](runtime::bound_call& bound, runtime::device_state& device) {
      if (!algorithms::ran_natively(bound, device))
        algorithms::sort_on_device(bound, device, {keys.first, values.first});
      return true;
    });
  };
  if (target != nullptr && target->state().is_host()) {
    const std::array holds{open_to_native_code(keys, may_write), open_to_native_code(values, may_write)};
    return run({target, &native, nullptr, true, algorithms::radix_loop::on_host, box_of(count), {}});
  }
  const auto number = [](std::size_t size) { return static_cast<std::int64_t>(size); };
  const sort_settings settings{.key_size = number(size_of(type)),
                               .key_alignment = number(size_of(type)),
                               .value_size = number(values.element_size),
                               .value_alignment = number(values.alignment),
                               .is_signed = is_signed_integer(type),
                               .is_real = is_real(type),
                               .descending = descending};
  recording code;
  record::begin_hook(hook_kind::touch);
  for (const sequence* range : {&keys, &values})
    sorted_bytes(*range, count).touch(integer_argument(0), number(range->element_size));
  run(code.finish_with_native(native, target, box_of(count), {.kind = loop_kind::radix_sort, .sort = settings}));
}
