#include "runtime/nests/cost_model.hpp"

#include <cmath>

#include "runtime/nests/nest_kernel.hpp"

namespace ferry::runtime::nests {
namespace {

// Times are in cycles, and the rates are those of one compute unit.
constexpr double cycles_in_a_second = 1.7e9;
constexpr double warps_in_a_cycle = 4;
constexpr double bytes_in_a_cycle = 13;
constexpr double resident_items = 2048;
constexpr double load_latency = 600;
constexpr double step_latency = 4;
constexpr double barrier_latency = 60;
constexpr double steps_to_begin = 12;
/// Atomics on one place take turns in the cache that all units share.
constexpr double turn_of_an_atomic = 64;

/// The bytes that the items of a warp touch, as some ranges of one length.
class warp_footprint {
 public:
  explicit warp_footprint(double size) : length_(size) {}

  void extend(double items, std::int64_t stride, bool varies) {
    const auto distance = static_cast<double>(std::abs(stride));
    if (distance > 0 && distance < cache_line) {
      length_ += (items - 1) * distance;
    } else if (varies) {
      ranges_ *= items;
    }
  }

  /// A store of part of a sector makes the cache read the rest.
  double lines(const module::nest_access& access) const {
    const double weight = access.is_atomic ? 4 : access.writes && 4 * length_ < cache_line ? 3 : 1;
    return weight * ranges_ * std::ceil(length_ / cache_line);
  }

 private:
  double length_;
  double ranges_ = 1;
};

bool varies_along(const schedule& plan, int access, int dimension, std::span<const dimension_set> variances) {
  return (variances[plan.tree[access].operands[0]] >> dimension & 1) != 0;
}

class estimator {
 public:
  estimator(const schedule& plan, const nest_facts& facts, const device_info& device)
      : plan_(plan),
        tree_(plan.tree),
        facts_(facts),
        units_(device.compute_units),
        variances_(
            plan.variances(plan.stages.empty() && plan.lanes() == none ? plan.early_bounds() : std::vector<int>())),
        is_live_(live_statements()) {}

  schedule_cost total() {
    steps_ = steps_to_begin;
    walk(root, {1, 1, 1, plan_.lanes() != none ? 1U << plan_.lanes() : 0, 0});
    double groups = nest_grid(plan_, facts_).groups();
    for (int k = 0; k < std::ssize(plan_.dimensions); ++k) groups *= share_with_work(k);
    groups = std::max(groups, 1.0);
    const double warps = std::ceil(plan_.group() / double{warp});
    const double groups_of_unit = std::ceil(groups / units_);
    const double resident = std::max(resident_items / (plan_.strip > 0 ? 4 : 1) / plan_.group(), 1.0);
    double bytes = 0;
    for (const buffer_place& each : facts_.buffers())
      bytes += std::min(static_cast<double>(each.touched.size()), groups * warps * lines_ * cache_line);
    bytes += bytes_read_again(resident);
    double flushes = 0;
    for (const auto& [buffer, size] : plan_.private_copies) flushes += static_cast<double>(size) / 8;

    const std::array times{
        groups_of_unit * warps * steps_ / warps_in_a_cycle,
        groups_of_unit * warps * lines_ + flushes * std::min<double>(groups, plan_.most_groups) / units_,
        bytes / units_ / bytes_in_a_cycle, std::max(groups_of_unit / resident, 1.0) * latency_};
    constexpr double not_hidden = 0.15;
    const double longest = std::ranges::max(times);
    const double cycles = longest + not_hidden * (times[0] + times[1] + times[2] + times[3] - longest);
    // Where the model sees no difference, the grid has been the faster.
    double bias = plan_.lanes() != none ? 1.03 : 1;
    // Rows whose lengths data decides are seldom even.
    if (has_data_bounds_ && plan_.uneven_loop == none) bias *= 1.3;
    return {bias * cycles / cycles_in_a_second, groups * plan_.group() * (steps_ + warp * lines_) / facts_.iterations(),
            is_bounded_ ? latency_ : HUGE_VAL};
  }

