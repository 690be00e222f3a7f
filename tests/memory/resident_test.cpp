#include <sys/mman.h>
#include <unistd.h>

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

/// Memory that the heap knows nothing of, and so stays only if it is resident.
class mapped_integers {
 public:
  static constexpr std::size_t count = 1 << 15;
  static constexpr std::size_t bytes = count * sizeof(int);

  explicit mapped_integers(int flags = MAP_PRIVATE | MAP_ANONYMOUS, int file = -1)
      : start_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0)) {}
  mapped_integers(const mapped_integers&) = delete;
  mapped_integers& operator=(const mapped_integers&) = delete;
  ~mapped_integers() { munmap(start_, bytes); }

  std::span<int> all() const { return {static_cast<int*>(start_), count}; }
  /// As an allocator would, after a free.
  void map_afresh() const {
    ASSERT_EQ(mmap(start_, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), start_);
  }

 private:
  void* start_;
};

TEST(Resident, TimeStepsMoveItOnceEachWay) {
  if (!support::is_lazy()) GTEST_SKIP();
  const mapped_integers memory;
  expect_moves(mapped_integers::bytes, mapped_integers::bytes, [&] {
    const ferry::resident keep(memory.all());
    for (int step = 0; step < 21; ++step) add(memory.all(), 2);
  });
  EXPECT_THAT(memory.all(), Each(42));
  expect_moves(mapped_integers::bytes, mapped_integers::bytes, [&] { add(memory.all(), 1); });
}

