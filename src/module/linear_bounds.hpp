#pragma once

// Bounds an expression by what its parts have in common, which interval arithmetic forgets.

#include <map>
#include <optional>
#include <vector>

#include "module/expression.hpp"

namespace ferry::module {

/// Writes nodes as linear sums of variables, and bounds a sum by eliminating its variables, the newest first.
///
/// In `8t + c`, where the counter c runs to `min(n, 8t + 8) - 8t - 1`, intervals add the largest t to the most trips
/// of any t. Here c gives way to its limit, `8t` cancels, and the minimum gives way to n, which leaves `n - 1`.
///
/// A variable is an index, a counter, or the result of an operation that is not linear. Its constraints mention only
/// older variables. They hold between true integers: a node's sum equals it only modulo its width, and is used as a
/// number only once it is shown to fit.
class linear_bounds {
 public:
  struct sum {
    wide constant = 0;
    std::vector<wide> factors;  ///< one for each variable; the last is not zero
  };
  struct step {
    wide stride;
    wide count;  ///< how often it is taken

    friend bool operator==(const step&, const step&) = default;
    friend bool operator<(const step& a, const step& b) {
      return a.stride != b.stride ? a.stride < b.stride : a.count < b.count;
    }
  };
  /// Every value that `first` and some of the steps add up to.
  struct lattice {
    wide first;
    std::vector<step> steps;  ///< with positive strides, the shortest first
  };

  /// `known` has run over the nodes and the box. Work is taken from `budget`; without any, bounds are only wider.
  linear_bounds(const expression& nodes, const box& indices, const evaluator& known, int& budget);

  /// From now on, only the points where `condition` is true count. False if there are none.
  bool assume(int condition);
  /// Whether `condition` is sure to be true.
  bool proves(int condition);
  /// Read as signed.
  interval range_of(int node);
  /// The node's values, if it is linear in the indices and in counters whose trips are the same all over the box.
  std::optional<lattice> lattice_of(int node);

 private:
  struct variable {
    interval range;
    std::vector<sum> constraints;  ///< none is negative
    std::vector<sum> cases;        ///< if there are any, it equals one
    bool is_free = false;          ///< an index, or a counter whose trips do not vary
  };

  sum add_variable(interval range);
  void constrain(sum fact);
  wide highest(sum value);
  wide eliminate_last(const sum& value);
  wide lowest(const sum& value);
  interval range_of(const sum& value) { return {lowest(value), highest(value)}; }

  const sum& modular(int node);
  const sum& read(int node, bool is_signed);
  std::optional<sum> translate(int node);
  sum counter(const node& at);
  sum extreme(const sum& a, const sum& b, int sign);
  sum either(const sum& a, const sum& b);
  std::optional<sum> product(const node& at);
  std::optional<sum> quotient(int node, bool is_signed, wide divisor);
  std::optional<sum> division(const node& at, bool is_signed, bool is_remainder);

  void assume(int condition, bool holds);
  bool proves(int condition, bool holds);
  sum margin(const node& comparison, bool holds);

  const expression& nodes_;
  const evaluator& known_;
  int& budget_;
  std::vector<variable> variables_;
  std::vector<std::optional<sum>> modular_;
  std::map<std::pair<int, bool>, sum> numbers_;
  std::map<std::int64_t, sum> counters_;
  std::map<std::pair<const sum*, wide>, sum> quotients_;
  int constraints_left_ = 96;
  bool is_empty_ = false;
};

}  // namespace ferry::module
