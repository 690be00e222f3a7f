// The algorithms that are thin layers on the skeletons, each beside the standard library's or a serial loop.

#include <map>

#include "algorithms/cases.hpp"

namespace {

using numbers = std::vector<int>;

struct operands {
  bool operator==(const operands&) const = default;

  numbers a, b, out;
  std::vector<std::ptrdiff_t> answer;
};

void PrintTo(const operands& given, std::ostream* to) {
  *to << testing::PrintToString(std::tie(given.answer, given.a, given.b, given.out));
}

void note(operands& given, std::integral auto result) { given.answer.push_back(result); }
void note(operands& given, numbers::iterator place) { given.answer.push_back(place - given.a.begin()); }
void note(operands& given, const std::pair<numbers::iterator, numbers::iterator>& both) {
  note(given, both.first);
  note(given, both.second);
}

/// Both calls get the same memory in turn, so that their iterators can be compared.
void expect_same(operands& given, const auto& ours, const auto& theirs) {
  const operands start = given;
  const auto after = [&](const auto& call) {
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
    } else {
      note(given, call());
    }
    operands result = given;
    given = start;
    return result;
  };
  const operands got = after(ours);
  EXPECT_EQ(got, after(theirs));
}

/// `a` and `b` have few different values, and begin alike. `out` has room for both.
void for_some_lengths(const auto& check) {
  for (const auto& [n, m] : {std::pair(0, 0), {0, 3}, {3, 0}, {1, 1}, {2, 5}, {90, 2}, {61, 90}, {9000, 9000}}) {
    SCOPED_TRACE(std::to_string(n) + " and " + std::to_string(m));
    operands given{support::random_values(n, 0, 3, n), support::random_values(m, 0, 3, 1), numbers(n + m, -1), {}};
    std::copy_n(given.a.begin(), std::min(n, m) * 2 / 3, given.b.begin());
    check(given, given.a, given.b, given.out, n, m);
  }
}

#define WITH_OPERANDS                                                                                    \
  [](operands & given, numbers & a, [[maybe_unused]] numbers & b, [[maybe_unused]] numbers & out, int n, \
     [[maybe_unused]] int m)
