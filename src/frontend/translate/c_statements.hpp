#pragma once

// A function's body as a tree of statements, and its printing.

#include <set>
#include <string>
#include <vector>

#include "frontend/translate/c_variables.hpp"

namespace ferry::frontend {

struct c_statement;
using c_block = std::vector<c_statement>;

struct c_statement {
  enum class form : std::uint8_t { plain, assignment, jump, label, branch, loop };

  form is = form::plain;
  std::string text;    ///< with no semicolon; of a loop, its step if it has one
  c_expression value;  ///< what is assigned, or the condition; a loop's may be empty
  int target = module::none;
  std::string place;    ///< the name of that variable
  std::set<int> reads;  ///< variables, but not those in its blocks
  c_block body;
  c_block otherwise;  ///< of a loop, the assignment that starts it if it has one
  bool is_unrolled = false;
  std::vector<int> declares;
};

/// Adds an `if`, with no `else` where an arm is empty or ends in a jump.
void add_branch(c_block& block, c_statement branch);

/// Adds an endless loop, as a `while` or a `for` if it has that shape. The second takes the block's last statement.
void add_loop(c_block& block, c_statement loop);

/// Declares each variable in the innermost block that has all its uses.
void declare_variables(c_block& body);

/// Names the declared variables. Those of blocks that lie side by side may have the same name.
void name_variables(const c_block& body, name_scope scope, c_variables& variables);

std::string print_body(const c_block& body, const c_variables& variables);

}  // namespace ferry::frontend
