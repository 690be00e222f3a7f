// The two halves of the dependence test, on random accesses, against a list of all that they touch.

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "runtime/dependences/independence.hpp"
#include "runtime/dependences/witness.hpp"

namespace {

using ferry::module::operation;
namespace module = ferry::module;
namespace runtime = ferry::runtime;

class subscript_writer {
 public:
  explicit subscript_writer(module::access& access) : nodes_(access.nodes) {}

  int add(operation op, int a, int b = module::none, int width = 32) {
    nodes_.push_back({op, width, 0, {a, b, module::none}});
    return static_cast<int>(nodes_.size()) - 1;
  }
  int leaf(operation op, std::int64_t value, int width = 32, int operand = module::none) {
    nodes_.push_back({op, width, value, {operand, module::none, module::none}});
    return static_cast<int>(nodes_.size()) - 1;
  }
  int constant(std::int64_t value) { return leaf(operation::constant, value); }
  int index(int dimension) { return leaf(operation::index, dimension); }
  int with(operation op, int a, std::int64_t b) { return add(op, a, constant(b)); }
  int bytes(int element) {
    return add(operation::multiply, add(operation::resize, element, module::none, 64), leaf(operation::constant, 4, 64),
               64);
  }

 private:
  module::expression& nodes_;
};

module::access certain_access(bool writes) {
  return {.reads = !writes,
          .writes = writes,
          .size = 4,
          .condition_is_complete = true,
          .trips_are_exact = true,
          .is_decisive = true};
}

module::access random_access(std::mt19937& random, bool writes) {
  const auto pick = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  module::access made = certain_access(writes);
  made.value.reads_written_data = true;
  subscript_writer write(made);
  int sum = write.constant(pick(-3, 3));
  int counter = module::none;
  for (int terms = pick(1, 3); terms > 0; --terms) {
    int term = write.index(pick(0, 1));
    switch (pick(0, 9)) {
      case 0: term = write.with(operation::signed_divide, term, pick(2, 4)); break;
      case 1:
        term = write.with(operation::signed_remainder, write.with(operation::add, term, pick(0, 2)), pick(2, 4));
        break;
      case 2: term = write.with(operation::signed_min, term, pick(0, 6)); break;
      case 3: term = write.add(operation::zero_extend, write.add(operation::resize, term, module::none, 2)); break;
      case 4: term = write.with(operation::signed_shift_right, term, 1); break;
      case 5:
        if (counter == module::none)
          counter = write.leaf(operation::counter, 0, 32, write.with(operation::signed_max, term, pick(0, 3)));
        term = counter;
        break;
      default: break;
    }
    sum = write.add(operation::add, sum,
                    write.with(operation::multiply, term, std::array{1, 1, -1, 2, 3, 7, 8, 32}[pick(0, 7)]));
  }
  made.offset = write.bytes(sum);
  if (pick(0, 3) == 0)
    made.decisive_if = made.condition =
        write.add(operation::signed_less, write.index(pick(0, 1)), write.constant(pick(0, 5)), 1);
  return made;
}

using iterations_by_place = std::map<module::wide, std::set<runtime::witness::iteration>>;

iterations_by_place all_touches(const module::access& access, const module::box& indices) {
  iterations_by_place touches;
  module::evaluator values({});
  for (module::wide i = indices[0].low; i <= indices[0].high; ++i) {
    for (module::wide j = indices[1].low; j <= indices[1].high; ++j) {
      module::wide last = 0;
      for (module::wide trip = 0; trip <= last; ++trip) {
        values.refine_with(
            [&](const module::node&, module::interval all) { return last = all.high, module::interval{trip, trip}; });
        values.run(access.nodes, {{{i, i}, {j, j}, {}}});
        if (access.condition == module::none || values[access.condition].is_true())
          touches[values[access.offset].low].insert({i, j, 0});
      }
    }
  }
  return touches;
}

TEST(Dependences, BothProofsAgreeWithAllIterations) {
  std::mt19937 random(15);
  int dependent = 0, witnessed = 0, independent = 0, proved = 0;
  for (int round = 0; round < 1500; ++round) {
    const module::access store = random_access(random, true);
    module::access load = round % 2 == 0 ? random_access(random, false) : store;
    load.reads = true, load.writes = false;
    const module::wide first = static_cast<int>(random() % 5) - 1;
    const runtime::call_values call{{{{first, first + random() % 8}, {0, round % 3 == 0 ? 0 : random() % 7}, {}}}, {}};
    const runtime::access_pair pair{store, load, 4 * (round % 5 == 0 ? static_cast<int>(random() % 9) - 4 : 0)};

    std::set<std::pair<runtime::witness::iteration, runtime::witness::iteration>> conflicts;
    iterations_by_place loads = all_touches(load, call.indices);
    for (const auto& [place, writers] : all_touches(store, call.indices)) {
      for (const auto& writer : writers) {
        for (const auto& reader : loads[place - pair.distance]) {
          if (writer != reader) conflicts.emplace(writer, reader);
        }
      }
    }
    int budget = 50'000;
    const auto found = runtime::find_witness(pair, call, budget);
    const bool is_proved = runtime::are_independent(pair, call);
    ASSERT_TRUE(!is_proved || conflicts.empty()) << "round " << round;
    ASSERT_TRUE(!found || conflicts.contains({found->of_store, found->of_other})) << "round " << round;
    ++(conflicts.empty() ? independent : dependent);
    proved += is_proved;
    witnessed += found.has_value();
  }
  EXPECT_GT(proved, independent * 8 / 10);
  EXPECT_GT(witnessed, dependent * 9 / 10);
}

TEST(Dependences, AFlatIndexThatIsTakenApartIsStillOneToOne) {
  module::access store = certain_access(true);
  subscript_writer write(store);
  const int row = write.with(operation::signed_divide, write.index(0), 1000);
  const int column = write.with(operation::signed_remainder, write.index(0), 1000);
  const int pitch = write.leaf(operation::scalar, 0);
  store.offset = write.bytes(write.add(operation::add, write.add(operation::multiply, row, pitch), column));
  for (const std::uint64_t width : {999, 1000, 1024})
    EXPECT_EQ(runtime::are_independent({store, store}, {{{{0, 999'999}, {}, {}}}, {&width, 1}}), width >= 1000)
        << width;
}

}  // namespace
