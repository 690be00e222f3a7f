#include "runtime/call/dependence_test.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <boost/container/small_vector.hpp>
#include <ferry/error.hpp>

#include "runtime/call/promise.hpp"
#include "runtime/dependences/independence.hpp"
#include "runtime/dependences/witness.hpp"
#include "support/label.hpp"

namespace ferry::runtime {
namespace {

/// Empty for a module without links.
std::vector<buffer_facts> facts_of_buffers(const module::module& code, const binding& bound,
                                           std::span<const buffer_footprint> footprints, const linked_data* linked) {
  std::vector<buffer_facts> facts(code.links.empty() ? 0 : code.buffers.size());
  for (std::size_t k = 0; k < facts.size(); ++k) {
    const int source = code.buffers[k].source;
    if (code.is_linked(k)) {
      facts[k] = {.group = linked != nullptr ? linked->buffers[k].group : 0,
                  .spacing = linked != nullptr ? linked->buffers[k].spacing : 0};
      continue;
    }
    facts[k] = {address_of(bound[source].address), footprints[k].touched(),
                bound[source].vector == nullptr ? footprints[k].mapped : byte_range{}};
    for (const module::link& each : code.links) {
      if (each.source == source && each.starts_vector)
        std::tie(facts[k].vector_stride, facts[k].vector_phase) = std::pair(code.sources[source].size, each.at.phase);
    }
  }
  return facts;
}

/// Goes through the pairs of accesses of one call.
class pair_walk {
 public:
  pair_walk(const module::module& code, const binding& bound, std::span<const buffer_facts> facts,
            const detail::loop_call& call)
      : code_(code), call_(call), values_{to_intervals(call.box), bound.scalars(), facts} {}

  const dependence_verdict& verdict() const { return verdict_; }

  void visit(const dependence_test::overlap& both) {
    const std::vector<module::access>& stores = code_.buffers[both.written].accesses;
    if (both.is_scalar) return visit_scalar(stores, code_.scalars[both.other], both.distance);
    visit(stores, code_.buffers[both.other].accesses, both);
  }

 private:
  /// Each iteration is taken to read the scalar.
  void visit_scalar(std::span<const module::access> stores, const module::scalar& value, std::int64_t distance) {
    for (const module::access& store : stores) {
      const module::access load{
          .name = value.name, .site = store.site, .size = value.size, .nodes = {{}}, .offset = 0, .is_decisive = true};
      if (store.writes && store.is_in_iteration) refuse_if_dependent({store, load, distance});
    }
  }

  void visit(std::span<const module::access> stores, std::span<const module::access> others,
             const dependence_test::overlap& both) {
    const bool is_linked = code_.is_linked(both.written) || code_.is_linked(both.other);
    const auto if_linked = [&](std::size_t buffer) { return is_linked ? static_cast<int>(buffer) : module::none; };
    for (const module::access& store : stores) {
      if (!store.writes || !store.is_in_iteration) continue;
      for (const module::access& other : others) {
        // An update's store stands for its load too, and two stores need one visit.
        if (!other.is_in_iteration || (other.is_update() && !other.writes)) continue;
        if (other.writes && std::pair(both.other, &other) < std::pair(both.written, &store)) continue;
        visit({store, other, both.distance, if_linked(both.written), if_linked(both.other)}, both);
      }
    }
  }

  void visit(const access_pair& pair, const dependence_test::overlap& both) {
    const auto& [store, other] = std::tie(pair.store, pair.other);
    if (store.is_atomic && other.is_atomic) return;
    if (--proofs_left_ >= 0 && are_independent(pair, values_)) return;
    const auto can_be_atomic = [&](const module::access& each) {
      return each.is_atomic || (each.is_update() && !code_.atomic_hooks.empty());
    };
    if (can_be_atomic(store) && can_be_atomic(other)) {
      verdict_.shared_updates |= store.part_of.bit() | other.part_of.bit();
      // Updates that were promised to be independent will be plain.
      if (promise_scope::current() == promise::independent) refuse_if_dependent(pair);
      if (store.is_atomic || other.is_atomic || (store.part_of.commutes() && store.part_of.kind == other.part_of.kind))
        return;
    }
    verdict_.doubtful_buffers |= std::uint64_t{1} << both.written % 64 | std::uint64_t{1} << both.other % 64;
    refuse_if_dependent(pair);
  }

