#pragma once

// Writes an offset as a linear sum, in a form that two iterations can be compared in.

#include <map>
#include <optional>
#include <vector>

#include "module/linear_bounds.hpp"
#include "runtime/dependences/call_accesses.hpp"

namespace ferry::runtime {

/// Part of an index: `index / weight`, modulo `radix` unless that is zero. An index starts as one digit, and `i / w` or
/// `i % w` splits it in two. Two iterations are the same if all their digits are.
struct index_digit {
  int dimension = 0;
  module::wide weight = 1;
  module::wide radix = 0;
};

/// A constant and multiples of variables. Variable k is digit k; variable ~n is node n, of which only a range is known.
struct digit_sum {
  module::wide constant = 0;
  std::map<int, module::wide> factors;
};

/// Translates one access. A sum may split a digit, and then all that were made before it are out of date.
class digit_sums {
 public:
  digit_sums(const module::access& access, const call_values& call, std::vector<index_digit>& digits);

  bool can_happen() const { return can_happen_; }
  /// Equal to the node modulo its width.
  digit_sum modular(int node);
  /// The sum as a number of this width, if it does not wrap round.
  std::optional<digit_sum> exact(digit_sum sum, int width, bool is_signed = true);
  /// The number that the node's bits stand for, with a sign.
  digit_sum number(int node);
  /// Where the access happens.
  module::interval range_of(int variable);
  module::interval range_of(const digit_sum& sum);

 private:
  module::interval range_of_node(int node);
  std::optional<digit_sum> translate(int node);
  std::optional<digit_sum> extreme(const module::node& at, bool is_signed, bool is_smaller);
  /// The quotient, rounded down.
  std::optional<digit_sum> divided(const digit_sum& whole, module::wide divisor);
  void split_digit(const digit_sum& whole, module::wide divisor);

  const module::expression& nodes_;
  std::vector<index_digit>& digits_;
  module::box indices_;  ///< narrowed by the access's condition
  module::evaluator known_;
  int budget_ = 2000;
  std::optional<module::linear_bounds> related_;
  bool can_happen_ = true;
  std::map<int, digit_sum> sums_;
  std::map<int, module::interval> ranges_;
};

}  // namespace ferry::runtime
