// Updates of elements that iterations share lose nothing.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <span>

#include "support/support.hpp"

namespace {

using support::expect_same_state;
using support::random_values;

/// Enough for threads to meet. Oclgrind reports a plain update of a shared element at any size.
constexpr int update_count = 3000;

const std::vector<int>& bin_keys() {
  static const std::vector<int> keys = random_values<int>(update_count, 0, 7);
  return keys;
}

TEST(Updates, OfIntegers) {
  const std::vector<int>& key = bin_keys();
  const std::vector<int> x = random_values<int>(update_count, -999, 999);
  expect_same_state(std::vector<int>(8, 77), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) { ++a[key[i]]; });
    for_each(0, update_count, [&](int i) { a[key[i]] = a[key[i]] - x[i]; });
    for_each(0, update_count, [&](int i) { a[key[i]] ^= x[i]; });
    for_each(0, update_count, [&](int i) { a[key[i]] = std::min(a[key[i]], x[i]); });
    for_each(0, update_count, [&](int i) {
      if (x[i] / 2 > a[key[i]]) a[key[i]] = x[i] / 2;
    });
    for_each(0, update_count, [&](int i) {
      int& bin = a[key[i]];
      if (x[i] % 3 == 0) {
        bin += x[i];
      } else {
        bin -= key[update_count - 1 - i];
      }
    });
    for_each(0, update_count, [&](int i) {
      a[key[i]] += 2;
      if (x[i] > 0) a[key[i]] += x[i];
    });
  });
}

TEST(Updates, OfEachWidth) {
  struct counts {
    std::uint8_t small = 0;
    bool seen = false;
    std::int16_t least = 0;
    unsigned product = 1;
    std::uint64_t bits = 0;

    bool operator==(const counts&) const = default;
  };
  const std::vector<int>& key = bin_keys();
  expect_same_state(std::vector<counts>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) {
      counts& bin = a[key[i]];
      bin.small += i;
      bin.seen |= i == 5;
      bin.least = std::min<std::int16_t>(bin.least, 100 - i % 777);
      bin.product *= 2 * i + 1;
      bin.bits |= std::uint64_t{1} << i % 61;
    });
  });
}

// The values are whole, so that every order rounds alike.
TEST(Updates, OfReals) {
  const std::vector<int>& key = bin_keys();
  expect_same_state(std::vector<float>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) { a[key[i]] += i % 5; });
    for_each(0, update_count, [&](int i) { a[key[i]] -= 2.0 * (i % 3); });
    for_each(0, update_count, [&](int i) { a[key[i]] = std::max(a[key[i]], i / 4.0F); });
    for_each(0, update_count, [&](int i) { a[key[i]] = std::fmin(a[key[i]], 900.0F - i); });
  });
  expect_same_state(std::vector<std::complex<double>>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) { a[key[i]] += std::complex<double>(i, 1); });
  });
}

TEST(Updates, InOtherSpellings) {
  struct packed_counts {
    unsigned low : 12 = 0;
    unsigned high : 20 = 0;
    std::uint8_t saturating = 0;
    std::uint8_t brightest = 0;
    int modular = 0;
    float largest = 0;
    float some = 0;

    bool operator==(const packed_counts&) const = default;
  };
  const std::vector<int>& key = bin_keys();
  const std::vector<double> x = random_values<double>(update_count, 0, 200);
  const int prime = 997 + key[0] / 8;
  // A race check cannot know that all of these commute.
  const support::guard_scope unchecked({});
  expect_same_state(std::vector<packed_counts>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) { a[key[i]].high += i % 7; });
    for_each(0, update_count, [&](int i) {
      packed_counts& bin = a[key[i]];
      if (bin.saturating < 255) ++bin.saturating;
      if (const int level = i % 251; level > bin.brightest) bin.brightest = level;
      bin.modular = (bin.modular + i) % prime;
    });
    for_each(0, update_count, [&](int i) {
      if (x[i] > a[key[i]].largest) a[key[i]].largest = x[i];
    });
    for_each(0, update_count, [&](int i) { a[key[i]].largest = std::max<double>(a[key[i]].largest, 2 * x[i]); });
    for_each(0, update_count, [&](int i) {
      float& some = a[key[i]].some;
      some = x[i] > 99 ? some + key[i / 2] : some;
    });
  });
}

