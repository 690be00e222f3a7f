#include "runtime/kernels/cost_history.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace ferry::runtime {
namespace {

constexpr double microsecond = 1e-6;
// Bytes a second over the bus.
constexpr double slowest_bus = 4e9;
constexpr double usual_bus = 12e9;
constexpr double fastest_bus = 50e9;

/// A loser that might win is tried again once the winner has run this many times as long.
constexpr double patience = 100;

double on_gpu(const workload& work, double bus) {
  return (work.is_queued ? 4 : 15) * microsecond + static_cast<double>(work.bytes) / bus;
}

/// What the bus and the launch cannot explain.
double kernel_part(const workload& work, double gpu_seconds) {
  return std::max(gpu_seconds - on_gpu(work, slowest_bus) - (work.bytes > 0 ? 100 : 10) * microsecond, 0.0);
}

/// The host's time if a core is as fast as that many of the GPU's items. A busy GPU is the faster.
double host_by_items(const workload& work, double kernel, double items_worth_a_core) {
  return kernel * std::min(static_cast<double>(work.iterations) / (work.cores * items_worth_a_core), 4.0);
}
constexpr double usual_items_worth_a_core = 32;
/// An item that waits for each load, against a core that prefetches and uses vectors.
constexpr double most_items_worth_a_core = 1024;

/// The host's time if a core takes that many steps a second. A nest whose inner loops were spread has few iterations
/// and many steps. Zero if they are unknown, or if the bound is so loose that no GPU could have taken them.
double host_by_steps(const workload& work, double kernel, double steps_a_second) {
  constexpr double most_steps_of_a_gpu = 1e15;
  if (work.steps > kernel * most_steps_of_a_gpu) return 0;
  return work.steps / (steps_a_second * static_cast<double>(std::min<std::uint64_t>(work.iterations, work.cores)));
}
constexpr double usual_steps_of_a_core = 5e9;
constexpr double most_steps_of_a_core = 5e10;

double best_case_for_host(const workload& work, double gpu_seconds) {
  const double kernel = kernel_part(work, gpu_seconds);
  return std::max(host_by_items(work, kernel, usual_items_worth_a_core),
                  host_by_steps(work, kernel, most_steps_of_a_core));
}

}  // namespace

bool has_few_iterations(const workload& work) {
  return static_cast<double>(work.iterations) < work.cores * most_items_worth_a_core;
}

double cost_of_trip(std::uint64_t bytes) { return 10 * microsecond + static_cast<double>(bytes) / usual_bus; }

double cost_history::timings::least() const {
  return *std::min_element(recent.begin(), recent.begin() + std::min<std::size_t>(count, recent.size()));
}

/// A first call pays for builds and cold memory. Short ones also wait for threads to wake, and more cost little.
bool cost_history::timings::is_settled() const {
  return count >= 8 || (count >= 2 && spent_after_first > 300 * microsecond);
}

/// The move is due once the calls so far would have saved a multiple of its price. So one that is made in vain adds
/// only a share to the time that the loop has taken.
bool cost_history::investment::is_due(const workload& work, const std::array<timings, 2>& sides) const {
  if (work.is_light || !sides[gpu_side].is_settled()) return false;
  const auto iterations = static_cast<double>(work.iterations);
  const double kernel = kernel_part(work, sides[gpu_side].least() * iterations);
  // Shorter calls differ by their overheads, which data_costs weighs over a whole run of loops.
  if (kernel < 100 * microsecond) return false;
  const auto has_saved = [&](double host, double price) {
    return host < 0.9 * kernel && static_cast<double>(calls) * (kernel - host) >= price;
  };
  const double move = work.moves[host_side] + debt;
  if (sides[host_side].count > 0) return has_saved(sides[host_side].least() * iterations, 2 * move);

  const double by_steps = host_by_steps(work, kernel, usual_steps_of_a_core);
  const double likely = by_steps > 0 ? by_steps : host_by_items(work, kernel, usual_items_worth_a_core);
  // The estimate may be wrong, so a host that seems slower is tried too, but much later. A trial takes two calls.
  const double trial = 2 * std::min(likely, 64 * kernel);
  return has_saved(likely, 2 * move) ||
         has_saved(host_by_items(work, kernel, most_items_worth_a_core), 16 * (move + trial));
}

cost_history::size_class cost_history::class_of(const workload& work) {
  const int dropped = std::max<int>(std::bit_width(work.iterations), 3) - 3;  // four classes for each doubling
  return {4 * dropped + static_cast<int>(work.iterations >> dropped),
          2 * std::bit_width(work.bytes) + (work.is_queued ? 1 : 0)};
}

double cost_history::guess_for_host(const workload& work) const {
  double each = (work.is_light ? 1e-3 : 1) * microsecond / work.cores;
  int nearest = std::numeric_limits<int>::max();
  for (const auto& [size, known] : sizes_) {
    const std::array<timings, 2>& sides = known.sides;
    const int distance = std::abs(size.first - class_of(work).first);
    if (!sides[host_side].is_settled() || distance >= nearest) continue;
    nearest = distance;
    each = work.is_light ? std::min(each, sides[host_side].least()) : sides[host_side].least();
  }
  return each * static_cast<double>(work.iterations);
}

