#include <algorithm>

#include "source/kernels.hpp"

namespace {

using support::throws;

/// Never ends for 0.
int steps_to_one(unsigned number) {
  int steps = 0;
  while (true) {
    if (number == 1) return steps;
    number = number % 2 == 0 ? number / 2 : 3 * number + 1;
    steps = (steps + 1) % 1000;
  }
}

class Timeout : public testing::Test {
 protected:
  static void expect_timeout(const auto& work, const std::string& place = "timeout_test.cpp:") {
    const support::guard_scope guarded({.timeout = 0.05});
    EXPECT_THAT(work, testing::ThrowsMessage<ferry::kernel_error>(testing::AllOf(
                          testing::HasSubstr(place), testing::HasSubstr("after the timeout of 0.05 s"))));
  }

  const support::guard_scope patient{{.timeout = 600}};
};

TEST_F(Timeout, EndsLoopsAndAlgorithms) {
  ferry::vector<int> steps(5000);
  const auto from = [&](unsigned first) {
    ferry::parallel_for(0, 5000, [&](int i) { steps[i] = steps_to_one(first + i); });
  };
  expect_timeout([&] { from(0); });
  from(1);
  EXPECT_EQ(steps.get(26), steps_to_one(27));
  expect_timeout([] { ferry::parallel_reduce(0, 5000, 0, std::plus<>(), [](int i) { return steps_to_one(i); }); });
  std::vector<unsigned> numbers{5, 0, 3};
  expect_timeout(
      [&] { ferry::sort(numbers, [](unsigned a, unsigned b) { return steps_to_one(a) < steps_to_one(b); }); });
}

TEST_F(Timeout, WithChecksNothingChanges) {
  const support::guard_scope guarded({.check = true, .timeout = 0.05});
  std::vector<int> steps(100, -1);
  EXPECT_THAT([&] { ferry::parallel_for(0, 100, [&](int i) { steps[i] = steps_to_one(99 - i); }); },
              throws<ferry::kernel_error>("timeout"));
  EXPECT_THAT(steps, testing::Each(-1));
}

TEST_F(Timeout, LeavesNoGroupWaitingAtABarrier) {
  std::vector<int> out(64);
  // One item hangs before the barriers, all hang round them, or one hangs after them.
  const auto run = [&](unsigned before, int rounds, unsigned after) {
    ferry::launch(ferry::grid{{64}, {32}}, ferry::local_memory<int>(32), [&](ferry::item it, std::span<int> tile) {
      const unsigned own = it.local_id(0);
      int value = steps_to_one(before + own);
      for (int round = 0; round != rounds; round = (round + 1) % 100) {
        tile[own] = value;
        it.barrier();
        value = tile[(own + 1) % 32];
        it.barrier();
      }
      out[it.global_id(0)] = value + steps_to_one(after + own);
    });
  };
  expect_timeout([&] { run(0, 3, 1); });
  expect_timeout([&] { run(1, -1, 1); });
  expect_timeout([&] { run(1, 3, 0); });
  run(1, 3, 2);
  for (unsigned k = 0; k < 64; ++k) EXPECT_EQ(out[k], steps_to_one(1 + (k + 3) % 32) + steps_to_one(2 + k % 32));
}

TEST_F(Timeout, EndsKernelSource) {
  for (const ferry::language language : {ferry::opencl_c, ferry::opencl_cpp}) {
    const auto spin = ferry::program::from_source(R"(kernel void spin(global volatile int* flags) {
      while (flags[get_global_id(0)] == 0) {}
      barrier(CLK_GLOBAL_MEM_FENCE);
      flags[get_global_id(0)] = 2;
    })",
                                                  {.language = language})
                          .kernel("spin");
    std::vector<int> flags{1, 1, 0, 1};
    expect_timeout([&] { spin(ferry::grid{{4}, {4}}, flags); }, "<source>:2: ");
    flags.assign(4, 1);
    spin(ferry::grid{{4}, {4}}, flags);
    EXPECT_THAT(flags, testing::Each(2));
  }
}

TEST_F(Timeout, MustBeSeconds) {
  EXPECT_THAT([] { ferry::set_guards({.timeout = -1}); }, throws<ferry::argument_error>("number of seconds"));
  EXPECT_EQ(ferry::guards().timeout, 600);
}

}  // namespace
