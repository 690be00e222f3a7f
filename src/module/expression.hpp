#pragma once

// Integer expressions over a loop's indices and scalars. They say where an access falls and when it happens.

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace ferry::module {

/// As in LLVM, a value has a width and no sign; operations wrap.
enum class operation : std::uint8_t {
  constant,
  index,    ///< the loop's index in dimension `value`
  scalar,   ///< the module's scalar number `value`
  unknown,  ///< depends on data; `value` tells two apart
  counter,  ///< the trip of inner loop number `value`: anything from zero to its operand
  add,
  multiply,
  unsigned_divide,
  signed_divide,
  unsigned_remainder,
  signed_remainder,
  signed_shift_right,
  power_of_two,
  bit_and,
  bit_or,
  bit_xor,
  signed_min,
  signed_max,
  unsigned_min,
  unsigned_max,
  zero_extend,
  resize,  ///< sign-extends or truncates
  equal,
  signed_less,
  unsigned_less,
  select,
};

inline constexpr int none = -1;

struct node {
  operation op = operation::constant;
  int width = 64;
  std::int64_t value = 0;
  std::array<int, 3> operands{none, none, none};  ///< earlier nodes

  friend auto operator<=>(const node&, const node&) = default;
};

using expression = std::vector<node>;

/// Whether the node is a pointer that is loaded from a place which the body never changes. It is unknown, but its
/// operands are the offset of that place, and the number of its buffer.
inline bool is_fixed_pointer(const node& at) { return at.op == operation::unknown && at.operands[0] != none; }

__extension__ using wide = __int128;

inline wide magnitude(wide value) { return value < 0 ? -value : value; }
inline wide floor_quotient(wide a, wide positive) { return a / positive - (a % positive < 0 ? 1 : 0); }

/// All values from `low` to `high`, read as signed. So at width 1, true is -1.
struct interval {
  wide low = 0;
  wide high = 0;

  bool is_single() const { return low == high; }
  bool is_false() const { return low == 0 && high == 0; }
  bool is_true() const { return low == -1 && high == -1; }
};

using box = std::array<interval, 3>;

/// Bounds every node over a box of indices.
class evaluator {
 public:
  explicit evaluator(std::span<const std::uint64_t> scalars) : scalars_(scalars) {}

  /// Given a counter or an unknown node and all that it could be, says what to take it for. It may look at its
  /// operands.
  using refiner = std::function<interval(const node&, interval)>;
  void refine_with(refiner refine) { refine_ = std::move(refine); }
  void run(const expression& nodes, const box& indices);
  /// After run(): bounds the nodes again, given that `condition` is true. False if it cannot be.
  bool assume(const expression& nodes, const box& indices, int condition);
  const interval& operator[](int node) const { return values_[node]; }

 private:
  interval compute(const expression& nodes, const node& at, const box& indices);
  void narrow(const expression& nodes, int condition, bool holds);

  std::span<const std::uint64_t> scalars_;
  std::vector<interval> values_;
  std::vector<interval> limits_;
  refiner refine_;
};

/// Whether `root` is made of a node with this operation, and with this value if one is given.
bool contains(const expression& nodes, int root, operation op, std::int64_t value = none);

/// Whether `root` is a sum of indices times values that are the same in all iterations, if nothing wraps.
bool is_linear(const expression& nodes, int root);

}  // namespace ferry::module