cost_history::verdict cost_history::choose(const workload& work) {
  const std::scoped_lock lock(mutex_);
  size_record& known = sizes_[class_of(work)];
  std::array<timings, 2>& sides = known.sides;
  investment& in_host = known.in_host;
  const bool is_time_recent = std::exchange(in_host.is_time_recent, false);
  verdict made{};
  std::array<double, 2> steady{};
  for (const side each : {host_side, gpu_side}) {
    made.is_measured[each] = sides[each].count > 0;
    const double guess = each == host_side ? guess_for_host(work) : on_gpu(work, usual_bus);
    steady[each] = made.is_measured[each] ? sides[each].least() * static_cast<double>(work.iterations) : guess;
    if (each == gpu_side && sides[each].count == 1) steady[each] = std::min(steady[each], guess);  // it was built then
    made.seconds[each] = work.moves[each] + steady[each];
  }
  // A kernel that keeps the GPU busy for long shows that the host's guess is far too low.
  if (!made.is_measured[host_side] && sides[gpu_side].count > 1) {
    steady[host_side] = std::max(steady[host_side], best_case_for_host(work, steady[gpu_side]));
    made.seconds[host_side] = work.moves[host_side] + steady[host_side];
  }
  // The guess for a heavy loop is a rough one, and must not hide what the host's accesses cost.
  constexpr double usual_speedup = 16;
  const bool is_guess_bounded = !made.is_measured[host_side] && sides[gpu_side].count > 1;
  made.gain = (is_guess_bounded ? std::min(steady[host_side], usual_speedup * steady[gpu_side]) : steady[host_side]) -
              steady[gpu_side];
  const auto give = [&](side place) {
    in_host.calls = place == gpu_side ? in_host.calls + 1 : 0;
    if (place == host_side && made.is_measured[host_side] && work.moves[host_side] == 0)
      in_host.debt = std::max(in_host.debt + std::min(made.gain, 0.0), 0.0);
    made.place = place;
    made.is_trial = !sides[place].is_settled();
    return made;
  };
  for (const side each : {host_side, gpu_side}) {
    if (sides[1 - each].calls_to_sit_out == 0) continue;
    --sides[1 - each].calls_to_sit_out;
    return give(each);
  }
  for (const side each : {host_side, gpu_side}) {
    // A trial goes on, unless the data has gone to the other side meanwhile.
    const bool has_data = work.moves[each] <= work.moves[1 - each] && work.settling[each] <= work.settling[1 - each];
    const bool is_investing =
        each == host_side && !sides[gpu_side].is_settled() && work.moves[gpu_side] == 0 && work.settling[gpu_side] > 0;
    if (made.is_measured[each] && !sides[each].is_settled() && has_data && !is_investing) return give(each);
  }

  side best = made.seconds[host_side] <= made.seconds[gpu_side] ? host_side : gpu_side;
  if (!made.is_measured[host_side] && !made.is_measured[gpu_side]) return give(best);
  if (!made.is_measured[best] && work.moves[1 - best] <= work.moves[best]) best = static_cast<side>(1 - best);
  const auto other = static_cast<side>(1 - best);
  const double best_case = other == gpu_side ? on_gpu(work, fastest_bus) : best_case_for_host(work, steady[gpu_side]);
  sides[other].passed_over += made.seconds[best];
  const bool is_due = !made.is_measured[other] || sides[other].passed_over > patience * made.seconds[other];
  if (is_due && work.moves[other] + best_case <= 0.9 * made.seconds[best]) {
    sides[other] = {};
    return give(other);
  }
  if (best == host_side || !in_host.is_due(work, sides)) return give(best);
  if (!is_time_recent) {
    // Queued calls are not timed, and the kernel may have got a better schedule since its trial.
    give(gpu_side);
    made.is_trial = true;
    return made;
  }
  // If other loops keep taking the data back, each move waits twice as long as the last.
  in_host.debt = 2 * in_host.debt + work.moves[host_side];
  return give(host_side);
}

void cost_history::record(const workload& work, side place, double seconds) {
  const std::scoped_lock lock(mutex_);
  size_record& known = sizes_[class_of(work)];
  known.in_host.is_time_recent = place == gpu_side;
  timings& own = known.sides[place];
  // Bringing data that stays is no part of the loop's own time.
  seconds = std::max(seconds - static_cast<double>(work.settling[place]) / usual_bus, seconds / 16);
  own.recent[own.count++ % own.recent.size()] = seconds / static_cast<double>(work.iterations);
  own.spent_after_first += own.count > 1 ? seconds : 0;
  own.passed_over = 0;
}

void cost_history::rule_out(const workload& work, side place) {
  const std::scoped_lock lock(mutex_);
  std::array<timings, 2>& sides = sizes_[class_of(work)].sides;
  constexpr std::uint64_t longest_pause = std::uint64_t{1} << 32;
  pause_ = std::min(4 * pause_, longest_pause);
  sides[place].calls_to_sit_out = pause_;
  sides[1 - place].calls_to_sit_out = 0;
}

}  // namespace ferry::runtime
