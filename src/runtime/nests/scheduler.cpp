#include "runtime/nests/scheduler.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "module/hash.hpp"
#include "runtime/nests/planner.hpp"
#include "runtime/nests/sharing.hpp"
#include "support/disk_cache.hpp"
#include "support/settings.hpp"

namespace ferry::runtime::nests {
namespace {

constexpr double microsecond = 1e-6;
/// A schedule costs a build, and the plain kernel may have been built ahead.
constexpr double least_gain = 3 * microsecond;
constexpr double least_speedup = 1.25;
/// A trial waits for the device, and its rivals must be built.
constexpr double worth_trials = 60 * microsecond;
/// By how much the model may be wrong.
constexpr double doubt = 2;
constexpr std::size_t most_rivals = 3;
constexpr std::size_t most_under_test = 12;

/// The trips of all loops, in all iterations.
double work_of(const nest_facts& facts) {
  std::vector<double> trips;
  double total = 1;
  for (const module::nest_loop& each : facts.nest().loops) {
    const double own = facts.trips(static_cast<int>(trips.size())).usual;
    total += trips.emplace_back(own * (each.parent == none ? 1 : trips[each.parent]));
  }
  return total * facts.iterations();
}

std::optional<std::string> obstacle_to_any_schedule(const nest_facts& facts) {
  if (!facts.has_modest_indices()) return "its indices reach 2^31";
  for (const int buffer : facts.nest().unwritten_buffers) {
    if (facts.is_aliased(buffer)) return fmt::format("'{}' may be written under another name", facts.name_of(buffer));
  }
  return std::nullopt;
}

/// Whether a buffer has another name, and whether it may be overrun.
using hazards = std::pair<bool, bool>;

std::vector<hazards> hazards_of(const nest_facts& facts) {
  std::vector<hazards> found;
  found.reserve(facts.buffers().size());
  for (int k = 0; k < std::ssize(facts.buffers()); ++k)
    found.emplace_back(facts.is_aliased(k), facts.buffers()[k].may_overrun);
  return found;
}

/// Two schedules of one kind differ only in their sizes.
auto kind_of(const schedule& plan) {
  return std::tuple(plan.dimensions.size(), plan.dimensions.back().loops, plan.lanes(), plan.stages.empty(),
                    plan.strip > 0, plan.most_groups > 0,
                    plan.copied() != 0 && plan.lanes() == none && plan.tree.has_loops(root));
}

/// Puts one of each kind before a second of any. With `keeps_all` unset, it drops those that are unlikely to win.
void vary(std::vector<candidate>& all, bool keeps_all) {
  const double least = all.front().cost.seconds;
  // The sizes matter little where the best has no loop left.
  const bool wants_seconds = keeps_all || all.front().plan.tree.has_loops(root);
  std::map<decltype(kind_of(all.front().plan)), int> seen;
  std::multimap<int, candidate> by_round;
  for (candidate& each : all) {
    const int round = seen[kind_of(each.plan)]++;
    if ((keeps_all || each.cost.seconds < doubt * least) && (round == 0 || wants_seconds))
      by_round.emplace(round, std::move(each));
  }
  all.clear();
  for (auto& [round, each] : by_round) all.push_back(std::move(each));
}

std::vector<std::pair<int, std::string>> serial_loops_of(const schedule* plan, const nest_facts& facts,
                                                         const obstacles& reasons) {
  const auto is_parallel = [&](int loop) {
    return plan != nullptr &&
           std::ranges::any_of(plan->dimensions, [&](const dimension& each) { return has(each.loops, loop); });
  };
  std::vector<std::pair<int, std::string>> found;
  for (const auto& [loop, reason] : reasons) {
    if (!is_parallel(loop))
      found.emplace_back(facts.nest().loops[loop].site, reason.empty() ? "spreading it would be no faster" : reason);
  }
  return found;
}

}  // namespace

struct scheduler::decision {
  std::vector<std::optional<schedule>> plans;  ///< nothing for the plain one
  std::shared_ptr<tournament> trials;
  std::string key;
  double work = 0;

  // What the plans rely on.
  std::vector<meeting> proofs;
  std::vector<hazards> buffers;
  std::size_t axes = 0;
  std::vector<axis_range> index_parts;

