#include "runtime/launch/workload.hpp"

#include "runtime/devices/registry.hpp"

namespace ferry::runtime {
namespace {

/// How many calls in a row have found it best to leave their host data on the GPU. In such a run, a block that no loop
/// has used yet is likely to be used again.
std::atomic<int> length_of_run = 0;
constexpr int shortest_run = 2;

/// The balance is bounded, so that a change in the program's habits shows soon.
void add_to_balance(block& data, double seconds) {
  const double trip = cost_of_moving(data.pages().size());
  const double now = std::clamp(data.history.balance + seconds, -2 * trip, 2 * trip);
  if (now != data.history.balance && data.history.balance.exchange(now) >= 0 && now < 0) ++data.history.relapses;
  if (now == 2 * trip) data.history.relapses.store(0, std::memory_order_relaxed);
}

void draw_balance(block& data) {
  if (data.history.times_taken.load(std::memory_order_relaxed) == 0) return;
  const auto times = static_cast<double>(data.history.times_taken.exchange(0));
  const double cost = cost_of_moving(data.history.bytes_taken.exchange(0)) + (times - 1) * cost_of_moving(0);
  // What loops on a named device saved was not counted either.
  if (data.history.was_used) add_to_balance(data, -cost);
}

/// A block in debt goes back to the GPU once loops on the host have lost this many times the debt. One look at the
/// start of a long run is soon forgiven, and a habit of looking costs little.
double caution_to_return(const block_history& history) { return 2 << 2 * std::clamp(history.relapses - 1, 0, 2); }

/// Over all iterations. `trips` are those of the inner loops.
double steps_of(const module::module& code, const detail::index_box& box, std::vector<double> trips) {
  const std::vector<module::inner_loop>& loops = code.hooks.loops;
  auto steps = static_cast<double>(code.steps);
  for (std::size_t k = 0; k < trips.size(); ++k) {
    if (loops[k].parent != module::none) trips[k] *= trips[loops[k].parent];
    steps += trips[k] * static_cast<double>(loops[k].steps);
  }
  return steps * static_cast<double>(box.size());
}

}  // namespace

double likely_seconds_on_host(const detail::loop_call& call) {
  // A loop whose trips come from data is bounded only by the type of its counter.
  constexpr double loosest_bound = 1 << 30;
  constexpr double usual_trips = 16;
  loaded_module& loaded = loaded_module::of(call);
  std::vector<double> trips = loaded.trips()(binding(loaded.code(), call), call.box);
  std::ranges::replace_if(trips, [](double each) { return each >= loosest_bound; }, usual_trips);
  return likely_seconds_on_host(steps_of(loaded.code(), call.box, trips));
}

double likely_seconds_on_host(double steps) {
  // Steps are counted generously and on every branch, so a core does several in a cycle.
  constexpr double steps_a_second = 1e10;
  return steps / (steps_a_second * host_device().info().compute_units);
}

void record_repeat(const call_memo& memo) {
  if (memo.gain <= 0) return;
  for (const call_memo::block_use& each : memo.blocks)
    add_to_balance(*each.data, memo.gain / static_cast<double>(memo.blocks.size()));
}

data_costs::data_costs(const bound_call& loop, const device_state& gpu, bool returns_value)
    : work_{.iterations = loop.call().box.size(),
            .is_light = loop.code().is_light,
            .is_queued = !returns_value,
            .cores = host_device().info().compute_units} {
  if (!loop.code().hooks.loops.empty() && has_few_iterations(work_))
    work_.steps =
        steps_of(loop.code(), loop.call().box, loaded_module::of(loop.call()).trips()(loop.bound(), loop.call().box));
  uses_.reserve(loop.code().buffers.size());
  std::uint64_t small_inputs = 0;
  for (std::size_t k = 0; k < loop.code().buffers.size(); ++k) {
    const buffer_footprint& touches = loop.footprint_of(k);
    const block_ptr data = gpu.is_zero_copy() && loop.location_of(k).vector == nullptr ? nullptr : loop.block_of(k);
    if (data != nullptr) {
      const std::scoped_lock lock(*data);
      if (data->may_keep() || gpu.is_zero_copy()) {
        const std::int64_t start = address_of(loop.location_of(k).address);
        range_set touched;
        for (const range_set* part : {&touches.reads, &touches.writes}) {
          for (const byte_range& bytes : *part) touched.add(intersection(moved(bytes, start), data->pages()));
        }
        add_block(data, touched, touches.writes.size(), gpu);
        continue;
      }
    }
    const std::uint64_t bytes = touches.reads.size() + touches.writes.size();
    if (!loop.writes(k) && bytes <= heap::smallest_large && !gpu.is_zero_copy()) {
      small_inputs += bytes;
      continue;
    }
    work_.is_queued &= bytes == 0;
    if (!gpu.is_zero_copy()) work_.bytes += std::min(bytes, host_device().info().memory);
  }
  if (loop.linked() != nullptr) add_linked_data(*loop.linked(), gpu);
  // Beside data that stays, they are sent only when they change.
  if (!uses_.empty() || small_inputs == 0) return;
  work_.bytes += small_inputs;
  work_.is_queued = false;
}

void data_costs::add_linked_data(const linked_data& linked, const device_state& gpu) {
  work_.is_queued = false;
  for (const linked_data::piece& each : linked.pieces) {
    const auto lock = each.home != nullptr ? std::unique_lock(*each.home) : std::unique_lock<block>();
    if (lock && each.home->may_keep() && !gpu.is_zero_copy()) {
      add_block(each.home, each.touched.within(each.home->pages()), each.written.size(), gpu);
    } else {
      work_.bytes += each.touched.size() + each.written.size();
    }
  }
}

void data_costs::add_block(const block_ptr& data, const range_set& touched, std::int64_t written,
                           const device_state& gpu) {
  block_history& history = data->history;
  if (std::ranges::count(uses_, data, &use::data) == 0) uses_.push_back({data, history.seconds_lost});
  draw_balance(*data);
  const double debt = std::max(-history.balance, 0.0);
  const storage* vector = data->vector;
  const bool is_exposed = vector != nullptr && vector->is_exposed();

  const std::int64_t away =
      is_exposed && !vector->home().state().is_host() ? touched.size() : data->bytes_away_from_host(touched);
  work_.settling[host_side] += away;
  if (away > 0)
    work_.moves[host_side] += std::max(cost_of_moving(away) - (is_exposed ? 0 : history.seconds_lost + debt), 0.0);

  const bool is_in_place = vector != nullptr && vector->is_in_place_on(gpu);
  const std::int64_t missing = is_in_place ? away : data->bytes_missing_on(gpu, touched);
  work_.settling[gpu_side] += missing;
  if (vector != nullptr && &vector->home().state() != &gpu) {
    if (missing > 0 || is_exposed) work_.moves[gpu_side] += cost_of_moving(is_exposed ? touched.size() : missing);
    return;
  }
  // The user means a vector and resident data to be there.
  const bool is_wanted = vector != nullptr || history.resident_scopes > 0;
  const bool may_pay = is_wanted || history.was_used || length_of_run >= shortest_run;
  if (debt > 0 || !may_pay) work_.moves[gpu_side] += cost_of_trip(missing + written);
}

void data_costs::record(side place, double gain, bool is_awaited) const {
  // A move that no single call pays for is made once calls have lost several times its cost, so that moving in vain
  // adds little.
  constexpr double caution_to_leave = 8;
  const double share = gain / static_cast<double>(std::max<std::size_t>(uses_.size(), 1));
  bool has_host_data = false;
  bool has_debt = false;
  for (const auto& [data, seconds_lost] : uses_) {
    block_history& history = data->history;
    history.was_used.store(true, std::memory_order_relaxed);
    has_host_data |= data->vector == nullptr;
    has_debt |= history.balance < 0;
    if (gain > 0) add_to_balance(*data, place == gpu_side ? share : share / caution_to_return(history));
    // The GPU's times include a wait, so calls that are left in its queue lose nothing.
    if (gain < 0 && place == gpu_side && is_awaited) history.seconds_lost = seconds_lost - share / caution_to_leave;
  }
  if (has_debt) {
    length_of_run = 0;
  } else if (has_host_data && place == gpu_side && length_of_run < shortest_run) {
    ++length_of_run;
  }
}

}  // namespace ferry::runtime