#define ALL(range) (range).begin(), (range).end()
#define AS_LOOP(ours, ...)                                          \
  {                                                                 \
    SCOPED_TRACE(#ours);                                            \
    expect_same(given, [&] { return ours; }, [&] { __VA_ARGS__; }); \
  }
#define SAME(name, ...) AS_LOOP(ferry::name(__VA_ARGS__), return std::name(__VA_ARGS__))
/// What a removal leaves behind its result is unspecified.
#define SAME_KEPT(name, ...) \
  AS_LOOP(std::fill(ferry::name(__VA_ARGS__), a.end(), 9), std::fill(std::name(__VA_ARGS__), a.end(), 9))

constexpr std::logical_not<> is_zero;
constexpr std::negate<> negate;

TEST(Forms, WriteEachElement) {
  for_some_lengths(WITH_OPERANDS {
    SAME(fill_n, out.begin(), m - 1, 7)
    SAME(copy_n, a.begin(), n - 1, out.begin())
    SAME(generate_n, a.begin(), n, [m] { return m; })
    SAME(for_each_n, a.begin(), n / 2, [](int& x) { x *= 3; })
    SAME(replace, ALL(a), 2, 8)
    SAME(replace_copy, ALL(a), out.begin(), 2, 8)
    SAME(reverse_copy, ALL(a), out.begin())
    SAME(swap_ranges, ALL(a), out.begin())
    SAME(rotate, a.begin(), a.begin() + std::min(n, m / 2), a.end())
    SAME(rotate_copy, a.begin(), a.begin() + n / 3, a.end(), out.begin())
    AS_LOOP(ferry::sequence(ALL(a), 5, -2), for (int i = 0; i < n; ++i) a[i] = 5 - 2 * i)
    AS_LOOP(ferry::tabulate(a, negate), for (int i = 0; i < n; ++i) a[i] = -i)
  });
}

TEST(Forms, AStencilChooses) {
  for_some_lengths(WITH_OPERANDS {
    if (m < n) return;
    const auto stencil = b.begin();
    const auto where_zero = [&](const auto& action) {
      for (int i = 0; i < n; ++i) b[i] == 0 ? void(action(i)) : void();
    };
    AS_LOOP(ferry::replace_if(ALL(a), stencil, is_zero, 8), where_zero([&](int i) { a[i] = 8; }))
    AS_LOOP(ferry::transform_if(a, stencil, out, negate, is_zero), where_zero([&](int i) { out[i] = -a[i]; });
            return out.begin() + n)
    AS_LOOP(ferry::copy_if(ALL(a), stencil, out.begin(), is_zero), auto to = out.begin();
            where_zero([&](int i) { *to++ = a[i]; }); return to)
    numbers map(n, -1);  // an index that is not used may be anything
    where_zero([&](int i) { map[i] = n - 1 - i; });
    AS_LOOP(void(ferry::gather_if(map, stencil, a, out, is_zero)), where_zero([&](int i) { out[i] = a[map[i]]; }))
    AS_LOOP(ferry::scatter_if(a, map, stencil, out, is_zero), where_zero([&](int i) { out[map[i]] = a[i]; }))
  });
}

TEST(Forms, Search) {
  for_some_lengths(WITH_OPERANDS {
    SAME(find_if_not, ALL(a), std::identity())
    SAME(mismatch, ALL(a), ALL(b))
    SAME(lexicographical_compare, ALL(a), ALL(b))
    SAME(lexicographical_compare, ALL(b), ALL(a))
    SAME(lexicographical_compare, a.begin(), a.begin() + n / 2, ALL(a))
    SAME(adjacent_find, ALL(a))
    SAME(is_sorted_until, ALL(a))
    SAME(is_partitioned, ALL(a), std::identity())
    SAME(find_first_of, ALL(a), b.begin() + m / 2, b.begin() + std::min(m, m / 2 + 2))
    SAME(search, ALL(a), b.begin() + m / 2, b.begin() + std::min(m, m / 2 + 5))
    SAME(find_end, ALL(a), b.begin(), b.begin() + std::min(m, 5))
    SAME(search_n, ALL(a), std::min(m, 4), 1)
    std::ranges::sort(a, std::greater<>());
    SAME(is_partitioned, ALL(a), std::identity())
    SAME(partition_point, ALL(a), std::identity())
    SAME(equal_range, ALL(a), 2, std::greater<>())
    SAME(binary_search, ALL(a), m, std::greater<>())
  });
}

TEST(Forms, SelectAndScan) {
  for_some_lengths(WITH_OPERANDS {
    SAME(remove_copy, ALL(a), out.begin(), 2)
    SAME_KEPT(remove, ALL(a), 1)
    AS_LOOP(ferry::partition(a, is_zero), const numbers all = a;
            const auto middle = std::copy_if(ALL(all), a.begin(), is_zero);
            std::remove_copy_if(ALL(all), middle, is_zero); return middle)
    SAME(transform_exclusive_scan, ALL(a), a.begin(), m, std::plus<>(), negate)
    numbers failed(n);
    numbers wanted(n);
    AS_LOOP(ferry::partition_copy(a, out, failed, is_zero).first,
            return std::partition_copy(ALL(a), out.begin(), wanted.begin(), is_zero).first)
    EXPECT_EQ(failed, wanted);

    numbers firsts;
    for (int i = 0; i < n; ++i) i == 0 || a[i] != a[i - 1] ? firsts.push_back(i) : void();
    EXPECT_EQ(ferry::unique_count(a), std::ssize(firsts));
    numbers keys = a;
    std::iota(ALL(wanted), 0);
    const auto ends = ferry::unique_by_key(keys, wanted);
    EXPECT_EQ(numbers(wanted.begin(), ends.second), firsts);
    EXPECT_EQ(numbers(keys.begin(), ends.first), numbers(a.begin(), std::unique(ALL(a))));
  });
}

TEST(Forms, Order) {
  for_some_lengths(WITH_OPERANDS {
    SAME(partial_sort_copy, ALL(a), ALL(b))
    SAME(is_permutation, ALL(a), ALL(b))
    numbers mixed(n);
    ferry::shuffle_copy(a, mixed, std::mt19937(m));
    EXPECT_TRUE(ferry::is_permutation(mixed, a));
    EXPECT_EQ(std::ranges::count(mixed, 1), std::ranges::count(a, 1));
    ferry::nth_element(mixed.begin(), mixed.begin() + n / 2, mixed.end());
    std::ranges::sort(a);
    if (n > 0) EXPECT_EQ(mixed[n / 2], a[n / 2]);
  });
}

TEST(Forms, PermutationsComeInOrder) {
  numbers ours{1, 2, 2, 3};
  numbers theirs = ours;
  for (int k = 0; k < 13; ++k) {
    EXPECT_EQ(ferry::next_permutation(ours), std::next_permutation(ALL(theirs)));
    EXPECT_EQ(ours, theirs);
  }
}

TEST(Forms, AShuffleFavoursNoOrder) {
  std::mt19937 generator(1);
  std::map<numbers, int> times;
  for (int k = 0; k < 300; ++k) {
    numbers order{0, 1, 2};
    ferry::shuffle(order, generator);
    ++times[order];
  }
  EXPECT_EQ(times.size(), 6U);
  for (const auto& [order, count] : times) EXPECT_NEAR(count, 50, 25);
}

TEST(Forms, ASearchStopsEarly) {
  const auto all = ferry::counting_range<std::int64_t>(0, std::int64_t{1} << 50);
  // These lie round the ends of a search's loops.
  for (const std::int64_t place : {0, (1 << 15) - 1, 1 << 15, (1 << 22) - 1, 1 << 22})
    EXPECT_EQ(*ferry::find(all, place), place);
}

TEST(Forms, AnArrayAndItsEndAreNoStencil) {
  const int in[] = {0, 4, 0, 5};
  int out[4] = {};
  EXPECT_EQ(ferry::remove_copy_if(in, in + 4, out, is_zero), out + 2);
  EXPECT_EQ(ferry::mismatch(in, in + 4, in + 0).first, in + 4);
  EXPECT_THAT(out, testing::ElementsAre(4, 5, 0, 0));
}

TEST(Forms, BadArgumentsChangeNothing) {
  using ferry::argument_error;
  ferry::vector<int> v{3, 1, 2};
  EXPECT_THAT([&] { ferry::fill_n(v.begin(), 4, 0); }, support::throws<argument_error>("has 3 elements, and needs 4"));
  EXPECT_THAT([&] { ferry::rotate(v, v.end() + 1); }, support::throws<argument_error>("middle lies outside"));
  EXPECT_THAT([&] { ferry::mismatch(v.end(), v.begin(), v.begin()); }, support::throws<argument_error>("ends before"));
  EXPECT_THAT([&] { ferry::swap_ranges(v.begin(), v.begin() + 2, v.begin() + 1); },
              support::throws<argument_error>("overlap"));
  EXPECT_THAT(v.to_host(), testing::ElementsAre(3, 1, 2));
}

#undef SAME_KEPT
#undef SAME
#undef AS_LOOP
#undef ALL
#undef WITH_OPERANDS

}  // namespace
