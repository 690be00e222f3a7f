// Drives the skeleton that walks a merge on a GPU.

#include <ferry/detail/merge_plan.hpp>

#include "algorithms/skeletons.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/launch/device_call.hpp"
#include "runtime/launch/placement.hpp"

namespace ferry::embedded {
extern const std::string_view counted_runs_skeleton;
extern const std::string_view look_back_skeleton;
extern const std::string_view merge_walk_skeleton;
extern const std::string_view warp_skeleton;
}  // namespace ferry::embedded

namespace ferry::algorithms {
namespace {

enum walk_kernel : std::uint8_t { walk_tiles, clear_walk_slots };
/// Each tile's total has a cache line to itself, so that groups that wait for one do not disturb the others.
constexpr std::uint64_t walk_slot_words = 16;

/// Large tiles need few searches of the whole ranges. Zero if the device has no room for a tile.
unsigned walking_group(const runtime::device_info& device, std::uint64_t key_size) {
  if (!has_room_for_tiles(device)) return 0;
  // Beside the places, this leaves room for the skeleton's gaps and for what it reads past the end.
  const std::uint64_t fitting = std::bit_floor(device.local_memory / ((detail::merge_plan::part + 3) * key_size));
  const unsigned most = std::min(device.features.runs_largest_groups ? 256U : 64U, usual_group(device));
  const unsigned group = std::min<std::uint64_t>(fitting, most);
  return group < 32 ? 0 : group;
}

}  // namespace

runtime::skeleton merge_walk_skeleton(const module::module& code, std::size_t /*rank*/,
                                      const runtime::device_info& device) {
  const std::int64_t key_size = code.sort.key_size;
  // A build ahead of time may be for a device that will never run the loop.
  const bool packs = code.scan.packs && device.features.has_forward_progress;
  runtime::skeleton made{{"walk_tiles"},
                         declare_bytes("ferry_key", key_size, code.sort.key_alignment) +
                             define({{"group", std::max(walking_group(device, key_size), 32U)},
                                     {"batch", key_size <= 4 ? 16 : 4},
                                     {"is_light", code.is_light},
                                     {"packs", packs},
                                     {"slot_words", walk_slot_words}})};
  if (packs) {
    made.kernels.emplace_back("clear_slots");
    made.own_buffers = 2;
    made.text.append(embedded::warp_skeleton)
        .append(embedded::counted_runs_skeleton)
        .append(embedded::look_back_skeleton);
  }
  made.text += embedded::merge_walk_skeleton;
  return made;
}

}  // namespace ferry::algorithms

std::int64_t ferry::detail::tile_of_merge_walk(const device* target, std::size_t key_size) {
  const runtime::device_state& device = target != nullptr ? target->state() : runtime::automatic_device();
  return merge_plan::part * algorithms::walking_group(device.info(), key_size);
}

bool ferry::detail::run_merge_walk(const loop_call& call, const merge_plan& plan, bool pairs) {
  bool fits = true;
  runtime::run_placed(call, false, [&](runtime::bound_call& bound, runtime::device_state& device) {
    if (algorithms::ran_natively(bound, device)) return true;
    const unsigned group = algorithms::walking_group(device.info(), bound.code().sort.key_size);
    const std::uint64_t places = plan.count;
    const std::uint64_t parts = plan.parts;
    runtime::run_on_device(bound, device, algorithms::merge_walk_skeleton, {}, [&](runtime::device_call& loop) {
      fits = loop.limits().largest_group >= group;
      if (!fits) return;
      loop.launch(algorithms::walk_tiles, {{loops::divide_up(parts, group), 1, 1}, {group, 1, 1}},
                  {places, 0, parts, pairs ? 1U : 0U}, places);
    });
    return true;
  });
  return fits;
}

bool ferry::detail::packs_sets_in_one_pass(const device* target, std::size_t key_size) {
  if (target == nullptr) return false;
  const runtime::device_info& device = target->state().info();
  // Two warps of a tile look back.
  return device.features.has_forward_progress && device.features.runs_largest_groups &&
         algorithms::walking_group(device, key_size) >= 64;
}

std::int64_t ferry::detail::run_set_in_one_pass(const loop_call& call, kept_elements keeps, std::int64_t room) {
  using loops::divide_up;
  std::int64_t kept = 0;
  runtime::run_placed(call, true, [&](runtime::bound_call& bound, runtime::device_state& device) {
    const unsigned group = algorithms::walking_group(device.info(), bound.code().sort.key_size);
    const std::uint64_t places = call.box.size();
    const std::uint64_t tiles = divide_up(places, merge_plan::part * group);
    const std::uint64_t slots = algorithms::slots_for_looking_back(tiles);
    constexpr runtime::label what{"a set operation's totals"};
    const runtime::device_buffer total = device.pool().allocate(sizeof kept, what);
    const runtime::device_buffer totals =
        device.pool().allocate(slots * algorithms::walk_slot_words * sizeof(std::uint64_t), what);
    const auto launch = [&](runtime::device_call& loop) {
      loop.add_own_buffer(total.handle());
      loop.add_own_buffer(totals.handle());
      if (tiles > 1)
        loop.launch(algorithms::clear_walk_slots, {{divide_up(slots, group), 1, 1}, {group, 1, 1}}, {slots}, slots);
      loop.launch(algorithms::walk_tiles, {{tiles, 1, 1}, {group, 1, 1}},
                  {places, tiles, 0, mask_of(keeps.partners), mask_of(keeps.single_left), mask_of(keeps.single_right),
                   static_cast<std::uint64_t>(room)},
                  places);
    };
    runtime::run_on_device(bound, device, algorithms::merge_walk_skeleton, {.returns_value = true}, launch);
    runtime::after_first_write([&] { device.download(total.handle(), 0, &kept, sizeof kept, {"result"}); });
    return true;
  });
  return kept;
}
