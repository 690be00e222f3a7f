#include "algorithms/cases.hpp"

namespace {

/// The value says from which range and place an element was taken.
using tagged = std::pair<int, int>;

struct sorted_keys {
  sorted_keys(std::size_t count, int most, int first_value)
      : keys(support::random_values(count, 0, most, first_value)), values(count) {
    std::ranges::sort(keys);
    std::iota(values.begin(), values.end(), first_value);
    for (std::size_t i = 0; i < count; ++i) both.emplace_back(keys[i], values[i]);
  }

  std::vector<int> keys;
  std::vector<int> values;
  std::vector<tagged> both;
};

/// The runs of equal keys go from single ones to some that are longer than a tile.
void for_some_sets(const auto& check) {
  const bool is_simulated = ferry::device().name().starts_with("Oclgrind");
  for (const auto& [n, m] :
       {std::pair(0, 0), {0, 40}, {40, 0}, {1, 1}, {64, 64}, {1500, 700}, {20, 9000}, {8192, 8192}, {19001, 17000}}) {
    for (const int most : {0, 2, 300, 30000}) {
      SCOPED_TRACE(testing::PrintToString(std::array{n, m, most}));
      if (!is_simulated || n + m < 9000) check(sorted_keys(n, most, 0), sorted_keys(m, most, 1 << 20));
      if (testing::Test::HasFailure()) return;
    }
  }
}

TEST(Sets, EqualTheStandardLibrary) {
  for_some_sets([](const sorted_keys& a, const sorted_keys& b) {
    std::vector<int> keys;
    std::vector<int> values;
    std::vector<tagged> wanted;
    // The outputs have no more room than they need.
    const auto expect = [&](const auto& theirs, const auto& ours) {
      wanted.clear();
      theirs(a.both, b.both, std::back_inserter(wanted), {}, &tagged::first, &tagged::first);
      keys.assign(wanted.size(), -1);
      values.assign(wanted.size(), -1);
      EXPECT_EQ(ours(), std::pair(keys.end(), values.end()));
      EXPECT_TRUE(std::ranges::equal(keys, wanted, {}, {}, &tagged::first));
      EXPECT_TRUE(std::ranges::equal(values, wanted, {}, {}, &tagged::second));
    };
    expect(std::ranges::merge, [&] { return ferry::merge_by_key(a.keys, b.keys, a.values, b.values, keys, values); });
    expect(std::ranges::set_union,
           [&] { return ferry::set_union_by_key(a.keys, b.keys, a.values, b.values, keys, values); });
    expect(std::ranges::set_intersection,
           [&] { return ferry::set_intersection_by_key(a.keys, b.keys, a.values, keys, values); });
    expect(std::ranges::set_difference,
           [&] { return ferry::set_difference_by_key(a.keys, b.keys, a.values, b.values, keys, values); });
    expect(std::ranges::set_symmetric_difference,
           [&] { return ferry::set_symmetric_difference_by_key(a.keys, b.keys, a.values, b.values, keys, values); });
    EXPECT_EQ(ferry::includes(a.keys, b.keys), std::ranges::includes(a.keys, b.keys));
  });
}

/// With room for the most that it could keep, a set operation need not count first.
TEST(Sets, LeaveTheRestOfALongOutput) {
  for_some_sets([](const sorted_keys& a, const sorted_keys& b) {
    ferry::vector<int> out;
    const auto expect = [&](const auto& theirs, const auto& ours) {
      std::vector<int> wanted(a.keys.size() + b.keys.size(), -1);
      out = ferry::vector<int>(wanted);
      const auto length = theirs(a.keys, b.keys, wanted.begin()).out - wanted.begin();
      const auto end = ours();
      EXPECT_EQ(end - out.begin(), length);
      EXPECT_EQ(out.to_host(), wanted);
    };
    expect(std::ranges::set_union, [&] { return ferry::set_union(a.keys, b.keys, out); });
    expect(std::ranges::set_intersection, [&] { return ferry::set_intersection(a.keys, b.keys, out); });
    expect(std::ranges::set_difference, [&] { return ferry::set_difference(a.keys, b.keys, out); });
    expect(std::ranges::set_symmetric_difference, [&] { return ferry::set_symmetric_difference(a.keys, b.keys, out); });
  });
}

TEST(Sets, TakeAnyComparatorAndMayOverwriteAnInput) {
  for_some_sets([](const sorted_keys& a, const sorted_keys& b) {
    const auto by_key = [](const tagged& x, const tagged& y) { return x.first < y.first; };
    std::vector<tagged> wanted;
    std::ranges::set_difference(a.both, b.both, std::back_inserter(wanted), by_key);
    ferry::vector<tagged> there(a.both);
    const auto end =
        ferry::set_difference(there.begin(), there.end(), b.both.begin(), b.both.end(), there.begin(), by_key);
    EXPECT_EQ(cases::first_of(there, end), wanted);
  });
}

TEST(Sets, NoComparatorLosesAnElementOfAMerge) {
  std::vector<int> all(40001);
  std::iota(all.begin(), all.end(), 0);
  const auto left = std::span(all).first(23000);
  const auto right = std::span(all).subspan(left.size());
  const auto by_chance = [](int x, int y) { return ((x * 40503U ^ y * 9973U) & 64) != 0; };
  std::vector<int> out(all.size(), -1);
  const auto end = ferry::set_union(left, right, out, by_chance);
  EXPECT_TRUE(std::all_of(out.begin(), end, [&](int x) { return x >= 0 && x <= all.back(); }));
  ferry::merge(left, right, out, by_chance);
  std::ranges::sort(out);
  EXPECT_EQ(out, all);
}

TEST(Sets, BadArguments) {
  const std::vector<int> unsorted = support::random_values(3000, 0, 9);
  std::vector<int> out(6000, -1);
  const auto end = ferry::set_union(unsorted, unsorted, out);
  EXPECT_TRUE(std::all_of(out.begin(), end, [](int x) { return x >= 0 && x <= 9; }));

  std::vector<int> two{-1, -1};
  EXPECT_THAT([&] { ferry::set_union(std::vector{1, 2}, std::vector{2, 3}, two); },
              support::throws<ferry::argument_error>("has 2 elements, and needs 3"));
  EXPECT_THAT(two, testing::Each(-1));
}

}  // namespace
