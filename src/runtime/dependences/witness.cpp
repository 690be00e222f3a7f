#include "runtime/dependences/witness.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

namespace ferry::runtime {
namespace {

using module::interval;
using module::operation;
using module::wide;

/// A search cannot bisect real pointers. So it takes each to be this many times the place of its slot, which puts their
/// objects in order and far apart. What it finds is then checked with the real ones.
constexpr wide slot_spacing = wide{1} << 32;
constexpr std::int64_t pointer_bytes = sizeof(void*);

/// Some iterations, and some trips of each inner loop.
struct iteration_space {
  module::box indices;
  std::map<std::int64_t, interval> trips;

  witness::iteration first() const { return {indices[0].low, indices[1].low, indices[2].low}; }
  std::vector<interval*> ranges() {
    std::vector<interval*> all{&indices[0], &indices[1], &indices[2]};
    for (auto& [loop, range] : trips) all.push_back(&range);
    return all;
  }
};

/// A place in a range: so many from its start, its middle or its end.
struct position {
  int halves;
  int steps;

  interval in(interval range) const {
    const wide value = std::clamp(range.low + (range.high - range.low) * halves / 2 + steps, range.low, range.high);
    return {value, value};
  }
};

/// Whether indices and scalars alone say where the access falls and that it happens.
bool is_certain(const module::access& access) {
  std::vector<bool> has_data(access.nodes.size());
  bool has_counters = false;
  for (std::size_t k = 0; k < access.nodes.size(); ++k) {
    const module::node& at = access.nodes[k];
    has_counters |= at.op == operation::counter;
    // A choice may still be decided, and a loop's first trip is certain whatever its length.
    const bool may_hide_data = at.op == operation::select || at.op == operation::counter;
    has_data[k] = (at.op == operation::unknown && !is_fixed_pointer(at)) ||
                  std::ranges::any_of(at.operands.begin(), may_hide_data ? at.operands.begin() : at.operands.end(),
                                      [&](int operand) { return operand != module::none && has_data[operand]; });
  }
  return access.is_decisive && !access.is_atomic && !has_data[access.offset] &&
         (access.decisive_if == module::none || !has_data[access.decisive_if]) &&
         (access.trips_are_exact || !has_counters);
}

/// Evaluates one access over parts of its iteration space.
class access_probe {
 public:
  access_probe(const module::access& access, wide shift, const call_values& call, int& budget)
      : access_(access),
        shift_(shift),
        buffers_(call.buffers),
        budget_(budget),
        values_(call.scalars),
        whole_{call.indices} {
    values_.run(access.nodes, call.indices);
    constexpr wide most_trips = wide{1} << 28;
    for (int k = 0; k < std::ssize(access.nodes); ++k) {
      if (access.nodes[k].op != operation::counter) continue;
      whole_.trips[access.nodes[k].value] = {0,
                                             values_[k].low < 0 ? most_trips : std::min(values_[k].high, most_trips)};
    }
    values_.refine_with([this](const module::node& at, interval widest) { return refine(at, widest); });
  }
  access_probe(const access_probe&) = delete;
  access_probe& operator=(const access_probe&) = delete;

  /// The address that made-up pointers count their slots from. Without one, pointers are real.
  std::optional<std::int64_t> first_slot;

  /// Where the access falls at this point, if it is sure to happen there.
  std::optional<wide> place_at(iteration_space& point) {
    evaluate(access_.nodes, point);
    const bool happens = has_trips_ && (access_.decisive_if == module::none || values_[access_.decisive_if].is_true());
    if (!happens || !values_[access_.offset].is_single()) return std::nullopt;
    return values_[access_.offset].low + shift_;
  }

  /// The positions take turns over the indices and the inner loops.
  iteration_space sample(position even, position odd) {
    iteration_space point{whole_.indices};
    std::size_t turn = 0;
    const auto next = [&] { return turn++ % 2 == 0 ? even : odd; };
    for (interval& range : point.indices) range = range.is_single() ? range : next().in(range);
    for (const module::node& at : access_.nodes) {
      if (at.op != operation::counter || point.trips.contains(at.value)) continue;
      evaluate(access_.nodes, point);
      point.trips[at.value] = next().in({0, std::max<wide>(values_[at.operands[0]].low, 0)});
    }
    return point;
  }

