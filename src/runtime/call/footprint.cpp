#include "runtime/call/footprint.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>

#include "runtime/memory/block_map.hpp"
#include "support/label.hpp"
#include "support/os/allocations.hpp"

namespace ferry::runtime {
namespace {

using heap::widest_element;

/// An index that may wrap round spans more. No array is likely to, and a snapshot of it would take long.
constexpr std::int64_t most_doubtful_bytes = std::int64_t{1} << 31;

bool depends_on_data(const module::buffer& buffer) {
  return std::ranges::any_of(buffer.accesses, [](const module::access& each) {
    return each.member.empty() && module::contains(each.nodes, each.offset, module::operation::unknown);
  });
}

/// What `offset` from the source points into, counted from the source.
object_bounds object_at(const binding::location& source, std::int64_t offset) {
  const std::int64_t start = address_of(source.address);
  object_bounds found = bounds_of(pointer_to(start + offset));
  // A vector's memory is Ferry's own mapping.
  if (const block_ptr known = found.found != object_bounds::kind::object ? find_block(start + offset) : nullptr) {
    const std::scoped_lock lock(*known);
    if (known->owner() == block::ownership::vector ||
        (known->owner() == block::ownership::foreign && found.found == object_bounds::kind::unknown))
      found = {object_bounds::kind::object, known->addresses()};
  }
  if (found.found != object_bounds::kind::unknown) found.addresses = moved(found.addresses, -start);
  return found;
}

/// Returns what may travel.
byte_range bound_raw_pointer(const module::buffer& buffer, const index_ranges& ranges, const binding::location& source,
                             buffer_footprint& made) {
  const byte_range touched = ranges.touched;
  const bool is_huge = touched.size() - ranges.certain.size() >= most_doubtful_bytes;
  // The accesses are asked first, since a pointer to a 1-based array lies outside it.
  object_bounds object = is_huge ? object_bounds() : object_at(source, touched.begin);
  if (object.found != object_bounds::kind::object || !contains(object.addresses, touched))
    object = object_at(source, 0);
  if (object.found == object_bounds::kind::unknown) {
    if (const object_bounds next = object_at(source, widest_element); next.found == object_bounds::kind::object)
      object = next;
  }

  made.mapped = ranges.certain;
  if (object.found == object_bounds::kind::unknown) {
    made.is_unbounded = is_huge;
    return touched;
  }
  const bool is_object = object.found == object_bounds::kind::object;
  const bool is_large = std::cmp_greater_equal(object.addresses.size(), heap::smallest_large);
  if (is_object) made.limits = object.addresses;
  if (is_object && contains(object.addresses, touched)) return made.mapped = touched;
  // Data may also bound an inner loop, whose index then seems to go far past a small array.
  const bool is_far_too_long = object.addresses.begin == 0 &&
                               (ranges.certain.empty() || contains(object.addresses, ranges.certain)) &&
                               std::cmp_greater_equal(touched.size(), heap::smallest_large);
  if (!is_huge && !depends_on_data(buffer) &&
      !(is_object && (is_large || is_far_too_long) && object.addresses.overlaps(touched)))
    return touched;

  // The start of one object may be the end of another, and its end may lie just before the next.
  byte_range limits = object.addresses;
  if (limits.begin == 0 && touched.begin < 0) {
    if (const object_bounds before = object_at(source, -1); before.found == object.found && before.addresses.end == 0)
      limits = hull(before.addresses, limits);
  } else if (is_object && limits.end <= widest_element) {
    if (const object_bounds next = object_at(source, widest_element); next.found == object_bounds::kind::object)
      limits = hull(limits, next.addresses);
  }
  made.is_guessed = limits.begin != 0 || has_shifted_pointers();
  made.spans_other_objects = !is_object;
  if (is_object) made.mapped = object.addresses;
  made.limits = is_object ? limits : hull(limits, ranges.certain);
  return *made.limits;
}

/// A pointer that is taken from a span may leave it, as into a halo, so long as it stays in the span's array.
byte_range bound_span(const module::buffer& buffer, const index_ranges& ranges, const binding::location& source) {
  const byte_range own{0, source.bytes};
  if (depends_on_data(buffer)) return own;
  const object_bounds object = object_at(source, 0);
  if (object.found != object_bounds::kind::unknown) return hull(own, object.addresses);
  return ranges.touched.size() - own.size() < most_doubtful_bytes ? ranges.touched : own;
}

}  // namespace

index_ranges::index_ranges(const module::buffer& buffer, footprint_solver& solver, bool is_tight) {
  of_access.reserve(buffer.accesses.size());
  for (const module::access& access : buffer.accesses) {
    const footprint_solver::footprint& found = of_access.emplace_back(
        is_tight ? solver.footprint_of(access) : footprint_solver::footprint{solver.rough_footprint_of(access)});
    const bool has_member = !access.member.empty();
    const byte_range bytes = has_member ? intersection(found.bytes, access.member) : found.bytes;
    may_leave_member |= !found.bytes.empty() && bytes != found.bytes;
    if (bytes.empty()) continue;
    if (access.reads) reads.add(bytes);
    if (access.writes) writes.add(bytes);
    touched = hull(touched, bytes);
    if (has_member || found.is_exact()) certain = hull(certain, bytes);
  }
}

footprint_cache::footprint_cache(const module::module& code)
    : code_(code), deciding_scalars_(module::scalars_in_accesses(code)) {}

footprint_cache::answer footprint_cache::operator()(const binding& bound, const detail::index_box& box, bool is_tight) {
  const std::scoped_lock lock(mutex_);
  question_.assign(1, is_tight ? 1 : 0);
  for (std::size_t k = 0; k < box.rank; ++k) question_.insert(question_.end(), {box.first[k], box.count[k]});
  for (const int scalar : deciding_scalars_) question_.push_back(bound.scalars()[scalar]);
  for (const auto& [question, known] : answers_) {
    if (question == question_) return known;
  }

  footprint_solver solver(to_intervals(box), bound.scalars());
  auto made = std::make_shared<std::vector<index_ranges>>();
  made->reserve(code_.buffers.size());
  for (const module::buffer& buffer : code_.buffers) made->emplace_back(buffer, solver, is_tight);
  answers_[answered_++ % answers_.size()] = {question_, made};
  return made;
}

buffer_footprint clip_to_memory(const module::module& code, const module::buffer& buffer, const index_ranges& ranges,
                                const binding::location& source) {
  const module::source& path = code.sources[buffer.source];
  buffer_footprint made;
  byte_range kept;
  // A walk finds its bytes, and the kernel looks each address up.
  if (path.kind == module::source_kind::linked) return {.may_overrun = true};
  if (source.address == nullptr) {
    made.limits = byte_range{};
  } else if (source.bytes != module::none) {
    made.limits = kept = made.mapped = byte_range{0, source.bytes};
    if (path.extent == module::extent_kind::count && !ranges.touched.empty() && !contains(kept, ranges.touched))
      kept = bound_span(buffer, ranges, source);
  } else if (!ranges.touched.empty()) {
    kept = bound_raw_pointer(buffer, ranges, source, made);
  }
  made.reads = ranges.reads.within(kept);
  made.writes = ranges.writes.within(kept);
  made.may_overrun =
      ranges.may_leave_member || (made.limits && !ranges.touched.empty() && !contains(*made.limits, ranges.touched));
  return made;
}

void check_overruns(const module::module& code, const module::buffer& buffer, const index_ranges& ranges,
                    const buffer_footprint& clipped, const std::source_location& where, std::string_view subject) {
  const module::source& source = code.sources[buffer.source];
  if (source.kind == module::source_kind::linked) return;
  for (std::size_t k = 0; k < buffer.accesses.size(); ++k) {
    const module::access& access = buffer.accesses[k];
    const auto& [bytes, touches_first, touches_last] = ranges.of_access[k];
    const bool is_null = clipped.limits && clipped.limits->empty();
    const std::optional<byte_range> limits = access.member.empty() || is_null ? clipped.limits : access.member;
    const bool is_before = limits && touches_first && bytes.begin < limits->begin;
    if (!is_before && !(limits && touches_last && bytes.end > limits->end)) continue;
    const module::site& site = code.sites[access.site];
    const std::int64_t offset = (is_before ? bytes.begin : bytes.end - 1) - limits->begin;
    throw index_error(fmt::format("{}{} would {} {}, at {}:{}; make it longer, or use a smaller range",
                                  prefix(label_of(where)), subject, access.writes ? "write" : "read",
                                  describe_overrun(source, access, access.name, offset, limits->size()), site.file,
                                  site.line));
  }
}

std::string describe_overrun(const module::source& source, const module::access& access, std::string_view name,
                             std::int64_t offset, std::int64_t size) {
  std::int64_t element = access.element_size;
  if (element == 0)
    element = source.extent == module::extent_kind::fixed || source.size == 0 ? access.size : source.size;
  return fmt::format("element {} of '{}', which has {} elements",
                     offset < 0 ? (offset + 1) / element - 1 : offset / element, name, size / element);
}

}  // namespace ferry::runtime
