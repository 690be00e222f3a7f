#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "support/support.hpp"

namespace {

using support::expect_as_serial;
using support::throws;

long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int female(int n);
int male(int n) { return n == 0 ? 0 : n - female(male(n - 1)); }
int female(int n) { return n == 0 ? 1 : n - male(female(n - 1)); }

TEST(Recursion, DirectAndMutual) {
  expect_as_serial(14, [](int i) { return fibonacci(i) * 1000 + male(i) + female(i) * 30; });
}

struct corner {
  double x, y, z;
};

corner folded(const corner& from, int levels, int& calls) {
  ++calls;
  if (levels == 0) return from;
  const corner left = folded({from.y, from.x + 1, from.z * 0.5}, levels - 1, calls);
  const corner right = folded(left, levels - 1, calls);
  return {left.x + right.y, right.z - from.x, from.z + calls};
}

/// Each level sees the locals of all its callers.
struct scope {
  const scope* outer;
  int value;
};

int sum_of_scopes(const scope* outer, int levels) {
  const scope own{outer, levels * levels};
  if (levels > 0) return sum_of_scopes(&own, levels - 1) * 2 + own.value;
  int sum = 0;
  for (const scope* each = &own; each != nullptr; each = each->outer) sum += each->value;
  return sum;
}

TEST(Recursion, StructsReferencesAndTheCallersLocals) {
  expect_as_serial(6, [](int i) {
    int calls = 0;
    const corner end = folded({1, 2, static_cast<double>(i)}, i, calls);
    return std::array{end.x, end.y, end.z, static_cast<double>(calls + sum_of_scopes(nullptr, i))};
  });
}

void merge_sort(std::span<int> values, std::span<int> spare) {
  if (values.size() < 2) return;
  const auto half = std::ssize(values) / 2;
  merge_sort(values.first(half), spare);
  merge_sort(values.subspan(half), spare);
  std::merge(values.begin(), values.begin() + half, values.begin() + half, values.end(), spare.begin());
  std::copy_n(spare.begin(), values.size(), values.begin());
}

TEST(Recursion, ASortOfEachSlice) {
  support::expect_same_state(support::random_values<int>(8 * 37, 0, 999), [](std::vector<int>& all, auto for_each) {
    for_each(0, 8, [&](int i) {
      std::array<int, 37> spare{};
      merge_sort(std::span(all).subspan(i * 37, 37), spare);
    });
  });
}

unsigned nested(unsigned depth) { return depth == 0 ? 1 : (nested(depth - 1) ^ depth) * 3 + (depth >> 2); }

TEST(Recursion, LargeDepthsInAFewIterations) {
  const auto run = [](unsigned deepest) {
    expect_as_serial(40, [=](int i) { return nested(i % 8 == 0 ? deepest - i : 120 + i); });
  };
  run(3000);
  if (support::on_host()) return;
  EXPECT_THAT([&] { ferry::parallel_for(0, 1, [&](int i) { std::printf("%d", sum_of_scopes(nullptr, 200 + i)); }); },
              throws<ferry::kernel_error>("-DFERRY_RECURSION_DEPTH"));
}

TEST(Recursion, LargeDepthsInAllIterationsAreAnError) {
  if (support::on_host()) GTEST_SKIP() << "the host has its own stack";
  std::vector<unsigned> out(2, 4'000'000'000);
  EXPECT_THAT([&] { ferry::parallel_for(0, 2, [&](int i) { out[i] = nested(out[i]); }); },
              throws<ferry::kernel_error>("the recursion went too deep"));
}

}  // namespace
