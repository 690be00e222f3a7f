#include <gtest/gtest.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "heap/mock_runtime.hpp"

extern "C" void* glibc_malloc(std::size_t) __asm__("__libc_malloc");

namespace {

using ferry::heap::smallest_large;

std::uintptr_t number_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// What the program knows of a block.
struct model_block {
  char* data;
  std::size_t bytes;
  char fill;
};

bool is_filled(const char* data, std::size_t bytes, char fill) {
  return bytes == 0 || (data[0] == fill && std::memcmp(data, data + 1, bytes - 1) == 0);
}

void check_bounds(const model_block& block, std::size_t inner) {
  const std::size_t usable = malloc_usable_size(block.data);
  ASSERT_GE(usable, block.bytes);
  for (const std::size_t offset : {std::size_t{0}, inner % (block.bytes + 1), block.bytes, usable}) {
    const ferry::heap::allocation found = mock::heap().find(block.data + offset);
    ASSERT_EQ(found.begin, number_of(block.data)) << block.bytes << " bytes, at " << offset;
    ASSERT_EQ(found.end, number_of(block.data + usable));
    ASSERT_EQ(found.large != nullptr, block.bytes >= smallest_large);
    ASSERT_EQ(found.span != nullptr, block.bytes < smallest_large);
  }
  if (block.bytes < smallest_large) return;
  const ferry::heap::large_allocation& pages = *mock::heap().find(block.data - 64).large;
  ASSERT_EQ(usable, block.bytes);
  ASSERT_EQ((pages.begin | pages.end) % getpagesize(), 0U);
  ASSERT_GT(pages.end, number_of(block.data + block.bytes));
}

std::size_t random_size(std::mt19937& random) {
  constexpr std::size_t edges[] = {0, 24, 504, smallest_large - 2};
  if (random() % 8 == 0) return edges[random() % 4] + random() % 4;
  return random() % (std::size_t{2} << random() % (random() % 16 == 0 ? 21 : 13));
}

char* allocate_somehow(std::mt19937& random, std::size_t bytes) {
  const std::size_t alignment = std::size_t{8} << random() % 15;
  void* data = nullptr;
  switch (random() % 5) {
    case 0:
      data = std::calloc(bytes, 1);
      EXPECT_TRUE(is_filled(static_cast<char*>(data), bytes, 0));
      break;
    case 1:
      EXPECT_EQ(posix_memalign(&data, alignment, bytes), 0);
      EXPECT_EQ(number_of(data) % alignment, 0U);
      break;
    default: data = std::malloc(bytes); EXPECT_EQ(number_of(data) % (bytes >= smallest_large ? 256 : 16), 0U);
  }
  return static_cast<char*>(data);
}

/// Threads put blocks into the pool and take each other's out. Each block has its own fill, so an overlap shows.
void exercise(unsigned seed, std::vector<model_block>& pool, std::mutex& mutex) {
  std::mt19937 random(seed);
  for (int step = 0; step < 20'000 && !testing::Test::HasFailure(); ++step) {
    model_block block{};
    {
      const std::scoped_lock lock(mutex);
      std::swap(block, pool[random() % pool.size()]);
    }
    const std::size_t bytes = random() % 3 == 0 ? block.bytes + random() % 5000 : random_size(random);
    if (block.data != nullptr) {
      ASSERT_TRUE(is_filled(block.data, block.bytes, block.fill));
      check_bounds(block, random());
      if (block.bytes >= smallest_large && random() % 3 == 0) mock::close(block.data);
      if (random() % 8 == 0) ferry_note_escape(block.data);
    }
    if (bytes != 0 && random() % 2 == 0) {
      char* resized = static_cast<char*>(std::realloc(block.data, bytes));
      ASSERT_TRUE(is_filled(resized, std::min(bytes, block.bytes), block.fill));
      block.data = resized;
    } else {
      std::free(block.data);
      block.data = allocate_somehow(random, bytes);
    }
    block = {block.data, bytes, static_cast<char>(random())};
    std::memset(block.data, block.fill, malloc_usable_size(block.data));
    check_bounds(block, random());
    {
      const std::scoped_lock lock(mutex);
      std::swap(block, pool[random() % pool.size()]);
    }
    if (random() % 4000 == 0) malloc_trim(0);
    std::free(block.data);
  }
}

TEST(Allocator, AgreesWithAModel) {
  std::vector<model_block> pool(3000);
  std::mutex mutex;
  {
    std::vector<std::jthread> threads;
    for (const unsigned seed : {1, 2, 3}) threads.emplace_back(exercise, seed, std::ref(pool), std::ref(mutex));
  }
  exercise(4, pool, mutex);
  for (const model_block& each : pool) std::free(each.data);
  EXPECT_EQ(mock::seen.open_holds, 0);
}

TEST(Allocator, GivesTheMemoryOfSmallBlocksBack) {
  malloc_trim(0);
  const std::size_t before = mallinfo2().uordblks;
  for (const std::size_t bytes : {8, 100, 500, 40}) {
    std::vector<void*> blocks(20'000);
    std::jthread([&] { std::ranges::generate(blocks, [&] { return std::malloc(bytes); }); }).join();
    std::ranges::shuffle(blocks, std::mt19937(1));
    for (void* each : blocks) std::free(each);
  }
  malloc_trim(0);
  EXPECT_LT(mallinfo2().uordblks, before + 200'000);
}

TEST(Allocator, KeepsClosedTemporariesForTheNextStep) {
  malloc_trim(0);
  std::vector<void*> first(30), second(30);
  for (std::size_t k = 0; k < 30; ++k) mock::close(first[k] = operator new(smallest_large << k % 10));
  const int discards = mock::seen.discards, forgets = mock::seen.forgets;
  for (void* each : first) operator delete(each);
  EXPECT_EQ(mock::seen.discards, discards + 30);
  EXPECT_EQ(mock::heap().find(first[0]).end, 0U);

  for (std::size_t k = 0; k < 30; ++k) second[k] = operator new[](smallest_large << k % 10, std::nothrow);
  EXPECT_TRUE(std::ranges::is_permutation(first, second));
  EXPECT_TRUE(std::ranges::all_of(second, mock::is_closed));
  EXPECT_EQ(mock::seen.forgets, forgets);

  for (void* each : second) operator delete[](each);
  malloc_trim(0);
  EXPECT_EQ(mock::seen.forgets, forgets + 30);
}

TEST(Allocator, KeepsOnlySoMuch) {
  const auto forgotten_of = [](int count, std::size_t bytes) {
    malloc_trim(0);
    const int forgets = mock::seen.forgets;
    for (int k = 0; k < count; ++k) {
      void* block = std::malloc(bytes + k);
      mock::close(block);
      std::free(block);
    }
    return mock::seen.forgets - forgets;
  };
  EXPECT_EQ(forgotten_of(300, smallest_large), 0);
  EXPECT_GE(forgotten_of(1500, smallest_large), 400);
  EXPECT_GE(forgotten_of(100, std::size_t{3} << 20), 14);
  EXPECT_GE(forgotten_of(100, std::size_t{100} << 20), 90);
}

TEST(Allocator, GivesNoClosedPagesToALibraryOrAsZeros) {
  {
    const mock::closed_block freed;
  }
  void* drivers = nullptr;
  driver_allocate(&drivers, mock::closed_block::bytes);
  EXPECT_FALSE(mock::is_closed(drivers));
  char* zeros = static_cast<char*>(std::calloc(mock::closed_block::bytes, 1));
  EXPECT_FALSE(mock::is_closed(zeros));
  EXPECT_TRUE(is_filled(zeros, mock::closed_block::bytes, 0));
  std::free(zeros);
  std::free(drivers);
}

TEST(Allocator, ReplacesPagesThatACardMayKnow) {
  malloc_trim(0);
  char* sent = static_cast<char*>(std::memset(std::malloc(70'000), 'x', 70'000));
  MPI_Sendrecv(sent, 0, 0, 0, 0, nullptr, 0, 0, 0, 0, 0, 0);
  std::free(sent);
  char* next = static_cast<char*>(std::malloc(70'000));
  EXPECT_FALSE(mock::heap().find(next).large->has_escaped);
  EXPECT_FALSE(next == sent && next[30'000] == 'x');
  std::free(next);
}

TEST(Allocator, NeedsFewMappingsForManyLargeBlocks) {
  std::vector<void*> blocks(4000);
  std::ranges::generate(blocks, [] { return std::malloc(smallest_large); });
  for (std::size_t k = 0; k < blocks.size(); k += 2) std::free(std::exchange(blocks[k], nullptr));
  std::ifstream maps("/proc/self/maps");
  EXPECT_LT(std::count(std::istreambuf_iterator<char>(maps), {}, '\n'), 1500);
  for (void* each : blocks) std::free(each);
}

TEST(Allocator, RefusesWhatIsTooLarge) {
  const mock::closed_block closed;
  for (const std::size_t bytes : {SIZE_MAX, SIZE_MAX - 4096, SIZE_MAX / 2, SIZE_MAX / 8}) {
    const auto is_refused = [](void* result) { return result == nullptr && std::exchange(errno, 0) == ENOMEM; };
    EXPECT_TRUE(is_refused(std::malloc(bytes)));
    EXPECT_TRUE(is_refused(std::calloc(bytes, 16)));
    EXPECT_TRUE(is_refused(reallocarray(nullptr, bytes, 16)));
    EXPECT_TRUE(is_refused(std::aligned_alloc(4096, bytes)));
    EXPECT_TRUE(is_refused(pvalloc(bytes)));
    EXPECT_THROW(operator delete(operator new(bytes)), std::bad_alloc);
    EXPECT_EQ(operator new[](bytes, std::align_val_t{64}, std::nothrow), nullptr);
    for (const std::size_t old_bytes : {10, 1000, 200'000}) {
      const model_block old{static_cast<char*>(std::malloc(old_bytes)), old_bytes, 0};
      EXPECT_TRUE(is_refused(std::realloc(old.data, bytes)));
      check_bounds(old, 5);
      std::free(old.data);
    }
  }
  void* result = nullptr;
  EXPECT_EQ(posix_memalign(&result, 24, 8), EINVAL);
}

TEST(Allocator, CallsTheNewHandler) {
  static int calls = 0;
  std::set_new_handler([] {
    if (++calls == 3) std::set_new_handler(nullptr);
  });
  EXPECT_EQ(operator new(SIZE_MAX / 2, std::nothrow), nullptr);
  EXPECT_EQ(calls, 3);
}

TEST(Allocator, TakesGlibcsOwnBlocks) {
  char* foreign = static_cast<char*>(std::memset(glibc_malloc(100), 'x', 100));
  EXPECT_EQ(mock::heap().find(foreign + 50).end, 0U);
  EXPECT_GE(malloc_usable_size(foreign), 100U);
  char* longer = static_cast<char*>(std::realloc(foreign, 100'000));
  EXPECT_TRUE(is_filled(longer, 100, 'x'));
  std::free(longer);
}

TEST(Allocator, ForksWhileThreadsAllocate) {
  const auto allocate_many = [] { return std::vector<std::vector<char>>(300, std::vector<char>(40)); };
  auto theirs = allocate_many();
  std::jthread([&] { theirs = allocate_many(); }).join();
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) allocate_many();
  });
  for (int round = 0; round < 30; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      theirs.clear();  // which needs the busy thread's arena
      _exit(allocate_many().size() == 300 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST(AllocatorDeathTest, StopsABadFree) {
  char* small = static_cast<char*>(std::malloc(100));
  char* medium = static_cast<char*>(std::malloc(5000));
  const mock::closed_block large;
  for (char* block : {small, medium, large.data}) {
    EXPECT_DEATH((std::free(block), std::free(std::malloc(1)), std::free(block)), "freed twice");
    EXPECT_DEATH(std::free(block + 16), "not from malloc or new");
  }
  std::free(small);
  std::free(medium);
}

}  // namespace
