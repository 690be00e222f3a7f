#include "runtime/call/object_finder.hpp"

#include <cerrno>
#include <cstring>

#include "runtime/memory/snapshot.hpp"

namespace ferry::runtime {

object_finder::object object_finder::find(std::int64_t address) {
  constexpr std::int64_t lowest = std::int64_t{1} << 16;
  if (address < lowest || address >= module::offset_set::far) return {};
  const auto vector = std::ranges::lower_bound(vectors_, address, {}, [](const auto& each) { return each.first.end; });
  if (vector != vectors_.end() && vector->first.begin <= address) return {vector->first, true, true, vector->second};
  if (heap_ != nullptr) {
    if (const heap::allocation found = heap_->find(pointer_to(address)); found.end != 0)
      return {{static_cast<std::int64_t>(found.begin), static_cast<std::int64_t>(found.end)}, true};
  }
  return find_slowly(address);
}

bool object_finder::is_programs(std::int64_t address) {
  const object found = find(address);
  if (found.vector != nullptr) return true;
  if (!executable_) executable_ = executable_image();
  if (executable_->contains(pointer_to(address))) return true;
  if (!found.is_whole) return found.bytes.end == bounds_of(__builtin_frame_address(0)).addresses.end;
  if (heap_ == nullptr) return true;
  const heap::allocation made = heap_->find(pointer_to(address));
  return made.span != nullptr || (made.large != nullptr && made.large->is_programs);
}

object_finder::object object_finder::find_slowly(std::int64_t address) {
  const byte_range page = outer_pages({address, address + 1});
  const auto known = by_page_.find(page.begin);
  if (known != by_page_.end() && (known->second.bytes.empty() || known->second.bytes.overlaps({address, address + 1})))
    return known->second;
  const object_bounds found = bounds_of(pointer_to(address));
  if (found.found == object_bounds::kind::object) return {found.addresses, true};
  if (found.found == object_bounds::kind::segment) return by_page_[page.begin] = {found.addresses};
  if (const block_ptr resident = find_block(address);
      resident != nullptr && resident->owner() == block::ownership::foreign) {
    const std::scoped_lock lock(*resident);
    return {resident->addresses(), true};
  }
  std::byte first{};
  const bool can_read = copy_readable({page.begin, page.begin + 1}, &first) > 0 || errno != EFAULT;
  const object unknown{can_read ? page : byte_range{}, false, false};
  return by_page_[page.begin] = unknown;
}

std::int64_t page_copies::word_at(std::int64_t address) {
  std::int64_t word = 0;
  const byte_range bytes{address, address + std::int64_t{sizeof word}};
  if (!contains(pages_, bytes)) {
    pages_ = outer_pages(bytes);
    copy_.assign(pages_.size(), {});
    const host_hold open(pages_, false, {});
    copy_what_is_readable(pages_, copy_.data());
  }
  std::memcpy(&word, &copy_[address - pages_.begin], sizeof word);
  return word;
}

}  // namespace ferry::runtime
