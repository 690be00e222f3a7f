// Drives the skeleton of reductions, or folds on the host's threads.

#include <fmt/format.h>

#include <cstring>
#include <ferry/detail/loop_call.hpp>

#include "loops/loops.hpp"
#include "loops/skeletons.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/launch/device_call.hpp"
#include "runtime/launch/host_call.hpp"
#include "runtime/launch/placement.hpp"
#include "runtime/transfers/stream_plan.hpp"

namespace ferry::embedded {
extern const std::string_view reduce_skeleton;
}

namespace ferry::loops {
namespace {

constexpr std::size_t fold_tiles = 0;
constexpr std::size_t fold_partials = 1;

struct reduce_tiling {
  reduce_tiling(const module::module& code, const runtime::device_info& device) : runs_in_order(code.runs_in_order) {
    const std::uint64_t local_bytes = std::min<std::uint64_t>(16384, device.local_memory / 2);
    constexpr std::int64_t largest_in_registers = 32;
    group = std::min<std::uint64_t>(usual_group(device),
                                    std::bit_floor(std::max<std::uint64_t>(local_bytes / code.value_size, 1)));
    const bool is_small = code.value_size <= largest_in_registers;
    if (code.is_light && is_small) unroll = 8;
    constexpr unsigned warp = 32;
    team = device.features.has_shuffles && is_small && !code.commutes ? warp : group;
    constexpr std::int64_t most_stack_bytes = 1 << 16;
    if (runs_in_order) group = team = unroll = 1;
    if (!device.is_gpu && group == 1) levels = std::clamp<std::int64_t>(most_stack_bytes / code.value_size, 2, 24);
  }

  std::uint64_t groups_for(std::uint64_t tiles, const runtime::device_info& device) const {
    if (runs_in_order) return 1;
    if (!device.is_gpu) return std::min<std::uint64_t>(tiles, 1024);
    // Memory stands idle while the last groups end, so a long fold of small values takes more and shorter ones.
    constexpr std::uint64_t tiles_of_a_short_group = 8;
    const std::uint64_t usual = std::uint64_t{32} * device.compute_units;
    return std::min(tiles, unroll > 1 ? std::clamp(tiles / tiles_of_a_short_group, usual, 4 * usual) : usual);
  }

  bool runs_in_order;
  unsigned group;
  unsigned team;
  unsigned unroll = 1;
  unsigned levels = 0;  ///< of the pairwise sums in a CPU's long runs
};

/// A kernel finds a nest's indices by dividing a position, which is cheap in 32 bits. The parts follow each other as
/// the iterations do.
runtime::tiling cut_for_launches(const detail::index_box& box) {
  runtime::tiling parts{box, {1, 1, 1}};
  std::uint64_t room = box.rank == 1 ? box.size() : most_items_across;
  for (std::size_t d = box.rank; d-- > 0 && room > 0; room /= box.count[d])
    parts.sides[d] = std::min(box.count[d], room);
  return parts;
}

class device_reduction {
 public:
  device_reduction(runtime::bound_call& bound, runtime::device_state& device, std::size_t parts = 1)
      : bound_(bound),
        device_(device),
        value_size_(bound.code().value_size),
        shape_(bound.code(), device.info()),
        most_groups_(std::min(shape_.groups_for(divide_up(bound.call().box.size(), tile()), device.info()),
                              divide_up(device.pool().limit(), 8 * value_size_))),
        what_(runtime::label_of(bound.call().where, "result")),
        partials_(
            device.pool().allocate((most_groups_ + 1 + (parts - 1) * most_partials_of_a_part) * value_size_, what_)) {}

  /// `launch` calls the folds.
  void run(bool returns_value, const std::function<void(runtime::device_call&)>& launch) {
    runtime::run_on_device(bound_, device_, reduce_skeleton, {.returns_value = returns_value, .may_stream = true},
                           [&](runtime::device_call& loop) {
                             shape_ = {bound_.code(), loop.limits()};
                             loop.add_own_buffer(partials_.handle());
                             launch(loop);
                           });
  }

  void fold(runtime::device_call& loop, bool with_init) {
    loop.for_each_chunk([&](const runtime::chunk& part) {
      const runtime::tiling launches = cut_for_launches(part.box);
      for (std::uint64_t k = 0; k < launches.count(); ++k) {
        const std::uint64_t groups = fold_into_partials(loop, launches[k]);
        fold_into_total(loop, part.is_first && k == 0 ? 1 : 0, groups + 1,
                        with_init && part.is_last && k + 1 == launches.count());
      }
    });
  }

  void fold_instead(runtime::device_call& loop, const partials& all) {
    device_.upload(partials_.handle(), 0, all.data(), all.size(), what_, counted());
    fold_into_total(loop, 0, all.size() / value_size_, true);
  }

  partials read_total() {
    partials total(value_size_);
    runtime::after_first_write(
        [&] { device_.download(partials_.handle(), 0, total.data(), value_size_, what_, counted()); });
    return total;
  }

 private:
  std::uint64_t tile() const { return std::uint64_t{shape_.group} * shape_.unroll; }
  runtime::tally counted() const { return device_.is_zero_copy() ? runtime::tally::none : runtime::tally::with_host; }

