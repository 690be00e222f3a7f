#include <fmt/format.h>
#include <pthread.h>

#include <ferry/detail/group_call.hpp>
#include <ferry/error.hpp>
#include <limits>

#include "backends/host/group_scheduler.hpp"
#include "backends/host/host_threads.hpp"
#include "loops/groups.hpp"
#include "loops/skeletons.hpp"
#include "runtime/launch/device_call.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/launch/host_call.hpp"
#include "runtime/launch/placement.hpp"

namespace ferry::embedded {
extern const std::string_view groups_skeleton;
}

namespace ferry::loops {
namespace {

using detail::group_shape;

std::uint64_t group_size(const group_shape& shape) { return shape.group[0] * shape.group[1] * shape.group[2]; }

void check_limit(const detail::loop_call& call, const runtime::device_state& device, std::uint64_t wanted,
                 std::uint64_t most, const char* what) {
  if (wanted <= most) return;
  throw argument_error(fmt::format("{}a group asks for {} {}, and {} allows {}; use smaller groups",
                                   runtime::prefix(runtime::label_of(call.where)), wanted, what, device.id(), most));
}

std::uint64_t fixed_local_bytes(const detail::loop_call& call) {
  detail::group_shape all;
  if (call.image == nullptr) return 0;
  for (const module::local_array& array : runtime::loaded_module::of(call).code().local_arrays)
    detail::add_local_array(all, array.size, 1);
  return all.local_bytes;
}

/// That of the threads that a driver starts.
std::uint64_t default_stack_bytes() {
  pthread_attr_t defaults;
  std::size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

void check_private_arrays(const detail::loop_call& call, const runtime::device_state& device,
                          const group_shape& shape) {
  if (call.image == nullptr) return;
  const module::module& code = runtime::loaded_module::of(call).code();
  const std::uint64_t most = most_items_for_arrays(code, device.info());
  if (group_size(shape) <= most) return;
  throw argument_error(fmt::format(
      "{}each of a group's {} items has {} bytes of private arrays, and a thread's stack on {} has room for {} such "
      "items; use smaller groups or arrays, or raise `ulimit -s`",
      runtime::prefix(runtime::label_of(call.where)), group_size(shape), code.private_bytes, device.id(), most));
}

void launch_on_device(runtime::bound_call& bound, runtime::device_state& device, const group_shape& shape,
                      std::span<const runtime::local_argument> named, bool checks_indices) {
  std::vector<runtime::local_argument> locals;
  if (checks_indices || bound.guards().check) {
    locals.assign(named.begin(), named.end());
    if (named.empty() || named.size() + 1 == runtime::local_argument::most)
      locals.push_back({.bytes = {0, static_cast<std::int64_t>(shape.local_bytes)}});
  }
  const runtime::call_options options{.checks_indices = checks_indices, .locals = locals};
  runtime::run_on_device(bound, device, groups_skeleton, options, [&](runtime::device_call& loop) {
    check_group_size(bound.call(), device, shape, loop.largest_group(0));

    runtime::launch_shape part{.local_bytes = std::max<std::size_t>(shape.local_bytes, sizeof(std::uint64_t))};
    std::array<std::uint64_t, 3> groups{};
    for (std::size_t k = 0; k < 3; ++k) {
      part.group[k] = static_cast<unsigned>(shape.group[k]);
      groups[k] = shape.items[k] / shape.group[k];
    }
    const std::uint64_t slice = std::max<std::uint64_t>(loop.slice() / group_size(shape), device.info().compute_units);
    const std::uint64_t across = std::min({most_items_across / shape.group[0], groups[0], slice});
    const std::uint64_t down = std::min({most_groups_down, groups[1], slice / across});
    const std::uint64_t deep = std::min(most_groups_down, slice / across / down);
    for (std::uint64_t z = 0; z < groups[2]; z += deep) {
      for (std::uint64_t y = 0; y < groups[1]; y += down) {
        for (std::uint64_t x = 0; x < groups[0]; x += across) {
          part.groups = {std::min(groups[0] - x, across), std::min(groups[1] - y, down), std::min(groups[2] - z, deep)};
          loop.launch(0, part, {x, y, z, shape.offset[0], shape.offset[1], shape.offset[2]},
                      part.groups[0] * part.groups[1] * part.groups[2] * group_size(shape));
        }
      }
    }
  });
}

}  // namespace

void check_group(const detail::loop_call& call, const runtime::device_state& device, const group_shape& shape) {
  const runtime::device_info& info = device.info();
  check_limit(call, device, group_size(shape), info.largest_group, "items");
  for (std::size_t k = 0; k < 3; ++k)
    check_limit(call, device, shape.group[k], info.largest_sides[k], "items in one dimension");
  check_limit(call, device, shape.local_bytes + fixed_local_bytes(call), info.local_memory, "bytes of local memory");
  check_private_arrays(call, device, shape);
}

/// A driver for CPUs runs a group on one thread, whose stack holds the arrays of all the items. PoCL does not check.
std::uint64_t most_items_for_arrays(const module::module& code, const runtime::device_info& device) {
  if (code.private_bytes <= 0 || device.speaks != runtime::language::opencl || device.is_gpu)
    return std::numeric_limits<std::uint64_t>::max();
  static const std::uint64_t room = default_stack_bytes() / 16 * 15;
  return room / code.private_bytes;
}

void check_group_size(const detail::loop_call& call, const runtime::device_state& device, const group_shape& shape,
                      unsigned largest) {
  if (device.info().features.understates_groups) return;
  check_limit(call, device, group_size(shape), largest, "items of this body");
}

runtime::skeleton groups_skeleton(const module::module& /*code*/, std::size_t /*rank*/,
                                  const runtime::device_info& /*device*/) {
  return {{"run_groups"}, std::string(embedded::groups_skeleton)};
}

void run_groups(runtime::bound_call& bound, runtime::device_state& device, const group_shape& shape,
                std::span<const runtime::local_argument> named, bool checks_indices) {
  const detail::loop_call& call = bound.call();
  check_group(call, device, shape);
  if (!bound.is_native_on(device)) return launch_on_device(bound, device, shape, named, checks_indices);
  runtime::run_on_host(bound, [&](detail::host_function body) {
    runtime::run_on_threads(call.box.size() / group_size(shape), [&](std::uint64_t from, std::uint64_t to) {
      detail::group_scheduler scheduler(shape,
                                        [&](detail::host_item& item) { body(call.root, call.box, 0, 0, &item); });
      for (std::uint64_t group = from; group < to; ++group) scheduler.run(group);
    });
  });
}

}  // namespace ferry::loops

void ferry::detail::run_groups(const loop_call& call, group_shape& shape, bool is_picked) {
  runtime::device_state& device = runtime::choose_device(call);
  if (call.box.size() == 0) return;
  if (is_picked && call.image != nullptr) {
    const std::uint64_t most = loops::most_items_for_arrays(runtime::loaded_module::of(call).code(), device.info());
    if (loops::group_size(shape) > most / 2) runtime::pick_group(shape, most / 2);
  }
  runtime::bound_call bound(call);
  loops::run_groups(bound, runtime::unless_unsuited(bound, device), shape);
}
