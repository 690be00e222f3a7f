#include <numeric>

#include "support/support.hpp"

namespace {

using support::expect_same_state;
using row_list = std::vector<std::vector<int>>;

const row_list ragged{{1, 2, 3}, {}, {4}, {5, 6, 7, 8, 9}, {}};

TEST(Rows, RaggedRowsAreReadAndWritten) {
  expect_same_state(std::pair(ragged, std::vector<long>(5)), [](auto& state, auto for_each) {
    row_list& all = state.first;
    std::vector<long>& sums = state.second;
    for_each(0, 5, [&](int r) {
      for (int& each : all[r]) each *= r + 2;
      sums[r] = std::accumulate(all[r].begin(), all[r].end(), 100 * static_cast<long>(all.at(r).size()));
      if (!all[r].empty()) std::swap(all[r].front(), all[r].back());
    });
  });
}

TEST(Rows, AMatrixProduct) {
  const int n = 7;
  std::vector<std::vector<double>> a(n);
  for (int r = 0; r < n; ++r) a[r] = support::random_values<double>(n, 0, 1, r);
  std::vector<std::vector<double>> product(n, std::vector<double>(n));
  const auto element = [&](int r, int c) {
    double sum = 0;
    for (int k = 0; k < n; ++k) sum += a[r][k] * a[k][c];
    return sum;
  };
  ferry::parallel_for(ferry::extent{n, n}, [&](int r, int c) { product[r][c] = element(r, c); });
  for (int k = 0; k < n * n; ++k) EXPECT_EQ(product[k / n][k % n], element(k / n, k % n));
}

TEST(Rows, WalksAndSizes) {
  const auto total = [&](int scale) {
    long sum = static_cast<long>(ragged.back().size() + ragged.size());
    for (const std::vector<int>& row : ragged) {
      for (const int each : row) sum += each * scale;
    }
    return sum;
  };
  support::expect_as_serial(4, total);
  support::expect_as_serial(5, [](int r) { return ragged[r].size(); });
}

TEST(Rows, OnlyTheRowsInReachTravel) {
  if (support::is_set("FERRY_CHECK")) GTEST_SKIP() << "checks move more";
  row_list all(40, std::vector<int>(5000, 1));
  const ferry::statistics moved =
      support::stats_of([&] { ferry::parallel_for(0, 5000, [&](int c) { all[3][c] += c; }); });
  EXPECT_LT(moved.bytes_to_device + moved.bytes_to_host, 4 * 5000 * sizeof(int));
  EXPECT_EQ(all[3][4999], 5000);
}

TEST(Rows, OtherNamesForThemShareTheirWrites) {
  expect_same_state(row_list{{1, 2}, {3, 4}, {5, 6}}, [](row_list& all, auto for_each) {
    const std::span<std::vector<int>> later = std::span(all).subspan(1);
    const std::span<int> last = all[2];
    for_each(0, 2, [&](int c) {
      all[1][c] += 10;
      last[c] += later[0][c];
      all[0][c] = all[2][c];
    });
  });
}

TEST(Rows, AResidentRow) {
  row_list all{{1, 2}, {3, 4}};
  const std::span<int> second = all[1];
  {
    const ferry::resident keep(all[1]);
    ferry::parallel_for(0, 2, [&](int c) { second[c] += 10; });
    ferry::parallel_for(0, 2, [&](int r) { all[r][0] *= 2; });
    ferry::parallel_for(0, 2, [&](int c) { second[c] += 100; });
  }
  EXPECT_EQ(all, (row_list{{2, 2}, {126, 114}}));
}

}  // namespace