  bool still_holds(const schedule& plan, nest_facts& facts) const {
    const auto is_bounded = [&](const dimension& each) {
      return each.is_lanes ||
             std::ranges::all_of(each.loops, [&](int loop) { return facts.trips(loop).most.has_value(); });
    };
    return axes == facts.axes().size() && index_parts == facts.index_parts() && !obstacle_to_any_schedule(facts) &&
           std::ranges::all_of(plan.constants,
                               [&](const auto& each) { return facts.scalar(each.first) == each.second; }) &&
           std::ranges::all_of(plan.private_copies,
                               [&](const auto& each) { return fits_private_copy(facts, each.first, each.second); }) &&
           std::ranges::all_of(plan.dimensions, is_bounded) && nest_grid(plan, facts).fits(plan.has_flat_grid) &&
           std::ranges::none_of(proofs, [&](const meeting& each) { return facts.may_meet(each); });
  }
};

struct scheduler::known_call {
  std::vector<std::uint64_t> question;
  std::shared_ptr<const decision> made;
  std::vector<scheduled_call> ways;  ///< one for each of its plans
  std::optional<std::size_t> inherited;
  std::size_t calls = 0;
};

scheduler::scheduler(const module::module& code, std::uint64_t shared_updates)
    : code_(code), shared_updates_(shared_updates), has_changed_(code.scalars.size(), true) {
  std::set<int> scalars;
  for (const module::node& each : code.nest.nodes) {
    if (each.op == module::operation::scalar) scalars.insert(static_cast<int>(each.value));
  }
  for (const module::nest_loop& each : code.nest.loops)
    has_data_bounds_ |= module::contains(code.nest.nodes, each.counter, module::operation::unknown);
  // The scalars behind a loop's trips or a divisor may be built into a kernel.
  const nest_tree tree(code.nest);
  for (const statement& each : code.nest.statements) {
    const bool is_loop = each.kind == statement_kind::loop && !each.operands.empty();
    if (!is_loop && each.kind != statement_kind::division) continue;
    const auto behind = scalars_behind(tree, each.operands[is_loop ? 0 : 1]);
    if (behind) scalars.insert(behind->begin(), behind->end());
  }
  deciding_scalars_.assign(scalars.begin(), scalars.end());
  // All other scalars count as changed. A rewrite may put one of them behind a divisor, and since they are in no
  // question, a kernel that had its value built in would be used for other values too.
  for (const int each : deciding_scalars_) has_changed_[each] = false;
}

scheduler::~scheduler() = default;

void scheduler::ask(const nest_call& call) {
  question_.assign(1, reinterpret_cast<std::uintptr_t>(&call.device));
  for (std::size_t k = 0; k < call.box.rank; ++k)
    question_.insert(question_.end(), {call.box.first[k], call.box.count[k]});
  for (const int scalar : deciding_scalars_) question_.push_back(call.values.scalars[scalar]);
  for (std::size_t k = 0; k < call.buffers.size(); ++k) {
    const buffer_place& own = call.buffers[k];
    const bool is_written = code_.buffers[k].use != module::role::read;
    question_.push_back(own.may_overrun ? 1 : 0);
    // Where data decides an index, the array's size does.
    if (is_written || has_data_bounds_)
      question_.insert(question_.end(),
                       {static_cast<std::uint64_t>(own.touched.begin), static_cast<std::uint64_t>(own.touched.end)});
    for (std::size_t other = 0; other < call.buffers.size() && is_written; ++other) {
      if (other != k && own.overlaps(call.buffers[other]))
        question_.insert(question_.end(),
                         {k, other, static_cast<std::uint64_t>(call.buffers[other].address - own.address)});
    }
  }
}

scheduler::choice scheduler::choose(const nest_call& call) {
  const std::scoped_lock lock(mutex_);
  ask(call);
  auto known = std::ranges::find(calls_, question_, [](const auto& each) -> const auto& { return each->question; });
  if (known == calls_.end() || (*known)->inherited) {
    if (first_scalars_.empty()) first_scalars_.assign(call.values.scalars.begin(), call.values.scalars.end());
    for (const int scalar : deciding_scalars_) {
      if (call.values.scalars[scalar] != first_scalars_[scalar]) has_changed_[scalar] = true;
    }
    nest_facts facts(code_, call.values, {call.buffers.begin(), call.buffers.end()});
    std::shared_ptr<known_call> made = known == calls_.end() ? inherit(facts, call) : nullptr;
    if (made == nullptr) made = decide(facts, call);
    made->question = question_;
    constexpr std::size_t most_calls = 64;
    if (known == calls_.end()) known = calls_.size() == most_calls ? std::prev(known) : calls_.emplace(known);
    *known = std::move(made);
  }
  std::rotate(calls_.begin(), known, std::next(known));

  known_call& same = *calls_.front();
  choice made{calls_.front()};
  if (environment().schedule == settings::scheduling::each) {
    made.rival = same.calls % same.ways.size();
  } else {
    made.rival = same.inherited.value_or(same.made->trials->next());
    made.is_trial = !same.inherited && !same.made->trials->winner();
  }
  made.way = &same.ways[made.rival];
  for (std::size_t k = 0; k < same.ways.size() && made.is_trial && same.calls == 0; ++k) {
    if (k != made.rival && same.ways[k].kernel != nullptr) made.to_build.push_back(same.ways[k].kernel);
  }
  ++same.calls;
  return made;
}

std::shared_ptr<scheduler::known_call> scheduler::inherit(nest_facts& facts, const nest_call& call) const {
  if (calls_.empty() || environment().schedule == settings::scheduling::each) return nullptr;
  const known_call& last = *calls_.front();
  const decision& made = *last.made;
  constexpr double most_growth = 2;
  if (last.question.front() != question_.front() || work_of(facts) > most_growth * made.work ||
      made.buffers != hazards_of(facts))
    return nullptr;
  const std::size_t rival = last.inherited.value_or(made.trials->winner().value_or(0));
  const std::optional<schedule>& plan = made.plans[rival];
  if (plan && !made.still_holds(*plan, facts)) return nullptr;

  auto same = std::make_shared<known_call>(known_call{{}, last.made, {}, rival});
  same->ways.resize(made.plans.size());
  scheduled_call& way = same->ways[rival] = last.ways[rival];
  if (plan) {
    way.grid.emplace(*plan, facts);
    way.cost = estimate(*plan, facts, call.device);
  }
  return same;
}

std::shared_ptr<scheduler::known_call> scheduler::decide(nest_facts& facts, const nest_call& call) {
  const bool takes_each = environment().schedule == settings::scheduling::each;
  auto made = std::make_shared<decision>();
  auto known = std::make_shared<known_call>(known_call{.made = made});
  planner plans(facts, call.device, shared_updates_, has_changed_);
  const double plain = plans.plain_cost().seconds;
  const auto obstacle = obstacle_to_any_schedule(facts);
  std::vector<candidate> all;
  if (!obstacle && (takes_each || plain > least_gain)) all = plans.candidates();
  if (!all.empty()) vary(all, takes_each);

  std::string hashes;
  for (candidate& each : all) {
    const double best = known->ways.empty() ? each.cost.seconds : known->ways.front().cost.seconds;
    const bool is_rival = known->ways.empty() || (best >= worth_trials && each.cost.seconds < doubt * best &&
                                                  known->ways.size() < most_rivals);
    // A grid with new dimensions is worth a trial even if it promises little.
    const bool is_promising = plain >= worth_trials && std::ssize(each.plan.dimensions) > code_.rank;
    const bool gains =
        each.cost.seconds * (is_promising ? 1 : least_speedup) < plain && each.cost.seconds + least_gain < plain;
    if (takes_each ? known->ways.size() == most_under_test : !is_rival || !gains) continue;
    std::optional<skeleton> written = write_kernel(each.plan, call.device);
    if (!written) continue;
    const std::string hash = module::hash_of(written->text);
    const skeleton* kernel = &kernels_.try_emplace(hash, std::move(*written)).first->second;
    if (hashes.find(hash) != std::string::npos || std::ranges::count(ruled_out_, kernel) > 0) continue;
    hashes += hash;
    known->ways.push_back({kernel, nest_grid(each.plan, facts), each.plan.group(), each.cost, each.plan.describe(facts),
                           serial_loops_of(&each.plan, facts, plans.reasons())});
    made->plans.emplace_back(std::move(each.plan));
  }
  const double best = known->ways.empty() ? plain : known->ways.front().cost.seconds;
  if (known->ways.empty() || (!takes_each && best >= worth_trials && plain < doubt * best)) {
    const std::string why = obstacle ? ", since " + *obstacle : all.empty() ? ", since the call is short" : "";
    known->ways.push_back(
        {.cost = {plain}, .name = "plain" + why, .serial_loops = serial_loops_of(nullptr, facts, plans.reasons())});
    made->plans.emplace_back();
    hashes += "plain";
  }

  made->work = work_of(facts);
  made->proofs = facts.proofs();
  made->buffers = hazards_of(facts);
  made->axes = facts.axes().size();
  made->index_parts = facts.index_parts();
  made->key = disk_cache::key(call.device.name, fmt::format("schedule {} {} {}", hashes, std::ilogb(made->work),
                                                            std::ilogb(facts.iterations())));
  std::shared_ptr<tournament>& trials = tournaments_[made->key];
  if (trials == nullptr) trials = std::make_shared<tournament>(known->ways.size());
  if (const auto winner = trials->winner() || takes_each ? std::nullopt : disk_cache().read(made->key)) {
    const auto found = std::ranges::find(known->ways, *winner, &scheduled_call::name);
    if (found != known->ways.end()) trials->declare_winner(found - known->ways.begin());
  }
  made->trials = trials;
  return known;
}

void scheduler::record(const choice& made, double seconds) {
  const std::scoped_lock lock(mutex_);
  tournament& trials = *made.of->made->trials;
  if (trials.winner()) return;
  trials.record(made.rival, seconds);
  if (const auto winner = trials.winner()) disk_cache().write(made.of->made->key, made.of->ways[*winner].name);
}

void scheduler::rule_out(const choice& made) {
  const std::scoped_lock lock(mutex_);
  ruled_out_.push_back(made.way->kernel);
  calls_.clear();
}

}  // namespace ferry::runtime::nests
