#include <array>
#include <cassert>
#include <cstring>
#include <span>
#include <utility>

#include "support/support.hpp"

namespace {

using support::expect_as_serial;
using support::expect_same_state;
using support::random_values;

TEST(ControlFlow, LoopsSwitchesAndEarlyReturns) {
  expect_as_serial(60, [](int i) {
    int steps = 0;
    for (std::int64_t n = i + 1; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    for (int a = 0; a < i; ++a) {
      if (a % 3 == 0) continue;
      int b = 0;
      do {
        if (a * b > 300) return -steps;
        if (b == 17) break;
      } while (++b < a);
    }
    switch (i % 7) {
      case 0: steps += 100; [[fallthrough]];
      case 2:
      case 3: steps *= 2; break;
      case 5: return 5;
      default: --steps;
    }
    return steps;
  });
}

TEST(ControlFlow, VariablesThatSwapInALoop) {
  expect_as_serial(20, [](int i) {
    int a = 1;
    int b = 2;
    int c = 3;
    for (int k = 0; k < i; ++k) a = std::exchange(b, std::exchange(c, a));
    return 100 * a + 10 * b + c;
  });
}

TEST(ControlFlow, AJumpIntoALoop) {
  expect_as_serial(20, [](int i) {
    int total = 0;
    int k = 0;
    if (i % 2 == 1) goto middle;
    for (; k < i; ++k) {
      total = total * 3 % 1001 + k;
    middle:
      total += 7;
    }
    return total;
  });
}

TEST(ControlFlow, LocalArraysAndCopies) {
  const auto keys = random_values<int>(100, 0, 69);
  expect_as_serial(30, [&](int i) {
    std::array<short, 70> counts{};
    for (int k = 0; k <= i; ++k) ++counts[keys[k]];
    auto copy = counts;
    std::memmove(&copy[1], copy.data(), sizeof(short) * i);
    std::memmove(copy.data(), &copy[2], sizeof(short) * i);
    std::memset(&copy[40], i, 7);
    double grid[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    grid[i % 3][keys[i] % 3] = -1;
    copy[0] = static_cast<short>(grid[keys[i] % 3][i % 3]);
    return copy;
  });
}

TEST(ControlFlow, ALocalUnionIndexedThroughEitherMember) {
  expect_as_serial(6, [](int i) {
    union {
      struct {
        int pair[2];
        int last;
      } named;
      int all[3];
    } value{{{1, 2}, 3}};
    value.all[i % 3] += 10;
    value.named.pair[i % 2] += 100;
    return std::array{value.named.pair[0], value.named.pair[1], value.named.last};
  });
}

TEST(ControlFlow, APointerToLocalOrCapturedOrConstantMemory) {
  static constexpr std::array<int, 3> constant{7, 8, 9};
  expect_same_state(random_values<int>(36, 0, 99), [](auto& data, auto for_each) {
    for_each(0, 12, [&](int i) {
      std::array<int, 3> local{i, 2 * i, 3 * i};
      int* own = &data[std::size_t{3} * i];
      int* from = own;
      int* to = local.data();
      for (int round = 0; round < i; ++round) {
        for (int k = 0; k < 3; ++k) to[k] += from[(k + 1) % 3];
        std::swap(from, to);
      }
      const std::array<const int*, 4> choices{local.data(), own, constant.data(), own + 3};
      const int choice = own[0] % 4;
      own[1] = choices[choice][choice == 3 ? -1 : i % 3] + std::max(own[2], local[1]);
    });
  });
}

template <class T, int Steps>
T newton(T a, T guess) {
  if constexpr (Steps == 0) {
    return guess;
  } else {
    return newton<T, Steps - 1>(a, guess * (3 - a * guess * guess) / 2);
  }
}
int triple(int x) { return 3 * x; }
int apply(int (*function)(int), int x) { return function(x); }

struct point {
  float x, y, z;
  friend point operator+(point a, point b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  int length() const { return static_cast<int>(x + y + z); }
  bool operator==(const point&) const = default;
};
struct shape {
  virtual ~shape() = default;
  virtual int corners() const = 0;
};
struct square final : shape {
  int corners() const override { return sides; }
  int sides = 4;
};

TEST(ControlFlow, TemplatesHelpersAndDestructors) {
  const square known;
  expect_as_serial(8, [&](int i) {
    int exits = 0;
    struct counter {
      int& count;
      ~counter() { ++count; }
    };
    point sum{};
    for (int k = 0; k < i; ++k) {
      const counter guard{exits};
      sum = sum + point{newton<float, 3>(static_cast<float>(k), 0.3F), 1, 2};
    }
    const auto method = &point::length;
    return sum +
           point{0, static_cast<float>(apply(triple, exits) + known.corners()), static_cast<float>((sum.*method)())};
  });
}

TEST(ControlFlow, OnDeviceHidesHostCode) {
  std::vector<int> where(2);
  ferry::parallel_for(
      0, 2, [&](int i) { where[i] = ferry::on_device() ? 1 : static_cast<int>(std::to_string(10 + i).size()); });
  EXPECT_THAT(where, testing::Each(support::on_host() ? 2 : 1));
  EXPECT_FALSE(ferry::on_device());
}

TEST(ControlFlow, HostOnlyBodiesMayAllocate) {
  std::vector<std::string> names(3);
  const auto body = ferry::host_only([&](int i) { names[i] = std::string(20 + i, 'x'); });
  EXPECT_EQ(support::stats_of([&] { ferry::parallel_for(0, 3, body); }).launches, 0U);
  EXPECT_EQ(names[2], std::string(22, 'x'));
  const auto digit = ferry::host_only([](int i) { return std::to_string(i); });
  EXPECT_EQ(ferry::parallel_reduce(0, 5, std::string(">"), std::plus<>{}, digit), ">01234");
  if (support::on_host()) return;
  EXPECT_THAT([&] { ferry::parallel_for(ferry::device(), 0, 3, body); },
              support::throws<ferry::argument_error>("host_only"));
}

TEST(ControlFlow, AThrowIsAKernelError) {
  std::vector<int> data(50, 1);
  const std::vector<int> input(50, 2);
  const auto run = [&](int bad) {
    ferry::parallel_for(0, 50, [&](int i) {
      if (i == bad) throw std::invalid_argument("a \"bad\" index */");
      data[i] = input[i];
    });
  };
  EXPECT_THAT([&] { run(7); }, support::throws<ferry::kernel_error>("a \"bad\" index */"));
  EXPECT_THAT([&] { run(7); }, support::throws<ferry::kernel_error>("control_flow_test.cpp:"));
  run(-1);
  EXPECT_EQ(data, input);
  EXPECT_THROW(ferry::parallel_for(0, 51, [&](int i) { data.at(i) = 0; }), ferry::kernel_error);
  EXPECT_THROW(ferry::parallel_reduce(0, 51, 0, std::plus<>{}, [&](int i) { return input.at(i); }),
               ferry::kernel_error);
}

TEST(ControlFlow, AFailedAssertOnADeviceIsAKernelError) {
  if (support::on_host()) GTEST_SKIP() << "there it is the C library's";
  const std::vector<int> data{1, -1};
  EXPECT_THAT([&] { ferry::parallel_for(0, 2, [&](int i) { assert(data[i] > 0); }); },
              support::throws<ferry::kernel_error>("data[i] > 0"));
}

}  // namespace
