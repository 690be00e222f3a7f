#include <numeric>
#include <thread>

#include "support/support.hpp"

namespace {

using support::expect_moves;
using support::throws;
using testing::Each;
using testing::ElementsAre;

void add(std::span<int> values, int step) {
  ferry::parallel_for(0, values.size(), [&](int i) { values[i] += step; });
}

TEST(Resident, TimeStepsMoveEachVectorOnce) {
  const int n = 1000;
  std::vector<float> u = support::random_values<float>(n, 0, 1);
  std::vector<float> v = u;
  const auto step = [](auto& from, auto& to) {
    return [&](int i) { to[i] = 0.25F * (from[i - 1] + from[i + 1]) + 0.5F * from[i]; };
  };
  std::vector<float> a = u;
  std::vector<float> b = u;
  for (int t = 0; t < 21; ++t, a.swap(b)) {
    for (int i = 1; i < n - 1; ++i) step(a, b)(i);
  }
  expect_moves(8 * n, 8 * n, [&] {
    const ferry::resident keep(u, v);
    for (int t = 0; t < 21; ++t, std::swap(u, v)) ferry::parallel_for(1, n - 1, step(u, v));
  });
  EXPECT_EQ(u, a);
  EXPECT_EQ(v, b);
}

TEST(Resident, FetchAndPushMoveOnlyWhatTheyAreGiven) {
  std::vector<int> values(100, 1);
  const std::span<int> part = std::span(values).subspan(10, 2);
  ferry::resident keep(values);
  add(values, 1);
  expect_moves(0, 8, [&] { keep.fetch(part); });
  EXPECT_THAT(part, ElementsAre(2, 2));
  part[1] = 50;
  expect_moves(8, 0, [&] {
    keep.push(part);
    add(values, 1);
  });
  expect_moves(0, 400, [&] {
    keep.fetch(values);
    keep.fetch(values);
  });
  EXPECT_THAT(std::span(values).subspan(9, 4), ElementsAre(3, 3, 51, 3));
  values[0] = 7;
  keep.push(values);
  add(values, 1);
  keep.release();
  EXPECT_EQ(values[0], 8);
  expect_moves(400, 400, [&] { add(values, 1); });
  EXPECT_EQ(values[99], 5);
}

TEST(Resident, EveryWayToReachIt) {
  std::array<int, 8> values{};
  std::vector<int> out(8);
  {
    const ferry::resident keep(values);
    add(values, 3);
    int* before_start = values.data() + 6;
    expect_moves(0, 0, [&] {
      add(std::span(values).subspan(2, 3), 1);
      ferry::parallel_for(0, 2, [=](int i) { before_start[-1 - i] *= 2; });
      ferry::launch(ferry::grid{{8}, {4}}, [&](ferry::item it) { values[it.global_id(0)] += 10; });
    });
    ferry::parallel_for(0, 8, [&](int i) { out[i] = values[4] + i; });
    EXPECT_EQ(out[1], 19);
    ferry::parallel_for(0, 1, ferry::host_only([&](int /*i*/) { values[0] *= 2; }));
    add(values, 1);
  }
  EXPECT_THAT(values, ElementsAre(27, 14, 15, 15, 19, 17, 14, 14));
}

TEST(Resident, ALoopThatReachesPastItsEdge) {
  std::vector<int> values(10, 1);
  const std::span<int> half = std::span(values).first(5);
  {
    const ferry::resident keep(half);
    add(half, 1);
    ferry::parallel_for(0, 5, [&](int i) {
      half[i] += 10;
      values[i + 5] = values[i];
    });
    add(half, 100);
  }
  EXPECT_THAT(values, ElementsAre(112, 112, 112, 112, 112, 12, 12, 12, 12, 12));
}

TEST(Resident, AlgorithmsLeaveItThere) {
  std::vector<int> values{4, 1, 3, 2};
  std::vector<int> sums(4);
  std::vector<int> copy(2);
  {
    const ferry::resident keep(values, sums);
    add(values, 1);
    add(sums, 0);
    expect_moves(0, 0, [&] {
      ferry::sort(values);
      ferry::inclusive_scan(values, sums);
    });
    ferry::copy(sums.begin() + 2, sums.end(), copy.begin());
    EXPECT_EQ(ferry::reduce(values), 14);
    add(sums, 1);
  }
  EXPECT_THAT(copy, ElementsAre(9, 14));
  EXPECT_THAT(sums, ElementsAre(3, 6, 10, 15));
}

TEST(Resident, ScopesNestAndThreadsShare) {
  std::vector<int> values(4, 0);
  const ferry::device device;
  const ferry::resident outer(values);
  add(values, 1);
  {
    const ferry::resident inner(values);
    std::jthread([&] {
      const ferry::device_scope on(device);
      add(values, 1);
    }).join();
  }
  EXPECT_THAT(values, Each(2));
  EXPECT_THAT([&] { const ferry::resident part(std::span(values).first(2)); },
              throws<ferry::argument_error>("resident already"));
}

TEST(Resident, AResizeIsNoticed) {
  std::vector<int> values(4, 1);
  std::vector<int> other(4, 1);
  ferry::resident keep(values, other);
  add(values, 1);
  keep.fetch(values);
  values.resize(1000, 2);
  keep.push(values);
  add(values, 1);
  keep.fetch(values);
  EXPECT_THAT(values, Each(3));

  add(values, 1);
  values.resize(100'000);
  EXPECT_THAT([&] { add(values, 1); }, throws<ferry::argument_error>("the resident 'values' was resized"));
  EXPECT_THAT([&] { keep.fetch(values); }, throws<ferry::argument_error>("resized"));
  add(other, 1);
  values.assign(3, 9);
  keep.push(values);
  add(values, 1);
  EXPECT_THAT([&] { keep.fetch(std::vector<int>(1)); }, throws<ferry::argument_error>("does not hold"));
  keep.release();
  EXPECT_THAT(values, ElementsAre(10, 10, 10));
  EXPECT_THAT(other, Each(2));
}

TEST(Resident, APushOfOneDoesNotHideTheLossOfAnother) {
  std::vector<int> moved(4, 1);
  std::vector<int> other(4, 1);
  ferry::resident keep(moved, other);
  add(moved, 1);
  const std::vector<int> stale = std::move(moved);
  keep.push(other);
  EXPECT_THAT([&] { keep.release(); }, throws<ferry::argument_error>("moved from"));
}

TEST(Resident, TheDestructorLeavesItsErrorAndSavesTheRest) {
  std::vector<int> gone(1000, 1);
  std::vector<int> kept(4, 1);
  {
    const ferry::resident keep(gone, kept);
    add(gone, 1);
    add(kept, 1);
    gone = std::vector<int>(5, 7);
  }
  EXPECT_THAT(gone, Each(7));
  EXPECT_THAT([&] { add(kept, 1); }, throws<ferry::argument_error>("assigned"));
  add(kept, 1);
  EXPECT_THAT(kept, Each(3));
}

}  // namespace
