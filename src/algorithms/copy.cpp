// Copies elements as bytes, for ferry::copy and for an algorithm's scratch memory.

#include <cstring>
#include <ferry/detail/each_and_fold.hpp>

#include "algorithms/sequences.hpp"

namespace ferry::detail {
namespace {

std::size_t offset_of(const sequence& given) { return given.first * given.element_size; }

template <class Word>
void copy_words(const device* target, const sequence& from, const sequence& to, std::int64_t count) {
  const auto each_has = static_cast<std::int64_t>(from.element_size / sizeof(Word));
  const auto as_words = [&](const sequence& given) {
    return sequence{
        .data = given.data, .storage = given.storage, .first = given.first * each_has, .size = count * each_has};
  };
  const cells<const Word> source(as_words(from));
  const cells<Word> destination(as_words(to));
  each_recorded(target, count * each_has, [&](auto i) {
    if constexpr (is_traced<decltype(i)>) {
      destination.put(i, source[i]);
    } else {
      std::memcpy(&destination[i], &source[i], sizeof(Word));  // the elements may be of any type
    }
  });
}

}  // namespace

void copy_in_loop(const device* target, const sequence& from, const sequence& to, std::int64_t count) {
  if (count == 0) return;
  switch (std::min(from.alignment, to.alignment)) {
    case 1: return copy_words<std::uint8_t>(target, from, to, count);
    case 2: return copy_words<std::uint16_t>(target, from, to, count);
    case 4: return copy_words<std::uint32_t>(target, from, to, count);
    default: return copy_words<std::uint64_t>(target, from, to, count);
  }
}

void copy_bytes(const sequence& from, const sequence& to, std::int64_t count) {
  const std::size_t bytes = count * from.element_size;
  if (bytes == 0 || (from.storage == to.storage && first_byte(from) == first_byte(to))) return;
  if (from.storage == nullptr && to.storage == nullptr) {
    std::memmove(first_byte(to), first_byte(from), bytes);
  } else if (overlap(from, count, to, count)) {
    const device& home = storage_of(from.storage != nullptr ? from : to).home();
    const std::unique_ptr<storage_header, decltype(&destroy_storage)> between(
        create_storage(home, count, from.element_size, nullptr), destroy_storage);
    const sequence held{.data = between->host_data, .storage = between.get(), .element_size = from.element_size};
    copy_bytes(from, held, count);
    copy_bytes(held, to, count);
  } else if (from.storage == nullptr) {
    storage_of(to).write(offset_of(to), bytes, first_byte(from));
  } else if (to.storage == nullptr) {
    storage_of(from).read(offset_of(from), bytes, first_byte(to));
  } else {
    storage_of(to).copy_from(storage_of(from), offset_of(from), offset_of(to), bytes);
  }
}

void copy_elements(const sequence& from, const sequence& to, std::int64_t count) {
  check_bounds("copy", from);
  check_bounds("copy", to);
  require_room("copy", to, count, "the output");
  if (is_host_data(from) && is_host_data(to) && !overlap(from, count, to, count)) {
    const job_base job("copy", {from, to}, {}, body_code::recorded, false);
    if (!job.on_host()) return copy_in_loop(job.target(), from, to, count);
  }
  copy_bytes(from, to, count);
}

}  // namespace ferry::detail