  /// Returns how many there are.
  std::uint64_t fold_into_partials(runtime::device_call& loop, const detail::index_box& box) {
    const std::uint64_t count = box.size();
    const std::uint64_t share = divide_up(divide_up(count, tile()), most_groups_) * tile();
    const std::uint64_t groups = divide_up(count, share);
    const std::size_t x = box.rank - 1;
    const std::size_t y = std::max<std::size_t>(x, 1) - 1;
    loop.launch(fold_tiles, {{groups, 1, 1}, {shape_.group, 1, 1}},
                {box.first[x], count, share, box.count[x], box.first[y], box.count[y], box.first[0]}, count);
    return groups;
  }

  void fold_into_total(runtime::device_call& loop, std::uint64_t first, std::uint64_t end, bool with_init) {
    loop.launch(fold_partials, {{1, 1, 1}, {shape_.group, 1, 1}},
                {first, end - first, divide_up(end - first, shape_.group), with_init ? 1U : 0U}, end - first);
  }

  runtime::bound_call& bound_;
  runtime::device_state& device_;
  std::size_t value_size_;
  reduce_tiling shape_;
  std::uint64_t most_groups_;
  runtime::label what_;
  runtime::device_buffer partials_;
};

/// Folds equal runs of the iterations, each into a std::optional.
void fold_natively(const runtime::bound_call& bound, detail::host_function body, const detail::host_reduction& into) {
  const std::uint64_t size = bound.call().box.size() / into.partial_count;
  const std::uint64_t longer = bound.call().box.size() % into.partial_count;
  const auto start = [&](std::uint64_t run) { return run * size + std::min(run, longer); };
  runtime::share_out(bound, into.partial_count, [&](std::uint64_t from, std::uint64_t to) {
    for (std::uint64_t run = from; run < to; ++run)
      bound.run_natively(body, start(run), start(run + 1),
                         static_cast<std::byte*>(into.partials) + run * into.partial_size);
  });
}

partials fold_part_natively(const runtime::bound_call& bound) {
  const std::size_t size = bound.code().value_size;
  const std::size_t count = std::min<std::uint64_t>(bound.call().box.size(), most_partials_of_a_part);
  // An optional is its value, then a flag that is zero while it is empty.
  const std::size_t stride = size + bound.code().value_alignment;
  const runtime::host_memory optionals(count * stride);
  runtime::run_on_host(
      bound, [&](detail::host_function body) { fold_natively(bound, body, {optionals.data(), stride, count}); });
  partials values(count * size);
  for (std::size_t k = 0; k < count; ++k)
    std::memcpy(&values[k * size], static_cast<std::byte*>(optionals.data()) + k * stride, size);
  return values;
}

}  // namespace

void fold_whole(runtime::bound_call& bound, runtime::device_state& device, void* result) {
  device_reduction reduction(bound, device);
  reduction.run(result != nullptr, [&](runtime::device_call& loop) { reduction.fold(loop, true); });
  // The result may be built in a closed page, which a driver must not touch.
  if (result != nullptr) std::memcpy(result, reduction.read_total().data(), bound.code().value_size);
}

partials fold_part(runtime::bound_call& bound, runtime::device_state& device, const fold_hooks& hooks) {
  if (bound.is_native_on(device)) {
    if (hooks.when_ready) hooks.when_ready();
    return fold_part_natively(bound);
  }
  device_reduction reduction(bound, device, hooks.parts);
  reduction.run(true, [&](runtime::device_call& loop) {
    if (hooks.when_ready) hooks.when_ready();
    reduction.fold(loop, false);
    if (!hooks.collect) return;
    partials own = reduction.read_total();
    reduction.fold_instead(loop, hooks.collect(own));
  });
  return reduction.read_total();
}

runtime::skeleton reduce_skeleton(const module::module& code, std::size_t rank, const runtime::device_info& device) {
  const auto [runs_in_order, group, team, unroll, levels] = reduce_tiling(code, device);
  return {{"fold_tiles", "fold_partials"},
          fmt::format("{}#define RANK {}\n#define GROUP {}\n#define UNROLL {}\n#define TEAM {}\n#define LEVELS {}\n"
                      "#define COMMUTES {:d}\n{}",
                      declare_bytes("ferry_value", code.value_size, code.value_alignment), rank, group, unroll, team,
                      levels, code.commutes, embedded::reduce_skeleton),
          1};
}

}  // namespace ferry::loops

bool ferry::detail::reduce_on_device(const loop_call& call, void* result) {
  if (const device_group* group = call.host_only ? nullptr : runtime::named_group(call.target))
    return reduce_on_device(*group, call, result);
  bool has_run = false;
  runtime::run_placed(call, result != nullptr, [&](runtime::bound_call& bound, runtime::device_state& device) {
    if (bound.is_native_on(device)) return false;
    loops::fold_whole(bound, device, result);
    return has_run = true;
  });
  return has_run;
}

void ferry::detail::reduce_on_host(const loop_call& call, const host_reduction& reduction) {
  runtime::resume_on_host(call, [&](const runtime::bound_call& bound) {
    runtime::run_on_host(bound, [&](host_function body) {
      loops::fold_natively(bound, body, reduction);
      reduction.fold_partials(call.root, reduction.partials, reduction.partial_count);
    });
  });
}
