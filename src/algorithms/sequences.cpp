#include "algorithms/sequences.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ferry/error.hpp>
#include <utility>

namespace ferry::detail {
namespace {

std::size_t offset_of(const sequence& given) { return given.first * given.element_size; }

void copy_placed(const sequence& from, const sequence& to, std::int64_t count) {
  const std::size_t bytes = count * from.element_size;
  if (bytes == 0 || (from.storage == to.storage && first_byte(from) == first_byte(to))) return;
  if (from.storage == nullptr && to.storage == nullptr) {
    std::memmove(first_byte(to), first_byte(from), bytes);
  } else if (overlap(from, count, to, count)) {
    runtime::storage between(storage_of(from.storage != nullptr ? from : to).home(), bytes, nullptr);
    const sequence held{.data = between.host_data, .storage = &between, .element_size = from.element_size};
    copy_placed(from, held, count);
    copy_placed(held, to, count);
  } else if (from.storage == nullptr) {
    storage_of(to).write(offset_of(to), bytes, first_byte(from));
  } else if (to.storage == nullptr) {
    storage_of(from).read(offset_of(from), bytes, first_byte(to));
  } else {
    storage_of(to).copy_from(storage_of(from), offset_of(from), offset_of(to), bytes);
  }
}

}  // namespace

bool is_resident(const sequence& given) {
  return runtime::resident_set::any_exists() && is_host_data(given) &&
         !runtime::resident_set::overlapping(addresses_of(given, 1), {}).empty();
}

sequence as_resident(const sequence& given, std::int64_t count, bool writes, runtime::resident_use& residents) {
  const module::byte_range addresses = addresses_of(given, is_host_data(given) ? count : 0);
  runtime::storage* holder = residents.find(addresses, writes, {});
  if (holder == nullptr) return given;
  const auto [first, misalignment] =
      std::div(addresses.begin - runtime::address_of(holder->host_data), static_cast<std::int64_t>(given.element_size));
  if (misalignment == 0)
    return {holder->host_data, holder, first, given.is_range, given.size, given.element_size, given.alignment};
  residents.bring_to_host(addresses, writes, {});
  return given;
}

void throw_for(const char* algorithm, const std::string& problem) {
  throw argument_error(fmt::format("ferry::{}: {}", algorithm, problem));
}

void check_bounds(const char* algorithm, const sequence& given) {
  const bool is_backwards = given.is_range && given.size < 0;
  const bool is_outside = given.storage != nullptr &&
                          (given.first < 0 || std::cmp_greater(given.first + std::max<std::int64_t>(given.size, 0),
                                                               storage_of(given).bytes() / given.element_size));
  if (is_backwards || is_outside)
    throw_for(algorithm,
              "a range ends before it starts, or outside its vector; pass two iterators of one container, in order");
}

void require_room(const char* algorithm, const sequence& given, std::int64_t count, const char* what) {
  const std::int64_t room = job_base::room_in(given, unbounded);
  if (room < count)
    throw_for(algorithm, fmt::format("{} has {} elements, and needs {}; make it longer", what, room, count));
}

void copy_elements(const sequence& from, const sequence& to, std::int64_t count) {
  check_bounds("copy", from);
  check_bounds("copy", to);
  require_room("copy", to, count, "the output");
  runtime::resident_use residents;
  const sequence source = as_resident(from, count, false, residents);
  copy_placed(source, as_resident(to, count, true, residents), count);
}

}  // namespace ferry::detail
