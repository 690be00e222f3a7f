#include <sys/mman.h>

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <variant>

#include "support/support.hpp"

namespace {

using support::expect_as_serial;
using support::expect_same_state;
using support::throws;

TEST(Links, ATableOfRawRows) {
  std::vector<std::unique_ptr<double[]>> owners;
  std::vector<double*> table(50);
  for (int r = 0; r < 50; ++r) table[r] = owners.emplace_back(new double[r + 1]()).get();
  double** rows = table.data();
  for (int round = 1; round <= 2; ++round) {
    ferry::parallel_for(0, 50, [=](int r) {
      for (int c = 0; c <= r; ++c) rows[r][c] += r * 100 + c;
    });
    for (int r = 0; r < 50; ++r) ASSERT_EQ(rows[r][r / 2], round * (r * 100 + r / 2));
  }
}

struct particle {
  std::string name;
  std::vector<std::vector<float>> history;

  friend bool operator==(const particle&, const particle&) = default;
};

TEST(Links, ObjectsThatOwnVectorsAndStrings) {
  std::vector<particle> start(12);
  for (int k = 0; k < 12; ++k) start[k] = {std::string(3 * k + 1, 'a'), {{1, 2}, {}, std::vector<float>(k, 3)}};
  expect_same_state(start, [](std::vector<particle>& all, auto for_each) {
    for_each(0, 12, [&](int i) {
      all[i].name.back() += i;
      for (std::vector<float>& steps : all[i].history) {
        for (float& each : steps) each += static_cast<float>(all[i].name.size());
      }
    });
  });
}

TEST(Links, LookUpsInTheStandardContainers) {
  std::map<int, std::vector<int>> sorted;
  std::unordered_map<long, int> hashed;
  std::list<int> listed;
  std::deque<int> queued;
  for (int k = 0; k < 300; ++k) {
    sorted[3 * k] = {k, -k};
    hashed[7L * k] = k;
    queued.push_front(k);
    if (k < 9) listed.push_back(k);
  }
  expect_as_serial(200, [&](int i) {
    const auto found = hashed.find(i);
    return std::array{std::next(sorted.lower_bound(i))->second[1], std::prev(sorted.end())->first,
                      found != hashed.end() ? found->second : -1, std::accumulate(listed.begin(), listed.end(), i),
                      queued[i]};
  });
}

TEST(Links, StringsAsKeys) {
  const std::vector<std::string> words{"one", "a word that is too long for its string's own room", "none"};
  const std::map<std::string, int> sorted{{words[0], 1}, {words[1], 2}};
  std::unordered_map<std::string, int> hashed(sorted.begin(), sorted.end());
  for (int k = 0; k < 40; ++k) hashed[std::to_string(k)] = k;
  expect_as_serial(3, [&](int i) { return sorted.contains(words[i]) ? hashed.at(words[i]) : -1; });
}

struct tree {
  int value = 0;
  std::unique_ptr<tree> left, right;
};

std::unique_ptr<tree> grown(int first, int count) {
  if (count == 0) return nullptr;
  const int half = count / 2;
  return std::make_unique<tree>(first + half, grown(first, half), grown(first + half + 1, count - half - 1));
}

long sum_of(const tree* top) {
  return top == nullptr ? 0 : sum_of(top->left.get()) * 3 + top->value + sum_of(top->right.get());
}

void mirror(tree* top) {
  if (top == nullptr) return;
  std::swap(top->left, top->right);
  mirror(top->left.get());
  mirror(top->right.get());
}

TEST(Links, TheBodyChangesLinks) {
  std::vector<std::unique_ptr<tree>> forest;
  std::vector<long> wanted;
  for (int k = 0; k < 10; ++k) {
    forest.push_back(grown(k, 5 * k));
    const std::unique_ptr<tree> twin = grown(k, 5 * k);
    mirror(twin.get());
    wanted.push_back(sum_of(twin.get()));
  }
  ferry::parallel_for(0, 10, [&](int i) { mirror(forest[i].get()); });
  const auto [parallel, serial] = support::both_ways(10, [&](int i) { return sum_of(forest[i].get()); });
  EXPECT_EQ(serial, wanted);
  EXPECT_EQ(parallel, wanted);
}

const int global_numbers[] = {10, 20};

TEST(Links, PointersToGlobalsTheStackAndAFerryVector) {
  const int local[] = {30, 40};
  const ferry::vector<int> kept(std::vector{50, 60});
  const std::vector<std::variant<int, const int*>> places{global_numbers, 7, local, kept.data()};
  expect_as_serial(8, [&](int i) {
    const auto* pointer = std::get_if<const int*>(&places[i / 2]);
    return pointer != nullptr ? (*pointer)[i % 2] : 0;
  });
}

struct slot {
  const int* numbers;
  int count;
};

TEST(Links, ADanglingPointerHarmsOnlyIfItIsFollowed) {
  const std::vector<int> live{1, 2, 3};
  void* unmapped = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto owner = std::make_unique<int[]>(1 << 20);
  const int* freed = owner.get();
  owner.reset();
  std::vector<slot> slots{
      {live.data(), 3}, {static_cast<int*>(unmapped), 0}, {freed, 0}, {nullptr, 0}, {std::bit_cast<int*>(-8L), 0}};
  const auto total = [&](int i) { return std::accumulate(slots[i].numbers, slots[i].numbers + slots[i].count, 0); };
  expect_as_serial(5, total);
  for (int broken = 1; broken < 5 && !support::on_host(); broken += 2) {
    slots[broken].count = 1;
    EXPECT_THAT([&] { expect_as_serial(5, total); }, throws<ferry::kernel_error>("null or dangling"));
    slots[broken].count = 0;
  }
  munmap(unmapped, 4096);
}

TEST(Links, NeighbouringBitsOfAVectorOfBool) {
  if (support::is_set("FERRY_CHECK"))
    GTEST_SKIP() << "checks cannot know that the order of these updates does not matter";
  std::vector<int> places(30'000);
  std::iota(places.begin(), places.end(), 0);
  expect_same_state(std::vector<bool>(30'000, true), [&](std::vector<bool>& bits, auto for_each) {
    for_each(0, 30'000, [&](int i) { bits[places[i]] = i % 3 == 0; });
  });
}

struct [[gnu::packed]] rule {
  char name = 'a';
  int (*apply)(int) = nullptr;
};

TEST(Links, APointerInAPackedStruct) {
  const std::vector<rule> rules{{'n', [](int x) { return -x; }}, {'s', [](int x) { return x * x; }}};
  expect_as_serial(8, [&](int i) { return rules[i % 2].apply(i); });
}

TEST(Links, UpdatesStayAtomicBesideAPointerToBytes) {
  std::vector<std::vector<int>> tallies(3, std::vector<int>(1));
  ferry::parallel_for(0, 30'000, [&](int i) {
    std::vector<char> letters(1, 'a');
    for (int k = 0; k < i % 3; ++k) letters.push_back('b');
    tallies[letters.size() - 1][0] += 1;
  });
  EXPECT_THAT(tallies, testing::Each(testing::ElementsAre(10'000)));
}

TEST(Links, StrayWordsThatLookLikeAVectorDoNotTravel) {
  constexpr std::size_t reserved = std::size_t{1} << 38;
  auto* start =
      static_cast<int*>(mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  int* end = start + reserved / sizeof(int);
  for (int* page : {start, end - 1024}) ASSERT_EQ(mprotect(page, 4096, PROT_READ), 0);
  const std::vector<int> live{7};
  const std::vector<std::array<const int*, 3>> words{{live.data(), nullptr, nullptr}, {start, end, end}};
  const std::vector<int> counts{1, 0};
  expect_as_serial(2, [&](int i) { return std::accumulate(words[i][0], words[i][0] + counts[i], 0); });
  munmap(start, reserved);
}

struct relative {
  int wealth = 1;
  const relative* parent = nullptr;
};

TEST(Links, AListThatStartsInAnArrayEndsOnTheStackOrInAGlobal) {
  static const relative eldest{100};
  const relative elder{10, &eldest};
  const std::vector<relative> young(8, {1, &elder});
  expect_as_serial(8, [&](int i) {
    int total = i;
    for (const relative* at = &young[i]; at != nullptr; at = at->parent) total += at->wealth;
    return total;
  });
}

struct family {
  int wealth = 1;
  int count = 0;
  const family* children = nullptr;
};

int wealth_of(const family& top) {
  int total = top.wealth;
  for (int k = 0; k < top.count; ++k) total += wealth_of(top.children[k]);
  return total;
}

TEST(Links, ArraysOfNodesOnTheStack) {
  const family leaves[3] = {{1}, {2}, {3}};
  const family middle[2] = {{10, 3, leaves}, {20, 2, leaves}};
  const std::vector<family> tops(4, {100, 2, middle});
  expect_as_serial(4, [&](int i) { return i + wealth_of(tops[i]); });
}

struct padded_slot {
  const int* numbers = nullptr;
  long more[6] = {};
};

TEST(Links, CopyingOrClearingAStructChangesItsPointers) {
  const std::vector<int> near(4, 1);
  const std::vector<int> far(30'000, 2);
  const std::vector<padded_slot> others(9, {far.data()});
  std::vector<padded_slot> slots(9, {near.data()});
  std::vector<int> sums(9);
  ferry::parallel_for(0, 9, [&, steps = static_cast<int>(others.size()) + 3](int i) {
    for (int k = 0; k < steps; ++k) {
      sums[i] += slots[i].numbers != nullptr ? slots[i].numbers[k % 4] : 100;
      if (k == i) slots[i] = others[i];
      if (k == i + 2) slots[i] = {};
    }
  });
  for (int i = 0; i < 9; ++i) EXPECT_EQ(sums[i], i + 1 + 2 * 2 + 100 * (9 - i));
}

TEST(Links, DestroyingTheHostsSharedPointerLowersItsCount) {
  const auto shared = std::make_shared<int>(1);
  std::vector<std::optional<std::shared_ptr<int>>> owners(8, shared);
  ferry::parallel_for(0, 5, [&](int i) { owners[i].reset(); });
  EXPECT_EQ(shared.use_count(), 4);
}

struct account {
  int limit = 3;
  int spent = 0;
};

TEST(Links, ACapturedValueIsNeverStale) {
  account on_stack;
  const auto on_heap = std::make_unique<account>();
  for (account* own : {&on_stack, on_heap.get()}) {
    const std::vector<account*> all{own};
    std::vector<int> seen(1);
    const account& named = *own;
    ferry::parallel_for(0, 1, [&](int i) { all[i]->spent = 1, seen[i] = named.limit; });
    EXPECT_EQ(seen[0], 3);
    const auto raise = [&] { ferry::parallel_for(0, 1, [&](int i) { all[i]->limit = 7, seen[i] = named.limit; }); };
    if (!support::on_host()) EXPECT_THAT(raise, throws<ferry::kernel_error>("also reads by its name"));
  }
}

struct holder {
  const slot* inner;
  long scale;
};

TEST(Links, ACapturedPointerMayDangleToo) {
  void* unmapped = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto* gone = static_cast<const holder*>(unmapped);
  const std::vector<int> is_wanted(4);
  expect_as_serial(4, [&](int i) { return is_wanted[i] != 0 ? gone->inner->numbers[i] * gone->scale : i; });
  munmap(unmapped, 4096);
}

}  // namespace