 private:
  struct context {
    double runs;           ///< of the body, for each item
    double share;          ///< of the warps, which run it
    double loads_ahead;    ///< how many trips' loads are in flight at once
    dimension_set fixed;   ///< the dimensions whose copies are counted in `runs`
    dimension_set single;  ///< those in which only the first position runs it
  };

  /// The addresses of staged loads are computed by the few items that fetch them.
  std::vector<bool> live_statements() const {
    std::vector<bool> is_live(tree_.size(), true);
    if (plan_.stages.empty()) return is_live;
    nest_tree cut = tree_;
    for (const stage& each : plan_.stages) cut[each.load].operands.clear();
    cut.remove_dead_code();
    for (int k = 0; k < tree_.size(); ++k) is_live[k] = cut.parent(k) != none;
    return is_live;
  }

  /// A team's later loops find in the cache what its earlier ones read, unless too many long rows are under way.
  double bytes_read_again(double resident_groups) const {
    constexpr double sure_to_stay = 140e3;
    constexpr double sure_to_go = 500e3;
    std::map<int, int> first_reader;
    double row_bytes = 0;
    double again = 0;
    for (const team_loop& each : plan_.team_loops) {
      const double trips = facts_.trips(tree_[each.loop].number).usual;
      for (const int access : tree_.in_body(each.loop, statement_kind::access)) {
        const int buffer = tree_.access(access).buffer;
        if (buffer == none || (variances_[tree_[access].operands[0]] & ~(1U << plan_.lanes())) == 0) continue;
        const auto [first, is_new] = first_reader.emplace(buffer, each.loop);
        if (is_new && tree_.access(access).reads) row_bytes += trips * static_cast<double>(tree_.access(access).size);
        if (std::exchange(first->second, each.loop) != each.loop)
          again += static_cast<double>(facts_.buffers()[buffer].touched.size());
      }
    }
    const double under_way = resident_groups * plan_.group() / plan_.dimensions.back().items * row_bytes;
    return again * std::clamp((under_way - sure_to_stay) / (sure_to_go - sure_to_stay), 0.0, 1.0);
  }

  double trips_that_share(int load) const {
    if (!has(plan_.held_loads, load)) return 1;
    return std::max(facts_.trips(tree_[tree_.parent(tree_.parent(load))].number).usual, 1.0);
  }

  /// Half the tiles of a triangle end at once.
  double share_with_work(int number) const {
    const dimension& own = plan_.dimensions[number];
    if (own.loops.empty() || own.is_lanes) return 1;
    double usual = 1;
    for (const int loop : own.loops) usual = std::max(usual, facts_.trips(loop).usual);
    return std::ceil(usual / own.tile()) / std::ceil(static_cast<double>(plan_.size_of(number, facts_)) / own.tile());
  }

  context under_guard(int number, context outer) const {
    for (const int term : tree_[number].guard) {
      const auto leader = plan_.leaders.find(term);
      if (leader == plan_.leaders.end()) continue;
      const dimension& own = plan_.dimensions[leader->second];
      const double size = own.is_lanes ? own.items : static_cast<double>(plan_.size_of(leader->second, facts_));
      outer.share /=
          std::max(size / (leader->second == plan_.order.front() ? std::min<double>(own.items, warp) : 1), 1.0);
      outer.single |= 1U << leader->second;
    }
    return outer;
  }

  double lines_of(int access, const context& here) const {
    warp_footprint touched(static_cast<double>(tree_.access(access).size));
    double items_left = warp;
    for (const int k : plan_.order) {
      const dimension& own = plan_.dimensions[k];
      const double items = std::min<double>(own.items, items_left);
      items_left = std::max(items_left / items, 1.0);
      if ((here.single >> k & 1) == 0)
        touched.extend(items, plan_.stride_of(access, k, facts_) * own.run, varies_along(plan_, access, k, variances_));
    }
    const module::nest_access& at = tree_.access(access);
    if (plan_.goes_to_private_copy(access)) return 4;
    const bool is_crowded = at.is_atomic && at.writes &&
                            static_cast<double>(facts_.buffers()[at.buffer].touched.size()) < facts_.iterations() / 4;
    if (!is_crowded) return touched.lines(at);
    const double places = static_cast<double>(facts_.buffers()[at.buffer].touched.size()) / cache_line;
    return std::max(touched.lines(at), warp * turn_of_an_atomic / std::max(places / 8, 1.0));
  }

