#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <valarray>
#include <variant>

#include "support/support.hpp"

namespace {

using support::expect_as_serial;
using support::expect_same_state;
using testing::ElementsAre;

TEST(Captures, TheHeadlineLoop) {
  expect_same_state(support::random_values<float>(256, -9, 9),
                    [](auto& tab, auto for_each) { for_each(0, 255, [&tab](int i) { tab[i] *= 0.7; }); });
}

TEST(Captures, BoolsAndScalarsByValue) {
  bool negate = true;
  int k = 7;
  bool off = false;
  const bool mask[] = {true, false, true};
  std::vector<int> out(3);
  ferry::parallel_for(0, 3, [=, &out](int i) { out[i] = mask[i] && negate && !off ? -k : k; });
  EXPECT_THAT(out, ElementsAre(-7, 7, -7));
}

TEST(Captures, StructsKeepTheHostsPadding) {
  struct padded {
    char t;
    double w;
    bool on;
    short k;
  };
  const std::vector<padded> in{{65, 0.0, false, 0}, {66, 0.5, true, -100}, {67, 1.0, false, -200}};
  std::vector<double> out(3);
  ferry::parallel_for(0, 3, [&](int i) { out[i] = in[i].t + in[i].w + (in[i].on ? 1 : 0) + in[i].k; });
  EXPECT_THAT(out, ElementsAre(65, -32.5, -132));
}

TEST(Captures, PackedStructsBitFieldsAndUnions) {
  struct [[gnu::packed]] record {
    char tag;
    double value;
    unsigned low : 3;
    int middle : 20;
    bool operator==(const record&) const = default;
  };
  expect_same_state(std::vector<record>(9, {'a', 1.5, 5, -77}), [](auto& records, auto for_each) {
    for_each(0, 9, [&](int i) {
      union {
        float real;
        unsigned bits;
      } pun{.real = static_cast<float>(i)};
      records[i].value *= i;
      records[i].low += pun.bits >> 23;
      records[i].middle *= i;
    });
  });
}

// Oclgrind and GPUs reject a misaligned access.
TEST(Captures, PointersAndReferencesToPackedMembers) {
#if __has_feature(undefined_behavior_sanitizer)
  GTEST_SKIP() << "C++ leaves these undefined";
#endif
#pragma pack(push, 1)
  struct record {
    char tag;
    int low, high;
    std::array<double, 2> pair;
    bool operator==(const record&) const = default;
  };
#pragma pack(pop)
  expect_same_state(std::vector<record>(9, {'a', 4, -77, {0.5, 3}}), [](auto& records, auto for_each) {
    for_each(0, 9, [&](int i) {
      record& own = records[i];
      own.pair[i % 2] += std::max(own.low, i);
      std::swap(own.low, own.high);
      record copy = own;
      std::array<int*, 3> kept{};
      for (int k = 0; k <= i; ++k) kept[k % 3] = k % 2 == 0 ? &copy.low : &copy.high;
      *kept[i % 3] += i;
      own = copy;
    });
  });
}

class amplifier {
 public:
  void run() {
    ferry::parallel_for(0, data.size(), [&](std::size_t i) { data[i] *= gain_; });
  }
  std::vector<int> copied() const {
    std::vector<int> out(4);
    ferry::parallel_for(0, 4, [*this, &out](int i) { out[i] = data[i] + gain_; });
    return out;
  }
  std::string name = "beside the data";
  std::vector<int> data{1, 2, 3, 4};