struct int_pair {
  int x, y;

  friend int_pair operator+(int_pair a, int_pair b) { return {a.x + b.x, a.y + b.y}; }
  bool operator==(const int_pair&) const = default;
};

TEST(Updates, OfAStructThatIsPassedAsOneWord) {
  const std::vector<int>& key = bin_keys();
  expect_same_state(std::vector<int_pair>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) { a[key[i]] = a[key[i]] + int_pair{i, 1}; });
  });
}

TEST(Updates, ThatIndicesShare) {
  const int n = 40;
  expect_same_state(std::vector<long>(n + 1), [&](auto& a, auto for_each) {
    for_each(0, n, [&](int i) {
      for (int j = i + 1; j < n; ++j) a[i] += j, a[j] -= i;
    });
    for_each(0, n, [&](int i) { a[i] += i, a[i + 1] += i; });
    for_each(0, update_count, [&](int i) { a[i % 2] += i; });
    for_each(0, update_count, [&](int i) { a[0] += i; });
  });
}

TEST(Updates, ThroughRowsChoicesAndOtherNames) {
  const std::vector<int>& key = bin_keys();
  expect_same_state(std::vector<std::vector<int>>(2, std::vector<int>(8)), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) { ++a[i % 2][key[i]]; });
    const std::array<std::span<int>, 2> either{a[0], a[1]};
    for_each(0, update_count, [&](int i) { either[key[i] % 2][i % 8] += i; });
    const std::span<int> same = a[0];
    const std::span<int> later = same.subspan(1);
    for_each(0, 7, [&](int i) { same[i] += i, later[i] += 1; });
    for_each(0, 8, [&](int i) { same[i] += 1, either[0][key[i]] += 2; });
  });
}

TEST(Updates, OfAVariableThatSomeIterationsMake) {
  int total = 0;
  const int first = bin_keys()[0];
  ferry::parallel_for(0, update_count, [&](int i) {
    if (i >= first) total += 2;
  });
  EXPECT_EQ(total, 2 * (update_count - first));
}

TEST(Updates, InAReduction) {
  const std::vector<int>& key = bin_keys();
  std::vector<int> bins(8);
  const int total = ferry::parallel_reduce(0, update_count, 0, std::plus<>{}, [&](int i) { return ++bins[key[i]], 1; });
  EXPECT_EQ(total, update_count);
  EXPECT_EQ(bins[3], std::ranges::count(key, 3));
}

TEST(Updates, OfOneMemberThroughAWholeStruct) {
  struct pair {
    int first = 0;
    int second = 0;

    bool operator==(const pair&) const = default;
  };
  const auto plus = [](pair x, pair y) { return pair{x.first + y.first, x.second + y.second}; };
  const std::vector<int>& key = bin_keys();
  expect_same_state(std::vector<pair>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) {
      a[key[i]] = plus(a[key[i]], {0, i});
      a[i % 8] = plus(a[i % 8], {i, 0});
    });
  });
}

TEST(Updates, ThatCannotBeAtomic) {
  struct [[gnu::packed]] record {
    char tag = 0;
    int count = 0;
    std::int64_t most = 0;
    unsigned bits = 0;
    double sum = 0;
    unsigned field : 20 = 0;

    bool operator==(const record&) const = default;
  };
  const std::vector<int>& key = bin_keys();
  const std::vector<int> x = random_values<int>(update_count, -999, 999);
  expect_same_state(std::vector<record>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) { a[key[i]].count += x[i]; });
    for_each(0, update_count, [&](int i) { ++a[key[i]].field; });
    for_each(0, update_count, [&](int i) {
      record& own = a[key[i]];
      if (x[i] > own.most) own.most = x[i];
      own.bits ^= x[i];
      x[i] % 3 == 0 ? own.sum += x[i] : own.sum -= i;
    });
  });
  expect_same_state(std::vector<__int128>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) { a[key[i]] += __int128{x[i]} * (__int128{1} << 60); });
    for_each(0, update_count, [&](int i) { a[key[i]] = (a[key[i]] + 1) % 1009; });
  });
  expect_same_state(std::vector<int>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) {
      const int sum = a[key[i]] + x[i];
      if (sum > 1 << 30 && sum > x[update_count - 1 - i]) throw std::overflow_error("too much");
      a[key[i]] = sum;
    });
    for_each(0, update_count, [&](int i) {
      const int sum = a[key[i]] + 1;
      if (!ferry::on_device() && sum > 1 << 30) throw std::overflow_error("too much");
      a[key[i]] = sum;
    });
  });
  std::vector<record> bins(8);
  const auto count = [&](int i) { return ++bins[key[i]].count, 1; };
  EXPECT_EQ(ferry::parallel_reduce(0, update_count, 0, std::plus<>{}, count), update_count);
  EXPECT_EQ(+bins[3].count, std::ranges::count(key, 3));
}