  void refuse_if_dependent(const access_pair& pair) {
    const auto found = evaluations_left_ > 0 ? find_witness(pair, values_, evaluations_left_) : std::nullopt;
    if (!found) return;
    const bool overwrites = pair.other.writes && !pair.other.is_update();
    throw argument_error(fmt::format(
        "{}iterations depend on each other: {} writes an element of {}, and {} {} it{}; {}",
        prefix(label_of(call_.where)), name_of(found->of_store), name_of(pair.store), name_of(found->of_other),
        overwrites          ? "overwrites"
        : pair.other.writes ? "updates"
                            : "reads",
        &pair.store == &pair.other ? "" : " through " + name_of(pair.other),
        &pair.store == &pair.other ? "give each iteration its own element, or use ferry::parallel_reduce"
                                   : "read from one array and write to another, or keep this index in a serial loop"));
  }

  std::string name_of(const witness::iteration& indices) const {
    const std::string text = fmt::format("{}", fmt::join(std::span(indices).first(call_.box.rank), ", "));
    return call_.box.rank == 1 ? fmt::format("iteration {}", text) : fmt::format("iteration ({})", text);
  }

  std::string name_of(const module::access& access) const {
    const module::site& site = code_.sites[access.site];
    return site.line > 0 ? fmt::format("'{}' at {}:{}", access.name, site.file, site.line)
                         : fmt::format("'{}'", access.name);
  }

