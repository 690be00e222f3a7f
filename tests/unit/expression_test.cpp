#include "module/expression.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <random>

#include "runtime/call/footprint_solver.hpp"

namespace {

using namespace ferry::module;

/// What the machine computes in the bits of a type. Nothing where that is undefined.
template <class Word>
std::optional<Word> plainly(operation op, Word a, Word b) {
  const auto x = static_cast<std::make_unsigned_t<Word>>(a);
  const auto y = static_cast<std::make_unsigned_t<Word>>(b);
  const auto wrap = [](int value) { return std::optional(static_cast<Word>(value)); };
  switch (op) {
    case operation::add: return wrap(a + b);
    case operation::multiply: return wrap(a * b);
    case operation::unsigned_divide: return b == 0 ? std::nullopt : wrap(x / y);
    case operation::signed_divide: return b == 0 ? std::nullopt : wrap(a / b);
    case operation::unsigned_remainder: return b == 0 ? std::nullopt : wrap(x % y);
    case operation::signed_remainder: return b == 0 ? std::nullopt : wrap(a % b);
    case operation::signed_shift_right: return y > 7 ? std::nullopt : wrap(a >> y);
    case operation::power_of_two: return x > 7 ? std::nullopt : wrap(1 << x);
    case operation::bit_and: return wrap(a & b);
    case operation::bit_or: return wrap(a | b);
    case operation::bit_xor: return wrap(a ^ b);
    case operation::signed_min: return std::min(a, b);
    case operation::signed_max: return std::max(a, b);
    case operation::unsigned_min: return wrap(std::min(x, y));
    default: return wrap(std::max(x, y));
  }
}

TEST(Expression, AFootprintHoldsEveryOffsetOfRandomExpressions) {
  std::mt19937 random(7);
  const auto draw = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  for (int round = 0; round < 20000; ++round) {
    ferry::module::access access{.size = 1, .condition_is_complete = true};
    expression& nodes = access.nodes;
    nodes = {{operation::index, 8}, {operation::constant, 8, draw(-128, 127)}, {operation::constant, 8, draw(0, 7)}};
    for (int k = 3; k < 7; ++k) {
      const auto op =
          static_cast<operation>(draw(static_cast<int>(operation::add), static_cast<int>(operation::unsigned_max)));
      nodes.push_back({op, 8, 0, {draw(0, k - 1), draw(0, k - 1), none}});
    }
    const bool is_unsigned = draw(0, 1) == 0;
    nodes.push_back({is_unsigned ? operation::zero_extend : operation::resize, 64, 0, {6, none, none}});
    nodes.push_back({is_unsigned ? operation::unsigned_less : operation::signed_less, 1, 0, {3, 4, none}});
    access.offset = 7;
    const bool is_negated = draw(0, 1) == 0;
    nodes.push_back({operation::constant, 1, -1});
    nodes.push_back({operation::bit_xor, 1, 0, {8, 9, none}});
    access.condition = is_negated ? 10 : 8;

    const int first = draw(-128, 127);
    const int last = std::min(127, first + draw(0, 40));
    const auto [bytes, touches_first, touches_last] =
        ferry::runtime::footprint_solver({{{first, last}}}, {}).footprint_of(access);
    ferry::runtime::range_set touched;
    bool is_defined = true;
    for (int index = first; index <= last && is_defined; ++index) {
      std::vector values{static_cast<std::int8_t>(index), static_cast<std::int8_t>(nodes[1].value),
                         static_cast<std::int8_t>(nodes[2].value)};
      for (int k = 3; k < 7; ++k) {
        const auto value = plainly(nodes[k].op, values[nodes[k].operands[0]], values[nodes[k].operands[1]]);
        is_defined &= value.has_value();
        values.push_back(value.value_or(0));
      }
      const auto read = [&](int k) { return is_unsigned ? values[k] & 0xff : +values[k]; };
      if ((read(3) < read(4)) != is_negated) touched.add({read(6), read(6) + 1});
    }
    if (!is_defined) continue;
    if (touches_first) ASSERT_EQ(bytes.begin, touched.hull().begin) << round;
    if (touches_last) ASSERT_EQ(bytes.end, touched.hull().end) << round;
    touched.remove(bytes);
    ASSERT_TRUE(touched.empty()) << round;
  }
}

/// A random nest of two indices and two inner loops, as nodes and as plain code.
class random_nest {
 public:
  using point = std::array<int, 4>;
  struct part {
    int node;
    std::function<std::int16_t(const point&)> at;
  };

