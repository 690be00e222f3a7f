#pragma once

// A check that several limited devices share.

#include <algorithm>
#include <numeric>

#include "support/support.hpp"

namespace faults {

/// Runs a scan, a radix sort and a merge sort, whose skeletons each choose their own size of group.
inline void expect_scans_and_sorts_to_work(const std::vector<int>& input) {
  std::vector<int> got(input.size());
  std::vector<int> wanted(input.size());
  ferry::inclusive_scan(input, got.begin());
  std::inclusive_scan(input.begin(), input.end(), wanted.begin());
  EXPECT_EQ(got, wanted);
  ferry::sort(got = input);
  std::ranges::sort(wanted = input);
  EXPECT_EQ(got, wanted);
  ferry::sort(got = input, [](int a, int b) { return a < b; });
  EXPECT_EQ(got, wanted);
}

}  // namespace faults
