// Ranges whose elements an algorithm makes in its own loops.

#include "algorithms/cases.hpp"

namespace {

using testing::ElementsAre;
using pointers = ferry::zip_iterator<const int*, float*>;

static_assert(std::random_access_iterator<pointers>);
static_assert(std::random_access_iterator<ferry::constant_iterator<int>>);
static_assert(std::random_access_iterator<ferry::discard_iterator>);
static_assert(std::random_access_iterator<ferry::permutation_iterator<float*, const int*>>);
static_assert(std::random_access_iterator<ferry::transform_iterator<int*, std::negate<>>>);

TEST(Fused, Reversed) {
  cases::for_a_few_sizes(0, 9, [](std::vector<int> wanted) {
    ferry::vector<int> v(wanted);
    ferry::inclusive_scan(v.rbegin(), v.rend(), v.rbegin());
    std::inclusive_scan(wanted.rbegin(), wanted.rend(), wanted.rbegin());
    ASSERT_EQ(v.to_host(), wanted);
    ferry::copy(v | std::views::reverse, v);  // the same memory, but not element for element
    std::ranges::reverse(wanted);
    ASSERT_EQ(v.to_host(), wanted);
    const auto kept = std::unique(wanted.rbegin(), wanted.rend()) - wanted.rbegin();
    ASSERT_EQ(ferry::unique(v.rbegin(), v.rend()) - v.rbegin(), kept);
    EXPECT_TRUE(std::equal(wanted.rbegin(), wanted.rbegin() + kept, v.to_host().rbegin()));
  });
}

TEST(Fused, ViewsNeedOneLoopAndNoTransfer) {
  const std::vector<int> a = support::random_values(5000, -99, 99);
  const ferry::vector<int> x(a);
  const ferry::vector<short> y(a.rbegin(), a.rend());
  const long scale = 3;
  const auto products = ferry::zip(x, y, std::views::iota(0, 4000)) | std::views::transform([scale](auto each) {
                          const auto [left, right, index] = each;
                          return scale * left * right + index;
                        });
  long wanted = 0;
  for (int i = 0; i < 4000; ++i) wanted += scale * a[i] * a[4999 - i] + i;
  EXPECT_EQ(ferry::reduce(products), wanted);
  const ferry::statistics used = support::stats_of([&] { EXPECT_EQ(ferry::reduce(products), wanted); });
  EXPECT_LE(used.launches, support::stats_of([&] { ferry::count(x, 1); }).launches);
  EXPECT_LT(used.bytes_to_device + used.bytes_to_host, 100U);
}

TEST(Fused, AViewOfHostMemoryMayOverlapTheOutput) {
  std::vector<int> v{1, 2, 3, 4, 5};
  ferry::copy(v | std::views::transform([](int x) { return 10 * x; }) | std::views::take(4), v.begin() + 1);
  EXPECT_THAT(v, ElementsAre(1, 10, 20, 30, 40));
}

TEST(Fused, ZippedRangesAreWritten) {
  cases::for_a_few_sizes(0, 99, [](const std::vector<int>& in) {
    ferry::vector<int> keys(in);
    std::vector<float> places(in.size());
    ferry::for_each(ferry::zip(places, ferry::counting_range<int>(0, in.size())),
                    [](auto each) { std::get<0>(each) = std::get<1>(each); });
    const auto both = ferry::zip(keys, places);
    const auto end = ferry::remove_if(both, [](std::tuple<int, float> each) { return std::get<0>(each) % 3 == 0; });
    ferry::sort(both.begin(), end);

    std::vector<std::tuple<int, float>> wanted;
    for (int i = 0; i < std::ssize(in); ++i) in[i] % 3 != 0 ? void(wanted.emplace_back(in[i], i)) : void();
    std::ranges::sort(wanted);
    EXPECT_EQ(decltype(wanted)(both.begin(), end), wanted);
  });
}

TEST(Fused, PermutedConstantAndDiscarded) {
  ferry::vector<int> v{10, 11, 12, 13, 14};
  const ferry::vector<int> map{4, 0, 2};
  const auto picked = ferry::make_permutation_iterator(v.begin(), map.begin());
  ferry::transform(picked, picked + 3, ferry::make_transform_iterator(map.begin(), std::negate<>()), picked,
                   std::plus<>());
  EXPECT_THAT(v.to_host(), ElementsAre(10, 11, 10, 13, 10));

  const auto ends = ferry::reduce_by_key(std::vector{7, 7, 8, 9, 9, 9}, ferry::constant_iterator(1),
                                         ferry::discard_iterator(), picked);
  EXPECT_EQ(ends, std::pair(ferry::discard_iterator(3), picked + 3));
  EXPECT_THAT(v.to_host(), ElementsAre(1, 11, 3, 13, 2));
}

TEST(Fused, TheStandardLibraryTakesThem) {
  std::vector<int> keys{3, 1, 2};
  std::vector<char> names{'c', 'a', 'b'};
  std::sort(ferry::make_zip_iterator(keys.begin(), names.begin()),
            ferry::make_zip_iterator(std::tuple(keys.end(), names.end())));
  EXPECT_THAT(names, ElementsAre('a', 'b', 'c'));
  auto shifted = ferry::make_transform_iterator(keys.begin(), [by = 5](int x) { return x + by; });
  shifted = shifted + 1;
  EXPECT_EQ(std::accumulate(shifted, shifted + 2, 0), 15);
}

TEST(Fused, BadArgumentsChangeNothing) {
  using ferry::argument_error;
  ferry::vector<int> v{1, 2, 3};
  const ferry::vector<int> map{0, 3};
  const auto picked = ferry::make_permutation_iterator(v.begin(), map.begin());
  EXPECT_THAT([&] { ferry::copy(map, picked); }, support::throws<argument_error>("the index 3 lies outside 3"));
  EXPECT_THAT([&] { ferry::copy(map, v.rbegin() + 2); }, support::throws<argument_error>("outside its vector"));
  EXPECT_THAT([&] { ferry::copy(v, v | std::views::take(2) | std::views::reverse); },
              support::throws<argument_error>("has 2 elements, and needs 3"));
  EXPECT_THAT([&] { ferry::unique_copy(v.rbegin(), v.rend(), v.rbegin() + 1); },
              support::throws<argument_error>("outside its vector"));
  EXPECT_THAT(v.to_host(), ElementsAre(1, 2, 3));
}

}  // namespace
