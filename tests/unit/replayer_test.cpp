#include "backends/cuda/replayer.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <list>
#include <numeric>
#include <random>

namespace {

using ferry::runtime::launch_shape;
using ferry::runtime::memory_handle;
using ferry::runtime::cuda::handle;
using ferry::runtime::cuda::launch_request;
using ferry::runtime::cuda::recorded_launch;
using ferry::runtime::cuda::replayer;
using ferry::runtime::cuda::result;

/// A stream that lists the launches that it is given, and a program that lists those that it asks for.
class Replayer : public testing::Test, public ferry::runtime::cuda::launch_target {
 protected:
  using words = std::vector<std::uint64_t>;

  static words words_of(const launch_request& request) {
    return {request.values[0],       std::bit_cast<std::uint64_t>(request.function),
            request.shape.groups[1], std::bit_cast<std::uint64_t>(request.buffers[0]),
            request.shape.group[0],  request.shape.local_bytes};
  }

  result launch_kernel(const launch_request& request) override {
    ++driver_calls;
    if (kernel_status == 0) started.push_back(words_of(request));
    return kernel_status;
  }
  handle make_graph(std::span<const recorded_launch> launches) override {
    ++graphs_made;
    return can_make_graphs ? &graphs.emplace_back(launches.begin(), launches.end()) : nullptr;
  }
  result launch_graph(handle graph) override {
    ++driver_calls;
    if (graph_status != 0) return graph_status;
    for (const recorded_launch& each : *static_cast<std::vector<recorded_launch>*>(graph))
      started.push_back(words_of(each.request()));
    return 0;
  }
  void destroy_graph(handle graph) override {
    EXPECT_EQ(graphs.remove_if([&](const auto& each) { return &each == graph; }), 1U);
  }
  double seconds() override { return gap * static_cast<double>(asked.size()); }

  result launch(std::uint64_t value) {
    const launch_request request{function, shape, {&buffer, 1}, {&value, 1}};
    asked.push_back(words_of(request));
    return replay.launch(request);
  }
  void repeat(int times, const words& period) {
    for (int k = 0; k < times; ++k) {
      for (const std::uint64_t value : period) ASSERT_EQ(launch(value), 0);
    }
  }
  std::size_t held() const { return asked.size() - started.size(); }
  void TearDown() override {
    replay.forget_graphs();
    EXPECT_TRUE(graphs.empty());
    if (replay.late_failure() == 0) EXPECT_TRUE(started == asked);
  }

  handle function = nullptr;
  memory_handle buffer = nullptr;
  launch_shape shape;
  double gap = 4e-6;
  result kernel_status = 0;
  result graph_status = 0;
  bool can_make_graphs = true;

