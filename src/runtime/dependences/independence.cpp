// Two accesses meet where an equation between their linear sums has a solution in bounded integers. The iterations are
// independent if it has none, or if each solution has the same digits on both sides.

#include "runtime/dependences/independence.hpp"

#include <algorithm>
#include <set>

#include "runtime/dependences/bounded_equation.hpp"
#include "runtime/dependences/digit_sums.hpp"

namespace ferry::runtime {
namespace {

using module::interval;
using module::wide;

/// The accesses meet only if `left - right` lies in `gap`.
struct meeting_condition {
  digit_sum left;
  digit_sum right;
  interval gap;
};

class pair_test {
 public:
  pair_test(const access_pair& pair, const call_values& call, std::vector<index_digit>& digits)
      : pair_(pair),
        buffers_(call.buffers),
        digits_(digits),
        left_(pair.store, call, digits),
        right_(pair.other, call, digits) {
    if (!left_.can_happen() || !right_.can_happen()) return;
    if (pair.store_buffer != module::none) {
      add_conditions({pair.store_buffer, pair.store.offset, pair.store.size},
                     {pair.other_buffer, pair.other.offset, pair.other.size});
    } else {
      conditions_.push_back(
          {left_.number(pair.store.offset), right_.number(pair.other.offset), overlap(pair.distance)});
    }
  }

  bool proves_independence() {
    if (!left_.can_happen() || !right_.can_happen()) return true;
    for (const meeting_condition& each : conditions_) {
      if (!may_hold(each, module::none, {})) return true;
    }
    for (std::size_t before = 1; before != equal_.size();) {
      before = equal_.size();
      for (int digit = 0; digit < std::ssize(digits_); ++digit) {
        if (!equal_.contains(digit) && must_be_equal(digit)) equal_.insert(digit);
      }
      if (equal_.size() == digits_.size()) return true;
    }
    return false;
  }

 private:
  interval overlap(std::int64_t distance) const {
    return {wide{distance} - pair_.store.size + 1, wide{distance} + pair_.other.size - 1};
  }

  /// Some bytes of a buffer.
  struct place {
    int buffer;
    int offset;  ///< a node
    std::int64_t size;
  };

  /// Takes the pointer out of an address, and returns the place that it was loaded from.
  static std::optional<place> take_pointer(const module::access& access, digit_sum& address) {
    const auto may_be_pointer = [&](const auto& each) {
      return each.first < 0 && each.second == 1 &&
             module::contains(access.nodes, ~each.first, module::operation::unknown) &&
             access.nodes[~each.first].op != module::operation::counter && access.nodes[~each.first].width == 64;
    };
    const auto term = std::ranges::find_if(address.factors, may_be_pointer);
    if (std::ranges::count_if(address.factors, may_be_pointer) != 1 || !is_fixed_pointer(access.nodes[~term->first]))
      return std::nullopt;
    const auto [slot, buffer, unused] = access.nodes[~term->first].operands;
    address.factors.erase(term);
    return place{static_cast<int>(access.nodes[buffer].value), slot, 1};
  }

  /// Where pointers from different slots lead to different bytes, both the slot and the offset must be the same.
  void add_conditions(place left, place right) {
    const buffer_facts& of_left = buffers_[left.buffer];
    const buffer_facts& of_right = buffers_[right.buffer];
    const auto gap = [&](wide distance) { return interval{distance - left.size + 1, distance + right.size - 1}; };
    if (!of_left.is_linked() && !of_right.is_linked())
      return conditions_.push_back(
          {left_.number(left.offset), right_.number(right.offset), gap(of_right.address - of_left.address)});
    if (!of_left.is_linked() || !of_right.is_linked()) return;
    if (of_left.group != of_right.group) return conditions_.push_back({{}, {}, {1, 1}});

    digit_sum left_address = left_.modular(left.offset);
    digit_sum right_address = right_.modular(right.offset);
    const auto left_slot = take_pointer(pair_.store, left_address);
    const auto right_slot = take_pointer(pair_.other, right_address);
    if (!left_slot || !right_slot) return;
    const auto left_offset = left_.exact(left_address, 64);
    const auto right_offset = right_.exact(right_address, 64);
    const bool are_exact = left_offset && right_offset;
    if (of_left.spacing != module::offset_set::far) {
      if (!are_exact) return;
      const interval a = left_.range_of(*left_offset);
      const interval b = right_.range_of(*right_offset);
      if (std::max(a.high + left.size - b.low, b.high + right.size - a.low) > of_left.spacing) return;
    }
    if (are_exact) conditions_.push_back({*left_offset, *right_offset, gap(0)});
    add_conditions(*left_slot, *right_slot);
  }

  static wide factor_of(const digit_sum& sum, int variable) {
    const auto found = sum.factors.find(variable);
    return found != sum.factors.end() ? found->second : 0;
  }

  /// With the left side's `digit` greater than the right's by one of `differences`, unless it is none.
  bool may_hold(const meeting_condition& condition, int digit, interval differences) {
    bounded_equation equation;
    for (const auto& [variable, factor] : condition.left.factors) {
      const bool is_tied = variable >= 0 && (variable == digit || equal_.contains(variable));
      equation.add(factor - (is_tied ? factor_of(condition.right, variable) : 0), left_.range_of(variable));
    }
    for (const auto& [variable, factor] : condition.right.factors) {
      const bool is_tied = variable >= 0 && (variable == digit || equal_.contains(variable));
      if (!is_tied) equation.add(-factor, right_.range_of(variable));
      if (is_tied && !condition.left.factors.contains(variable)) equation.add(-factor, left_.range_of(variable));
      if (is_tied && variable == digit) equation.add(factor, differences);
    }
    const wide constant = condition.left.constant - condition.right.constant;
    return equation.may_reach({condition.gap.low - constant, condition.gap.high - constant});
  }

  bool must_be_equal(int digit) {
    const interval left = left_.range_of(digit);
    const interval right = right_.range_of(digit);
    const interval all{left.low - right.high, left.high - right.low};
    const std::array signs{interval{std::max<wide>(all.low, 1), all.high},
                           interval{all.low, std::min<wide>(all.high, -1)}};
    return std::ranges::all_of(signs, [&](interval differences) {
      return differences.low > differences.high ||
             std::ranges::any_of(conditions_, [&](const auto& each) { return !may_hold(each, digit, differences); });
    });
  }

  const access_pair& pair_;
  const std::span<const buffer_facts> buffers_;
  const std::vector<index_digit>& digits_;
  digit_sums left_;
  digit_sums right_;
  std::vector<meeting_condition> conditions_;
  std::set<int> equal_;  ///< the digits that every solution has alike
};

}  // namespace

bool are_independent(const access_pair& pair, const call_values& call) {
  std::vector<index_digit> digits{{0}, {1}, {2}};
  while (true) {
    const std::size_t before = digits.size();
    pair_test test(pair, call, digits);
    if (digits.size() == before) return test.proves_independence();
  }
}

}  // namespace ferry::runtime
