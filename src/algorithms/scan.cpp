// Drives the skeleton of scans and selections.

#include <ferry/detail/job.hpp>
#include <ferry/error.hpp>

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
  scan_tiling(const module::module& code, const runtime::device_info& device, bool may_look_back) {
    const std::uint64_t value_words = divide_up(code.scan.value_size, 4);
    const std::uint64_t element_words = std::max<std::uint64_t>(value_words + divide_up(code.scan.payload_size, 4), 1);
    if (!has_room_for_tiles(device) || device.largest_group < 64 || 4 * element_words > largest_in_a_tile) return;
    is_one_pass = may_look_back && scans_in_one_pass(device, static_cast<std::int64_t>(4 * element_words));
    group = is_one_pass ? 256 : 64;
    // Large tiles look back less often. A group has 48 KiB of local memory.
    const std::uint64_t words_per_item = !is_one_pass ? 4 : element_words == 1 ? 32 : 44;
    rows = std::max<std::uint64_t>(words_per_item / element_words, 1);
    const std::uint64_t batches = code.is_light ? divide_up(rows, element_words == 1 ? 8 : 11) : rows;
    batch = rows / batches;
    rows = batch * batches;
    if (is_one_pass && element_words == 2 && code.is_light && device.speaks == runtime::language::cuda) at_once = 5;
    // A line of the cache for each, so that those who wait for one do not disturb the others.
    slot_words = divide_up((code.scan.has_flags ? 1 : 0) + value_words, 16) * 16;
  }

  unsigned group = 1;
  unsigned rows = 1;
  unsigned batch = 1;
  unsigned at_once = 0;  ///< The groups that fit the largest local memory, or zero to tell the compiler nothing.
  unsigned slot_words = 0;
  bool is_one_pass = false;
};