 private:
  int gain_ = 3;
};

TEST(Captures, This) {
  amplifier object;
  object.run();
  EXPECT_THAT(object.data, ElementsAre(3, 6, 9, 12));
  EXPECT_THAT(object.copied(), ElementsAre(6, 9, 12, 15));
}

template <class Derived>
struct stepper {
  void step() {
    ferry::parallel_for(0, 3, [this](int i) { static_cast<Derived*>(this)->update(i, rate); });
  }
  int rate = 2;
};
struct first_base {
  virtual ~first_base() = default;
  double offset = 0.5;
};
struct solver : first_base, stepper<solver> {
  void update(int i, int by) { state[i] = state[i] * by + offset; }
  std::vector<double> state{1, 2, 3};
};

TEST(Captures, ABaseClassThatReachesItsDerivedClass) {
  solver object;
  object.step();
  EXPECT_THAT(object.state, ElementsAre(2.5, 4.5, 6.5));
}

int global_scale = 3;
std::vector<int> global_vector{1, 2, 3, 4};
std::array<std::array<int, 3>, 4> global_grid;
constexpr std::array<short, 5> small_table{2, -3, 5, -7, 11};
constexpr auto large_table = [] {
  std::array<int, 5000> squares{};
  for (int k = 0; k < 5000; ++k) squares[k] = k * k;
  return squares;
}();
struct with_statics {
  static inline float factor = 1.5F;
};

TEST(Captures, GlobalsAndStatics) {
  static std::vector<int> local_static{9, 8, 7, 6};
  for (const int scale : {3, 4}) {
    global_scale = scale;
    expect_as_serial(4, [](int i) {
      return global_scale * global_vector[i] + small_table[i] + large_table[i * 1500] + local_static[i] +
             static_cast<int>(with_statics::factor * 2) + "text"[i];
    });
  }
  ferry::parallel_for(0, 4, [](int i) { global_grid[i][1] = global_vector[i]; });
  EXPECT_THAT(global_grid[3], ElementsAre(0, 4, 0));
}

TEST(Captures, OtherContiguousContainers) {
  const std::string text = "short";
  const std::string long_text(40, 'z');
  const std::string_view view = long_text;
  const std::valarray<int> values{1, 2, 3, 4, 5};
  const std::span<const int, 5> fixed(&values[0], 5);
  const std::initializer_list<int> listed{4, 3, 2, 1, 0};
  expect_as_serial(5, [&](int i) {
    const int k = listed.begin()[i];
    return text[k] + view[k] + values[k] * fixed[k] + static_cast<int>(text.size() + std::strlen(text.c_str()));
  });
}

TEST(Captures, SmartPointersWrappersAndTuples) {
  struct model {
    int bias = 4;
    std::vector<int> weights{5, 6, 7};
    std::array<int, 3> order{2, 0, 1};
  };
  const auto unique = std::make_unique<model>();
  const auto shared = std::make_shared<model>();
  const std::unique_ptr<int[]> raw(new int[3]{7, 8, 9});
  const auto wrapped = std::cref(unique->weights);
  const std::tuple<int, std::vector<int>> tuple{2, {1, 2, 0}};
  expect_as_serial(3, [&](int i) {
    const auto& [factor, keys] = tuple;
    return unique->weights[unique->order[keys[i]]] * factor + shared->bias + raw[i] + wrapped.get()[keys[i]];
  });
}

TEST(Captures, NullPointersAndEmptyOptionalsAreNotFollowed) {
  const std::vector<int> present{1, 2, 3};
  for (const bool has : {false, true}) {
    const std::vector<int>* pointer = has ? &present : nullptr;
    const int* raw = has ? present.data() : nullptr;
    std::optional<std::vector<int>> optional = present;
    if (!has) optional.reset();
    expect_as_serial(3, [&](int i) {
      return (pointer != nullptr ? (*pointer)[i] : -1) + (raw != nullptr ? raw[i] : -10) +
             (optional ? (*optional)[i] : -100);
    });
  }
}

TEST(Captures, AChoiceOfAnInputOrTheOutputSeesTheIterationsStore) {
  const std::vector<int> in = support::random_values<int>(300, 0, 99);
  expect_same_state(in, [&](std::vector<int>& out, auto for_each) {
    for_each(0, 300, [&](int i) {
      const int before = (in[i] % 3 == 0 ? in : out)[i];
      if (before % 2 == 0) out[i] = before + 1000;
      out[i] += (in[i] % 5 == 0 ? in : out)[i];
    });
  });
}

TEST(Captures, ContainersChosenAtRunTime) {
  using buffers = std::array<std::vector<int>, 2>;
  expect_same_state(buffers{{{1, 2, 3, 4}, {0, 0, 0, 0}}}, [](auto& grid, auto for_each) {
    for (int step = 0; step < 3; ++step) {
      const int now = step % 2;
      for_each(0, 4, [&](int i) { grid[1 - now][i] = grid[now][i] + grid[now][(i + 1) % grid[now].size()]; });
    }
    for_each(0, 4, [&](int i) {
      std::vector<int>& chosen = i % 2 == 0 ? grid[0] : grid[1];
      chosen[i] += 100;
      for (std::vector<int>& each : grid) each[i] *= 2;
    });
  });
}

TEST(Captures, NestedLambdasAndFunctors) {
  struct lookup {
    std::span<const int> table;
    std::array<int, 4> shifts;
    int operator()(int i) const { return table[i] + shifts[table[i] % 4]; }
  };
  const std::vector<int> table{3, 1, 4, 1, 5};
  const lookup functor{table, {10, 20, 30, 40}};
  const auto inner = [&](int i) { return table[i] * 2; };
  const auto by_value = [](lookup copy, int i) { return copy(i); };
  expect_as_serial(5, [=](int i) { return [&] { return inner(i) + by_value(functor, i); }(); });
}

TEST(Captures, ACopyOfAStructChosenAtRunTime) {
  struct channel {
    std::span<const int> samples;
    std::array<int, 4> weights;
  };
  const std::vector<int> left{1, 2, 3, 4};
  const std::vector<int> right{5, 6, 7, 8};
  const std::array<channel, 2> channels{{{left, {1, 2, 3, 4}}, {right, {5, 6, 7, 8}}}};
  expect_as_serial(4, [&](int i) {
    channel copy = channels[i % 2];
    copy.weights[i] += 10;
    return copy.samples[i] * copy.weights[3 - i / 2];
  });
}

struct walker {
  int walk(int start) {
    int total = 0;
    for (stack[depth++] = start; depth > 0;) {
      const int at = stack[--depth];
      total += weights->data[at % 4] + stack[at];
      for (int k = at % 2; k < 2 && next[at] > at; ++k) stack[depth++] = next[at];
    }
    return total;
  }

