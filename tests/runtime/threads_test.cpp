// Many threads in each entry point at once. It is a program of its own, so that ThreadSanitizer's build is short.

#include <algorithm>
#include <numeric>
#include <thread>

#include "support/support.hpp"

namespace {

constexpr int threads = 6;
constexpr int count = 9000;

void on_many_threads(const auto& work) {
  std::vector<std::jthread> all;
  all.reserve(threads);
  for (int own = 0; own < threads; ++own) {
    all.emplace_back([&, own] {
      for (int round = 0; round < 5; ++round) work(own);
    });
  }
}

TEST(Threads, ShareLoopsAndWhatTheyRead) {
  const std::vector<int> shared = support::random_values(count, 0, 100);
  const ferry::vector<int> held(shared);
  const int sum = std::reduce(shared.begin(), shared.end());
  on_many_threads([&](int own) {
    std::vector<int> out(count);
    ferry::parallel_for(0, count, [&](int i) { out[i] = shared[i] + held[i] + own; });
    EXPECT_EQ(ferry::parallel_reduce(0, count, 0, std::plus<>(), [&](int i) { return out[i]; }), 2 * sum + own * count);
    EXPECT_EQ(ferry::sum(held * own), sum * own);
    EXPECT_EQ(held.get(own), shared[own]);
  });
}

TEST(Threads, KeepTheirOwnResidentsAndGroups) {
  const ferry::device_group group{ferry::device(), ferry::device("host")};
  on_many_threads([&](int own) {
    std::vector<int> values(count, own);
    ferry::resident keep(values);
    ferry::parallel_for(0, count, [&](int i) { values[i] += count - i; });
    keep.release();
    ferry::parallel_for(group, 0, count, [&](int i) { values[i] -= own; });
    ferry::inclusive_scan(values, values.begin());
    EXPECT_EQ(values.back(), count * (count + 1) / 2);
  });
}

TEST(Threads, GetTheirOwnFailures) {
  const support::guard_scope guarded({.check = true, .timeout = 600});
  on_many_threads([](int own) {
    std::vector<int> places{0, own % 2 + 1};
    const auto run = [&] {
      return ferry::parallel_reduce(0, 2, 0, std::plus<>(), [&](int i) {
        int at = 0;
        for (int step = 0; step <= i; ++step) at = places[at + step];
        return places[at];
      });
    };
    if (own % 2 == 0) {
      EXPECT_EQ(run(), 1);
    } else {
      EXPECT_THAT(run, support::throws<ferry::kernel_error>("element 2 of 'places'"));
    }
  });
}

TEST(Threads, BuildAndDropPrograms) {
  on_many_threads([](int own) {
    std::vector<int> out(1);
    ferry::program::from_source("kernel void k(global int* a) { *a = N; }",
                                {.options = "-DN=" + std::to_string(own % 2)})
        .kernel("k")(ferry::device("opencl"), ferry::grid{{1}}, out);
    EXPECT_EQ(out[0], own % 2);
  });
}

}  // namespace