TEST(Updates, LargeNumbersWithALaterCheck) {
  const std::vector<int>& key = bin_keys();
  expect_same_state(std::vector<int>(8), [&](auto& a, auto for_each) {
    for_each(0, 100 * update_count, [&](int i) {
      const int count = ++a[key[i % update_count]];
      if (count < 0) throw std::overflow_error("too much");
    });
  });
}

/// Each value occurs once in any order of the iterations, so one that a check misses was never shown to it.
template <class T>
void expect_check_to_see(int count, auto update) {
  std::vector<T> a(2);
  const std::vector<int> key(count, 1);
  for (const int value : {count / 3, count / 2, count - 1}) {
    a[1] = 0;
    const auto body = [&](int i) {
      if (update(a[key[i]]) == static_cast<T>(value)) throw std::range_error("seen");
    };
    EXPECT_THROW(ferry::parallel_for(0, count, body), ferry::kernel_error) << value;
  }
}

TEST(Updates, ALaterCheckSeesEachValue) {
  expect_check_to_see<int>(update_count, [](int& each) { return ++each; });
  expect_check_to_see<short>(update_count, [](short& each) { return each++; });
  expect_check_to_see<float>(update_count, [](float& each) { return each += 1; });
}

TEST(Updates, ALaterCheckIsNoDependence) {
  expect_same_state(std::vector<int>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) {
      if (++a[i / 500] > update_count) throw std::overflow_error("too much");
      const int last = a[7] += 2;
      if (last < 0) throw std::overflow_error("too much");
    });
  });
}

TEST(Updates, WithChecksAmongTheirBranches) {
  struct [[gnu::packed]] record {
    char tag = 0;
    int most = 0;

    bool operator==(const record&) const = default;
  };
  const std::vector<int>& key = bin_keys();
  expect_same_state(std::vector<int>(8), [&](auto& all, auto for_each) {
    const std::span<int> a(all);
    for_each(0, update_count, [&](int i) {
      if (i > a[key[i]]) {
        a[key[i]] = i;
        if (key[update_count - 1 - i] > 7) throw std::range_error("no key");
      }
    });
    for_each(0, update_count, [&](int i) {
      int& most = a[key[i]];
      if (2 * i > most) most = 2 * i;
      if (most == -9) throw std::range_error("negative");
    });
    for_each(0, update_count, [&](int i) {
      const int count = ++a[key[i]];
      if (count > 0) return;
      std::printf("%d\n", count);
      std::abort();
    });
  });
  expect_same_state(std::vector<record>(8), [&](auto& a, auto for_each) {
    for_each(0, update_count, [&](int i) {
      record& own = a[key[i]];
      const int old = own.most;
      if (i > old) own.most = i;
      if (old == -9) throw std::range_error("negative");
    });
  });
}

TEST(Updates, OfAPermutationKeepTheirBits) {
  std::vector<int> place(100);
  std::iota(place.rbegin(), place.rend(), 0);
  const std::vector<float> x = random_values<float>(100, -1, 1);
  expect_same_state(std::vector<float>(100), [&](auto& a, auto for_each) {
    for_each(0, 100, [&](int i) { a[place[i]] += x[i] * 1e-39F; });
    for_each(0, 100, [&](int i) { a[place[i]] = a[place[i]] + x[i] + 0.1F; });
    for_each(0, 100, [&](int i) { a[place[i]] += x[i] / 3.0; });
  });
  expect_same_state(random_values<int>(100, 0, 3), [&](auto& a, auto for_each) {
    for_each(0, 100, [&](int i) { a[place[i]] = (a[place[i]] != 0) + i; });
  });
}

}  // namespace
