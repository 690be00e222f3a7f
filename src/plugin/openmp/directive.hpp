#pragma once

// What the AST knows of an OpenMP loop and the IR does not. It travels as the first argument of a marker, which is a
// call at the top of the loop's body. The other arguments are the addresses of `variables`.

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "compiler/ir/layout.hpp"

namespace ferry::compiler {

inline constexpr llvm::StringLiteral loop_marker = "ferry.openmp.loop";

/// A variable from outside the loop that the body names. Its types are numbers in the directive's table.
struct named_variable {
  std::string name;
  int type = none;
  int reference = none;
  bool is_made_for_loop = false;  ///< by a `private` clause
};

struct directive {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  bool is_combined = false;  ///< It starts its own threads, as `parallel for` does.
  bool starts_teams = false;
  bool has_reduction = false;
  bool names_static_schedule = false;
  bool has_long_chunks = false;  ///< Its schedule names a chunk size, which may be more than one.
  unsigned collapsed = 1;
  std::int64_t recursion_depth = 0;  ///< This and the next are as in loop_traits.
  std::int64_t scratch_bytes = 0;
  std::string objection;  ///< why it stays on the host, if a clause says so
  std::vector<named_variable> variables;
  std::string types;  ///< a serialised loop_description, whose root is `void*`
};

std::string serialize(const directive& given);
directive parse_directive(std::string_view text);

}  // namespace ferry::compiler
