// Pieces of code in the languages of C's family.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "transpile/transpile.hpp"

namespace ferry::transpile {

/// How tightly an expression holds together.
enum class binding : std::uint8_t {
  comma,
  assignment,
  conditional,
  either,
  both,
  bit_or,
  bit_xor,
  bit_and,
  equality,
  order,
  shift,
  sum,
  product,
  unary,
  primary
};

struct fragment {
  /// In parentheses unless it binds at least so tightly.
  std::string at(binding needed) const { return binds >= needed ? code : "(" + code + ")"; }
  std::string as_argument() const { return at(binding::conditional); }

  std::string code;
  binding binds = binding::primary;
};

/// With the parentheses that it needs, and those that readers expect.
fragment infix(const fragment& left, std::string_view symbol, const fragment& right);
fragment prefix(std::string_view symbol, const fragment& operand);
fragment choice(const fragment& condition, const fragment& if_true, const fragment& if_false);
fragment call_of(std::string_view function, const std::vector<fragment>& arguments);
std::string listed(const std::vector<fragment>& items);
/// The symbol of one of Python's operators, or of its nearest kin in C. Empty if it has none.
std::string_view symbol_of(std::string_view op);

/// The shortest that reads back the same, and is not taken for an integer.
std::string real_text(double value);
std::string c_string(std::string_view text);
std::string javascript_string(std::string_view text);
std::string replaced(std::string text, std::string_view old, std::string_view replacement);

/// Indented lines.
class block_writer {
 public:
  void line(std::string_view code);
  /// These two add the braces.
  void open(std::string_view head);
  void close(std::string_view after = "");
  /// Closes one block and opens the next on one line.
  void reopen(std::string_view head);
  /// Passes what `write` adds through the function's hook.
  void statement(const definition& in, const syntax& node, const std::function<void()>& write);

  std::string text;
  int depth = 1;
  std::string directive;  ///< if not empty, it goes before each line
};

/// Blank lines separate the helpers of a file. This gives the one whose first line has `name` before a `(` or a `$`.
std::string find_helper(std::string_view file, std::string_view name);

}  // namespace ferry::transpile