  const module::module& code_;
  const detail::loop_call& call_;
  const call_values values_;
  dependence_verdict verdict_;
  // Each is some tens of milliseconds' worth.
  int proofs_left_ = 20'000;
  int evaluations_left_ = 50'000;
};

}  // namespace

dependence_test::dependence_test(const module::module& code)
    : code_(code), deciding_scalars_(module::scalars_in_accesses(code)) {
  for (std::size_t k = 0; code.has_free_order && k < code.buffers.size(); ++k) {
    buffers_.push_back({k, code.buffers[k].source});
    if (code.buffers[k].use != module::role::read) written_.push_back(k);
  }
  for (std::size_t k = 0; k < code.scalars.size(); ++k) {
    const module::scalar& value = code.scalars[k];
    if (value.kind == module::scalar_kind::field && code.sources[value.source].kind != module::source_kind::root)
      referenced_scalars_.push_back({k, value.source, {value.offset, value.offset + value.size}});
  }
}

std::vector<dependence_test::overlap> dependence_test::find_overlaps(const binding& bound,
                                                                     std::span<const buffer_footprint> footprints,
                                                                     const linked_data* linked) const {
  const auto address = [&](const located& each) { return address_of(bound[each.source].address); };
  boost::container::small_vector<byte_range, 32> touched;
  for (const located& each : buffers_) {
    const byte_range own = footprints[each.number].touched();
    touched.push_back(own.empty() ? byte_range{} : moved(own, address(each)));
  }
  const auto may_meet = [&](std::size_t written, std::size_t other) {
    if (!code_.is_linked(written) && !code_.is_linked(other)) return touched[written].overlaps(touched[other]);
    // What only reads linked data is not held up to learn where it leads.
    if (linked == nullptr) return code_.is_linked(written) && (code_.is_linked(other) || !touched[other].empty());
    if (code_.is_linked(written) && code_.is_linked(other))
      return linked->buffers[written].group == linked->buffers[other].group;
    return linked->buffers[written].bytes.overlaps(touched[other]) ||
           linked->buffers[other].bytes.overlaps(touched[written]);
  };
  std::vector<overlap> overlaps;
  for (const std::size_t written : written_) {
    const located& own = buffers_[written];
    const byte_range bytes = touched[written];
    for (const located& other : buffers_) {
      if (other.number != written && may_meet(written, other.number))
        overlaps.push_back({written, other.number, false, address(other) - address(own)});
    }
    if (footprints[written].spans_other_objects) continue;
    for (const located& scalar : referenced_scalars_) {
      if (const byte_range read = moved(scalar.bytes, address(scalar)); bytes.overlaps(read))
        overlaps.push_back({written, scalar.number, true, read.begin - address(own)});
    }
  }
  return overlaps;
}

dependence_verdict dependence_test::operator()(const binding& bound, std::span<const buffer_footprint> footprints,
                                               std::span<const index_ranges> ranges, const linked_data* linked,
                                               const detail::loop_call& call) {
  if (written_.empty() || call.box.size() <= 1) return {};
  for (const module::race& each : code_.races) {
    if (call.box.count[each.dimension] > 1) throw argument_error(prefix(code_.sites[each.site]) + each.reason);
  }
  const std::vector<overlap> overlaps = find_overlaps(bound, footprints, linked);
  if (!code_.links.empty()) return look_up(bound, overlaps, facts_of_buffers(code_, bound, footprints, linked), call);
  // The ranges were looked up by the same sizes and scalars, so the usual call needs no second look-up.
  const std::atomic_ref is_independent(ranges.front().is_independent);
  if (overlaps.empty() && is_independent.load(std::memory_order_relaxed)) return {};
  const dependence_verdict verdict = look_up(bound, overlaps, {}, call);
  if (overlaps.empty() && verdict == dependence_verdict()) is_independent.store(true, std::memory_order_relaxed);
  return verdict;
}

dependence_verdict dependence_test::look_up(const binding& bound, std::span<const overlap> overlaps,
                                            std::span<const buffer_facts> facts, const detail::loop_call& call) {
  const std::scoped_lock lock(mutex_);
  question_.assign(1, static_cast<std::uint64_t>(promise_scope::current()));
  for (std::size_t k = 0; k < call.box.rank; ++k) {
    question_.push_back(call.box.first[k]);
    question_.push_back(call.box.count[k]);
  }
  for (const int scalar : deciding_scalars_) question_.push_back(bound.scalars()[scalar]);
  for (const overlap& each : overlaps)
    question_.insert(question_.end(),
                     {each.written, each.other, each.is_scalar, static_cast<std::uint64_t>(each.distance)});
  for (std::size_t k = 0; k < facts.size(); ++k) {
    question_.insert(question_.end(),
                     {static_cast<std::uint64_t>(facts[k].group), static_cast<std::uint64_t>(facts[k].spacing)});
    // Two names for one table of pointers lead to the same objects.
    for (std::size_t other = 0; other < k; ++other) {
      const auto bytes_of = [&](std::size_t each) { return moved(facts[each].touched, facts[each].address); };
      if (bytes_of(k).overlaps(bytes_of(other)))
        question_.insert(question_.end(), {other, static_cast<std::uint64_t>(facts[k].address - facts[other].address)});
    }
  }

  auto known = std::ranges::find(answers_, question_, [](const auto& each) -> const auto& { return each.first; });
  if (known == answers_.end()) {
    pair_walk walk(code_, bound, facts, call);
    for (const std::size_t written : written_) walk.visit({written, written, false, 0});
    for (const overlap& each : overlaps) walk.visit(each);
    constexpr std::size_t most_answers = 256;  // a bitonic sort has some 200 steps
    if (answers_.size() == most_answers) answers_.pop_back();
    known = answers_.insert(answers_.end(), {question_, walk.verdict()});
  }
  std::rotate(answers_.begin(), known, std::next(known));
  return answers_.front().second;
}

}  // namespace ferry::runtime
