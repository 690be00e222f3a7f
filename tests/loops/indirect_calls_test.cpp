#include <dlfcn.h>

#include <functional>
#include <memory>
#include <stdexcept>

#include "support/support.hpp"

namespace {

using support::expect_as_serial;
using support::throws;

struct animal {
  virtual ~animal() = default;
  virtual long weight(int day) const = 0;
  virtual void feed(int /*amount*/) {}
};

struct fish : animal {
  long weight(int day) const override { return day % 3; }
};

struct cow : animal {
  explicit cow(std::size_t days) : meals(days, 7) {}
  long weight(int day) const override { return eaten + meals[day % meals.size()]; }
  void feed(int amount) override { eaten += amount; }

  std::vector<int> meals;
  long eaten = 0;
};

struct herd : animal {
  long weight(int day) const override {
    long total = 1;
    for (const std::shared_ptr<animal>& each : members) total = total * 3 + each->weight(day);
    return total;
  }

  std::vector<std::shared_ptr<animal>> members;
};

TEST(IndirectCalls, ATreeOfVirtualObjects) {
  auto inner = std::make_shared<herd>();
  inner->members = {std::make_shared<cow>(3), std::make_shared<fish>()};
  herd all;
  all.members = {inner, std::make_shared<cow>(5), inner, std::make_shared<herd>()};
  const animal& top = all;
  expect_as_serial(20, [&](int day) {
    const std::shared_ptr<animal> held = all.members[day % 4];
    return top.weight(day) + held->weight(day);
  });
  EXPECT_EQ(inner.use_count(), 3);
}

TEST(IndirectCalls, AVirtualFunctionWritesItsObject) {
  std::vector<std::unique_ptr<animal>> farm;
  for (int k = 0; k < 30; ++k) {
    farm.push_back(std::make_unique<cow>(1));
    farm.push_back(std::make_unique<fish>());
  }
  ferry::parallel_for(0, 60, [&](int i) { farm[i]->feed(i); });
  for (int i = 0; i < 60; ++i) EXPECT_EQ(farm[i]->weight(0), i % 2 == 0 ? i + 7 : 0);
}

struct named {
  virtual ~named() = default;
  virtual int code() const { return letter; }
  int letter = 'n';
};

struct left_half : virtual named {
  virtual int width() const { return left + letter; }
  int left = 3;
};

struct right_half : virtual named {
  int code() const override { return right * letter; }
  int right = 5;
};

struct whole : left_half, right_half {
  int width() const override { return left * right + own; }
  int own = 11;
};

TEST(IndirectCalls, MultipleAndVirtualBases) {
  const left_half plain;
  const auto both = std::make_unique<whole>();
  const std::vector<const left_half*> halves{&plain, both.get()};
  expect_as_serial(2, [&](int i) { return halves[i]->width() * 1000 + halves[i]->code() + halves[i]->letter; });
}

int twice_over(int x) { return 2 * x; }
int negated(int x) { return -x; }
int read_from_input(int x) { return x + std::getchar(); }

TEST(IndirectCalls, FunctionPointersAndStdFunction) {
  const std::vector<int (*)(int)> table{twice_over, negated, [](int x) { return x + 9; }};
  const std::vector<int> long_capture{4, 5, 6};
  const std::vector<std::function<int(int)>> functions{
      negated, [step = 3](int x) { return x + step; },
      [long_capture, table](int x) { return long_capture[x % 3] + table[0](x); }};
  expect_as_serial(9, [&](int i) { return table[i % 3](i) * 100 + functions[i / 3](i); });
}

TEST(IndirectCalls, ALocalStdFunctionCallsItself) {
  expect_as_serial(20, [](int i) {
    const std::function<short(short)> count = [&](short k) { return static_cast<short>(k < 2 ? k : count(k - 1) + 1); };
    return count(static_cast<short>(i));
  });
}

struct shelf {
  virtual ~shelf() = default;
  virtual std::array<long, 4> sizes() const { return {1, 2, 3, 4}; }
};

struct long_shelf : shelf {
  std::array<long, 4> sizes() const override { return {5, 6, 7, boards.back()}; }

  std::array<long, 1200> boards{};
};

TEST(IndirectCalls, AVirtualFunctionReturnsAStruct) {
  const shelf plain;
  long_shelf longer;
  longer.boards.back() = 9;
  const std::vector<const shelf*> all{&plain, &longer};
  expect_as_serial(8, [&](int i) { return all[i % 2]->sizes()[i / 2]; });
}

TEST(IndirectCalls, APointerToAMemberFunction) {
  const cow daisy(2);
  for (long (animal::* const member)(int) const : {&animal::weight})
    expect_as_serial(3, [&](int i) { return (daisy.*member)(i); });
}

int squares[8];
void store_square(int i) { squares[i] = i * i; }
int added(int a, int b) { return a + b; }

TEST(IndirectCalls, AFunctionsNameIsABodyOrAnOperation) {
  ferry::parallel_for(0, 8, store_square);
  EXPECT_THAT(squares, testing::ElementsAre(0, 1, 4, 9, 16, 25, 36, 49));
  EXPECT_EQ(ferry::parallel_reduce(0, 100, 0, added, twice_over), 9900);
}

TEST(IndirectCalls, ATargetThatCannotRunIsAnError) {
  if (support::on_host()) GTEST_SKIP() << "the host can call anything";
  std::vector<int> out(1);
  const auto call = [&](int (*target)(int)) { ferry::parallel_for(0, 1, [&](int i) { out[i] = target(i); }); };
  EXPECT_THAT([&] { call(read_from_input); }, throws<ferry::kernel_error>("has no visible body"));
  EXPECT_THAT([&] { call(reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "ffs"))); },
              throws<ferry::kernel_error>("indirect_calls_test.cpp:" + std::to_string(__LINE__ - 3)));
  const std::runtime_error unseen("text");
  const std::exception* volatile hidden = &unseen;
  const std::exception& error = *hidden;
  EXPECT_THAT([&] { ferry::parallel_for(0, 1, [&](int i) { out[i] = error.what() != nullptr; }); },
              throws<ferry::kernel_error>("a class that Ferry has not seen"));
}

}  // namespace