TEST(Resident, TheHostNeedsNoFetchOrPush) {
  const mapped_integers memory;
  // The first and last pages are shared with what is not resident.
  for (const std::span<int> values : {memory.all(), memory.all().subspan(3, 30'000), memory.all().first(100)}) {
    std::ranges::fill(memory.all(), 0);
    std::vector<int> wanted(mapped_integers::count);
    const std::span<int> same = std::span(wanted).subspan(values.data() - memory.all().data(), values.size());
    const ferry::resident keep(values);
    for (const std::size_t at : {std::size_t{0}, values.size() / 2, values.size() - 1, values.size() / 3}) {
      add(values, 1);
      for (int& each : same) ++each;
      ASSERT_EQ(values[at], same[at]);
      values[at] = same[at] = 100;
      memory.all().back() = wanted.back() = static_cast<int>(at);
    }
    EXPECT_THAT(memory.all(), testing::ElementsAreArray(wanted));
  }
}

TEST(Resident, FetchAndPushStillWork) {
  std::vector<int> values(40'000, 1);
  const std::span<int> part = std::span(values).subspan(10, 2);
  ferry::resident keep(values);
  add(values, 1);
  keep.fetch(part);
  EXPECT_THAT(part, ElementsAre(2, 2));
  part[1] = 50;
  keep.push(part);
  add(values, 1);
  keep.fetch(values);
  expect_moves(0, 0, [&] { EXPECT_THAT(std::span(values).subspan(9, 4), ElementsAre(3, 3, 51, 3)); });
  EXPECT_THAT([&] { keep.fetch(std::vector<int>(1)); }, throws<ferry::argument_error>("does not hold"));
}

TEST(Resident, EveryWayToReachIt) {
  const mapped_integers memory;
  const std::span<int> values = memory.all();
  std::vector<int> out(8);
  {
    const ferry::resident keep(values);
    add(values, 3);
    int* before_start = values.data() + 6;
    const ferry::statistics moved = support::stats_of([&] {
      add(values.subspan(2, 3), 1);
      ferry::parallel_for(0, 2, [=](int i) { before_start[-1 - i] *= 2; });
      ferry::launch(ferry::grid{{8}, {4}}, [&](ferry::item it) { values[it.global_id(0)] += 10; });
      ferry::sort(values.subspan(100));
    });
    EXPECT_TRUE(moved.bytes_to_device + moved.bytes_to_host == 0 || !support::is_lazy());
    ferry::parallel_for(0, 8, [&](int i) { out[i] = values[4] + i; });
    EXPECT_EQ(out[1], 19);
    ferry::parallel_for(0, 1, ferry::host_only([&](int /*i*/) { values[0] *= 2; }));
    add(values, 1);
  }
  EXPECT_THAT(values.first(9), ElementsAre(27, 14, 15, 15, 19, 17, 14, 14, 4));
}

TEST(Resident, ALoopThatReachesPastItsEdge) {
  const mapped_integers memory;
  const std::span<int> values = memory.all();
  const std::span<int> part = values.first(20'000);
  const ferry::resident keep(part);
  add(part, 1);
  add(values, 10);
  add(part, 100);
  EXPECT_THAT(part, Each(111));
  EXPECT_THAT(values.subspan(part.size()), Each(10));
}

TEST(Resident, ScopesNestAndThreadsShare) {
  const mapped_integers memory;
  const ferry::device device;
  const ferry::resident outer(memory.all());
  add(memory.all(), 1);
  {
    const ferry::resident inner(memory.all().first(20'000));
    std::jthread([&] {
      const ferry::device_scope on(device);
      add(memory.all(), 1);
    }).join();
  }
  add(memory.all(), 1);
  EXPECT_THAT(memory.all(), Each(3));
}

TEST(Resident, AContainerMayBeResizedAssignedOrMovedFrom) {
  std::vector<int> resized(40'000, 1);
  std::vector<int> assigned(40'000, 1);
  std::vector<int> moved(40'000, 1);
  std::vector<int> taken;
  {
    const ferry::resident keep(resized, assigned, moved);
    for (auto* each : {&resized, &assigned, &moved}) add(*each, 1);
    resized.resize(100'000, 2);
    assigned = std::vector<int>(50'000, 7);
    taken = std::move(moved);
    for (auto* each : {&resized, &assigned, &taken}) add(*each, 1);
  }
  EXPECT_THAT(resized, Each(3));
  EXPECT_THAT(assigned, Each(8));
  EXPECT_THAT(taken, Each(3));
}

TEST(Resident, StorageThatAContainerHasLeftIsOpenedByTheNextCall) {
  std::vector<int> data(40'000, 1);
  const ferry::resident keep(data);
  add(data, 1);
  const std::vector<int> old = std::exchange(data, std::vector<int>(9));
  add(data, 1);
  support::expect_moves(0, 0, [&] { EXPECT_THAT(old, Each(2)); });
}

TEST(Resident, FreedStorageIsOpenBeforeTheAllocatorUsesItAgain) {
  // Once glibc has freed a mapping of this size, it keeps smaller allocations in its own heap.
  EXPECT_THAT(std::vector<int>(400'000, 1), Each(1));
  std::vector<int> data(40'000, 1);
  const std::vector<int> behind(40'000, 1);
  const ferry::resident keep(data);
  add(data, 1);
  data = std::vector<int>(9);
  support::expect_moves(0, 0, [] { EXPECT_THAT(std::vector(3, std::vector<int>(40'000, 5)), Each(Each(5))); });
}

TEST(Resident, StorageThatHasGrownInPlaceIsOpenedWhenItIsFreed) {
  EXPECT_THAT(std::vector<int>(400'000, 1), Each(1));
  std::vector<int> data(40'000, 1);
  data.resize(30'000);
  const std::vector<int> behind(40'000, 1);
  ferry::resident keep(data);
  data.resize(40'000);
  keep.push(data);
  add(data, 1);
  data = std::vector<int>(9);
  support::expect_moves(0, 0, [] { EXPECT_THAT(std::vector(3, std::vector<int>(40'000, 5)), Each(Each(5))); });
}

TEST(Resident, MemoryThatWasGivenBackIsLeftAlone) {
  for (const bool is_used_again : {false, true}) {
    const mapped_integers memory;
    {
      const ferry::resident keep(memory.all());
      add(memory.all(), 5);
      memory.map_afresh();
      if (is_used_again) add(memory.all(), 1);
    }
    EXPECT_THAT(memory.all(), Each(is_used_again ? 1 : 0));
  }
}

TEST(Resident, ASharedFileIsAlwaysCurrent) {
  const int file = memfd_create("resident", 0);
  ASSERT_EQ(ftruncate(file, mapped_integers::bytes), 0);
  const mapped_integers memory(MAP_SHARED, file);
  const mapped_integers same(MAP_SHARED, file);
  const ferry::resident keep(memory.all());
  add(memory.all(), 4);
  EXPECT_THAT(same.all(), Each(4));
  close(file);
}

}  // namespace
