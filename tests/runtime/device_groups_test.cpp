#include <atomic>
#include <numeric>

#include "support/support.hpp"

namespace {

using support::throws;
using testing::Each;

/// The device under test twice, with the host between.
ferry::device_group three() { return {ferry::device(), ferry::device("host"), ferry::device()}; }

TEST(DeviceGroup, SizesThatDoNotDivide) {
  for (const int n : {0, 1, 2, 3, 4, 1000, 4097, 4097, 4097}) {
    const std::vector<int> in = support::random_values<int>(n + 2, 0, 99, n);
    ferry::vector<int> out(n, -1);
    ferry::parallel_for(three(), 0, n, [&](int i) { out[i] += in[i] + 2 * in[i + 2]; });
    for (int i = 0; i < n; ++i) ASSERT_EQ(out[i], in[i] + 2 * in[i + 2] - 1) << n;

    using affine = std::pair<unsigned, unsigned>;
    const auto then = [](affine f, affine g) { return affine{f.first * g.first, f.second * g.first + g.second}; };
    const auto step = [&](int i) { return affine(2 * in[i] + 1, out[i]); };
    affine wanted{5, 6};
    for (int i = 0; i < n; ++i) wanted = then(wanted, step(i));
    EXPECT_EQ(ferry::parallel_reduce(three(), 0, n, affine{5, 6}, then, step), wanted) << n;
  }
}

TEST(DeviceGroup, GridsAndRows) {
  std::vector<int> cells(7 * 3 * 5);
  std::vector<std::vector<int>> rows(7, std::vector<int>(15));
  ferry::parallel_for(three(), ferry::extent{7, 3, 5}, [&](int z, int y, int x) {
    cells[(z * 3 + y) * 5 + x] = rows[z][y * 5 + x] = (z * 3 + y) * 5 + x;
  });
  for (int k = 0; k < 105; ++k) ASSERT_THAT((std::array{cells[k], rows[k / 15][k % 15]}), Each(k));
}

TEST(DeviceGroup, EachGetsOnlyItsFootprint) {
  const std::vector<int> in(302, 1);
  std::vector<int> out(300);
  support::expect_moves(2 * 102 * 4, 2 * 100 * 4,
                        [&] { ferry::parallel_for(three(), 0, 300, [&](int i) { out[i] = in[i] + in[i + 2]; }); });
  EXPECT_THAT(out, Each(2));
}

TEST(DeviceGroup, WritesAmongEachOtherStayOnOneDevice) {
  const std::vector<int> keys = support::random_values<int>(500, 0, 3);
  std::vector<long> bins(4);
  ferry::parallel_for(three(), 0, 500, [&](int i) { ++std::atomic_ref(bins[keys[i]]); });
  for (int k = 0; k < 4; ++k) EXPECT_EQ(bins[k], std::ranges::count(keys, k));
}

TEST(DeviceGroup, AFailureOfOneEndsAll) {
  std::vector<int> values(90, 1);
  for (const int failing : {0, 45, 89}) {
    const auto element = [&](int i) { return values.at(i == failing ? 90 : i); };
    EXPECT_THAT([&] { ferry::parallel_reduce(three(), 0, 90, 0, std::plus<>(), element); },
                throws<ferry::kernel_error>("groups_test.cpp"));
  }
  EXPECT_THAT([&] { ferry::parallel_for(three(), 0, 91, [&](int i) { values[i] = 2; }); },
              throws<ferry::argument_error>("element 90"));
  EXPECT_THAT(values, Each(1));
  EXPECT_THAT([] { ferry::device_group(std::vector<ferry::device>()); }, throws<ferry::argument_error>("at least one"));
}

}  // namespace
