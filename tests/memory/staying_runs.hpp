#pragma once

// Which random programs a test of staying runs, and what its device lets it expect of their copies.

#include <cstdlib>
#include <functional>
#include <sstream>
#include <string>

#include "support/support.hpp"

namespace staying {

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

inline bool staying_is_off() {
  const char* lazy = std::getenv("FERRY_LAZY");
  return sanitized || (lazy != nullptr && lazy == std::string_view("0"));
}

/// Whether every loop runs on a device with its own memory, and that has room for all.
inline bool moves_are_known() {
  return support::copies() && !ferry::device().is_automatic() && !support::is_set("FERRY_MEMORY_LIMIT");
}

/// Where data does not stay, the work is still done, for the caller to check its results.
void expect_moves_at_most(std::uint64_t up, std::uint64_t down, const auto& work) {
  const ferry::statistics moved = support::stats_of(work);
  if (!moves_are_known() || staying_is_off()) return;
  EXPECT_LE(moved.bytes_to_device, up);
  EXPECT_LE(moved.bytes_to_host, down);
}

/// Calls `run` with each seed and the number of steps, until one fails. STAYING_RUN=FIRST,COUNT,STEPS sets others.
inline void for_each_run(unsigned count, int steps, const std::function<void(unsigned, int)>& run) {
  unsigned first = 1;
  if (const char* wanted = std::getenv("STAYING_RUN")) {
    std::istringstream fields(wanted);
    char comma = 0;
    ASSERT_TRUE(fields >> first >> comma >> count >> comma >> steps) << "write STAYING_RUN=FIRST,COUNT,STEPS";
  }
  for (unsigned seed = first; seed < first + count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("STAYING_RUN=" + std::to_string(seed) + ",1," + std::to_string(steps));
    run(seed, steps);
  }
}

}  // namespace staying
