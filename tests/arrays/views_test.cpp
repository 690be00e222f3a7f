#include <algorithm>
#include <thread>

#include "arrays/serial.hpp"

namespace {

namespace nd = ferry::nd;
using serial::array_of;
using serial::table;
using support::throws;
using testing::ElementsAre;

static_assert(!std::is_assignable_v<nd::array, nd::array>, "assigning to a temporary view would write nothing");

TEST(Views, MayBeAssignedToThemselves) {
  nd::array whole = nd::array::from_host(std::vector{1, 2, 3, 4}, {4});
  whole.slice(0, 1, 2).assign(whole.slice(0, 1, 2));
  EXPECT_THAT(whole.to_host<int>(), ElementsAre(1, 2, 3, 4));
}

TEST(Views, RandomChainsReadAndWriteTheRightElements) {
  std::mt19937 random(5);
  const auto below = [&](std::int64_t count) { return static_cast<int>(random() % count); };
  for (int round = 0; round < 10; ++round) {
    table<int> host({4, 6, 5}, 0, 999, round);
    nd::array whole = host.on_device();
    nd::array view = whole.alias();
    std::vector<nd::shape> origins = serial::tabulate(host.sizes, [](const nd::shape& index) { return index; });
    for (int step = 0; step < 2; ++step) {
      const nd::shape sizes = view.shape();
      const int axis = below(3);
      const int stride = std::array{1, 2, -1, -2}[below(4)];
      const std::int64_t first = stride > 0 ? 0 : sizes[axis] - 1;
      std::vector<int> order{0, 1, 2};
      std::ranges::shuffle(order, random);
      view = view.slice(axis, first, (sizes[axis] - 1) / std::abs(stride) + 1, stride).permute(order);
      origins = serial::tabulate(view.shape(), [&](const nd::shape& index) {
        nd::shape old(3);
        for (int k = 0; k < 3; ++k) old[order[k]] = index[k];
        old[axis] = first + old[axis] * stride;
        return origins[(old[0] * sizes[1] + old[1]) * sizes[2] + old[2]];
      });
    }
    const auto wanted = serial::tabulate({std::ssize(origins)}, [&](auto i) { return host[origins[i[0]]]; });
    ASSERT_EQ(view.reshape({-1}).to_host<int>(), wanted);
    view.assign(-view);
    for (const nd::shape& index : origins) host[index] *= -1;
    ASSERT_EQ(whole.to_host<int>(), host.values);
  }
}

TEST(Views, EitherOrderComesFromTheHost) {
  const std::vector<int> values{1, 2, 3, 4, 5, 6};
  const auto by_columns = nd::array::from_host(values.data(), ferry::dtype::int32, nd::column_major({2, 3}));
  EXPECT_THAT(by_columns.to_host<int>(), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_EQ((by_columns * 2).layout(), nd::column_major({2, 3}));
  EXPECT_THAT((by_columns * 2).transpose().to_host<int>(), ElementsAre(2, 4, 6, 8, 10, 12));
  EXPECT_THAT(nd::array::from_host(values.data(), ferry::dtype::int32, {{3}, {-2}, 5}).to_host<int>(),
              ElementsAre(6, 4, 2));
}

TEST(Views, ReshapeSharesWhereStridesAllow) {
  const nd::array a = nd::iota({4, 6});
  EXPECT_TRUE(a.reshape({2, 2, 1, -1}).shares_elements_with(a));
  EXPECT_TRUE(a.slice(1, 0, 3, 2).reshape({12}).shares_elements_with(a));
  EXPECT_TRUE(a.slice(1, 0, 4).reshape({2, 2, 2, 2}).shares_elements_with(a));
  EXPECT_FALSE(a.slice(1, 0, 4).reshape({16}).shares_elements_with(a));
  EXPECT_THAT(a.slice(1, 0, 3, 2).reshape({2, 6}).at(0, -1).to_host<long>(), ElementsAre(12, 14, 16, 18, 20, 22));
  EXPECT_THAT([&] { a.reshape({5, -1}); }, throws<ferry::argument_error>("24 elements, which do not make (5, -1)"));
}

TEST(Views, AnOverlappingValueIsReadFirst) {
  const table<int> host({3000}, 0, 999);
  nd::array a = host.on_device();
  std::vector<int> wanted = host.values;
  for (int round = 0; round < 2; ++round) {
    a.slice(0, 1, 2999).assign(a.slice(0, 0, 2999) + 1);
    for (int k = 2999; k > 0; --k) wanted[k] = wanted[k - 1] + 1;
  }
  a.slice(0, 1, 2999).assign(a.slice(0, 0, 2999));
  std::shift_right(wanted.begin(), wanted.end(), 1);
  a.assign(a.flip(0));
  std::ranges::reverse(wanted);
  EXPECT_EQ(a.to_host<int>(), wanted);
}

TEST(Views, CopiesAreIndependentAndViewsAreNot) {
  nd::array a = array_of<int>({3, 4, 5});
  nd::array b = a;
  const nd::array doubled = a * 2;
  const nd::array tail = a.slice(0, 1, 2);
  a.assign(array_of<int>({0, 0, 9}));
  b.at(0, 0).assign(7);
  const nd::array later = b;  // NOLINT(performance-unnecessary-copy-initialization): the copy is under test
  b.at(0, 1).assign(8);
  EXPECT_THAT(tail.to_host<int>(), ElementsAre(0, 9));
  EXPECT_THAT(doubled.to_host<int>(), ElementsAre(6, 8, 10));
  EXPECT_THAT(later.to_host<int>(), ElementsAre(7, 4, 5));
  EXPECT_THAT(b.to_host<int>(), ElementsAre(7, 8, 5));
}

TEST(Views, BorrowedMemoryIsReadAtOnceAndWrittenInPlace) {
  ferry::vector<int> lender{1, 2, 3, 4};
  nd::array odd = nd::array::borrow(lender.device(), lender.native_handle(), ferry::dtype::int32, {{2}, {2}, 1});
  const nd::array doubled = odd * 2;
  odd.assign(0);
  ferry::synchronize();
  EXPECT_THAT(lender.to_host(), ElementsAre(1, 0, 3, 0));
  EXPECT_THAT(doubled.to_host<int>(), ElementsAre(4, 8));
  EXPECT_THAT(nd::to_device(doubled.flip(0), ferry::device("host")).to_host<int>(), ElementsAre(8, 4));
}

TEST(Views, BadOnesAreRefused) {
  nd::array a = nd::iota({2, 3});
  EXPECT_THAT([&] { a.at(1, 3); }, throws<ferry::index_error>("index 3 is outside axis 1"));
  EXPECT_THAT([&] { a.slice(1, 2, 3, -2); }, throws<ferry::index_error>("index -2"));
  EXPECT_THAT([&] { a.flip(2); }, throws<ferry::index_error>("no axis 2"));
  EXPECT_THAT([&] { a.permute({0, -2}); }, throws<ferry::argument_error>("repeated"));
  EXPECT_THAT([&] { a.assign(nd::iota({2})); }, throws<ferry::argument_error>("(2) does not broadcast to (2, 3)"));
  EXPECT_THAT([&] { a.broadcast_to({4, 2, 3}).assign(1); }, throws<ferry::argument_error>("repeats one element"));
  EXPECT_THAT(a.to_host<long>(), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(Views, LargeNumbersOfThreadsShareAPendingArray) {
  const nd::array shared = array_of<int>({3, 4, 5}) * 2;
  std::vector<std::jthread> threads(8);
  for (std::jthread& each : threads)
    each = std::jthread([&] { EXPECT_THAT((shared * 2).to_host<int>(), ElementsAre(12, 16, 20)); });
}

TEST(Views, LargeNumbersOfThreadsJoinTheirArrays) {
  std::vector<nd::array> all;
  all.reserve(12);
  for (int k = 0; k < 12; ++k) all.push_back(array_of<int>({k, 1}) * 2);
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int seed = 0; seed < 6; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937 random(seed);
      for (int round = 0; round < 40; ++round) {
        const int a = static_cast<int>(random() % all.size());
        const int b = static_cast<int>(random() % all.size());
        EXPECT_THAT((all[a] + all[b] + array_of<int>({round, 0})).to_host<int>(), ElementsAre(2 * (a + b) + round, 4));
      }
    });
  }
}

TEST(Indexing, GatherAndScatter) {
  table<int> host({3, 4, 2}, 0, 999);
  nd::array a = host.on_device();
  const std::vector<int> rows{2, -1, 0, 2};
  const auto row = [&](std::int64_t k) { return (rows[k] + 4) % 4; };
  EXPECT_EQ(nd::gather(a, {array_of(rows)}, 1).to_host<int>(),
            serial::tabulate({3, 4, 2}, [&](auto i) { return host[{i[0], row(i[1]), i[2]}]; }));
  EXPECT_EQ(nd::gather(a, {1, array_of(rows)}).to_host<int>(),
            serial::tabulate({4, 2}, [&](auto i) { return host[{1, row(i[0]), i[1]}]; }));

  table<int> values({3, 4, 2}, 0, 999, 2);
  nd::scatter(a, {array_of(rows)}, values.on_device(), 1);
  serial::for_each_index(values.sizes, [&](auto i) { host[{i[0], row(i[1]), i[2]}] = values[i]; });
  EXPECT_THAT([&] { nd::scatter(a, {array_of<int>({0, 1, 4, 9})}, 0, 1); },
              throws<ferry::index_error>("index 4 is outside axis 1"));
  EXPECT_THAT([&] { nd::gather(a, {array_of<float>({1})}); }, throws<ferry::index_error>("give integers"));
  EXPECT_EQ(a.to_host<int>(), host.values);
}

TEST(Indexing, Masks) {
  table<int> host({41, 27}, -9, 9);
  nd::array a = host.on_device();
  const std::vector<nd::array> places = nd::nonzero(a < 0);
  std::vector<int> negative;
  std::ranges::copy_if(host.values, std::back_inserter(negative), [](int x) { return x < 0; });
  EXPECT_EQ(nd::gather(a, {places[0], places[1]}).to_host<int>(), negative);
  nd::scatter(a, {places[0], places[1]}, 0);
  EXPECT_EQ(a.to_host<int>(), serial::tabulate(host.sizes, [&](const auto& i) { return std::max(host[i], 0); }));
  EXPECT_EQ(nd::flat_nonzero(a < 0).size(), 0);
}

TEST(Indexing, Concatenates) {
  const nd::array joined = nd::concatenate({nd::iota({2, 2}), nd::iota({2, 0}), nd::full({2, 1}, 0.5)}, -1);
  EXPECT_THAT(joined.to_host<double>(), ElementsAre(0, 1, 0.5, 2, 3, 0.5));
  EXPECT_THAT([] { nd::concatenate({nd::iota({2, 2}), nd::iota({2, 3})}); },
              throws<ferry::argument_error>("(2, 2) and (2, 3) do not join"));
}

}  // namespace
