#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <ferry/ferry.hpp>
#include <random>
#include <string_view>
#include <vector>

namespace support {

/// `function(i)` for each i, from Ferry and from the serial loop.
template <class Function>
auto both_ways(int count, const Function& function) {
  using result = decltype(function(0));
  std::vector<result> parallel(count);
  std::vector<result> serial(count);
  ferry::parallel_for(0, count, [&](int i) { parallel[i] = function(i); });
  for (int i = 0; i < count; ++i) serial[i] = function(i);
  return std::pair(parallel, serial);
}

template <class Function>
void expect_as_serial(int count, const Function& function) {
  const auto [parallel, serial] = both_ways(count, function);
  for (int i = 0; i < count; ++i) ASSERT_EQ(parallel[i], serial[i]) << "index " << i;
}

/// For <cmath>, which may round differently. `function` returns an array of reals.
template <class Function>
void expect_near_serial(int count, double tolerance, const Function& function) {
  const auto [parallel, serial] = both_ways(count, function);
  for (int i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < serial[i].size(); ++k) {
      const double got = parallel[i][k];
      const double wanted = serial[i][k];
      if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
      EXPECT_NEAR(got, wanted, tolerance * (1 + std::abs(wanted))) << "index " << i << ", value " << k;
    }
  }
}

/// Runs `loop(state, for_each)` on two copies of the state: with Ferry's loop, and with a serial one.
template <class State, class Loop>
void expect_same_state(const State& start, const Loop& loop) {
  State parallel = start;
  State serial = start;
  loop(parallel, [](auto begin, auto end, const auto& body) { ferry::parallel_for(begin, end, body); });
  loop(serial, [](auto begin, auto end, const auto& body) {
    for (std::int64_t i = begin; i < static_cast<std::int64_t>(end); ++i) body(i);
  });
  EXPECT_EQ(parallel, serial);
}

template <class T>
std::vector<T> random_values(std::size_t count, T low, T high, unsigned seed = 1) {
  std::mt19937_64 engine(seed);
  std::vector<T> values(count);
  for (T& value : values) {
    if constexpr (std::is_floating_point_v<T>) {
      value = std::uniform_real_distribution<T>(low, high)(engine);
    } else {
      value = std::uniform_int_distribution<T>(low, high)(engine);
    }
  }
  return values;
}

inline bool on_host() { return ferry::device().id() == "host"; }

inline bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// Whether the device under test keeps its own copy of data.
inline bool copies() {
  const char* zero_copy = std::getenv("FERRY_ZERO_COPY");
  return !on_host() && (ferry::device().is_gpu() || (zero_copy != nullptr && zero_copy == std::string_view("0")));
}

/// Whether host data may stay on a device.
inline bool is_lazy() {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  return false;
#else
  const char* lazy = std::getenv("FERRY_LAZY");
  return lazy == nullptr || lazy != std::string_view("0");
#endif
}

inline ferry::statistics stats_of(const auto& work) {
  const ferry::statistics before = ferry::stats();
  work();
  return ferry::stats() - before;
}

/// A device that shares the host's memory must move nothing.
inline void expect_moves(std::uint64_t up, std::uint64_t down, const auto& work) {
  const ferry::statistics moved = stats_of(work);
  EXPECT_EQ(moved.bytes_to_device, copies() ? up : 0);
  EXPECT_EQ(moved.bytes_to_host, copies() ? down : 0);
}

class guard_scope {
 public:
  explicit guard_scope(const ferry::guard_settings& wanted) { ferry::set_guards(wanted); }
  guard_scope(const guard_scope&) = delete;
  guard_scope& operator=(const guard_scope&) = delete;
  ~guard_scope() { ferry::set_guards(outer_); }

 private:
  ferry::guard_settings outer_ = ferry::guards();
};

template <class Error>
auto throws(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace support
