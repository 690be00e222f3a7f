#include "module/expression.hpp"

#include <gtest/gtest.h>

#include <optional>
#include <random>

#include "runtime/call/footprint_solver.hpp"

namespace {

using namespace ferry::module;

/// What the machine computes in 8 bits. Nothing where that is undefined.
std::optional<std::int8_t> plainly(operation op, std::int8_t a, std::int8_t b) {
  const auto x = static_cast<std::uint8_t>(a);
  const auto y = static_cast<std::uint8_t>(b);
  const auto wrap = [](int value) { return std::optional(static_cast<std::int8_t>(value)); };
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
    ferry::module::access access{.size = 1, .guard_is_complete = true};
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
    access.guard = is_negated ? 10 : 8;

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

}  // namespace
