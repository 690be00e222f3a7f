// On a GPU with groups of 32, 4 KiB of local memory, 256 bytes of parameters and buffers of 1 MiB, as libfake_opencl
// makes one.

#include <array>
#include <numeric>

#include "faults/fitted_algorithms.hpp"
#include "support/support.hpp"

namespace {

using support::throws;

TEST(SmallDevice, LoopsStreamPastTheLargestBuffer) {
  std::vector<int> values(1'500'000, 1);
  ferry::parallel_for(0, values.size(), [&](int i) { values[i] += i % 3; });
  EXPECT_EQ(ferry::parallel_reduce(0, values.size(), 0, std::plus<>(), [&](int i) { return values[i]; }), 3'000'000);
  EXPECT_THAT([] { ferry::sum(ferry::vector<int>(300'000, 1)); }, throws<ferry::out_of_memory>("largest buffer"));
}

TEST(SmallDevice, AlgorithmsFitTheirGroupsToIt) {
  const std::vector<int> input = support::random_values(5000, -1000, 1000);
  faults::expect_scans_and_sorts_to_work(input);
}

TEST(SmallDevice, WhatItCannotTakeIsRefusedFirst) {
  std::vector<int> values(64, 1);
  const auto in_groups = [&](std::size_t items, std::size_t local) {
    return [&, items, local] {
      ferry::launch(ferry::grid{{64}, {items}}, ferry::local_memory<int>(local),
                    [&](ferry::item it, std::span<int>) { values[it.global_id(0)] = 2; });
    };
  };
  EXPECT_THAT(in_groups(64, 1), throws<ferry::argument_error>("64 items, and opencl:0 allows 32"));
  EXPECT_THAT(in_groups(32, 1025), throws<ferry::argument_error>("bytes of local memory"));
  std::array<std::vector<int>, 20> many;
  many.fill(values);
  EXPECT_THAT([&] { ferry::parallel_for(0, 20, [&](int i) { values[i] = many[i][0]; }); },
              throws<ferry::build_error>("bytes of parameters"));
  ferry::set_guards({.timeout = 1});
  EXPECT_THAT(
      [&] {
        ferry::parallel_for(0, 64, [&](int i) {
          while (values[i] < i) values[i] *= 2;
        });
      },
      throws<ferry::argument_error>("no timeout can end it"));
  ferry::set_guards({});
  EXPECT_THAT(values, testing::Each(1));
  ferry::launch(ferry::grid{{64}}, [&](ferry::item it) { values[it.global_id(0)] = 2; });
  EXPECT_THAT(values, testing::Each(2));
}

}  // namespace
