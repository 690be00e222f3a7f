#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdio>
#include <thread>
#include <vector>

#include "heap/mock_runtime.hpp"
#include "support/os/allocations.hpp"

namespace {

using ferry::runtime::addresses_of;
using ferry::runtime::bounds_of;
using kind = ferry::runtime::object_bounds::kind;

/// Whether the bounds are of that kind, hold the whole object, and can be read from end to end.
testing::AssertionResult is_bounded(const void* start, std::size_t bytes, kind expected) {
  for (const std::size_t offset : {std::size_t{0}, bytes / 2, bytes - 1}) {
    const auto bounds = bounds_of(static_cast<const char*>(start) + offset);
    if (bounds.found != expected || !ferry::runtime::contains(bounds.addresses, addresses_of(start, bytes)) ||
        mock::is_closed(ferry::runtime::pointer_to(bounds.addresses.begin)) ||
        mock::is_closed(ferry::runtime::pointer_to(bounds.addresses.end - 1))) {
      return testing::AssertionFailure() << "at offset " << offset;
    }
  }
  return testing::AssertionSuccess();
}

TEST(Bounds, OfStacks) {
  const char own[300'000] = {};
  EXPECT_TRUE(is_bounded(own, sizeof own, kind::segment));
  std::jthread([&] {
    const char others[5000] = {};
    EXPECT_TRUE(is_bounded(own, sizeof own, kind::segment));
    EXPECT_TRUE(is_bounded(others, sizeof others, kind::segment));
    std::jthread([&] { EXPECT_TRUE(is_bounded(others, sizeof others, kind::segment)); }).join();
  }).join();
}

struct {
  char first[40], second[24], unlisted[64], large[100'000];
} globals;
const char large_constant[70'000] = {1};

TEST(Bounds, OfGlobals) {
  struct entry {
    const void* address;
    std::size_t bytes;
  };
  static const entry section[] = {{globals.large, 100'000}, {globals.second, 24},     {globals.first, 40},
                                  {globals.second, 24},     {large_constant, 70'000}, {nullptr, 8}};
  for (int file = 0; file < 2; ++file) ferry_register_globals(std::begin(section), std::end(section));

  EXPECT_EQ(bounds_of(globals.first + 39).addresses.size(), 40);
  EXPECT_EQ(bounds_of(globals.second + 1).addresses.size(), 24);
  EXPECT_EQ(bounds_of(std::end(globals.first)).addresses.size(), 64);  // which starts the second too
  EXPECT_TRUE(is_bounded(globals.unlisted, 64, kind::segment));
  EXPECT_TRUE(is_bounded(globals.large, 100'000, kind::object));
  EXPECT_NE(bounds_of(globals.large + 99'999).large, nullptr);
  EXPECT_TRUE(is_bounded(large_constant, 70'000, kind::object));
  EXPECT_EQ(bounds_of(large_constant).large, nullptr);
  EXPECT_TRUE(is_bounded("a literal", 10, kind::segment));
  EXPECT_TRUE(is_bounded(stdout, sizeof *stdout, kind::segment));
}

TEST(Bounds, OfTheProgramsMappings) {
  constexpr std::size_t bytes = 1 << 20;
  char* pages = static_cast<char*>(mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT_TRUE(is_bounded(pages, bytes, kind::segment));
  munmap(pages + bytes / 2, bytes / 2);
  EXPECT_EQ(bounds_of(pages).found, kind::unknown);
  munmap(pages, bytes / 2);

  std::FILE* file = std::tmpfile();
  ASSERT_EQ(ftruncate(fileno(file), bytes), 0);
  for (const std::size_t mapped : {bytes, 2 * bytes}) {
    void* contents = mmap(nullptr, mapped, PROT_READ, MAP_SHARED, fileno(file), 0);
    EXPECT_EQ(bounds_of(contents).found, mapped == bytes ? kind::segment : kind::unknown);
    munmap(contents, mapped);
  }
  std::fclose(file);
}

TEST(Bounds, OfWildPointersAreUnknown) {
  for (const std::int64_t address : {0L, 8L, 1L << 40, 1L << 47, 1L << 60, -1L}) {
    EXPECT_EQ(bounds_of(ferry::runtime::pointer_to(address)).found, kind::unknown);
  }
}

}  // namespace
