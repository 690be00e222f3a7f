#include "algorithms/sequences.hpp"

#include <fmt/format.h>

#include <ferry/error.hpp>
#include <utility>

namespace ferry::detail {

runtime::block_hold open_to_native_code(const sequence& given, host_access wanted) {
  return given.storage != nullptr ? storage_of(given).hold_for_loop(wanted == may_write, {"ferry::vector"}) : nullptr;
}

void throw_for(const char* algorithm, const std::string& problem) {
  throw argument_error(fmt::format("ferry::{}: {}", algorithm, problem));
}

void check_bounds(const char* algorithm, const sequence& given) {
  const bool is_backwards = given.is_range && given.size < 0;
  const bool is_outside = given.storage != nullptr &&
                          (given.first < 0 || std::cmp_greater(given.first + std::max<std::int64_t>(given.size, 0),
                                                               storage_of(given).used_bytes() / given.element_size));
  if (is_backwards || is_outside)
    throw_for(algorithm,
              "a range ends before it starts, or outside its vector; pass two iterators of one container, in order");
}

void require_room(const char* algorithm, const sequence& given, std::int64_t count, const char* what) {
  const std::int64_t room = job_base::room_in(given, unbounded);
  if (room < count)
    throw_for(algorithm, fmt::format("{} has {} elements, and needs {}; make it longer", what, room, count));
}

void require_same_length(const char* algorithm, std::int64_t first, std::int64_t second) {
  if (first != second)
    throw_for(algorithm, fmt::format("its ranges have {} and {} elements; give them the same length", first, second));
}

}  // namespace ferry::detail
