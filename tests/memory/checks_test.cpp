#include <cstdio>
#include <sstream>

#include <atomic>
#include <cassert>
#include "support/support.hpp"

namespace {

using support::throws;
using testing::Each;
using testing::ElementsAre;

TEST(SureOverrun, IsRefusedBeforeTheLoopStarts) {
  std::vector<int> host(10, 1);
  ferry::vector<int> held(10, 1);
  const auto refuses = [](const std::string& what, const auto& loop) {
    EXPECT_THAT(loop, throws<ferry::argument_error>(what));
  };
  refuses("would write element 10 of 'host', which has 10 elements, at ",
          [&] { ferry::parallel_for(0, 11, [&](int i) { host[i] = 2; }); });
  refuses("would read element -1 of 'held'",
          [&] { ferry::parallel_for(0, 10, [&](int i) { host[i] = held[i - 1]; }); });
  int k = 4;
  refuses("element 11 of 'host'", [&] {
    ferry::parallel_reduce(0, 3, 0, std::plus<>(), [&](int i) {
      int sum = 0;
      for (int j = 0; j < k; ++j) sum += host[i * k + j];
      return sum;
    });
  });
  struct {
    std::array<short, 4> first{}, second{};
  } pair;
  refuses("element 4 of 'pair.first', which has 4",
          [&] { ferry::parallel_for(0, 5, [&](int i) { pair.first[i] = 1; }); });
  const std::vector<int> nothing;
  refuses("which has 0 elements", [&] { ferry::parallel_for(0, 1, [&](int i) { host[i] = nothing[i]; }); });
  EXPECT_THAT(host, Each(1));
}

TEST(SureOverrun, OneThatMayNotHappenIsNot) {
  std::vector<int> values{1, 1, 0};
  std::vector<int> out(2);
  int most = 100;
  ferry::parallel_for(0, 3, [&](int i) {
    if (values[i] != 0) out[i] = 5;
  });
  ferry::parallel_for(0, 2, [&](int i) {
    for (int j = 0; j < most && values[j] != 0; ++j) ++out[i];
  });
  EXPECT_THAT(out, ElementsAre(7, 7));
}

std::vector<std::string> printed_lines(const auto& work) {
  testing::internal::CaptureStdout();
  work();
  std::istringstream text(testing::internal::GetCapturedStdout());
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  std::ranges::sort(lines);
  return lines;
}

TEST(Printf, PrintsWhatTheHostWould) {
  const std::string name = "naïve \"%d\"";
  const ferry::vector<float> held{0.1F, -2.5F, 1e20F};
  const auto body = [&](int i) {
    std::printf("%d %5.2f %g %lu %#x %c [%-*s] %s %lld %u%%\n", i - 1, held[i], 1.0 / (i + 3), sizeof(long) << 32,
                255 + i, 'a' + i, i + 4, i == 1 ? "odd" : "even", name.c_str(), -5LL * i, -1U);
    if (i == 2) std::printf("only text\n");
  };
  EXPECT_EQ(printed_lines([&] { ferry::parallel_for(0, 3, body); }), printed_lines([&] {
              for (int i = 0; i < 3; ++i) body(i);
            }));
}

TEST(Printf, ComesOutBeforeAFailure) {
  const std::vector<int> values(2);
  const auto run = [&] {
    ferry::parallel_for(2, 3, [&](int i) {
      std::printf("at %d\n", i);
      std::printf("got %d\n", values.at(i));
    });
  };
  EXPECT_THAT(printed_lines([&] { EXPECT_THROW(run(), ferry::kernel_error); }), ElementsAre("at 2"));
}

class Check : public testing::Test {
  void SetUp() override {
    if (!support::is_set("FERRY_CHECK")) GTEST_SKIP() << "needs FERRY_CHECK";
  }

