#pragma once

// Expressions of C with their types, so that only the casts and parentheses that are needed get printed.

#include <llvm/ADT/APInt.h>
#include <llvm/IR/Type.h>

#include <memory>
#include <optional>
#include <string>

#include "module/signature.hpp"

namespace ferry::frontend {

/// An integer of a width that C lacks is held in an `int` or a `long`, extended as its sign says.
struct c_type {
  module::value_kind kind = module::value_kind::signed_integer;
  unsigned bits = 32;

  static c_type of(const llvm::Type& type, bool is_unsigned);
  static c_type integer(unsigned bits, bool is_unsigned);

  bool is_bool() const { return kind == module::value_kind::boolean; }
  bool is_real() const { return kind == module::value_kind::real; }
  bool is_unsigned() const { return kind == module::value_kind::unsigned_integer; }
  /// The type in which C computes with it.
  c_type promoted() const { return is_real() ? *this : integer(bits <= 32 ? 32 : 64, is_unsigned()); }
  std::string name() const;

  friend bool operator==(const c_type&, const c_type&) = default;
};

/// How tightly an expression holds together, from the loosest.
enum class binding : std::uint8_t {
  choice,
  either,
  both,
  bits,
  equality,
  relation,
  shift,
  sum,
  product,
  prefix,
  whole
};

struct c_expression {
  std::string text;
  c_type type;
  binding binds = binding::whole;
  std::optional<llvm::APInt> constant;
  /// What it is a cast of. If one is real and the other not, the two have the same bits.
  std::shared_ptr<const c_expression> before_cast;
  std::shared_ptr<const c_expression> opposite;  ///< of a condition, where that is better than a `!`
  std::string updated;                           ///< `a`, if it is `a + b` or the like
  std::string update;                            ///< and then `+= b`

  /// In parentheses unless it binds at least so tightly.
  std::string inside(binding least) const { return binds >= least ? text : "(" + text + ")"; }
};

c_expression integer_literal(const llvm::APInt& number, c_type type);
c_expression infix(const c_expression& a, const std::string& symbol, const c_expression& b, c_type type);
c_expression negated(const c_expression& condition);

/// Between integers and bools. A wider type extends the value as its own sign says.
c_expression converted(const c_expression& value, c_type type);
/// The same bits, with the sign that is asked for.
c_expression with_sign(const c_expression& value, bool is_unsigned);
/// Without a widening cast or a literal's suffix, for where C supplies it.
c_expression implicitly(const c_expression& value);
/// Without the casts that an assignment to this type makes needless.
c_expression assigned(const c_expression& value, c_type type);
/// `place = value`, or `place += ...` or `++place`, with no semicolon.
std::string assignment(const std::string& place, const c_expression& value);

}  // namespace ferry::frontend