  const std::vector<int>& next;
  const amplifier* weights;
  std::array<int, 16> stack{};
  int depth = 0;
};

TEST(Captures, LocalObjectsThatHoldArraysAndReferences) {
  const std::vector<int> next{1, 2, 3, 4, 5, 6, 7, 0};
  const amplifier weights;
  expect_as_serial(8, [&](int i) {
    walker first{next, &weights};
    const int total = first.walk(i);
    walker second = first;
    const std::array<const std::vector<int>*, 2> either{&next, &weights.data};
    return std::tuple(total, second.walk(7 - i), first.stack, (*either[i % 2])[i / 2]);
  });
}

TEST(Captures, ConstantTablesThatHoldStrings) {
  struct element {
    std::string_view name;
    float mass;
  };
  static constexpr std::array<element, 3> elements{{{"hydrogen", 1}, {"helium", 4}, {"tin", 118.7F}}};
  expect_as_serial(3, [](int i) { return std::tuple(elements[i].mass, elements[i].name.back()); });
}

TEST(Captures, PointersCompareAsOnTheHost) {
  const std::vector<int> a{1, 2, 3, 4};
  const std::vector<int> b{1, 2, 3, 4};
  const std::span<const int> tail = std::span(a).subspan(2);
  const auto first = a.begin();
  const auto last = a.end();
  expect_as_serial(4, [&](int i) {
    return std::array<std::int64_t, 5>{&a[i] == tail.data(), a.data() == b.data(), tail.data() - &a[i],
                                       std::accumulate(first, last, i), std::bit_cast<std::int64_t>(&b[i])};
  });
}

int doubled(int value) { return 2 * value; }
int halved(int value) { return value / 2; }

TEST(Captures, PointersToConstantsAndFunctionsCompareAsOnTheHost) {
  static constexpr std::array<int, 3> weights{5, 6, 7};
  static constexpr int other = 9;
  const int* chosen = &weights[1];
  int (*function)(int) = halved;
  expect_as_serial(3, [&](int i) {
    const std::array<const int*, 3> all{&other, &weights[i], &weights[2 - i]};
    return std::array<std::int64_t, 6>{chosen == &weights[i],   chosen == &other,
                                       chosen - weights.data(), *all[i],
                                       function == halved,      function == (i == 0 ? doubled : halved)};
  });
}

TEST(Captures, MoreValuesThanFitInParameters) {
  std::array<double, 150> many{};
  std::iota(many.begin(), many.end(), 1.0);
  expect_as_serial(3, [&](int i) { return std::apply([&](auto... each) { return ((each * i) + ...); }, many); });
}

TEST(Captures, AVariantOfPlainValues) {
  const std::vector<std::variant<int, float>> items{1, 2.5F, 7};
  expect_as_serial(3, [&](int i) { return std::visit([](auto value) { return value * 2.0; }, items[i]); });
}

}  // namespace