  double steps_of(int number, bool is_unrolled) const {
    const statement& at = tree_[number];
    if (at.kind == statement_kind::access) return 2;
    if (at.kind == statement_kind::division) {
      const statement& divisor = tree_[at.operands[1]];
      const bool is_built_in = !plan_.constants.empty() && variances_[at.operands[1]] == 0 && is_pure(divisor);
      return is_built_in ? 4 : divisor.type == module::register_kind::u64 ? 60 : 24;
    }
    if (!is_pure(at)) return at.kind == statement_kind::barrier ? at.steps : 0;
    // Much arithmetic on addresses is folded into the accesses.
    return at.type >= module::register_kind::f32 ? at.steps : at.steps * (is_unrolled ? 0.2 : 0.5);
  }

  void walk(int loop, const context& outer) {
    const team_loop* shared = plan_.team_loop_for(loop);
    bool has_load = false;
    for (const int each : tree_[loop].body) {
      if (!is_live_[each]) continue;
      context here = under_guard(each, outer);
      if (is_fallback(each)) continue;
      if (tree_[each].kind == statement_kind::access) here.runs /= trips_that_share(each);
      if (tree_[each].kind == statement_kind::loop) {
        enter(each, here);
        continue;
      }
      const double runs = here.runs * plan_.copies_in(variances_[each] & ~here.fixed);
      const double steps = steps_of(each, plan_.unrolled_loops.contains(loop));
      if (shared != nullptr && shared->is_in_order && has(shared->serial, each)) continue;
      steps_ += runs * here.share * steps;
      latency_ += here.runs * steps * step_latency / 2 + (runs - here.runs) * steps;
      if (tree_[each].kind == statement_kind::barrier) latency_ += here.runs * barrier_latency;
      if (tree_[each].kind != statement_kind::access) continue;
      if (const stage* staged = plan_.stage_for(each)) {
        add_stage(*staged, here, runs);
      } else {
        lines_ += runs * here.share * lines_of(each, here) * (shared != nullptr ? fill_of(*shared) : 1);
      }
      has_load |= tree_.access(each).reads && (loop == root || plan_.stage_for(each) == nullptr);
    }
    if (has_load) latency_ += outer.runs * load_latency / outer.loads_ahead;
  }

  void add_stage(const stage& staged, const context& here, double runs) {
    double elements = 1;
    for (const int side : staged.sides) elements *= side == stage::strip ? 1 : plan_.dimensions[side].tile();
    const double fetches = here.runs * elements / plan_.group();
    const bool is_in_loop = has(staged.sides, stage::strip);
    steps_ += fetches * 6 - (is_in_loop ? runs * 1.5 : 0);  // four neighbours are read at once
    lines_ += fetches * 4 + runs * (is_in_loop ? 0.4 : 1);
  }

  double strips_of(const team_loop& shared) const {
    return std::max(std::ceil(facts_.trips(tree_[shared.loop].number).usual / plan_.dimensions.back().tile()), 1.0);
  }

  /// The share of a lane's copies that have a trip.
  double fill_of(const team_loop& shared) const {
    const dimension& lanes = plan_.dimensions.back();
    return std::max(std::ceil(facts_.trips(tree_[shared.loop].number).usual / lanes.items), 1.0) / strips_of(shared) /
           lanes.copies;
  }

