#include <algorithm>
#include <array>
#include <list>
#include <numeric>

#include "support/support.hpp"

namespace {

using support::expect_moves;
using testing::Each;
using testing::ElementsAre;

static_assert(std::contiguous_iterator<ferry::vector<int>::iterator>);
static_assert(std::contiguous_iterator<ferry::vector<int>::const_iterator>);

TEST(Vector, Construction) {
  using triple = std::array<short, 3>;
  const std::list<int> listed{4, 5};
  EXPECT_THAT(ferry::vector<int>(3).to_host(), ElementsAre(0, 0, 0));
  EXPECT_THAT(ferry::vector<std::size_t>(0, 5).to_host(), ElementsAre());
  EXPECT_THAT(ferry::vector<char>(3, 'x').to_host(), ElementsAre('x', 'x', 'x'));
  EXPECT_THAT(ferry::vector<bool>(2, true).to_host(), ElementsAre(true, true));
  EXPECT_EQ(ferry::vector<double>(37, 0.1).to_host(), std::vector(37, 0.1));
  EXPECT_EQ(ferry::vector<triple>(11, {1, 2, 3}).to_host(), std::vector<triple>(11, {1, 2, 3}));
  EXPECT_THAT((ferry::vector<int>{1, 2}.to_host()), ElementsAre(1, 2));
  EXPECT_THAT(ferry::vector(std::vector{7, 8}).to_host(), ElementsAre(7, 8));
  EXPECT_THAT(ferry::vector<int>(listed.begin(), listed.end()).to_host(), ElementsAre(4, 5));
  EXPECT_EQ(ferry::vector<int>(2, ferry::device("host")).device().id(), "host");
  EXPECT_EQ(ferry::vector<int>(2).device(), ferry::device());
}

TEST(Vector, StaysOnTheDeviceBetweenLoops) {
  ferry::vector<float> u(100, 1.0F);
  ferry::vector<float> v(100);
  expect_moves(0, 0, [&] {
    for (int step = 1; step <= 4; ++step) {
      ferry::parallel_for(0, u.size(), [&](std::size_t i) { v[i] = u[(i + 1) % u.size()] + static_cast<float>(step); });
      swap(u, v);
    }
  });
  expect_moves(0, 4, [&] { EXPECT_EQ(u.get(7), 11); });
  expect_moves(4, 0, [&] { u.set(7, 12); });
  expect_moves(
      0, 4, [&] { EXPECT_EQ(ferry::parallel_reduce(0, 100, 0.0F, std::plus<>{}, [&](int i) { return u[i]; }), 1101); });
}

TEST(Vector, ReferencesOnTheHostMoveItOnlyWhenNeeded) {
  if (!support::is_lazy()) GTEST_SKIP() << "needs protected pages";
  ferry::vector<int> data(10, 1);
  const auto twice = [&] { ferry::parallel_for(0, 10, [&](int i) { data[i] *= 2; }); };
  twice();
  expect_moves(0, 40, [&] {
    EXPECT_EQ(std::as_const(data)[3] + std::as_const(data).back(), 4);
    twice();
  });
  expect_moves(40, 40, [&] {
    data[3] = 50;
    twice();
  });
  EXPECT_EQ(std::reduce(data.begin(), data.end()), 9 * 8 + 100);
  expect_moves(0, 0, [&] { ferry::parallel_for(0, 10, [&](int i) { data[i] = i; }); });
  data[9] = -1;
  ferry::parallel_for(0, 9, [&](int i) { data[i] = 0; });
  EXPECT_THAT(data.to_host(), ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 0, -1));
}

TEST(Vector, CopiesAreIndependent) {
  ferry::vector<int> a{1, 2, 3};
  const ferry::vector<int> b = a;
  ferry::vector<int> c(3);
  ferry::vector<int> d;
  c = a;
  d = a;
  ferry::parallel_for(0, 3, [&](int i) { a[i] += b[i] + c[i]++; });
  d.resize(4, 9);
  EXPECT_THAT(a.to_host(), ElementsAre(3, 6, 9));
  EXPECT_THAT(b.to_host(), ElementsAre(1, 2, 3));
  EXPECT_THAT(c.to_host(), ElementsAre(2, 3, 4));
  EXPECT_THAT(d.to_host(), ElementsAre(1, 2, 3, 9));
}

