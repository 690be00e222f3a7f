#include "native_memory.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include <fmt/format.h>

#include "runtime/devices/device.hpp"
#include "runtime/devices/registry.hpp"
#include "runtime/memory/storage.hpp"

namespace ferry::python {
namespace {

/// A smaller array is likely to be used by serial code too, which must then wait for it.
constexpr std::size_t least_staying_bytes = 64 << 10;
/// A device that was named gets every array statement, so it pays to keep all but the tiniest arrays there.
constexpr std::size_t least_staying_bytes_if_named = 256;
/// A function whose arrays are all smaller may well never need the drivers.
constexpr std::size_t least_bytes_to_look_for_a_gpu = 1 << 20;
/// NumPy wraps a bytearray several times faster than a bare address.
constexpr std::size_t most_bytes_to_copy = 4 << 10;
constexpr std::size_t huge_page = 2 << 20;

}  // namespace

void native_memory::adopt(const signature& assumed, const captures& given, const device* target) {
  given_ = &given;
  target_ = target;
  const runtime::device_state* named = runtime::named_device(target);
  is_device_named_ = named != nullptr && !named->is_host();
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (given[k].array != nullptr)
      static_cast<runtime::storage*>(given[k].stored.storage)
          ->lend_pointer(assumed.is_written[k], {assumed.slots[k].name});
  }
}

const device* native_memory::accelerator() {
  if (given_ == nullptr) return nullptr;
  if (!likely_) likely_ = target_ != nullptr ? *target_ : device();
  return likely_->state().is_host() ? nullptr : &*likely_;
}

void native_memory::keep_arguments_there() {
  if (keep_ != nullptr || accelerator()->state().is_zero_copy()) return;
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> ranges;
  for (const capture& each : *given_) {
    // The gaps of a view may be another thread's, and read-only pages cannot be given back as they were.
    if (each.kind.is_array && each.memory && (*each.memory)->readonly == 0 &&
        PyBuffer_IsContiguous(each.memory->operator->(), 'A') != 0)
      ranges.push_back(each.bytes());
  }
  std::ranges::sort(ranges);
  std::vector<detail::storage_finder> finders;
  for (auto each = ranges.begin(); each != ranges.end();) {
    auto [begin, end] = *each;
    for (++each; each != ranges.end() && each->first < end; ++each) end = std::max(end, each->second);
    finders.push_back(detail::finder_for(std::span(std::bit_cast<const std::byte*>(begin), end - begin)));
  }
  keep_ = std::make_unique<resident>(std::move(finders), detail::from_finders());
}

void native_memory::release_arguments() {
  if (keep_ != nullptr) keep_->release();
}

std::uint64_t native_memory::bytes_of_arrays() const {
  std::uint64_t total = 0;
  for (const capture& each : *given_) total += each.kind.is_array ? each.bytes().second - each.bytes().first : 0;
  for (const allocation& each : allocations_) total += each.capacity;
  return total;
}

void* native_memory::allocate(dtype type, std::int64_t count, std::span<void* const> kept) {
  std::size_t bytes = 0;
  if (count < 0 || __builtin_mul_overflow(std::max<std::int64_t>(count, 1), size_of(type), &bytes) || bytes >> 62 != 0)
    throw out_of_memory("an array's size does not fit 64 bits; make a smaller one");
  // Near sizes share their memory, since a loop's arrays often grow or shrink by a little.
  const std::size_t grain = std::max<std::size_t>(std::bit_floor(bytes) / 8, 64);
  const std::size_t capacity = (bytes + grain - 1) / grain * grain;
  allocation* found = nullptr;
  for (allocation& each : allocations_) {
    each.is_dead = std::ranges::find(kept, each.address) == kept.end();
    const bool fits = each.capacity == capacity && (each.storage == nullptr || each.room >= bytes);
    if (each.is_dead && fits && found == nullptr) found = &each;
  }
  if (found == nullptr) {
    constexpr std::size_t most_with_spares = 16;
    std::erase_if(allocations_, [crowded = allocations_.size() > most_with_spares, capacity](const allocation& each) {
      return each.is_dead && (crowded || std::min(each.capacity, capacity) >= huge_page);
    });
    allocation wanted{type, count, capacity};
    make_room(wanted);
    found = &allocations_.emplace_back(std::move(wanted));
  }
  found->type = type;
  found->count = count;
  if (found->storage != nullptr) detail::set_used_bytes(*found->storage, count * size_of(type));
  return found->address;
}

