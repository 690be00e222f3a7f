#include <array>
#include <atomic>
#include <numeric>

#include "support/support.hpp"

namespace {

using support::expect_same_state;

template <class T>
void check_integer_operations() {
  const auto keys = support::random_values<int>(300, 0, 2);
  expect_same_state(std::vector<T>(18, 85), [&](auto& cells, auto for_each) {
    for_each(0, 300, [&](int i) {
      const auto cell = [&](int group) { return std::atomic_ref(cells[3 * group + keys[i]]); };
      const auto value = static_cast<T>(i * 2654435761U);
      cell(0) += value;
      cell(1).fetch_sub(3, std::memory_order_relaxed);
      cell(2) |= static_cast<T>(1 << i % 5);
      cell(3) &= static_cast<T>(~(1 << i % 3));
      cell(4) ^= value;
      for (T seen = cell(5).load(); seen < value && !cell(5).compare_exchange_weak(seen, value);) {
      }
    });
  });
}

TEST(Atomics, IntegersOfEachWidth) {
  check_integer_operations<std::int8_t>();
  check_integer_operations<std::uint16_t>();
  check_integer_operations<int>();
  check_integer_operations<std::uint64_t>();
}

TEST(Atomics, RealsAndPlainVariables) {
  float halves = 1;
  double quarters = 1;
  std::atomic<int> count = 0;
  bool found = false;
  float mark = 0;
  ferry::parallel_for(0, 1000, [&](int i) {
    std::atomic_ref(halves) += 0.5F;
    std::atomic_ref(quarters).fetch_sub(0.25);
    ++count;
    if (i % 100 == 77) found = true;
    if (std::atomic_ref(mark).load() == 0) std::atomic_ref(mark).store(2.5F);
  });
  EXPECT_EQ(halves, 501);
  EXPECT_EQ(quarters, -249);
  EXPECT_EQ(count, 1000);
  EXPECT_TRUE(found);
  EXPECT_EQ(mark, 2.5F);
}

TEST(Atomics, TicketsCompactAnArray) {
  std::vector<int> kept(100, -1);
  int size = 0;
  std::int64_t last = -1;
  std::vector<std::int64_t> earlier(100);
  ferry::parallel_for(0, 100, [&](int i) {
    if (i % 4 == 0) kept[std::atomic_ref(size)++] = i;
    earlier[i] = std::atomic_ref(last).exchange(i);
  });
  ASSERT_EQ(size, 25);
  std::sort(kept.begin(), kept.begin() + size);
  for (int k = 0; k < 100; ++k) EXPECT_EQ(kept[k], k < size ? 4 * k : -1);
  EXPECT_EQ(std::reduce(earlier.begin(), earlier.end(), last), 4950 - 1);
}

TEST(Atomics, OnALocalVariable) {
  support::expect_as_serial(4, [](int i) {
    std::array<int, 4> own{1, 2, 3, 4};
    std::atomic_ref(own[i]) += 10;
    return own;
  });
}

}  // namespace
