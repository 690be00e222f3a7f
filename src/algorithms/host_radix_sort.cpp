#include "algorithms/host_radix_sort.hpp"

#include <cstring>
#include <utility>

#include "algorithms/skeletons.hpp"
#include "backends/host/host_threads.hpp"
#include "runtime/devices/registry.hpp"
#include "support/os/host_memory.hpp"

namespace ferry::algorithms {
namespace {

using counts = std::array<std::uint64_t, 256>;

struct arrays {
  std::byte* keys;
  std::byte* values;
};

template <class Key>
class sorter {
 public:
  sorter(dtype type, bool descending, std::size_t value_size)
      : is_real_(is_real(type)),
        flip_((is_signed_integer(type) ? sign : 0) ^ (descending ? all : 0)),
        value_size_(value_size) {}

  void sort(arrays users, std::uint64_t count) const {
    const runtime::host_memory spare_keys(count * sizeof(Key));
    const runtime::host_memory spare_values(count * value_size_);
    constexpr std::uint64_t least_share = 16384;
    const std::uint64_t share =
        std::max(least_share, divide_up(count, std::uint64_t{4} * runtime::host_device().info().compute_units));
    std::vector<counts> starts(divide_up(count, share));
    const auto each_share = [&](const auto& work) {
      runtime::run_on_threads(starts.size(), [&](std::uint64_t from, std::uint64_t to) {
        for (std::uint64_t k = from; k < to; ++k) work(starts[k], k * share, std::min(count, (k + 1) * share));
      });
    };

    arrays in = users;
    arrays out{static_cast<std::byte*>(spare_keys.data()), static_cast<std::byte*>(spare_values.data())};
    for (unsigned pass = 0; pass < sizeof(Key); ++pass) {
      each_share([&](counts& own, std::uint64_t from, std::uint64_t to) { own = count_digits(in, pass, from, to); });
      if (!find_starts(starts, count)) continue;
      each_share(
          [&](const counts& own, std::uint64_t from, std::uint64_t to) { move_keys(in, out, own, pass, from, to); });
      std::swap(in, out);
    }
    if (in.keys == users.keys) return;
    std::memcpy(users.keys, in.keys, count * sizeof(Key));
    if (value_size_ > 0) std::memcpy(users.values, in.values, count * value_size_);
  }

 private:
  static constexpr Key all = static_cast<Key>(-1);
  static constexpr Key sign = all ^ all >> 1;

  static Key key_at(arrays in, std::uint64_t k) {
    Key key;
    std::memcpy(&key, in.keys + k * sizeof key, sizeof key);
    return key;
  }

  unsigned digit_of(Key key, unsigned pass) const {
    Key ordered = key ^ flip_;
    if constexpr (sizeof(Key) >= sizeof(float)) {
      constexpr auto infinity = static_cast<Key>(sizeof(Key) == sizeof(float) ? 0x7f800000 : 0x7ff0000000000000);
      const Key size = key & ~sign;
      const Key is_low = -(ordered >> (8 * sizeof(Key) - 1));  // no branch, since signs are hard to guess
      if (is_real_) ordered = size > infinity ? all : sign + ((size ^ is_low) - is_low);
    }
    return ordered >> 8 * pass & 255;
  }

  counts count_digits(arrays in, unsigned pass, std::uint64_t from, std::uint64_t to) const {
    counts found{};
    for (std::uint64_t k = from; k < to; ++k) ++found[digit_of(key_at(in, k), pass)];
    return found;
  }

  /// Returns whether the keys differ in this digit.
  static bool find_starts(std::vector<counts>& shares, std::uint64_t count) {
    std::uint64_t start = 0;
    for (std::size_t digit = 0; digit < counts().size(); ++digit) {
      const std::uint64_t first = start;
      for (counts& share : shares) start += std::exchange(share[digit], start);
      if (start - first == count) return false;
    }
    return true;
  }

  void move_keys(arrays in, arrays out, counts next, unsigned pass, std::uint64_t from, std::uint64_t to) const {
    const auto move = [&, self = *this](auto value_size) {
      for (std::uint64_t k = from; k < to; ++k) {
        const Key key = key_at(in, k);
        const std::uint64_t place = next[self.digit_of(key, pass)]++;
        std::memcpy(out.keys + place * sizeof key, &key, sizeof key);
        if (value_size > 0) std::memcpy(out.values + place * value_size, in.values + k * value_size, value_size);
      }
    };
    switch (value_size_) {
      case 4: return move(std::integral_constant<std::size_t, 4>());
      case 8: return move(std::integral_constant<std::size_t, 8>());
      default: return move(value_size_);
    }
  }

  bool is_real_;
  Key flip_;
  std::size_t value_size_;
};

}  // namespace

void radix_sort_on_host(const detail::sequence& keys, dtype type, bool descending, const detail::sequence& values,
                        std::uint64_t count) {
  const auto start = [](const detail::sequence& given) {
    return static_cast<std::byte*>(given.data) + given.first * given.element_size;
  };
  const auto sort = [&]<class Key>() {
    sorter<Key>(type, descending, values.element_size).sort({start(keys), start(values)}, count);
  };
  switch (size_of(type)) {
    case 1: return sort.operator()<std::uint8_t>();
    case 2: return sort.operator()<std::uint16_t>();
    case 4: return sort.operator()<std::uint32_t>();
    default: return sort.operator()<std::uint64_t>();
  }
}

}  // namespace ferry::algorithms