runtime::skeleton skeleton_of(const module::module& code, const scan_tiling& shape) {
  runtime::skeleton made{{"scan_shares", shape.is_one_pass ? "clear_slots" : "scan_partials"},
                         define({{"value_size", code.scan.value_size},
                                 {"payload_size", code.scan.payload_size},
                                 {"alignment", code.scan.alignment},
                                 {"has_flags", code.scan.has_flags},
                                 {"needs_before", code.scan.needs_before},
                                 {"packs", code.scan.packs},
                                 {"group", shape.group},
                                 {"rows", shape.rows},
                                 {"batch", shape.batch},
                                 {"at_once", shape.at_once},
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

constexpr runtime::label totals_label{"a scan's totals"};

/// One scan on one device. The constructor takes its own memory before the call takes any, since a stream takes
/// whatever room is left.
class device_scan {
 public:
  device_scan(runtime::bound_call& bound, runtime::device_state& device, const scan_tiling& shape)
      : bound_(bound),
        device_(device),
        shape_(shape),
        run_bytes_(bound.code().scan.value_size + 3 * std::max<std::int64_t>(bound.code().scan.alignment, 8)),
        tiles_(divide_up(bound.call().box.size(), tile())),
        most_groups_(std::min({std::uint64_t{1024}, tiles_, divide_up(device.pool().limit(), 8 * run_bytes_)})),
        total_(device.pool().allocate(run_bytes_, totals_label)),
        partials_(device.pool().allocate(
            shape.is_one_pass ? slots() * shape.slot_words * sizeof(std::uint64_t) : (most_groups_ + 1) * run_bytes_,
            totals_label)) {}

  std::vector<detail::stretch> run(runtime::skeleton_maker make, detail::scan_options options) {
    std::vector<detail::stretch> kept;
    std::int64_t first = 0;
    std::int64_t end = 0;
    const runtime::call_options wanted{.returns_value = options.counts,
                                       .may_stream = options.may_stream && !shape_.is_one_pass};
    runtime::run_on_device(bound_, device_, make, wanted, [&](runtime::device_call& loop) {
      shape_ = {bound_.code(), loop.limits(), shape_.is_one_pass};
      loop.add_own_buffer(total_.handle());
      loop.add_own_buffer(partials_.handle());
      loop.for_each_chunk([&](const runtime::chunk& part) {
        first = static_cast<std::int64_t>(part.box.first[0]);
        shape_.is_one_pass ? launch_in_one_pass(loop, part.box.size())
                           : launch_in_two_passes(loop, first, part.box.size());
        if (!options.counts || part.is_last) return;
        device_.driver().download(total_.handle(), 0, &end, sizeof end);  // the stream holds the staging lanes
        kept.push_back({first, end - first});
      });
    });
    if (!options.counts) return kept;
    runtime::after_first_write([&] {
      device_.download(total_.handle(), 0, &end, sizeof end, {"result"},
                       device_.is_zero_copy() ? runtime::tally::none : runtime::tally::with_host);
    });
    kept.push_back({first, end - first});
    return kept;
  }

 private:
  std::uint64_t tile() const { return shape_.group == 1 ? 1024 : std::uint64_t{shape_.group} * shape_.rows; }
  std::uint64_t slots() const { return slots_for_looking_back(tiles_); }
  runtime::launch_shape in_groups(std::uint64_t groups) const { return {{groups, 1, 1}, {shape_.group, 1, 1}}; }

  void launch_in_one_pass(runtime::device_call& loop, std::uint64_t count) {
    if (tiles_ > 1) loop.launch(clear_slots, in_groups(divide_up(slots(), shape_.group)), {slots()}, slots());
    loop.launch(scan_shares, in_groups(tiles_), {count, tiles_}, count);
  }

  void launch_in_two_passes(runtime::device_call& loop, std::uint64_t first, std::uint64_t count) {
    const std::uint64_t share = divide_up(divide_up(count, tile()), most_groups_) * tile();
    const std::uint64_t groups = divide_up(count, share);
    const std::uint64_t end = first + count;
    if (groups > 1) loop.launch(scan_shares, in_groups(groups - 1), {end, share, 0, first}, count);
    if (groups > 2 || first > 0) loop.launch(scan_partials, {}, {end, groups - 1, 0, first}, groups - 1);
    loop.launch(scan_shares, in_groups(groups), {end, share, 1, first}, count);
  }

  runtime::bound_call& bound_;
  runtime::device_state& device_;
  scan_tiling shape_;
  const std::uint64_t run_bytes_;  ///< at least the size of the kernels' ferry_run
  const std::uint64_t tiles_;
  const std::uint64_t most_groups_;
  const runtime::device_buffer total_;
  const runtime::device_buffer partials_;
};

std::vector<detail::stretch> scan_on_device(runtime::bound_call& bound, runtime::device_state& device,
                                            detail::scan_options options) {
  const scan_tiling usual(bound.code(), device.info(), true);
  try {
    return device_scan(bound, device, usual).run(scan_skeleton, options);
  } catch (const out_of_memory&) {
    if (!usual.is_one_pass || !options.may_stream) throw;
  }
  // A stream waits for the bus, so its second pass costs little, and the one-pass kernel is spared the carry.
  return device_scan(bound, device, {bound.code(), device.info(), false}).run(streamed_scan_skeleton, options);
}

}  // namespace

bool scans_in_one_pass(const runtime::device_info& device, std::int64_t element_size) {
  return device.features.has_forward_progress && element_size <= largest_in_a_tile;
}

runtime::skeleton scan_skeleton(const module::module& code, std::size_t /*rank*/, const runtime::device_info& device) {
  return skeleton_of(code, {code, device, true});
}

runtime::skeleton streamed_scan_skeleton(const module::module& code, std::size_t /*rank*/,
                                         const runtime::device_info& device) {
  return skeleton_of(code, {code, device, false});
}

}  // namespace ferry::algorithms

std::vector<ferry::detail::stretch> ferry::detail::run_scan(const loop_call& call, scan_options options) {
  std::vector<stretch> kept;
  runtime::run_placed(call, options.counts, [&](runtime::bound_call& bound, runtime::device_state& device) {
    std::int64_t flags = 0;
    if (!algorithms::ran_natively(bound, device, &flags)) {
      kept = algorithms::scan_on_device(bound, device, options);
    } else if (options.counts) {
      kept = {{0, flags}};
    }
    return true;
  });
  return kept;
}
