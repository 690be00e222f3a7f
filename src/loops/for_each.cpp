// Drives the for-each skeleton, or runs the body on the host's threads.

#include <fmt/format.h>

#include <ferry/detail/loop_call.hpp>

#include "loops/loops.hpp"
#include "loops/nests.hpp"
#include "loops/skeletons.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/launch/device_call.hpp"
#include "runtime/launch/host_call.hpp"
#include "runtime/launch/placement.hpp"

namespace ferry::embedded {
extern const std::string_view for_each_skeleton;
}

namespace ferry::loops {
namespace {

unsigned unrolling(const module::module& code) { return code.is_light ? 4 : 1; }

/// A box's sizes or first indices, fastest first.
struct axes {
  axes(std::size_t rank, const std::uint64_t* given, std::uint64_t missing)
      : x(given[rank - 1]), y(rank > 1 ? given[rank - 2] : missing), z(rank > 2 ? given[0] : missing) {}
  std::uint64_t x, y, z;
};

/// Each item runs a series of iterations. That suits a CPU, and a loop that must run in order.
void launch_in_chunks(runtime::device_call& loop, const runtime::device_info& device, const detail::index_box& box) {
  constexpr std::uint64_t chunks_per_core = 32;  // so that uneven iterations even out
  const std::uint64_t chunk =
      divide_up(box.size(), loop.code().runs_in_order ? 1 : device.compute_units * chunks_per_core);
  const axes all(box.rank, box.count, 1);
  const axes first(box.rank, box.first, 0);
  loop.launch(0, {.groups = {divide_up(box.size(), chunk), 1, 1}},
              {first.x, all.x, first.y, all.y, first.z, box.size(), chunk}, box.size());
}

/// Neighbouring items run neighbouring iterations, as a GPU needs.
void launch_in_tiles(runtime::device_call& loop, const runtime::device_info& device, const detail::index_box& box) {
  const unsigned unroll = unrolling(loop.code());
  unsigned items = usual_group(loop.limits());
  constexpr unsigned smallest_group = 64;  // a short loop of heavy iterations should still reach every compute unit
  // A group holds its registers until its slowest item is done.
  if (loop.code().recurses) items = std::min(items, smallest_group);
  if (unroll == 1) {
    while (items > smallest_group && box.size() < std::uint64_t{2} * items * device.compute_units) items /= 2;
    items = std::min(items, std::bit_floor(loop.largest_group(0)));
  }
  const axes all(box.rank, box.count, 1);
  const axes first(box.rank, box.first, 0);
  // Items in a square take more alike paths through a recursion than those in a row, so a warp diverges less.
  constexpr unsigned square = 8;
  const unsigned widest = loop.code().recurses && all.y >= square ? std::min(items, square) : items;
  const unsigned width = box.rank == 1 ? items : std::bit_ceil(std::min<std::uint64_t>(widest, all.x));
  const unsigned height = items / width;
  const std::uint64_t tile_x = box.rank == 1 ? std::uint64_t{width} * unroll : width;
  const std::uint64_t tile_y = std::uint64_t{height} * unroll;

  for (std::uint64_t z = 0; z < all.z; z += most_groups_down) {
    for (std::uint64_t y = 0; y < all.y; y += most_groups_down * tile_y) {
      for (std::uint64_t x = 0; x < all.x; x += most_items_across) {
        const std::uint64_t columns = std::min(all.x - x, most_items_across);
        const std::uint64_t rows = std::min(all.y - y, most_groups_down * tile_y);
        const std::uint64_t layers = std::min(all.z - z, most_groups_down);
        loop.launch(0, {{divide_up(columns, tile_x), divide_up(rows, tile_y), layers}, {width, height, 1}},
                    {first.x + x, columns, first.y + y, rows, first.z + z}, columns * rows * layers);
      }
    }
  }
}

}  // namespace

void run_each(runtime::bound_call& bound, runtime::device_state& device, const ready_hook& when_ready) {
  if (bound.is_native_on(device)) {
    if (when_ready) when_ready();
    return runtime::run_on_host(bound, [&](detail::host_function body) {
      runtime::share_out(bound, bound.call().box.size(),
                         [&](std::uint64_t from, std::uint64_t to) { bound.run_natively(body, from, to, nullptr); });
    });
  }
  nest_run nest(bound, device,
                device.info().is_gpu && !bound.code().runs_in_order ? launch_in_tiles : launch_in_chunks);
  const runtime::call_options options{
      .may_stream = true, .choose_program = [&](runtime::guard_plan& guards) { return nest.choose_program(guards); }};
  runtime::run_on_device(bound, device, for_each_skeleton, options, [&](runtime::device_call& loop) {
    if (when_ready) when_ready();
    loop.for_each_chunk([&](const runtime::chunk& part) { nest.launch(loop, part.box); });
  });
  nest.finish();
}

runtime::skeleton for_each_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device) {
  return {{"for_each"},
          fmt::format("#define RANK {}\n#define GROUP {}\n#define UNROLL {}\n#define IN_ORDER {:d}\n{}", rank,
                      usual_group(device), unrolling(code), code.runs_in_order, embedded::for_each_skeleton)};
}

}  // namespace ferry::loops

void ferry::detail::run_for_each(const loop_call& call) {
  if (const device_group* group = call.host_only ? nullptr : runtime::named_group(call.target))
    return run_for_each(*group, call);
  runtime::run_placed_or_repeat(call, [](runtime::bound_call& bound, runtime::device_state& device) {
    loops::run_each(bound, device);
    return true;
  });
}
