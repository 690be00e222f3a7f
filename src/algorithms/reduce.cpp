#include <fmt/format.h>

#include <ferry/detail/loop_call.hpp>

#include "algorithms/skeletons.hpp"
#include "runtime/backends/host/host_backend.hpp"
#include "runtime/device_loop.hpp"
#include "runtime/host_loop.hpp"
#include "runtime/placement/placement.hpp"

namespace ferry::embedded {
extern const std::string_view reduce_skeleton;
}

namespace ferry::algorithms {
namespace {

constexpr std::size_t fold_tiles = 0;
constexpr std::size_t fold_partials = 1;

struct reduce_tiling {
  reduce_tiling(const module::module& code, const runtime::device_info& device) {
    constexpr std::uint64_t local_bytes = 16384;  // half of what OpenCL promises
    constexpr std::int64_t largest_in_registers = 32;
    group = std::min<std::uint64_t>(usual_group(device), std::bit_floor(local_bytes / code.value_size));
    const bool is_small = code.value_size <= largest_in_registers;
    if (code.is_light && is_small) unroll = 8;
    constexpr unsigned warp = 32;
    team = device.has_ptx && is_small && !code.commutes ? warp : group;
  }

  unsigned group;
  unsigned team;
  unsigned unroll = 1;
};

void reduce(runtime::bound_loop& bound, runtime::device_state& device, void* result) {
  const auto value_size = static_cast<std::size_t>(bound.code().value_size);
  const auto [group, team, unroll] = reduce_tiling(bound.code(), device.info());
  const std::uint64_t tile = std::uint64_t{group} * unroll;
  // On a CPU, many short runs keep a sum of floats accurate.
  const std::uint64_t most_groups =
      std::min({device.info().is_gpu ? std::uint64_t{32} * device.info().compute_units : 1024,
                divide_up(device.pool().limit(), 8 * value_size), divide_up(bound.call().box.size(), tile)});
  const runtime::label what = runtime::label_of(bound.call().where, "result");
  const runtime::device_buffer partials = device.pool().allocate((most_groups + 1) * value_size, what);

  runtime::device_loop loop(bound, device, reduce_skeleton, {.returns_value = result != nullptr, .may_stream = true});
  loop.add_own_buffer(partials.handle());
  loop.for_each_chunk([&](const runtime::chunk& part) {
    const std::uint64_t count = part.box.size();
    const std::uint64_t share = divide_up(divide_up(count, tile), most_groups) * tile;
    const std::uint64_t groups = divide_up(count, share);
    loop.launch(fold_tiles, {{groups, 1, 1}, {group, 1, 1}}, {part.box.first[0], count, share}, count);
    const std::uint64_t folded = groups + (part.is_first ? 0 : 1);
    loop.launch(fold_partials, {{1, 1, 1}, {group, 1, 1}},
                {groups + 1 - folded, folded, divide_up(folded, group), part.is_last ? 1U : 0U}, folded);
  });
  loop.finish();
  if (result == nullptr) return;
  device.download(partials.handle(), 0, result, value_size, what,
                  device.is_zero_copy() ? runtime::tally::none : runtime::tally::with_host);
}

}  // namespace

runtime::skeleton reduce_skeleton(const module::module& code, std::size_t /*rank*/,
                                  const runtime::device_info& device) {
  const auto [group, team, unroll] = reduce_tiling(code, device);
  return {{"fold_tiles", "fold_partials"},
          fmt::format("{}#define GROUP {}\n#define UNROLL {}\n#define TEAM {}\n#define COMMUTES {:d}\n{}",
                      declare_bytes("ferry_value", code.value_size, code.value_alignment), group, unroll, team,
                      code.commutes, embedded::reduce_skeleton),
          1};
}

}  // namespace ferry::algorithms

bool ferry::detail::reduce_on_device(const loop_call& call, void* result) {
  bool has_run = false;
  runtime::run_placed(call, result != nullptr, [&](runtime::bound_loop& bound, runtime::device_state& device) {
    if (bound.is_native_on(device)) return false;
    algorithms::reduce(bound, device, result);
    return has_run = true;
  });
  return has_run;
}

void ferry::detail::reduce_on_host(const loop_call& call, const host_reduction& reduction) {
  const std::uint64_t size = call.box.size() / reduction.partial_count;
  const std::uint64_t longer = call.box.size() % reduction.partial_count;
  const auto start = [&](std::uint64_t chunk) { return chunk * size + std::min(chunk, longer); };
  const auto fold = [&](host_function body) {
    runtime::run_on_threads(reduction.partial_count, [&](std::uint64_t from, std::uint64_t to) {
      for (std::uint64_t chunk = from; chunk < to; ++chunk) {
        body(call.root, call.box, start(chunk), start(chunk + 1),
             static_cast<std::byte*>(reduction.partials) + chunk * reduction.partial_size);
      }
    });
    reduction.fold_partials(call.root, reduction.partials, reduction.partial_count);
  };
  runtime::resume_on_host(call, [&](const runtime::bound_loop& bound) { runtime::run_on_host(bound, fold); });
}
