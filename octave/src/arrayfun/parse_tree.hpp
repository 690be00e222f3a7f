// A copy of Octave's parse tree. Only C++17 can include the headers of the original, and only C++20 those of Ferry.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "../octave_api.hpp"

namespace ferry::ocl::arrayfun {

struct parsed_function;

/// Each comment lists the node's parts.
enum class construct : std::uint8_t {
  unsupported,  ///< `text` says what it is
  constant,     ///< `value`
  name,         ///< `text`, which is `~` for an output that is ignored
  operation,    ///< The operands. `text` names the operator's function, such as `plus`.
  both,         ///< the operands of `&&`
  either,       ///< the operands of `||`
  index,        ///< what is indexed or called, and then the arguments
  cell_index,   ///< the same, in braces
  field,        ///< the struct; `text` is the field
  cell,         ///< the elements
  handle,       ///< `text` is the function's name
  lambda,       ///< `function`
  assignment,   ///< the targets, and then the value
  step_after,   ///< the variable of `x++` or `x--`, and its assignment
  block,        ///< the statements
  branch,       ///< conditions and blocks in turn, and perhaps a last block for `else`
  selection,    ///< the value of a `switch`, and then labels and blocks as in a branch
  while_loop,   ///< the condition and the block
  until_loop,   ///< the same
  for_loop,     ///< the variable, its values and the block
  leave_loop,
  next_trip,
  leave_function,
};

struct parsed {
  construct is = construct::unsupported;
  std::string text;
  std::vector<parsed> parts;
  octave_value value;
  std::shared_ptr<const parsed_function> function;
  int line = 0;
};

struct parsed_function {
  std::string name;  ///< the whole text of an anonymous function
  std::vector<std::string> parameters;
  std::map<std::string, parsed> defaults;
  std::vector<std::string> outputs;
  parsed body;                   ///< a block, or an anonymous function's expression
  std::set<std::string> shared;  ///< the variables that a nested function has in common with its parent
  octave_value home;             ///< the function in whose scope names are looked up
  bool is_anonymous = false;
  bool is_nested = false;
  bool has_nested = false;
  bool has_variable_lists = false;  ///< varargin or varargout
};

/// As a call from there would find it, so a file that has changed is read again. Undefined if there is none.
octave_value find_function(const std::string& name, const octave_value& from);
/// Whether it came with Octave or with this package.
bool is_library_function(const octave_value& function);
/// Null for a function that has no source.
std::shared_ptr<const parsed_function> parse(const octave_value& function);

struct handle_contents {
  std::string name;
  octave_value function;  ///< undefined if there is none
  std::map<std::string, octave_value> variables;
};

handle_contents open_handle(const octave_value& handle);

}  // namespace ferry::ocl::arrayfun
