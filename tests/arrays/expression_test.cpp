#include <cmath>
#include <complex>
#include <numeric>

#include "arrays/serial.hpp"

namespace {

using support::throws;
using testing::ElementsAre;
using floats = ferry::vector<float>;
using ints = ferry::vector<int>;

void expect_launches(std::uint64_t count, const auto& work) {
  const ferry::statistics used = support::stats_of(work);
  EXPECT_EQ(used.launches, support::on_host() ? 0 : count);
  EXPECT_EQ(used.bytes_to_device, 0U);
}

TEST(Expression, AChainIsOneKernelAndRoundsAsTheLoop) {
  const auto a = support::random_values<float>(1025, -9, 9, 1);
  const auto b = support::random_values<float>(1025, 0, 9, 2);
  const floats x(a);
  const floats y(b);
  floats z(a.size());
  expect_launches(1, [&] { z = x + 0.7f * ferry::sqrt(y) / (y + 1); });
  EXPECT_EQ(z.to_host(),
            serial::tabulate({1025}, [&](auto i) { return a[i[0]] + 0.7f * std::sqrt(b[i[0]]) / (b[i[0]] + 1); }));
  EXPECT_EQ(support::stats_of([&] { z = x + 0.9f * ferry::sqrt(y) / (y + 5); }).builds, 0U);
}

TEST(Expression, FusesIntoAReduction) {
  const auto a = support::random_values<int>(5000, -99, 99, 1);
  const auto b = support::random_values<int>(5000, -99, 99, 2);
  const ints x(a);
  const ints y(b);
  const auto wanted = std::transform_reduce(a.begin(), a.end(), b.begin(), 0, std::plus(),
                                            [](int p, int q) { return (p - q) * (p - q); });
  const ferry::statistics used = support::stats_of([&] { EXPECT_EQ(ferry::sum((x - y) * (x - y)), wanted); });
  EXPECT_LE(used.launches, 2U);  // a second one may fold the groups' totals
  EXPECT_EQ(used.bytes_to_device, 0U);
  EXPECT_EQ(ferry::sum(x > 0), std::ranges::count_if(a, [](int p) { return p > 0; }));
  EXPECT_EQ(ferry::min(x), std::ranges::min(a));
  EXPECT_FALSE(ferry::all(x == y));
  EXPECT_EQ(ferry::sum(ints(3, 2000000000)), 6000000000);
}

TEST(Expression, SumsOfNarrowProductsKeep64Bits) {
  const ferry::vector<std::int8_t> a{100, -100};
  const ferry::vector<std::int8_t> b{3, 5};
  const ferry::vector<std::uint32_t> start{0xffffffff, 0x80000000};
  const auto wide = [](const auto& x) { return ferry::cast<std::int64_t>(x); };
  EXPECT_THAT((wide(a) * wide(b) + wide(b) * wide(b) + wide(start)).to_host(),
              ElementsAre(0xffffffffL + 309, 0x80000000L - 475));
}

TEST(Expression, FollowsCppOnIntegers) {
  const ints a{-7, 7, 9, INT_MIN};
  const ints b{2, -2, 0, -1};
  EXPECT_THAT((a / b).to_host(), ElementsAre(-3, -3, 0, INT_MIN));
  EXPECT_THAT((a % b).to_host(), ElementsAre(-1, 1, 0, 0));
  EXPECT_THAT(ferry::where(a < b, 0.5f, a).to_host(), ElementsAre(0.5f, 7, 9, 0.5f));
  static_assert(std::is_same_v<decltype(a * 0.5f), ferry::expression<float>>);
  static_assert(std::is_same_v<decltype(floats() * 0.5), ferry::expression<float>>);
  static_assert(std::is_same_v<decltype(ferry::sqrt(a)), ferry::expression<double>>);
  static_assert(std::is_same_v<decltype(ferry::abs(ferry::vector<std::complex<float>>())), ferry::expression<float>>);
  const ferry::vector<std::uint8_t> bytes{1, 200};
  EXPECT_THAT((bytes < 300).to_host(), ElementsAre(true, true));
  EXPECT_THAT([&] { bytes + 300; }, throws<ferry::argument_error>("300 does not fit uint8"));
}

TEST(Expression, SeesItsInputsAsTheyWere) {
  ints a{3, 4, 5};
  const ferry::nd::array b = ferry::to_array(a);
  const auto c = a * 2;
  a[0] = a[1] = 0;
  a.set(2, 9);
  const auto d = a * 2;
  ferry::parallel_for(0, 3, [&](int i) { a[i] += 1; });
  const auto e = a * 2;
  ferry::sort(a, std::greater());
  const auto f = a * 2;
  a = ints();
  EXPECT_THAT(b.to_host<int>(), ElementsAre(3, 4, 5));
  EXPECT_THAT(c.to_host(), ElementsAre(6, 8, 10));
  EXPECT_THAT(d.to_host(), ElementsAre(0, 0, 18));
  EXPECT_THAT(e.to_host(), ElementsAre(2, 2, 20));
  EXPECT_THAT(f.to_host(), ElementsAre(20, 2, 2));
}

TEST(Expression, UpdatesInPlace) {
  ints a{1, 2, 3};
  expect_launches(1, [&] { a += a * 2; });
  const auto before = a * 2;
  a += a * 2;
  const void* handle = a.native_handle();
  const auto exposed = a * 2;
  a += a * 2;
  EXPECT_EQ(a.native_handle(), handle);
  EXPECT_THAT(a.to_host(), ElementsAre(27, 54, 81));
  EXPECT_THAT(before.to_host(), ElementsAre(6, 12, 18));
  EXPECT_THAT(exposed.to_host(), ElementsAre(18, 36, 54));
}

TEST(Expression, SevenHundredArraysAreSplit) {
  ferry::expression<int> total = ints(8) * 2;
  for (int k = 1; k <= 700; ++k) total = total + ints(8, k);
  EXPECT_EQ(total.to_host(), std::vector<int>(8, 245350));
}

TEST(Expression, OneThatIsUsedTwiceIsComputedOnce) {
  ferry::expression<unsigned> doubled = ferry::cast<unsigned>(ints{1, 3});
  for (int k = 0; k < 30; ++k) doubled = doubled + doubled;
  expect_launches(1, [&] { EXPECT_THAT(doubled.to_host(), ElementsAre(1U << 30, 3U << 30)); });
}

TEST(Expression, MismatchesThrowBeforeAnyWrite) {
  ints z{7, 8};
  const ints three(3);
  EXPECT_THAT([&] { z = three * 2; }, throws<ferry::argument_error>("3 elements were assigned to 2"));
  EXPECT_THAT([&] { z = z + ints(1); }, throws<ferry::argument_error>("2 and 1 elements"));
  EXPECT_THAT([&] { ferry::max(ints()); }, throws<ferry::argument_error>("no elements"));
  if (!support::on_host()) {
    const ints elsewhere(2, ferry::device("host"));
    EXPECT_THAT([&] { z = z + elsewhere; }, throws<ferry::argument_error>("one device"));
    EXPECT_THAT([&] { z = elsewhere * 2; }, throws<ferry::argument_error>("one device"));
  }
  EXPECT_THAT(z.to_host(), ElementsAre(7, 8));
  EXPECT_EQ(ferry::sum(ints() * 2), 0);
  ints empty;
  empty = z * 2;
  EXPECT_THAT(empty.to_host(), ElementsAre(14, 16));
}

}  // namespace
