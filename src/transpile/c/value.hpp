// What an expression is lowered to.
#pragma once

#include "transpile/c/unit.hpp"

namespace ferry::transpile::c {

/// An expression's tree, its type, and what else is known of it.
struct value : expr {
  value() = default;
  value(expr tree, c::type its_type) : expr(std::move(tree)), type(std::move(its_type)) {}
  /// Changes the tree alone.
  void replace(expr tree) { static_cast<expr&>(*this) = std::move(tree); }
  const std::int64_t* known_integer() const { return constant ? std::get_if<std::int64_t>(&*constant) : nullptr; }

  c::type type;
  std::optional<literal> constant;
  /// A cheaper tree for the same number as another type. A conversion to that type uses it.
  std::optional<std::pair<dtype, expr>> also_as;
  std::vector<value> parts;         ///< of a tuple or list that is written out, which then has no tree
  expr length;                      ///< of a pointer's elements, if that is known
  std::string owner;                ///< the variable that a pointer, or its element, came from; `#` for a buffer
  std::set<std::size_t> arrays;     ///< the captured ones that a buffer's element may lie in
  std::optional<std::size_t> slot;  ///< that it was read from, if it is a captured number
  bool is_simple = false;           ///< a name or a literal
  bool is_fixed = false;            ///< made of literals alone, though perhaps through variables
  bool is_c_int = false;            ///< in C, whatever its type
  bool has_effects = false;
};

/// What the place of an expression asks of it.
struct context {
  bool integer = false;   ///< so `/` on integers truncates
  bool may_wrap = false;  ///< only 32 bits are kept, so sums and products need no more
};

}  // namespace ferry::transpile::c
