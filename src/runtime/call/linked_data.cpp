#include "runtime/call/linked_data.hpp"

#include "runtime/call/link_walk.hpp"
#include "runtime/call/object_finder.hpp"

namespace ferry::runtime {
namespace {

/// The part of a source in which a link's places may lie.
byte_range root_bytes(const module::module& code, const module::link& link, const binding& bound,
                      std::span<const buffer_footprint> footprints) {
  const binding::location& source = bound[link.source];
  const byte_range places{link.at.low, link.at.high + std::int64_t{sizeof(void*)}};
  if (source.address == nullptr) return {};
  if (link.kind != module::link_kind::pointer) return {0, std::max<std::int64_t>(source.bytes, 0)};
  if (link.at.stride == 0) return source.bytes == module::none ? places : intersection(places, {0, source.bytes});
  const auto buffer = std::ranges::find(code.buffers, link.source, &module::buffer::source);
  if (buffer == code.buffers.end()) return {};
  return intersection(places, footprints[buffer - code.buffers.begin()].reads.hull());
}

bool are_unchanged(std::span<const linked_data::seen_pointer> pointers) {
  object_finder objects({});
  page_copies copies;  // The memory may have been freed.
  return std::ranges::all_of(pointers, [&](const linked_data::seen_pointer& each) {
    return copies.word_at(each.slot) == each.value &&
           (each.end_of_object == 0 || objects.find(each.value).bytes.end == each.end_of_object);
  });
}

}  // namespace

bool linked_data::is_current() const {
  const auto has_same_links = [](const std::pair<block_ptr, std::uint64_t>& each) {
    const std::scoped_lock lock(*each.first);
    return each.first->links_version() == each.second;
  };
  const auto is_there = [](const piece& each) {
    return each.home == nullptr || find_or_make_span(each.touched.hull().begin) == each.home;
  };
  return can_be_reused && std::ranges::all_of(watched, has_same_links) && std::ranges::all_of(pieces, is_there) &&
         are_unchanged(seen);
}

link_cache::answer link_cache::operator()(const binding& bound, std::span<const buffer_footprint> footprints,
                                          bool keeps_objects, limits allowed) {
  walk_request request{.keeps_objects = keeps_objects};
  request.roots.reserve(code_.links.size());
  for (const module::link& each : code_.links) {
    link_root& root = request.roots.emplace_back();
    if (each.vtable != module::none) root.vtable = address_of(bound[each.vtable].address) + each.vtable_place;
    if (each.source == module::none) continue;
    root.address = address_of(bound[each.source].address);
    root.bytes = moved(root_bytes(code_, each, bound, footprints), root.address);
  }

  answer known;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(answers_, request, &linked_data::request);
    if (found != answers_.end()) known = *found;
  }
  if (known == nullptr || !known->is_current()) known = walk_links(code_, request, allowed);

  const std::scoped_lock lock(mutex_);
  std::erase_if(answers_, [&](const answer& each) { return each->request == request; });
  if (known != nullptr && known->can_be_reused) answers_.push_front(known);
  constexpr std::size_t most_answers = 8;  // arrays are often swapped, and each device of a group has its share
  if (answers_.size() > most_answers) answers_.pop_back();
  return known;
}

}  // namespace ferry::runtime