  void enter(int loop, context here) {
    const nest_facts::trip_count& trips = facts_.trips(tree_[loop].number);
    is_bounded_ &= !trips.is_guessed || is_retry(loop);
    has_data_bounds_ |= !trips.most && plan_.team_loop_for(loop) != nullptr;
    const double entries = here.runs;
    if (const team_loop* shared = plan_.team_loop_for(loop)) {
      here.runs *= strips_of(*shared);
      here.fixed &= ~(1U << plan_.lanes());
      here.loads_ahead = 1;
      steps_ += here.runs * (4 + plan_.dimensions.back().copies);
      if (shared->carries()) add_meeting(*shared, entries, here.runs, trips.usual);
    } else {
      const bool is_unrolled = plan_.unrolled_loops.contains(loop);
      here.runs *= plan_.copies_in(variances_[loop] & ~here.fixed) * trips.usual;
      here.fixed |= variances_[loop];
      here.loads_ahead = is_unrolled ? 16 : tree_.is_counted(loop) ? 4 : 1;
      steps_ += is_unrolled ? 0 : here.runs * here.share;
      const auto is_staged = [&](int each) { return plan_.stage_for(each) != nullptr; };
      if (std::ranges::any_of(tree_[loop].body, is_staged)) {
        latency_ += entries * (load_latency + 5 * barrier_latency) + here.runs / plan_.strip * 2 * barrier_latency;
        steps_ += entries * 100;
      }
    }
    walk(loop, here);
  }

  bool is_retry(int loop) const {
    const std::vector<int> all = tree_.inside(loop, statement_kind::access);
    return !tree_.is_counted(loop) && !all.empty() &&
           std::ranges::all_of(all, [&](int each) { return tree_.access(each).is_atomic; });
  }

  /// The swaps of a sum of reals are for the rare terms that an atomic addition would get wrong.
  bool is_fallback(int number) const {
    return tree_[number].kind == statement_kind::loop
               ? is_retry(number) && std::ranges::all_of(tree_.inside(number, statement_kind::access),
                                                         [&](int each) { return is_fallback(each); })
               : tree_[number].kind == statement_kind::access &&
                     tree_.access(number).updates_as == module::update_kind::other;
  }

  void add_meeting(const team_loop& shared, double entries, double strips, double trips) {
    const double lanes = plan_.dimensions.back().items;
    if (!shared.is_in_order) {
      const double values = static_cast<double>(shared.folds.size() + 3 * shared.selections.size());
      steps_ += entries * std::log2(lanes) * 2 * values;
      latency_ += entries * std::log2(lanes) * barrier_latency / 2;
      return;
    }
    double chain = 0;
    for (const int each : shared.serial) chain += steps_of(each, false);
    const double stepping_share = std::ceil(plan_.group() / lanes / warp) / std::ceil(plan_.group() / double{warp});
    steps_ += entries * trips * (chain + 1) * stepping_share + strips * (12 + 2 * plan_.dimensions.back().copies);
    lines_ += entries * trips * stepping_share / 2 + strips * 2 * plan_.dimensions.back().copies;
    latency_ += entries * (trips * (chain * step_latency + 1) + barrier_latency) + strips * 2 * barrier_latency;
  }

  const schedule& plan_;
  const nest_tree& tree_;
  const nest_facts& facts_;
  const double units_;
  const std::vector<dimension_set> variances_;
  const std::vector<bool> is_live_;
  // These are the totals of an average warp.
  double steps_ = 0;
  double lines_ = 0;
  double latency_ = 0;
  bool is_bounded_ = true;
  bool has_data_bounds_ = false;
};

}  // namespace

schedule_cost estimate(const schedule& plan, const nest_facts& facts, const device_info& device) {
  return estimator(plan, facts, device).total();
}

double lines_along(const schedule& plan, const nest_facts& facts, int access, int dimension,
                   std::span<const dimension_set> variances) {
  warp_footprint touched(static_cast<double>(plan.tree.access(access).size));
  const bool varies = varies_along(plan, access, dimension, variances);
  touched.extend(warp, plan.stride_of(access, dimension, facts), varies);
  return varies ? touched.lines(plan.tree.access(access)) : 1;
}

double runs_of(const schedule& plan, const nest_facts& facts, int number) {
  double runs = 1;
  for (int at = number; at != root; at = plan.tree.parent(at)) {
    if (at != number) runs *= facts.trips(plan.tree[at].number).usual;
    for (const int term : plan.tree[at].guard) {
      if (plan.leaders.contains(term)) runs /= static_cast<double>(plan.size_of(plan.leaders.at(term), facts));
    }
  }
  return runs;
}

}  // namespace ferry::runtime::nests