  /// A point of another iteration than `not_this` at which the access falls on `place`.
  std::optional<iteration_space> search(wide place, const witness::iteration& not_this) {
    if (weights_.empty()) weigh();
    std::vector<iteration_space> open{whole_};
    constexpr int most_steps = 400;
    for (int step = 0; !open.empty() && step < most_steps && budget_ > 0; ++step) {
      iteration_space part = std::move(open.back());
      open.pop_back();
      if (std::ranges::all_of(part.indices, &interval::is_single) && part.first() == not_this) continue;
      evaluate(access_.nodes, part);
      if (lacks_trips_ || !values_.assume(access_.nodes, part.indices, access_.decisive_if)) continue;
      if (place - shift_ < values_[access_.offset].low || place - shift_ > values_[access_.offset].high) continue;
      interval* widest = heaviest_range(part);
      if (widest == nullptr) {
        if (place_at(part) == place) return part;
        continue;
      }
      const interval all = *widest;
      const wide middle = all.low + (all.high - all.low) / 2;
      for (const interval half : {interval{middle + 1, all.high}, interval{all.low, middle}}) {
        *widest = half;
        open.push_back(part);
      }
    }
    return std::nullopt;
  }

  /// What the stored value is made from. An input that data decides counts as zero.
  std::vector<wide> inputs_at(iteration_space& point) {
    evaluate(access_.value.nodes, point);
    std::vector<wide> inputs;
    inputs.reserve(access_.value.inputs.size());
    for (const int input : access_.value.inputs) inputs.push_back(values_[input].is_single() ? values_[input].low : 0);
    return inputs;
  }

 private:
  void evaluate(const module::expression& nodes, const iteration_space& part) {
    --budget_;
    trips_ = part.trips;
    has_trips_ = true;
    lacks_trips_ = false;
    values_.run(nodes, part.indices);
  }

  interval refine(const module::node& at, interval widest) {
    if (at.op == operation::counter) {
      const interval wanted = trips_[at.value];  // a loop that is not named is at its first trip
      has_trips_ &= wanted.high <= std::max<wide>(values_[at.operands[0]].low, 0);
      lacks_trips_ |= wanted.low > widest.high;
      return {std::min(wanted.low, widest.high), std::min(wanted.high, widest.high)};
    }
    if (!is_fixed_pointer(at)) return widest;
    const auto buffer = static_cast<std::size_t>(values_[at.operands[1]].low);
    if (buffer >= buffers_.size()) return widest;
    return pointer_in(buffers_[buffer], values_[at.operands[0]]).value_or(widest);
  }

  std::optional<interval> pointer_in(const buffer_facts& holder, interval slots) const {
    const auto real = [&](wide slot) -> std::optional<wide> {
      if (!slots.is_single() || slot < holder.readable.begin || slot + pointer_bytes > holder.readable.end)
        return std::nullopt;
      std::int64_t value = 0;
      std::memcpy(&value, std::bit_cast<const void*>(holder.address + static_cast<std::int64_t>(slot)), sizeof value);
      return value;
    };
    const auto only = [](std::optional<wide> value) {
      return value ? std::optional(interval{*value, *value}) : std::nullopt;
    };
    if (holder.is_linked()) return std::nullopt;
    if (!first_slot) return only(real(slots.low));
    const wide before = holder.address - *first_slot;
    constexpr wide farthest_slot = wide{1} << 30;
    if (std::max(module::magnitude(before + slots.low), module::magnitude(before + slots.high)) >= farthest_slot)
      return std::nullopt;
    if (holder.vector_stride == 0 || (slots.low - pointer_bytes - holder.vector_phase) % holder.vector_stride != 0)
      return interval{(before + slots.low) * slot_spacing, (before + slots.high) * slot_spacing};
    const auto begin = real(slots.low - pointer_bytes);
    const auto end = real(slots.low);
    return begin && end ? only((before + slots.low - pointer_bytes) * slot_spacing + *end - *begin) : std::nullopt;
  }

  /// How far one step of each range moves the access, on average.
  void weigh() {
    iteration_space point = sample({1, 0}, {1, 0});
    const std::vector<interval*> all = whole_.ranges();
    for (std::size_t k = 0; interval * range : point.ranges()) {
      const interval kept = std::exchange(*range, *all[k++]);
      evaluate(access_.nodes, point);
      const interval moved = values_[access_.offset];
      weights_.push_back(static_cast<double>(moved.high - moved.low + 1) /
                         static_cast<double>(range->high - range->low + 1));
      *range = kept;
    }
  }

  /// Null if all have one value.
  interval* heaviest_range(iteration_space& part) const {
    interval* heaviest = nullptr;
    double most = 0;
    for (std::size_t k = 0; interval * range : part.ranges()) {
      const double weight = weights_[k++] * static_cast<double>(range->high - range->low);
      if (weight > most) heaviest = range, most = weight;
    }
    return heaviest;
  }