  std::vector<words> asked;
  std::vector<words> started;
  std::list<std::vector<recorded_launch>> graphs;
  int graphs_made = 0;
  int driver_calls = 0;
  replayer replay{*this};
};

TEST_F(Replayer, OneGraphServesAllRoundsOfARun) {
  for (int round = 0; round < 6; ++round) {
    driver_calls = 0;
    repeat(500, {1, 2});
    replay.flush();
    EXPECT_EQ(held(), 0U);
    if (round > 0) EXPECT_LT(driver_calls, 64);
  }
  EXPECT_EQ(graphs_made, 1);
}

TEST_F(Replayer, FindsPeriodsThatRepeatInside) {
  words longest(replayer::longest_batch, 5);
  longest[9] = 6;
  for (const words& period : {words{7}, words{1, 1, 2, 2}, words{3, 4, 3, 8, 3}, longest}) {
    repeat(1000, period);
    driver_calls = 0;
    repeat(640, period);
    EXPECT_LE(driver_calls, 20 * std::ssize(period) + 1) << period.size();
  }
}

TEST_F(Replayer, ReplaysALongStepWithAValueThatChanges) {
  words step(300);
  std::iota(step.begin(), step.end(), 0);
  for (std::uint64_t time = 1000; time < 1020; ++time) {
    driver_calls = 0;
    step[170] = time;
    repeat(1, step);
    repeat(20, {500, 501, 502, 503, 504});
    replay.flush();
  }
  EXPECT_LT(driver_calls, 120);
  EXPECT_LT(graphs_made, 12);
}

TEST_F(Replayer, AnyDifferenceEndsTheWait) {
  const auto expect_to_end_it = [&](auto& part, auto other) {
    repeat(1000, {1});
    if (held() == 0) launch(1);
    ASSERT_NE(replay.waiting_batch(), 0U);
    std::swap(part, other);
    launch(1);
    std::swap(part, other);
    EXPECT_EQ(held(), 0U);
    EXPECT_EQ(replay.waiting_batch(), 0U);
  };
  expect_to_end_it(function, handle{&gap});
  expect_to_end_it(buffer, memory_handle{&gap});
  expect_to_end_it(shape.groups[1], std::uint64_t{2});
  expect_to_end_it(shape.group[0], 2U);
  expect_to_end_it(shape.local_bytes, std::size_t{8});
}

TEST_F(Replayer, LeavesAloneWhatCannotGain) {
  for (std::uint64_t step = 0; step < 1000; ++step) repeat(1, {0, step});
  for (int step = 0; step < 50; ++step) {
    replay.flush();
    repeat(20, {1, 2});
  }
  gap = 1e-4;
  repeat(1000, {3});
  gap = 0;
  shape.groups[1] = 1 << 21;
  repeat(1000, {4});
  EXPECT_EQ(graphs_made, 0);
}

TEST_F(Replayer, GraphsThatDoNotPayGrowRare) {
  for (std::uint64_t value = 0; value < 100; ++value) {
    repeat(200, {value});
    replay.flush();
  }
  EXPECT_LT(graphs_made, 20);
}

TEST_F(Replayer, StopsHoldingOnceRunsAreShort) {
  repeat(500, {1, 2});
  for (int step = 0; step < 5; ++step) {
    replay.flush();
    repeat(3, {1, 2});
  }
  EXPECT_EQ(held(), 0U);
}

TEST_F(Replayer, HoldsNothingOnceStopped) {
  repeat(500, {1, 2});
  ASSERT_GT(held(), 0U);
  replay.stop();
  for (int step = 0; step < 1000; ++step) {
    ASSERT_EQ(held(), 0U);
    launch(1);
  }
}

TEST_F(Replayer, AGraphThatFailsLosesNoLaunch) {
  graph_status = 2;
  repeat(1000, {1});
  EXPECT_GT(graphs_made, 0);
  can_make_graphs = false;
  repeat(5000, {2});
  EXPECT_EQ(replay.late_failure(), 0);
  EXPECT_LT(graphs_made, 24);
}

TEST_F(Replayer, ALaunchThatFailsLateFailsAllThatFollow) {
  repeat(500, {1, 2});
  const std::size_t before = started.size();
  kernel_status = 719;
  replay.flush();
  kernel_status = 0;
  EXPECT_EQ(replay.late_failure(), 719);
  EXPECT_EQ(launch(1), 719);
  EXPECT_EQ(launch(3), 719);
  EXPECT_EQ(started.size(), before);
}

TEST_F(Replayer, RandomProgramsKeepTheirOrder) {
  std::mt19937 random(1);
  for (int phase = 0; phase < 200; ++phase) {
    words period(1 + random() % 4);
    for (std::uint64_t& value : period) value = random() % 3;
    repeat(static_cast<int>(random() % 300), period);
    ASSERT_LT(held(), replayer::longest_batch);
    if (random() % 3 == 0) replay.flush();
    if (random() % 50 == 0) replay.forget_graphs();
  }
  EXPECT_GT(graphs_made, 8);
}

}  // namespace
