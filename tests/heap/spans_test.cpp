#include <gtest/gtest.h>
#include <malloc.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <locale>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "heap/mock_runtime.hpp"
#include "support/os/allocations.hpp"

namespace {

using ferry::heap::large_allocation;

large_allocation* span_of(const void* pointer) { return mock::heap().find(pointer).span; }

/// Runs a test in a new process, whose spans hold nothing of other tests.
void expect_alone(void (*test)()) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((std::thread(test).join(), _exit(testing::Test::HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), "");
}

std::vector<char*> allocate_rows(std::size_t count, std::size_t bytes, std::size_t spread = 1) {
  std::vector<char*> rows(count);
  for (std::size_t k = 0; k < count; ++k) rows[k] = static_cast<char*>(std::malloc(bytes + k * 7919 % spread));
  return rows;
}

void free_rows(const std::vector<char*>& rows) {
  for (char* each : rows) std::free(each);
}

bool gets_a_span() {
  const std::unique_ptr<char[]> small(new char[40]), medium(new char[4000]);
  EXPECT_NE(mock::heap().find(small.get()).end, 0U);
  EXPECT_EQ(span_of(small.get()) != nullptr, span_of(medium.get()) != nullptr);
  return span_of(small.get()) != nullptr;
}

TEST(Spans, HoldOnlyWhatTheProgramAllocates) {
  EXPECT_TRUE(gets_a_span());
  std::thread([] { EXPECT_TRUE(gets_a_span()); }).join();
  for (const std::size_t bytes : {40, 4000}) {
    std::free(std::malloc(bytes));
    void* drivers = nullptr;
    driver_allocate(&drivers, bytes);
    EXPECT_EQ(mock::heap().find(drivers).begin, reinterpret_cast<std::uintptr_t>(drivers));
    EXPECT_EQ(mock::heap().find_span(drivers), nullptr);
    std::free(drivers);
  }

  // Libraries also run the executable's code, where both have the same template.
  driver_start_thread([] { EXPECT_FALSE(gets_a_span()); });
  const ferry::runtime::library_scope scope;
  EXPECT_FALSE(gets_a_span());
  std::thread([] { EXPECT_FALSE(gets_a_span()); }).join();
}

TEST(SpansDeathTest, AreFewAndFilledInOrder) {
  expect_alone([] {
    for (const auto [count, bytes, spread] : {std::array{300'000, 56, 1}, {5000, 600, 9000}}) {
      const std::vector<char*> rows = allocate_rows(count, bytes, spread);
      std::set<large_allocation*> spans;
      int steps_back = 0;
      for (int k = 0; k < count; ++k) {
        spans.insert(span_of(rows[k]));
        steps_back += k > 0 && span_of(rows[k]) == span_of(rows[k - 1]) && rows[k] < rows[k - 1] ? 1 : 0;
      }
      EXPECT_LE(spans.size(), 10U);
      EXPECT_LE(steps_back, 10);  // to the room that was left at a span's end
      for (const large_allocation* each : spans) EXPECT_EQ((each->begin | each->end) % getpagesize(), 0U);
      free_rows(rows);
    }
  });
}

TEST(SpansDeathTest, MayBeClosedWhileTheyAreUsed) {
  expect_alone([] {
    for (const std::size_t bytes : {328, 3000}) {
      std::vector<char*> rows = allocate_rows(3000, bytes);
      std::set<large_allocation*> spans;
      for (std::size_t k = 0; k < rows.size(); ++k) {
        std::memset(rows[k], static_cast<int>(k), bytes);
        spans.insert(span_of(rows[k]));
      }
      for (std::size_t k = 0; k < rows.size(); k += 2) {
        mock::close(rows[k]);
        EXPECT_EQ(mock::heap().find(rows[k] + bytes).begin, reinterpret_cast<std::uintptr_t>(rows[k]));
        std::free(rows[k]);
        mock::close(rows[k + 1]);
        rows[k] = static_cast<char*>(std::calloc(bytes, 1));
        ASSERT_EQ(std::count(rows[k], rows[k] + bytes, 0), bytes);
        ASSERT_EQ(std::count(rows[k + 1], rows[k + 1] + bytes, static_cast<char>(k + 1)), bytes);
      }
      const int forgets = mock::seen.forgets;
      free_rows(rows);
      malloc_trim(0);
      EXPECT_GE(mock::seen.forgets - forgets, std::ssize(spans) - 1);  // The set of spans may lie in one.
    }
  });
}

TEST(SpansDeathTest, AnEscapeEndsWithTheLastBlockAndSparesOtherSizes) {
  expect_alone([] {
    const std::vector<char*> others = allocate_rows(1, 360), rows = allocate_rows(100, 344);
    ferry_note_escape(rows[7]);
    EXPECT_TRUE(span_of(rows[99])->has_escaped);
    EXPECT_FALSE(span_of(others[0])->has_escaped);
    free_rows(rows);
    malloc_trim(0);
    EXPECT_FALSE(span_of(allocate_rows(1, 344)[0])->has_escaped);
  });
}

TEST(SpansDeathTest, GiveBackMemoryAndForgiveDanglingPointers) {
  expect_alone([] {
    for (const std::size_t bytes : {440, 20'000}) {
      const std::vector<char*> rows = allocate_rows((std::size_t{6} << 20) / bytes, bytes);
      for (char* each : rows) std::memset(each, 1, bytes);
      for (std::size_t k = 0; k + 1 < rows.size(); ++k) std::free(rows[k]);
      std::free(std::malloc(std::size_t{6} << 20));  // which the idle memory makes room for

      unsigned char is_resident = 1;
      char* const beside_the_last = rows.back() - (256 << 10);
      ASSERT_EQ(
          mincore(beside_the_last - reinterpret_cast<std::uintptr_t>(beside_the_last) % getpagesize(), 1, &is_resident),
          0);
      EXPECT_EQ(is_resident & 1, 0);
      EXPECT_EQ(std::count(rows.back(), rows.back() + bytes, 1), bytes);
      for (const char* each : rows) {
        const ferry::heap::allocation found = mock::heap().find(each);
        ASSERT_TRUE(found.end == 0 || !mock::is_closed(ferry::runtime::pointer_to(found.end - 1)));
      }
      std::free(rows.back());
    }
  });
}

TEST(SpansDeathTest, WhatWasFoundCanBeKeptMapped) {
  expect_alone([] {
    const std::vector<char*> rows = allocate_rows(40, 50'000), large = allocate_rows(2, std::size_t{40} << 20);
    mock::close(rows.back());
    const int forgets = mock::seen.forgets;
    {
      const ferry::runtime::allocations_kept_mapped kept;
      std::thread([&] {
        free_rows(rows);
        std::free(large[0]);
        std::free(std::realloc(large[1], std::size_t{90} << 20));
        malloc_trim(0);
      }).join();
      EXPECT_EQ(mock::seen.forgets, forgets);
      EXPECT_EQ(mock::heap().find(rows.back()).end + mock::heap().find(large[0]).end, 0U);
      EXPECT_TRUE(std::ranges::none_of(large, mock::is_closed));
    }
    EXPECT_EQ(mock::seen.forgets, forgets + 1);
    EXPECT_TRUE(std::ranges::all_of(large, mock::is_closed));
  });
}

TEST(Spans, LargeBlocksSayWhoseTheyAre) {
  void* block = nullptr;
  driver_allocate(&block, 100'000);
  EXPECT_FALSE(mock::heap().find(block).large->is_programs);
  std::free(block);
  block = nullptr;
  for (const std::size_t bytes : {100'000, 900'000, 100, 100'000}) {
    block = std::realloc(block, bytes);  // NOLINT(*-realloc-usage)
    EXPECT_TRUE(bytes == 100 || mock::heap().find(block).large->is_programs);
  }
  std::free(block);
}

TEST(Spans, RowsGrowAndShrinkWhereTheyLie) {
  char* row = static_cast<char*>(std::memset(std::malloc(60'000), 'x', 1000));
  for (const std::size_t bytes : {1000, 30'000}) {
    ASSERT_EQ(std::realloc(row, bytes), row);  // NOLINT(*-realloc-usage)
    EXPECT_EQ(mock::heap().find(row + bytes).end, reinterpret_cast<std::uintptr_t>(row) + malloc_usable_size(row));
  }
  EXPECT_EQ(std::count(row, row + 1000, 'x'), 1000);
  std::free(row);
}

TEST(SpansDeathTest, SystemCallsHoldThem) {
  expect_alone([] {
    std::vector<iovec> pieces(500);
    for (std::size_t k = 0; k < pieces.size(); ++k) pieces[k] = {std::calloc(1, k % 2 == 0 ? 270 : 290), 100};
    for (const iovec& each : pieces) mock::close(each.iov_base);
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    EXPECT_EQ(writev(ends[1], pieces.data(), 500), 50'000);
    EXPECT_EQ(readv(ends[0], pieces.data(), 500), 50'000);
    mock::close(pieces[0].iov_base);
    EXPECT_EQ(sched_getaffinity(0, 256, static_cast<cpu_set_t*>(pieces[0].iov_base)), 0);
    for (const iovec& each : pieces) {
      ASSERT_FALSE(span_of(each.iov_base)->has_escaped);
      ASSERT_EQ(span_of(each.iov_base)->holds + mock::seen.open_holds, 0);
    }
  });
}

TEST(SpansDeathTest, ACallThatBeganBeforeTheRuntimeHoldsThemToo) {
  expect_alone([] {
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    const auto buffer = std::make_unique<char[]>(100);
    const large_allocation& span = *ferry_heap_1()->find(buffer.get()).span;
    std::thread reader([&] { EXPECT_EQ(read(ends[0], buffer.get(), 100), 1); });
    alarm(60);
    while (span.holds == 0) std::this_thread::yield();
    EXPECT_EQ(write(ends[1], "x", 1), 1);
    reader.join();
    EXPECT_EQ(span.holds, 0);
  });
}

/// Each use gets a size of its own.
template <class Base, std::size_t Bytes>
struct padded : Base {
  char padding[Bytes - sizeof(Base)];
};

TEST(SpansDeathTest, WhatOthersReadAtAnyTimeEscapes) {
  expect_alone([] {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    auto* condition = new padded<std::condition_variable, 264>;
    mock::close(condition);
    condition->wait_for(lock, std::chrono::microseconds(1));
    EXPECT_TRUE(span_of(condition)->has_escaped);

    auto* once = new padded<std::once_flag, 280>;
    std::call_once(*once, [] {});
    EXPECT_TRUE(span_of(once)->has_escaped);

    auto* facet = new padded<std::numpunct<char>, 296>;
    EXPECT_EQ(std::locale::global(std::locale(std::locale::classic(), facet)), std::locale::classic());
    EXPECT_TRUE(span_of(facet)->has_escaped);

    char* variable = std::strcpy(new char[312], "FERRY_TEST_STATUS=7");
    putenv(variable);
    EXPECT_TRUE(span_of(variable)->has_escaped);

    char* command = std::strcpy(new char[328], "exit $FERRY_TEST_STATUS");
    char shell[] = "sh", flag[] = "-c";
    char* const arguments[] = {shell, flag, command, nullptr};
    mock::close(command);
    pid_t child = 0;
    int status = 0;
    ASSERT_EQ(posix_spawnp(&child, shell, nullptr, nullptr, arguments, environ), 0);
    waitpid(child, &status, 0);
    EXPECT_EQ(WEXITSTATUS(status), 7);
  });
}

}  // namespace
