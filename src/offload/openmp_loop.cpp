#include "offload/openmp_loop.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>

#include "runtime/call/loaded_module.hpp"

namespace ferry::offload {
namespace {

using openmp::loop_offer;
using openmp::outcome;
using openmp::private_object;

std::byte* part_of(const loop_offer& offer, std::uint64_t offset) {
  return static_cast<std::byte*>(offer.closure) + offset;
}

std::span<const private_object> variables_of(const loop_offer& offer) {
  const openmp::loop_layout& layout = offer.site->layout;
  return {reinterpret_cast<const private_object*>(part_of(offer, layout.variables_begin)),
          reinterpret_cast<const private_object*>(part_of(offer, layout.partials_begin))};
}

/// Whether an iteration would do the same on either thread.
bool are_alike(const loop_offer& first, const loop_offer& second) {
  const auto have_same_bytes = [](const private_object& left, const private_object& right) {
    return left.bytes == right.bytes && left.shift == right.shift &&
           std::memcmp(left.address, right.address, left.bytes) == 0;
  };
  return std::memcmp(first.closure, second.closure, first.site->layout.variables_begin) == 0 &&
         std::ranges::equal(variables_of(first), variables_of(second), have_same_bytes);
}

struct private_writes {
  bool to_variables = false;
  bool through_variables = false;  ///< by a pointer that one of them holds
};

private_writes private_writes_of(const module::module& code, const openmp::loop_layout& layout) {
  private_writes found;
  if (layout.variables_begin == layout.partials_begin) return found;
  for (const module::buffer& each : code.buffers) {
    if (each.use == module::role::read) continue;
    const module::source* first = &code.sources[each.source];
    found.through_variables |= first->kind == module::source_kind::linked;
    while (first->parent != module::none && code.sources[first->parent].parent != module::none)
      first = &code.sources[first->parent];
    const auto offset = static_cast<std::uint64_t>(first->offset);
    if (first->parent != module::none && code.sources[first->parent].kind == module::source_kind::root &&
        offset >= layout.variables_begin && offset < layout.partials_begin)
      (first == &code.sources[each.source] ? found.to_variables : found.through_variables) = true;
  }
  return found;
}

/// Empty if the iterations are no whole steps of the first index, or if a nest's index needs more than 32 bits.
std::optional<detail::index_box> box_of(const loop_offer& offer, openmp::iterations run) {
  detail::index_box box{
      .rank = offer.site->layout.rank, .first = {run.first}, .count = {run.last - run.first + 1, 1, 1}};
  if (box.rank == 1) return box;
  const std::uint64_t period = offer.periods[0];
  if (box.first[0] % period != 0 || box.count[0] % period != 0) return std::nullopt;
  box.first[0] /= period;
  box.count[0] /= period;
  box.count[2] = box.rank == 3 ? offer.periods[1] : 1;
  box.count[1] = period / box.count[2];
  const bool fits =
      std::max({box.first[0] + box.count[0], box.count[1], box.count[2]}) <= std::numeric_limits<std::int32_t>::max();
  return fits ? std::optional(box) : std::nullopt;
}

/// `parts` such calls make up the loop. Returns whether a device ran it.
bool run_on_a_device(const loop_offer& offer, openmp::iterations run, runtime::promise given, std::size_t parts) {
  offer_history& history = history_of(*offer.site);
  const std::optional<detail::index_box> box = box_of(offer, run);
  if (!box) return history.decline("a thread's share of the collapsed loops is no box of their indices");
  const detail::loop_call call{
      .root = offer.closure, .image = offer.site->image, .box = *box, .where = history.where()};
  const bool has_folds = runtime::loaded_module::of(call).code().kind == module::loop_kind::reduction;
  return history.run_on_a_device(call, given, has_folds ? part_of(offer, offer.site->layout.value_begin) : nullptr,
                                 parts);
}

/// Any share that a device does not run is left to its thread.
void run_each_share(std::span<arrival* const> team, runtime::promise given) {
  for (arrival* each : team) {
    const loop_offer& offer = *each->offer;
    const openmp::iterations share{offer.share.first, std::min(offer.share.last, offer.all.last)};
    if (share.first > share.last) continue;
    if (!run_on_a_device(offer, share, given, team.size())) return;
    each->result = share.last == offer.all.last ? outcome::ran_last : outcome::ran_own;
  }
}

}  // namespace

offer_history& history_of(openmp::loop_site& site) { return offer_history::at(site.history, site.place); }

bool is_wanted(openmp::loop_site& site) { return history_of(site).is_wanted(detail::refusal_in(*site.image)); }

void run_arrivals(std::span<arrival* const> team, bool is_combined) {
  const loop_offer& first = *team.front()->offer;
  openmp::loop_site& site = *first.site;
  if (!history_of(site).is_worth_estimating(*site.image, first.all.last - first.all.first + 1)) return;
  const openmp::loop_layout& layout = site.layout;
  const private_writes writes =
      private_writes_of(runtime::loaded_module::of(*site.image, history_of(site).where()).code(), layout);
  const bool is_uniform =
      std::ranges::all_of(team, [&](const arrival* each) { return are_alike(first, *each->offer); });

  // The pragma vouches only for memory that the threads share. Two threads that are alike reach no other, but one
  // thread alone may count on its order.
  const bool is_all_shared = first.threads > 1 && !writes.to_variables &&
                             layout.partials_begin == layout.partials_end &&
                             (is_combined ? !writes.through_variables : is_uniform);
  const runtime::promise given = is_all_shared ? runtime::promise::independent : runtime::promise::nothing;

  const bool shares_matter = team.size() > 1 && (!is_uniform || writes.to_variables || layout.keeps_own_folds != 0);
  if (shares_matter && layout.division == openmp::shares::blocks) {
    run_each_share(team, given);
  } else if (shares_matter && layout.division == openmp::shares::chunks) {
    history_of(site).decline("each thread has values of its own, and its chunks are fixed; leave out the chunk size");
  } else if (run_on_a_device(first, first.all, given, 1)) {
    for (arrival* each : team) each->result = each == team.front() ? outcome::ran_last : outcome::ran_elsewhere;
  }
}

}  // namespace ferry::offload