void native_memory::make_room(allocation& wanted) {
  const std::size_t least_by_auto = likely_ ? least_staying_bytes : least_bytes_to_look_for_a_gpu;
  const bool may_stay = wanted.capacity >= (is_device_named_ ? least_staying_bytes_if_named : least_by_auto);
  if (may_stay && accelerator() != nullptr && !accelerator()->state().is_zero_copy()) {
    // A large one gets no slack, so that it can become a Ferry array that is written in place.
    constexpr std::size_t most_with_slack = 1 << 20;
    wanted.room = wanted.capacity <= most_with_slack ? wanted.capacity : wanted.count * size_of(wanted.type);
    wanted.storage = detail::create_storage(*accelerator(), wanted.room, 1, nullptr);
    wanted.owner = {wanted.storage,
                    [](void* own) { detail::destroy_storage(static_cast<detail::storage_header*>(own)); }};
    static_cast<runtime::storage*>(wanted.storage)->lend_pointer(true, {"ferry.jit"});
    wanted.address = wanted.storage->host_data;
    return;
  }
  const bool is_huge = wanted.capacity >= 2 * huge_page;
  if (posix_memalign(&wanted.address, is_huge ? huge_page : 64, wanted.capacity) != 0)
    throw out_of_memory(
        fmt::format("the host has no room for an array of {} bytes; make a smaller one", wanted.capacity));
  wanted.owner = {wanted.address, std::free};
  if (is_huge) madvise(wanted.address, wanted.capacity, MADV_HUGEPAGE);
}

const void* native_memory::first_element(const capture& given) {
  if (given.memory) return (*given.memory)->buf;
  return static_cast<const std::byte*>(given.stored.storage->host_data) +
         given.stored.layout.offset * size_of(given.kind.type);
}

void native_memory::add_array(std::vector<std::uint64_t>& root, dtype type, const void* address) const {
  const auto start = std::bit_cast<std::uintptr_t>(address);
  std::uintptr_t begin = start;
  std::uintptr_t end = start;
  const detail::storage_header* storage = nullptr;
  if (const auto own = std::ranges::find(allocations_, address, &allocation::address); own != allocations_.end()) {
    end += own->count * size_of(type);
    storage = own->storage;
  }
  // Several arguments may start there.
  for (const capture& each : *given_) {
    if (!each.kind.is_array || each.kind.type != type || first_element(each) != address) continue;
    begin = std::min(begin, each.bytes().first);
    end = std::max(end, each.bytes().second);
    if (each.array != nullptr) storage = each.stored.storage;
  }
  if (storage != nullptr) begin = std::bit_cast<std::uintptr_t>(storage->host_data);
  root.insert(root.end(), {begin, (end - begin) / size_of(type), std::bit_cast<std::uint64_t>(storage),
                           (start - begin) / size_of(type)});
}

std::pair<nd::array, std::int64_t> native_memory::borrow(dtype type, const void* address) {
  std::vector<std::uint64_t> words;
  add_array(words, type, address);
  const auto count = static_cast<std::int64_t>(words[1]);
  auto* storage = std::bit_cast<detail::storage_header*>(words[2]);
  return {storage != nullptr ? nd::array(nd::operand(storage, type, count))
                             : nd::array::from_host(std::bit_cast<const void*>(words[0]), type, nd::row_major({count}),
                                                    *accelerator()),
          static_cast<std::int64_t>(words[3])};
}

void native_memory::store(void* address, const nd::array& elements) {
  const allocation& own = *std::ranges::find(allocations_, address, &allocation::address);
  own.storage != nullptr ? detail::assign_storage(*own.storage, own.type, elements.reshape({own.count}))
                         : elements.to_host(address);
}

nb::tuple native_memory::hand_over(dtype type, void* address, bool as_ferry_array) {
  for (const auto& [earlier, made] : handed_over_) {
    if (earlier == address) return made;
  }
  const auto number = [](const void* each) { return std::bit_cast<std::uintptr_t>(each); };
  const auto own = std::ranges::find(allocations_, address, &allocation::address);
  if (own == allocations_.end()) {
    // Of several that start there, the longest holds the others.
    const auto argument = std::ranges::max_element(*given_, {}, [&](const capture& each) {
      const bool fits = each.kind.is_array && each.kind.type == type && first_element(each) == address;
      return fits ? each.bytes().second - each.bytes().first + 1 : 0;
    });
    return nb::make_tuple(number(address), argument - given_->begin());
  }
  nb::object owner;
  void* result = address;
  if (as_ferry_array) {
    owner = nb::cast(released([&] {
      accelerator();
      return own->storage != nullptr ? nd::array(nd::operand(own->storage, type, own->count))
                                     : nd::array::from_host(address, type, nd::row_major({own->count}), *likely_);
    }));
  } else if (own->capacity <= most_bytes_to_copy && own->storage == nullptr) {
    owner = nb::bytearray(address, own->capacity);
  } else {
    if (own->storage != nullptr) {
      result = std::malloc(own->capacity);
      if (result == nullptr) throw std::bad_alloc();
    } else {
      static_cast<void>(own->owner.release());  // NOLINT(bugprone-unused-return-value): the capsule has it
    }
    owner = nb::capsule(result, [](void* each) noexcept { std::free(each); });
    if (own->storage != nullptr)
      released([&] { detail::read_storage(*own->storage, 0, own->count * size_of(type), result); });
  }
  return handed_over_.emplace_back(address, nb::make_tuple(number(result), owner)).second;
}

}  // namespace ferry::python
