#include "support/range_set.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace {

TEST(RangeSet, AgreesWithABitSet) {
  std::mt19937 random(3);
  ferry::runtime::range_set set;
  std::bitset<64> expected;
  for (int round = 0; round < 5000; ++round) {
    const auto begin = static_cast<std::int64_t>(random() % 56);
    const ferry::runtime::byte_range range{begin, begin + static_cast<std::int64_t>(random() % 8)};
    const std::bitset<64> bits = ((1ULL << range.size()) - 1) << begin;
    ASSERT_EQ(set.overlaps(range), (expected & bits).any());
    if (random() % 2 == 0) {
      set.add(range);
      expected |= bits;
    } else {
      set.remove(range);
      expected &= ~bits;
    }

    std::bitset<64> held;
    std::int64_t last_end = -1;
    for (const auto& each : set) {
      ASSERT_TRUE(last_end < each.begin && each.begin < each.end);
      last_end = each.end;
      for (std::int64_t k = each.begin; k < each.end; ++k) held.set(k);
    }
    ASSERT_EQ(held, expected);
  }
}

}  // namespace