 protected:
  static void expect_overrun(const std::string& what, const auto& loop,
                             const std::source_location& where = std::source_location::current()) {
    EXPECT_THAT(loop, throws<ferry::kernel_error>("checks_test.cpp:" + std::to_string(where.line() - 1) +
                                                  ": the body went to element " + what));
  }

  const std::vector<int> keys{0, 1, 7, 2};
};

TEST_F(Check, AnOverrunIsNamedAndChangesNothing) {
  std::vector<int> host(4, 1);
  ferry::vector<int> held(4, 1);
  std::vector<int> kept(4, 1);
  ferry::resident keep(kept);
  const auto write = [&](int i) { held[i] = kept[i] = 2, host[keys[i]] = 2; };
  expect_overrun("7 of 'host', which has 4 elements", [&] { ferry::parallel_for(0, 4, write); });
  const auto read = [&](int i) { return held[1 - keys[i]]; };
  expect_overrun("-6 of 'held'", [&] { ferry::parallel_reduce(0, 3, 0, std::plus<>(), read); });
  const auto count = [&](int i) { ++std::atomic_ref(kept[keys[i]]); };
  expect_overrun("7 of 'kept'", [&] { ferry::parallel_for(0, 4, count); });
  const auto test = [&](int i) { host[i] = held[i] = 3, assert(keys[i] < 7); };
  EXPECT_THAT([&] { ferry::parallel_for(0, 4, test); }, throws<ferry::kernel_error>("keys[i] < 7"));
  keep.release();
  EXPECT_THAT(host, Each(1));
  EXPECT_THAT(held.to_host(), Each(1));
  EXPECT_THAT(kept, Each(1));
  ferry::parallel_for(0, 2, write);
  EXPECT_THAT(host, ElementsAre(2, 2, 1, 1));
}

TEST_F(Check, MembersAndRowsHaveTheirOwnLimits) {
  struct {
    double first[4], second[8];
  } pair{};
  const auto spill = [&](int i) { pair.first[keys[i]] = pair.second[keys[i]]; };
  expect_overrun("7 of 'pair.first', which has 4", [&] { ferry::parallel_for(0, 4, spill); });
  std::vector<std::vector<int>> rows{{1}, {2, 2}, {3, 3}, std::vector<int>(9)};
  const auto across = [&](int r) { rows[r][keys[r]] = 5; };
  expect_overrun("7 of 'rows[2]', which has 2", [&] { ferry::parallel_for(1, 4, across); });
  const auto down = [&](int i) { return rows[keys[i]][0]; };
  expect_overrun("7 of 'rows', which has 4", [&] { ferry::parallel_reduce(0, 4, 0, std::plus<>(), down); });
  EXPECT_THAT(rows[1], ElementsAre(2, 2));
}

TEST_F(Check, SearchesEndAndGroupsAndAlgorithmsAreChecked) {
  std::vector<int> out(4);
  const auto search = [&](int i) { out[i] = *std::ranges::find(keys.data(), std::unreachable_sentinel, 9); };
  expect_overrun("4 of 'keys'", [&] { ferry::parallel_for(0, 4, search); });
  const auto group = [&](ferry::item it) { it.barrier(), out[keys[it.global_id(0)]] = 1, it.barrier(); };
  expect_overrun("7 of ", [&] { ferry::launch(ferry::grid{{4}, {2}}, group); });
  const auto is_set = [&](int key) { return out[key] != 0; };
  expect_overrun("7 of ", [&] { ferry::copy_if(keys, std::vector<int>(4), is_set); });
}

TEST_F(Check, AHostWriteToResidentDataIsNoError) {
  std::vector<int> values(40'000, 1);
  const ferry::resident keep(values);
  const auto twice = [&] { ferry::parallel_for(0, 40'000, [&](int i) { values[i] *= 2; }); };
  twice();
  values[0] = 5;
  twice();
  EXPECT_THAT(std::span(values).first(3), ElementsAre(10, 4, 4));
}

}  // namespace