TEST(Vector, ItsMethodsAndIteratorsWorkInABody) {
  struct holder {
    ferry::vector<int> in{1, 2, 3};
    ferry::vector<int> out = ferry::vector<int>(3);
    ferry::vector<int> nothing;
  } all;
  ferry::parallel_for(0, 3, [&all, first = all.in.cbegin()](int i) {
    int total = 0;
    for (const int each : all.in) total += each;
    for (const int each : all.nothing) total += each;
    all.out.set(i, total + all.in.get(i) + all.in.at(i) + first[i]);
  });
  EXPECT_THAT(all.out.to_host(), ElementsAre(9, 12, 15));
}

TEST(Vector, TwoNamesForOneVectorSeeEachOthersWrites) {
  ferry::vector<int> data(2000, 1);
  const auto bump = [](ferry::vector<int>& a, const ferry::vector<int>& b) {
    ferry::parallel_for(0, a.size(), [&](std::size_t i) {
      a[i] += b[i];
      a[i] += b[i];
    });
  };
  bump(data, data);
  EXPECT_THAT(data.to_host(), Each(4));
}

TEST(Vector, QueuedWorkKeepsItsScalarsAndItsStorage) {
  ferry::vector<int> total(5000);
  for (int step = 1; step <= 5; ++step) {
    const ferry::vector<int> temporary(5000, step);
    ferry::parallel_for(0, 5000, [&](int i) { total[i] += temporary[i] * step; });
  }
  EXPECT_THAT(total.to_host(), Each(55));
}

TEST(Vector, AQueuedFailureIsThrownOnce) {
  ferry::vector<int> data(4);
  const auto overrun = [&] { ferry::parallel_for(0, 5, [&](int i) { data.at(i) = 1; }); };
  EXPECT_THROW((overrun(), ferry::synchronize()), ferry::kernel_error);
  EXPECT_THROW((overrun(), data.to_host()), ferry::kernel_error);
  EXPECT_NO_THROW(ferry::synchronize(ferry::device()));
  EXPECT_EQ(data.to_host().size(), 4U);
}

TEST(Vector, FollowsLoopsToEveryDevice) {
  ferry::vector<int> data(100, 1);
  int factor = 1;
  for (int round = 0; round < 2; ++round) {
    for (const ferry::device& each : ferry::devices()) {
      ferry::parallel_for(each, 0, 100, [&](int i) { data[i] *= 2; });
      factor *= 2;
      EXPECT_EQ(ferry::vector<int>(data, each).get(99), factor) << each.id();
    }
  }
  ferry::parallel_for(0, 100, ferry::host_only([&](int i) { data[i] += 1; }));
  EXPECT_THAT(data.to_host(), Each(factor + 1));
}

TEST(Vector, AViewSharesMemoryWithItsOwner) {
  ferry::vector<int> owner{1, 2, 3};
  {
    ferry::vector<int> shared = ferry::view<int>(owner.device(), owner.native_handle(), 3);
    ferry::parallel_for(0, 3, [&](int i) {
      shared[i] *= 10;
      owner[i] += 1;
    });
    EXPECT_THAT(shared.to_host(), ElementsAre(11, 21, 31));
    ferry::parallel_for(ferry::device("host"), 0, 3, [&](int i) { shared[i] += 1; });
    EXPECT_THAT(owner.to_host(), ElementsAre(12, 22, 32));
    shared[0] = -1;
  }
  EXPECT_THAT(owner.to_host(), ElementsAre(-1, 22, 32));
}

TEST(Vector, BadArgumentsThrowAndChangeNothing) {
  ferry::vector<int> data{1, 2};
  EXPECT_THAT([&] { data.get(2); }, support::throws<ferry::argument_error>("outside a ferry::vector of 2"));
  EXPECT_THROW(data.set(2, 0), ferry::argument_error);
  EXPECT_THROW(data.resize(std::size_t{1} << 50), ferry::out_of_memory);
  EXPECT_THROW(ferry::vector<double>(~std::size_t{0} / 4), ferry::out_of_memory);
  EXPECT_THROW(ferry::view<int>(data.device(), nullptr, 2), ferry::argument_error);
  EXPECT_THROW(ferry::view<int>(data.device(), data.native_handle(), std::size_t{1} << 50), ferry::argument_error);
  EXPECT_THAT(data.to_host(), ElementsAre(1, 2));
}

}  // namespace