  const module::access& access_;
  const wide shift_;
  const std::span<const buffer_facts> buffers_;
  int& budget_;
  module::evaluator values_;
  iteration_space whole_;
  std::vector<double> weights_;
  // Of the last evaluation.
  std::map<std::int64_t, interval> trips_;
  bool has_trips_ = true;     ///< each loop is sure to reach all the trips that were asked for
  bool lacks_trips_ = false;  ///< some loop is sure to reach none of them
};

bool are_plain_stores(const access_pair& pair) {
  return pair.other.writes && !pair.store.is_update() && !pair.other.is_update();
}

/// `writing` and `meeting` are points at which the store and the other access fall on `place`.
bool is_harmless(const access_pair& pair, access_probe& store, access_probe& other, iteration_space& writing,
                 iteration_space& meeting, wide place) {
  using kind = module::stored_value::kind;
  const module::stored_value& value = pair.store.value;
  if (are_plain_stores(pair)) return store.inputs_at(writing) == other.inputs_at(meeting);
  if (!pair.other.writes && (value.made == kind::copy || value.made == kind::idempotent)) {
    const std::optional<wide> writers_operand = other.place_at(writing);
    // The pivot of Floyd and Warshall's loop picks among its own values, and `a[i] = a[0]` copies a[0] onto itself.
    if (writers_operand == place) return true;
    // Two that take the minimum of each other's elements agree in either order.
    if (value.made == kind::idempotent && writers_operand && writers_operand == store.place_at(meeting)) return true;
  }
  // The reader may store the same value there itself.
  iteration_space own{meeting.indices, writing.trips};
  return !value.reads_written_data && store.place_at(own) == place && store.inputs_at(writing) == store.inputs_at(own);
}

}  // namespace

std::optional<witness> find_witness(const access_pair& pair, const call_values& call, int& budget) {
  // A wider load may be for its other members. Two different stores often agree, as those to a symmetric matrix do.
  const auto is_exact = [](const module::access& each) { return each.value.made == module::stored_value::kind::exact; };
  const bool may_agree =
      are_plain_stores(pair) && &pair.store != &pair.other && !(is_exact(pair.store) && is_exact(pair.other));
  if (pair.store.size != pair.other.size || may_agree || !is_certain(pair.store) || !is_certain(pair.other))
    return std::nullopt;
  access_probe store(pair.store, 0, call, budget);
  access_probe other(pair.other, pair.distance, call, budget);
  const bool are_linked = pair.store_buffer != module::none && call.buffers[pair.store_buffer].is_linked() &&
                          call.buffers[pair.other_buffer].is_linked();
  if (const auto pointer = std::ranges::find_if(pair.store.nodes, module::is_fixed_pointer);
      are_linked && pointer != pair.store.nodes.end())
    store.first_slot = other.first_slot = call.buffers[pair.store.nodes[pointer->operands[1]].value].address;
  const auto really_meet = [&](iteration_space& writing, iteration_space& meeting) {
    const auto first_slot = std::exchange(store.first_slot, other.first_slot = std::nullopt);
    const auto place = store.place_at(writing);
    const bool meet = place && place == other.place_at(meeting);
    store.first_slot = other.first_slot = first_slot;
    return meet;
  };

  constexpr position start{0, 0}, second{0, 1}, middle{1, 0}, after_middle{1, 1}, last_but_one{2, -1}, end{2, 0};
  constexpr std::array<std::array<position, 2>, 10> samples{{{start, start},
                                                             {end, end},
                                                             {middle, middle},
                                                             {after_middle, middle},
                                                             {middle, after_middle},
                                                             {after_middle, after_middle},
                                                             {second, second},
                                                             {last_but_one, last_but_one},
                                                             {start, end},
                                                             {end, start}}};
  int harmless_left = 3;  // one at an edge says little of the rest
  for (const bool from_store : {true, false}) {
    access_probe& sampled = from_store ? store : other;
    std::vector<wide> tried;
    for (const auto [even, odd] : samples) {
      iteration_space point = sampled.sample(even, odd);
      const std::optional<wide> place = sampled.place_at(point);
      if (!place || std::ranges::count(tried, *place) > 0) continue;
      tried.push_back(*place);
      auto match = (from_store ? other : store).search(*place, point.first());
      if (!match) continue;
      iteration_space& writing = from_store ? point : *match;
      iteration_space& meeting = from_store ? *match : point;
      if (are_linked && !really_meet(writing, meeting)) continue;
      if (!is_harmless(pair, store, other, writing, meeting, *place)) return witness{writing.first(), meeting.first()};
      if (--harmless_left == 0) return std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace ferry::runtime
