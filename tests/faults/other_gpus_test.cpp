// Limits of other GPUs, each of which libfake_opencl gives to the real device.

#include <array>
#include <atomic>
#include <numeric>

#include "faults/fitted_algorithms.hpp"
#include "support/support.hpp"

namespace {

TEST(FewRegisters, SkeletonsFitTheirGroupsToTheKernel) {
  support::expect_as_serial(5000, [](int i) { return i + 1; });
  const std::vector<int> input = support::random_values(5000, -1000, 1000);
  EXPECT_EQ(ferry::parallel_reduce(0, 5000, 0, std::plus<>(), [&](int i) { return input[i]; }),
            std::reduce(input.begin(), input.end()));
  faults::expect_scans_and_sorts_to_work(input);
}

TEST(LateAllocation, ALoopStreamsThoughItsBufferFailsOnlyAtFirstUse) {
  std::vector<int> values(20'000'000, 1);
  ferry::parallel_for(0, values.size(), [&](int i) { values[i] += i % 2; });
  EXPECT_EQ(std::reduce(values.begin(), values.end()), 30'000'000);
}

TEST(NarrowAtomics, AWideOneIsRefusedWithItsCause) {
  std::vector<long> total(1);
  EXPECT_THAT([&] { ferry::parallel_for(0, 100, [&](int i) { std::atomic_ref(total[0]) += i; }); },
              support::throws<ferry::build_error>("has no such atomics; use a 32-bit type"));
}

TEST(FailedBuild, LargeLocalArraysAreNamedAsTheCause) {
  std::vector<int> values(8, 1);
  const auto body = [&](int i) {
    std::array<int, 50'000> own{};
    own[values[i]] = i;
    values[i] = own[values[i] * i];
  };
  EXPECT_THAT([&] { ferry::parallel_for(0, 8, body); }, support::throws<ferry::build_error>("195 KiB of local arrays"));
}

}  // namespace
