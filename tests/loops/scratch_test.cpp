#include <algorithm>
#include <memory>
#include <numeric>

#include "support/support.hpp"

namespace {

using support::expect_as_serial;
using support::throws;

TEST(Scratch, LocalVectorsGrowAndAreSorted) {
  const std::vector<int> values = support::random_values<int>(300, 0, 999);
  expect_as_serial(30, [&](int i) {
    std::vector<int> kept;
    for (const int each : values) {
      if (each % 30 <= i) kept.push_back(each);
    }
    std::ranges::sort(kept);
    std::vector<long> sums(kept.size() + 1);
    std::partial_sum(kept.begin(), kept.end(), sums.begin() + 1);
    return sums[sums.size() / 2];
  });
}

struct cell {
  int value;
  cell* next;
};

TEST(Scratch, NewMallocAndTheirKin) {
  expect_as_serial(20, [](int i) {
    cell* list = nullptr;
    for (int k = 0; k < i; ++k) list = new cell{k * k, list};
    auto* counts = static_cast<int*>(std::calloc(i + 1, sizeof(int)));
    counts[i] = 5;
    counts = static_cast<int*>(std::realloc(counts, 200 * sizeof(int)));  // NOLINT(*-realloc-usage)
    const auto owned = std::make_unique<double[]>(i + 1);
    long total = counts[i] + counts[i / 2] + static_cast<long>(owned[i / 3]);
    for (; list != nullptr; delete std::exchange(list, list->next)) total = total * 3 + list->value;
    std::free(counts);
    return total;
  });
}

TEST(Scratch, FreedMemoryIsUsedAgain) {
  expect_as_serial(3, [](int i) {
    const std::vector<int> lasting(10 + i, 1);
    long total = 0;
    for (int round = 0; round < 20; ++round) total += std::vector<int>(2000 + round, round)[round + lasting[i]];
    return total;
  });
}

TEST(Scratch, WhatADeviceCannotDoIsAnError) {
  if (support::on_host()) GTEST_SKIP() << "the host has a heap";
  std::vector<std::vector<int>> rows(1, std::vector<int>(1));
  int out = 0;
  const auto run = [&](int length, bool leaks, bool frees) {
    ferry::parallel_for(0, 1, [&, length, leaks, frees](int i) {
      int* own = new int[length]();
      own[rows[i][0]] = 1;
      out = own[length - 1];
      if (frees) operator delete(rows[i].data());
      if (!leaks) delete[] own;
    });
  };
  EXPECT_THAT([&] { run(5000, false, false); }, throws<ferry::kernel_error>("-DFERRY_SCRATCH_BYTES"));
  EXPECT_THAT([&] { run(5, true, false); }, throws<ferry::kernel_error>("without freeing"));
  EXPECT_THAT([&] { run(5, false, true); }, throws<ferry::kernel_error>("did not allocate"));
  EXPECT_THAT(rows[0], testing::ElementsAre(0));
}

thread_local unsigned generator;
unsigned next_random() { return generator = generator * 1664525 + 1013904223; }

TEST(Scratch, AThreadLocalThatTheBodySetsFirst) {
  expect_as_serial(20, [](int i) {
    generator = i;
    unsigned total = 0;
    for (int k = 0; k < i; ++k) total += next_random() >> 8;
    return total;
  });
  expect_as_serial(20, [](int i) {
    thread_local std::minstd_rand engine;
    engine.seed(i + 1);
    return engine();
  });
}

}  // namespace
