#include "backends/cuda/replayer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "support/mix_hash.hpp"
#include "support/stats.hpp"

namespace ferry::runtime::cuda {
namespace {

constexpr std::size_t most_batches = 64;
constexpr std::size_t shortest_batch = 16;
/// Holding launches back delays the last ones before a wait. Only a long stretch between two waits makes up for that.
constexpr std::uint64_t shortest_stretch = 64;
/// A program that keeps leaving a batch unfinished only has its launches delayed.
constexpr int most_misses = 4;
/// After this many replays, a graph has saved more time than it took to make.
constexpr std::uint64_t replays_to_pay = 8;
/// Where the host does much else between launches, it is better that each kernel overlaps that work.
constexpr double longest_usual_gap = 20e-6;

/// A larger grid takes longer than its launch, which the queue then hides.
bool is_small(const launch_shape& shape) {
  constexpr std::uint64_t most_items = std::uint64_t{1} << 20;
  const std::uint64_t groups = shape.groups[0] * shape.groups[1] * shape.groups[2];
  return groups <= most_items && groups * shape.group[0] * shape.group[1] * shape.group[2] <= most_items;
}

auto& slot_for(std::uint64_t hash, auto& slots) { return slots[(hash >> 40) % slots.size()]; }

/// A hash only suggests a batch. A launch is held back only if all its bytes match.
std::uint64_t hash_of(const launch_request& request) {
  auto hash = std::bit_cast<std::uint64_t>(request.function);
  for (const std::uint64_t groups : request.shape.groups) mix_into(hash, groups);
  for (memory_handle buffer : request.buffers) mix_into(hash, std::bit_cast<std::uint64_t>(buffer));
  for (const std::uint64_t value : request.values) mix_into(hash, value);
  return hash;
}

/// The length of the shortest pattern that the run repeats. Zero if no pattern fits into it twice.
std::size_t shortest_period(std::span<const std::uint64_t> run) {
  for (std::size_t period = 1; 2 * period <= run.size(); ++period) {
    if (std::ranges::equal(run.subspan(period), run.first(run.size() - period))) return period;
  }
  return 0;
}

/// Once a good many graphs have not paid for themselves, each next one needs twice the evidence.
std::uint64_t wanted_sightings(int unpaid_graphs) {
  constexpr int on_credit = 16;
  return std::uint64_t{3} << std::clamp(unpaid_graphs - on_credit, 0, 8);
}

}  // namespace

recorded_launch::recorded_launch(const launch_request& given)
    : function_(given.function),
      shape_(given.shape),
      buffers_(given.buffers.begin(), given.buffers.end()),
      values_(given.values.begin(), given.values.end()) {}

bool recorded_launch::matches(const launch_request& given) const {
  return function_ == given.function && shape_.groups == given.shape.groups && shape_.group == given.shape.group &&
         shape_.local_bytes == given.shape.local_bytes && std::ranges::equal(buffers_, given.buffers) &&
         std::ranges::equal(values_, given.values);
}

result replayer::launch(const launch_request& request) {
  ++since_flush_;
  if (try_to_hold(request)) {
    if (held_ == batches_.front().launches.size()) replay();
    return success;
  }
  if (late_failure_ != success) return late_failure_;
  const result status = target_.launch_kernel(request);
  if (status == success && !is_stopped_ && since_flush_ > shortest_stretch && is_small(request.shape)) {
    observe(request);
  } else {
    end_run();
  }
  return status;
}

bool replayer::try_to_hold(const launch_request& request) {
  if (held_ > 0 && !batches_.front().launches[held_].matches(request)) give_up_batch();
  if (held_ == 0) {
    const auto starts_so = [&](const batch& each) { return each.launches.front().matches(request); };
    if (late_failure_ != success) return false;
    auto found = std::ranges::find_if(batches_, starts_so);
    if (found != batches_.end() && !run_.empty()) {
      end_run();  // This may add a batch or drop one, which moves the others.
      found = std::ranges::find_if(batches_, starts_so);
    }
    if (found == batches_.end()) return false;
    std::rotate(batches_.begin(), found, std::next(found));
    ++batches_begun_;
  }
  ++held_;
  return true;
}

void replayer::replay() {
  batch& whole = batches_.front();
  if (target_.launch_graph(whole.graph) != success) {
    launch_held();  // which fails too, unless the fault was the graph's
    return drop(0);
  }
  totals().replays.fetch_add(std::exchange(held_, 0), std::memory_order_relaxed);
  whole.misses = 0;
  if (++whole.replays == replays_to_pay) unpaid_graphs_ /= 2;
}

void replayer::launch_held() {
  for (const recorded_launch& each : std::span(batches_.front().launches).first(std::exchange(held_, 0))) {
    if (late_failure_ == success) late_failure_ = target_.launch_kernel(each.request());
  }
}

void replayer::give_up_batch() {
  launch_held();
  if (++batches_.front().misses == most_misses) drop(0);
}

void replayer::drop(std::size_t number) {
  target_.destroy_graph(batches_[number].graph);
  batches_.erase(batches_.begin() + static_cast<std::ptrdiff_t>(number));
}

void replayer::flush() {
  if (held_ > 0) give_up_batch();
  end_run();
  since_flush_ = 0;
}

void replayer::forget_graphs() {
  flush();
  while (!batches_.empty()) drop(batches_.size() - 1);
}

void replayer::stop() {
  forget_graphs();
  is_stopped_ = true;
}

void replayer::observe(const launch_request& request) {
  const std::uint64_t hash = hash_of(request);
  if (std::exchange(slot_for(hash, seen_launches_), hash) != hash) return end_run();
  if (run_.empty()) run_began_ = target_.seconds();
  run_.emplace_back(request);
  run_hashes_.push_back(hash);
  if (run_.size() == longest_batch) end_run();
}

void replayer::end_run() {
  if (run_.size() >= shortest_batch &&
      target_.seconds() - run_began_ <= longest_usual_gap * static_cast<double>(run_.size())) {
    const std::size_t period = run_.size() == longest_batch ? shortest_period(run_hashes_) : 0;
    // A periodic run counts as the same whichever launch it starts with. Its last whole periods lead to its first.
    const auto telling = std::span(run_hashes_).first(period != 0 ? period : run_.size());
    const std::uint64_t hash = std::accumulate(telling.begin(), telling.end(), std::uint64_t{0});
    if (period != 0) run_.erase(run_.begin(), run_.begin() + static_cast<std::ptrdiff_t>(run_.size() % period));
    sighting& seen = slot_for(hash, seen_runs_);
    if (seen.hash != hash) seen = {hash};
    if (++seen.count >= wanted_sightings(unpaid_graphs_)) {
      seen = {};
      make_batch();
    }
  }
  run_.clear();
  run_hashes_.clear();
}

void replayer::make_batch() {
  ++unpaid_graphs_;
  if (batches_.size() == most_batches) drop(most_batches - 1);
  if (handle graph = target_.make_graph(run_)) batches_.insert(batches_.begin(), {std::move(run_), graph});
}

}  // namespace ferry::runtime::cuda
