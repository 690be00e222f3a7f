#include "runtime/nests/planner.hpp"

#include <bit>
#include <cmath>

#include "runtime/nests/nest_kernel.hpp"
#include "runtime/nests/sharing.hpp"
#include "runtime/nests/simplify.hpp"
#include "runtime/nests/teams.hpp"

namespace ferry::runtime::nests {
namespace {

unsigned power_of_two_for(double wanted, unsigned least, unsigned most) {
  return std::clamp(std::bit_ceil(static_cast<unsigned>(std::clamp<double>(std::ceil(wanted), 1, most))), least, most);
}

/// Puts first the dimension along which neighbouring items would touch the fewest cache lines.
void order_by_stride(schedule& plan, const nest_facts& facts, bool counts_loads, std::size_t from = 0) {
  const std::vector<dimension_set> variances = plan.variances();
  std::vector<std::pair<double, std::int64_t>> costs(plan.dimensions.size());
  for (const int access : plan.tree.inside(root, statement_kind::access)) {
    if (!counts_loads && !plan.tree.access(access).writes) continue;
    for (const int k : plan.order) {
      costs[k].first += runs_of(plan, facts, access) * lines_along(plan, facts, access, k, variances);
      costs[k].second += std::abs(plan.stride_of(access, k, facts));
    }
  }
  std::sort(plan.order.begin() + from, plan.order.end(), [&](int a, int b) {
    return std::tuple(plan.size_of(a, facts) == 1, costs[a], a) < std::tuple(plan.size_of(b, facts) == 1, costs[b], b);
  });
}

/// Shares out a group's items, from the fastest dimension on. A dimension takes fewer where many would stand idle.
void fill_group(schedule& plan, const nest_facts& facts, unsigned room) {
  const bool has_teams = plan.lanes() != none;
  int last = none;
  for (const int k : plan.order) {
    if (k == plan.lanes()) continue;
    const std::uint64_t size = plan.size_of(k, facts);
    unsigned& items = plan.dimensions[last = k].items;
    constexpr std::uint64_t short_side = 24;
    items = !has_teams && size <= std::min<std::uint64_t>(short_side, room)
                ? size
                : power_of_two_for(static_cast<double>(size), 1, std::bit_floor(room));
    while (items > warp && (size + items - 1) / items * items > size + size / 8) items /= 2;
    room /= items;
  }
  // Lanes meet by their numbers' bits, in whole warps.
  if (has_teams) plan.dimensions[last].items *= room;
}

/// Copies in the fastest dimension lie a group's width apart. In another they are neighbours, to share a stencil's
/// loads.
void give_copies(schedule& plan, std::size_t place, unsigned copies) {
  dimension& own = plan.dimensions[plan.order[place]];
  own.copies = copies;
  own.run = place == 0 ? 1 : copies;
}

/// A warp whose stores straddle cache lines writes parts of sectors.
void align_tiles(schedule& plan, const nest_facts& facts) {
  constexpr std::uint64_t long_row = 256;
  const int fastest = plan.order.front();
  if (plan.dimensions[fastest].items < warp || plan.size_of(fastest, facts) < long_row) return;
  for (const int access : plan.tree.in_body(root, statement_kind::access)) {
    const module::nest_access& at = plan.tree.access(access);
    if (at.writes && at.size >= 4 && plan.stride_of(access, fastest, facts) == at.size) plan.aligned_access = access;
  }
}

/// Whether all items of a group would take the same trips of each loop that has barriers.
bool keeps_group_together(const schedule& plan) {
  const std::vector<dimension_set> variances = plan.variances();
  return std::ranges::all_of(plan.tree.inside(root, statement_kind::loop), [&](int loop) {
    return plan.team_loop_for(loop) != nullptr || !plan.needs_whole_group(loop) ||
           (variances[loop] & plan.tiled()) == 0;
  });
}

/// A loop whose trips data decides, and which an item can learn before it does anything else.
int find_uneven_loop(const schedule& plan, nest_facts& facts) {
  const nest_tree& tree = plan.tree;
  for (const team_loop& each : plan.team_loops) {
    if (tree.parent(each.loop) != root || facts.trips(tree[each.loop].number).most) continue;
    const std::vector<bool> is_needed = tree.needed_to_count(each.loop);
    const auto is_harmless = [&](int number) {
      return !is_needed[number] ||
             (tree[number].kind != statement_kind::loop &&
              (tree[number].kind != statement_kind::access || !may_meet_in(tree, facts, number, root)));
    };
    if (std::ranges::all_of(tree[root].body, is_harmless)) return each.loop;
  }
  return none;
}

/// The 32-bit words that an item keeps between trips, for each of its copies.
unsigned carried_words(const schedule& plan) {
  unsigned most = 1;
  for (const int loop : plan.tree.inside(root, statement_kind::loop)) {
    unsigned words = 0;
    for (const int each : plan.tree.in_body(loop, statement_kind::carried)) words += size_of(plan.tree[each].type) / 4;
    most = std::max(most, words);
  }
  return most;
}

}  // namespace

planner::planner(nest_facts& facts, const device_info& device, std::uint64_t shared_updates,
                 const std::vector<bool>& has_changed)
    : facts_(facts),
      device_(device),
      has_changed_(has_changed),
      usual_group_(std::min(256U, std::bit_floor(device.largest_group))),
      tree_(facts.nest()) {
  resolve_updates(tree_, shared_updates);
}

schedule_cost planner::plain_cost() const {
  schedule plain(tree_);
  bind_indices(plain, facts_, false);
  unsigned room = usual_group_;
  for (const int k : plain.order) {
    room /= plain.dimensions[k].items = power_of_two_for(static_cast<double>(plain.size_of(k, facts_)), 1, room);
  }
  if (facts_.code().is_light) give_copies(plain, facts_.code().rank > 1 ? 1 : 0, 4);
  return estimate(plain, facts_, device_);
}

std::vector<candidate> planner::candidates() {
  schedule spread(tree_);
  lighten_loops(spread.tree, facts_);
  bind_indices(spread, facts_, true);
  for (bool has_more = true; has_more;) {
    schedule next = spread;
    has_more = spread_next_loops(next, facts_, reasons_);
    add_grids(spread);
    std::vector<int> taken;
    for (const bool takes_innermost : {false, true}) {
      const std::optional<schedule> teams = with_teams(spread, facts_, takes_innermost, reasons_);
      if (teams && std::exchange(taken, teams->dimensions.back().loops) != teams->dimensions.back().loops)
        add_teams(*teams);
    }
    spread = std::move(next);
  }
  std::ranges::sort(found_, {}, [](const candidate& each) { return each.cost.seconds; });
  return std::move(found_);
}

void planner::offer(schedule plan) {
  constexpr std::size_t most_statements = 12000;
  const std::size_t statements = plan.tree.inside(root).size() * plan.copies_in(plan.copied());
  if ((plan.copied() != 0 && statements > most_statements) || plan.group() > device_.largest_group ||
      !keeps_group_together(plan))
    return;
  const nest_grid grid(plan, facts_);
  plan.has_flat_grid = plan.most_groups > 0 || !grid.fits(false);
  if (!grid.fits(plan.has_flat_grid)) return;
  specialize(plan, facts_, has_changed_);
  hold_loads(plan, facts_);
  const schedule_cost cost = estimate(plan, facts_, device_);
  found_.push_back({std::move(plan), cost});
}

void planner::add_grids(const schedule& spread) {
  schedule plan = spread;
  order_by_stride(plan, facts_, true);
  add_tiles(plan);
  fill_group(plan, facts_, usual_group_);
  // Few iterations should still reach every compute unit.
  for (unsigned room = usual_group_ / 2;
       room >= 2 * warp && nest_grid(plan, facts_).groups() < 2 * device_.compute_units; room /= 2)
    fill_group(plan, facts_, room);
  align_tiles(plan, facts_);
  offer(plan);

  constexpr unsigned copies = 4;
  const auto has_room = [&](std::size_t place, unsigned wanted) {
    return place < plan.order.size() &&
           plan.size_of(plan.order[place], facts_) >= std::uint64_t{plan.dimensions[plan.order[place]].items} * wanted;
  };
  std::size_t place = 1;
  while (place < plan.order.size() && !has_room(place, copies)) ++place;
  give_copies(plan, place < plan.order.size() ? place : 0, copies);
  offer(plan);
  const auto private_bytes = static_cast<std::int64_t>(std::min<std::uint64_t>(device_.local_memory * 3 / 4, 32768));
  if (schedule counting = plan; keep_private_copies(counting, facts_, private_bytes)) {
    counting.most_groups = device_.compute_units * 8;
    offer(std::move(counting));
  }
}

void planner::add_tiles(const schedule& ordered) {
  const bool is_flat = ordered.order.size() == 1 || ordered.size_of(ordered.order[1], facts_) == 1;
  const auto shaped = [&](schedule plan, const dimension& across, const dimension& down) {
    for (const auto& [place, shape] : {std::pair(0U, across), std::pair(1U, down)}) {
      if (place >= plan.order.size()) continue;
      dimension& own = plan.dimensions[plan.order[place]];
      std::tie(own.items, own.copies, own.run) = std::tie(shape.items, shape.copies, shape.run);
    }
    return plan;
  };
  const unsigned side = 1U << std::countr_zero(usual_group_) / 2;
  const unsigned words = carried_words(ordered);
  const auto offer_strips = [&](schedule plan, unsigned strip) {
    plan.strip = strip;
    if (stage_shared_loads(plan, facts_)) offer(std::move(plan));
  };
  const bool has_loops = ordered.tree.has_loops(root);
  if (has_loops && is_flat) {
    for (const unsigned copies : {1U, 2U, 4U})
      offer_strips(shaped(ordered, {.items = usual_group_ / 2, .copies = copies}, {}), 128);
  } else if (has_loops) {
    constexpr unsigned most_words = 64;
    for (const auto& [across, down] :
         {std::pair(8U, 8U), std::pair(4U, 8U), std::pair(4U, 4U), std::pair(2U, 2U), std::pair(1U, 1U)}) {
      if (across * down * words > most_words) continue;
      offer_strips(shaped(ordered, {.items = side, .copies = across, .run = std::min(across, 4U)},
                          {.items = usual_group_ / side, .copies = down, .run = std::min(down, 4U)}),
                   across * down * words == most_words ? 8 : 16);
    }
  }
  if (is_flat || usual_group_ < warp) return;

  // Stores cannot be staged, so they choose the fastest dimension.
  schedule crosswise = ordered;
  order_by_stride(crosswise, facts_, false);
  order_by_stride(crosswise, facts_, true, 1);
  for (const unsigned width : {64U, 32U}) {
    const unsigned rows = usual_group_ / warp;
    schedule plan = shaped(crosswise, {.items = warp, .copies = width / warp}, {.items = rows, .copies = width / rows});
    if (stage_crosswise_loads(plan, facts_)) offer(std::move(plan));
  }
}

void planner::add_teams(const schedule& teams) {
  schedule ordered = teams;
  const int lanes = ordered.lanes();
  order_by_stride(ordered, facts_, true);
  const bool are_lanes_fastest = ordered.order.front() == lanes;
  std::erase(ordered.order, lanes);
  ordered.order.insert(are_lanes_fastest ? ordered.order.begin() : ordered.order.end(), lanes);

  double trips = 1;
  for (const int loop : ordered.dimensions[lanes].loops) trips = std::max(trips, facts_.trips(loop).usual);
  const int uneven = find_uneven_loop(ordered, facts_);
  const auto is_in_order = [](const team_loop& each) { return each.is_in_order; };
  const bool has_order = std::ranges::any_of(ordered.team_loops, is_in_order);
  // Only NVIDIA's GPUs are known to run a group of any size that they allow, whatever its registers.
  const unsigned largest = device_.features.runs_largest_groups ? std::bit_floor(device_.largest_group) : usual_group_;

  struct shape {
    unsigned lanes, group, most_copies;
    bool operator==(const shape&) const = default;
  };
  std::vector<shape> shapes;
  const auto add = [&](unsigned size, unsigned group, unsigned most_copies) {
    const shape wanted{std::min(size, largest), std::min(std::max(group, size), largest), most_copies};
    if (std::ranges::count(shapes, wanted) == 0) shapes.push_back(wanted);
  };
  if (are_lanes_fastest) {
    add(power_of_two_for(trips / 8, 2, warp), usual_group_, 8);
    if (has_order || uneven != none) add(power_of_two_for(trips / 8, 2, warp), 2 * usual_group_, 8);
    if (has_order) add(power_of_two_for(trips / 16, 2, warp / 2), usual_group_, 16);
    if (!has_order && uneven != none) add(power_of_two_for(trips / 4, 2, warp), 2 * usual_group_, 8);
    // A team that is a group can also take loops whose trips differ between iterations.
    add(power_of_two_for(trips / 8, warp, usual_group_), warp, has_order ? 4 : 8);
    if (!has_order) add(power_of_two_for(trips / 16, warp, 1024), warp, 8);
  } else {
    add(power_of_two_for(trips / 8, 2, 8), usual_group_, 8);
    add(power_of_two_for(trips / 8, 2, 16), 2 * usual_group_, 8);
    add(power_of_two_for(trips / 8, 2, warp), 4 * usual_group_, 4);
    add(power_of_two_for(trips / 8, warp, usual_group_), warp, 4);
  }
  for (const shape& each : shapes) {
    schedule plan = ordered;
    plan.dimensions[lanes].items = each.lanes;
    plan.dimensions[lanes].copies =
        power_of_two_for((uneven != none ? 2 : 1) * trips / each.lanes, 1, each.most_copies);
    plan.has_whole_strips = trips >= plan.dimensions[lanes].tile() * (uneven != none ? 4 : 1);
    fill_group(plan, facts_, each.group / each.lanes);
    if (uneven != none && each.group > each.lanes) {
      plan.uneven_loop = uneven;
      plan.long_trips = std::max(16 * plan.dimensions[lanes].tile(), 8 * power_of_two_for(trips, 1, 1U << 24));
    }
    offer(std::move(plan));
  }
}

}  // namespace ferry::runtime::nests
