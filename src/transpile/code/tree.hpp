// What Python is lowered to: expressions and statements with C's meaning, in no dialect. Conversions and checks are
// written out, and a node has a type wherever C's own rules would not give it one.
#pragma once

#include <memory>

#include "transpile/transpile.hpp"
#include "transpile/typed/types.hpp"

namespace ferry::transpile::code {

using typed::type;

enum class target : std::uint8_t { c99, opencl, loop, native };

/// A native function has a loop's numbers and root, but is C that runs once, on the host.
inline bool is_like_loop(target chosen) { return chosen == target::loop || chosen == target::native; }
/// Only a loop keeps a bool as one, since OpenCL does not say how large that is.
dtype stored_as(const type& number, target chosen);
/// Whether C has one type for the values of both.
bool are_stored_alike(const type& a, const type& b, target chosen);
/// The same for variables, where a list is an array and not a pointer.
bool are_declared_alike(const type& a, const type& b, target chosen);

/// What each target does in its own way. A *check* is a literal with that check's number.
enum class intrinsic : std::uint8_t {
  none,
  fail,           ///< (check)
  require,        ///< (check, doubt, fails), where a probe looks only at `doubt`
  index,          ///< (check, index, length) also counts a negative index from the end
  nonzero,        ///< (check, x) gives x
  room,           ///< (check) is the length of a local array
  need_room,      ///< (check, count, room)
  add_overflows,  ///< (a, b), as are the next two
  sub_overflows,
  mul_overflows,
  check_stack,
  poll,
  tick,       ///< (ticks, steps) polls when the ticks run out
  all_ticks,  ///< that lie between two polls
  has_failed,
  least_work,  ///< of native_calls
  ask,         ///< calls the member `text` of native_calls
  atomic,      ///< (address, operands...), with the operation in `text`
  classify,    ///< (x), with the name of a test such as `isnan` in `text`
  complex,     ///< (real, imag)
  part,        ///< (z), with `real` or `imag` in `text`
  print,       ///< as printf
};

enum class expr_kind : std::uint8_t {
  none,
  literal,   ///< `value`, in the type `of` if it is a number
  local,     ///< the symbol `text`; `value` is the Python variable that it serves, if any
  external,  ///< the name `text`, which the target's compiler or library knows
  slot,      ///< the field `text` of the root's slot `value`
  unary,     ///< with the operator in `text`, as are the next two
  binary,
  assignment,
  choice,
  sequence,  ///< runs its operands in order, and gives the last
  cast,
  compound,  ///< a struct or a vector of type `of`
  array,     ///< of elements of type `of`
  element,
  member,    ///< `text` has the `.` or `->` too
  call,      ///< of the first operand
  own_call,  ///< of the translated function `text`
  math,      ///< the function `text` of <math.h>, for type `of`
  helper,    ///< the function `text` of helpers.c.in, for type `of`
  intrinsic,
  verbatim,  ///< `text`, which a user gave; the operand, if any, is what it stands for
};

struct expr_node;

/// Copies share their nodes, which never change.
class expr {
 public:
  expr() = default;
  explicit expr(expr_node made);

  const expr_node& node() const;
  bool is(expr_kind wanted) const;
  bool empty() const { return node_ == nullptr; }

 private:
  std::shared_ptr<const expr_node> node_;
};

struct expr_node {
  expr_kind is = expr_kind::none;
  std::string text;
  std::vector<expr> operands;
  type of;
  literal value;
  intrinsic which = intrinsic::none;
};

/// Whether the test holds for any node.
bool contains(const expr& root, const std::function<bool(const expr_node&)>& test);
/// Whether they would be printed alike.
bool are_same(const expr& a, const expr& b, target chosen);

/// An int where that holds it, else a long.
expr int_literal(std::int64_t value);
expr literal_of(literal value, type of = {});
expr local(std::string symbol, std::string serves = "");
expr external(std::string name);
expr slot_field(std::size_t slot, std::string_view field);
expr prefix(std::string_view symbol, expr operand);
expr infix(expr left, std::string_view symbol, expr right);
expr assigning(expr place, expr given, std::string_view symbol = "=");
expr choice(expr condition, expr if_true, expr if_false);
expr in_order(std::vector<expr> steps, expr last);
expr cast_to(type wanted, expr given);
expr compound_of(type whole, std::vector<expr> members);
expr array_of(type element, std::vector<expr> elements);
expr element_of(expr whole, expr index);
expr member_of(expr whole, std::string_view name, bool through_pointer = false);
expr call_of(expr callee, std::vector<expr> arguments);
expr call_of(intrinsic which, std::vector<expr> arguments = {}, std::string_view text = "");
expr call_own(std::string symbol, std::vector<expr> arguments);
expr call_math(std::string_view name, dtype real, std::vector<expr> arguments);
expr call_helper(std::string_view name, dtype number, std::vector<expr> arguments);
expr verbatim(std::string text, expr original = {});

enum class stmt_kind : std::uint8_t {
  evaluate,
  branch,  ///< has a body for each operand, and perhaps one more for `else`
  while_loop,
  for_loop,   ///< (start, test, step)
  fill,       ///< (counter, count, assignment) is a loop from zero
  simd,       ///< The next loop's trips are independent, except that they may add to the operand.
  reordered,  ///< Floating operations in its body may be reassociated.
  leave_function,
  leave_loop,
  next_trip,
  label,  ///< `text`
  jump,   ///< to the label `text`
  verbatim,
};

struct stmt {
  stmt_kind is = stmt_kind::evaluate;
  std::vector<expr> operands;
  std::vector<std::vector<stmt>> bodies;
  std::string text;
  const syntax* from = nullptr;  ///< the statement in the source, if there is one
};

struct declaration {
  type of;
  std::string symbol;
  expr initial;
  expr count;  ///< makes it an array
  bool is_static = false;
};

struct procedure {
  const definition* source = nullptr;
  std::string symbol;
  type result;
  std::vector<declaration> parameters;
  std::vector<declaration> locals;
  std::vector<stmt> body;
  bool is_kernel = false;
  bool is_recursive = false;
};

}  // namespace ferry::transpile::code