  explicit random_nest(unsigned seed) : random_(seed) {
    for (int k = 0; k < 2; ++k) {
      const int first = draw(-2, 3);
      indices[k] = {first, first + draw(0, 6)};
      variables_.push_back({add({operation::index, 16, k}), [k](const point& p) { return p[k]; }});
    }
    std::vector<int> tests;
    for (int k = 2; k < 4; ++k) {
      const part count = draw(0, 1) == 0 ? constant(draw(1, 4)) : term(1);
      counts_.push_back(count);
      tests.push_back(add({operation::signed_less, 1, 0, {constant(0).node, count.node, none}}));
      const int last = apply(operation::add, count, constant(-1)).node;
      variables_.push_back(
          {add({operation::counter, 16, k, {last, none, none}}), [k](const point& p) { return p[k]; }});
    }
    offset_ = term(draw(0, 2));
    store.offset = add({operation::resize, 64, 0, {offset_.node, none, none}});
    store.condition = add({operation::bit_and, 1, 0, {tests[0], tests[1], none}});
    store.size = draw(1, 3);
  }

  ferry::runtime::range_set touched() const {
    ferry::runtime::range_set bytes;
    point p{};
    for (p[0] = static_cast<int>(indices[0].low); p[0] <= indices[0].high; ++p[0]) {
      for (p[1] = static_cast<int>(indices[1].low); p[1] <= indices[1].high; ++p[1]) {
        for (p[2] = 0; p[2] < counts_[0].at(p); ++p[2]) {
          for (p[3] = 0; p[3] < counts_[1].at(p); ++p[3]) bytes.add({offset_.at(p), offset_.at(p) + store.size});
        }
      }
    }
    return bytes;
  }

  ferry::module::access store{.writes = true, .condition_is_complete = true, .trips_are_exact = true};
  box indices;

 private:
  int draw(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }
  int add(const node& made) {
    store.nodes.push_back(made);
    return static_cast<int>(store.nodes.size()) - 1;
  }
  part constant(int value) {
    return {add({operation::constant, 16, value}), [value](const point& /*p*/) { return value; }};
  }
  part apply(operation op, const part& a, const part& b) {
    return {add({op, 16, 0, {a.node, b.node, none}}),
            [=](const point& p) { return plainly(op, a.at(p), b.at(p)).value_or(0); }};
  }
  part term(int depth) {
    if (depth == 0) {
      part sum = constant(draw(-3, 6));
      for (const part& each : variables_) {
        if (draw(0, 2) > 0) sum = apply(operation::add, sum, apply(operation::multiply, constant(draw(-2, 3)), each));
      }
      return sum;
    }
    constexpr std::array operations{
        operation::signed_min,         operation::signed_max,        operation::unsigned_min,
        operation::multiply,           operation::unsigned_max,      operation::add,
        operation::signed_divide,      operation::signed_remainder,  operation::unsigned_divide,
        operation::unsigned_remainder, operation::signed_shift_right};
    // The counts of trips stay small.
    const std::size_t chosen = draw(0, variables_.size() < 4 ? 1 : operations.size() - 1);
    const part left = term(depth - 1);
    if (chosen < 6) return apply(operations[chosen], left, term(depth - 1));
    const int sign = operations[chosen] == operation::signed_shift_right || draw(0, 3) > 0 ? 1 : -1;
    return apply(operations[chosen], left, constant(sign * draw(2, 5)));
  }

  std::mt19937 random_;
  std::vector<part> variables_;
  std::vector<part> counts_;
  part offset_;
};

TEST(Expression, FootprintsOfRandomNestsAgreeWithRunningThem) {
  int exact = 0;
  int overwriting = 0;
  constexpr int rounds = 1500;
  for (unsigned seed = 0; seed < rounds; ++seed) {
    const random_nest nest(seed);
    ferry::runtime::footprint_solver solver(nest.indices, {});
    const auto found = solver.footprint_of(nest.store);
    const ferry::runtime::range_set overwritten = solver.overwritten({.accesses = {nest.store}});
    ferry::runtime::range_set touched = nest.touched();
    ASSERT_TRUE(overwritten.without(touched).empty()) << seed;
    if (found.touches_first) ASSERT_EQ(found.bytes.begin, touched.hull().begin) << seed;
    if (found.touches_last) ASSERT_EQ(found.bytes.end, touched.hull().end) << seed;
    touched.remove(found.bytes);
    ASSERT_TRUE(touched.empty()) << seed;
    exact += found.is_exact() ? 1 : 0;
    overwriting += overwritten.empty() ? 0 : 1;
  }
  EXPECT_GT(exact, rounds / 3);
  EXPECT_GT(overwriting, rounds / 20);
}

}  // namespace
