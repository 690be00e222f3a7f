// What an expression stands for while its function is compiled. Only single numbers vary inside a kernel, so all else
// is followed at this time, and leaves no code behind.
#pragma once

#include "parse_tree.hpp"
#include "unit.hpp"

namespace ferry::ocl::arrayfun {

struct closure;

/// A value that is at hand before the kernel runs.
struct known_value {
  octave_value value;
  bool is_literal = false;  ///< so it may be built into the code; any other is passed at the launch
  std::string slot;         ///< once the kernel reads it
  std::map<std::string, std::shared_ptr<known_value>> parts;  ///< fields and sizes, so that each has one slot
};

struct meaning {
  enum class form : std::uint8_t {
    number,      ///< `code`, which is a tuple for several outputs
    known,       ///< `known`
    function,    ///< `function`
    class_name,  ///< of the number `code`
    unsure,      ///< a variable that holds no number, and was set on only some paths
  };

  bool is_known() const { return is == form::known; }
  bool is_literal() const { return is_known() && known->is_literal; }
  bool is_text() const { return is_known() && known->value.is_string(); }
  /// Whether a kernel's variable can hold it. A character stays text, though it also counts as a number.
  bool is_number() const;
  /// Says what it is, for a message.
  std::string describe() const;

  form is = form::number;
  syntax code;
  std::shared_ptr<known_value> known;
  std::shared_ptr<const closure> function;
};

using scope = std::map<std::string, meaning>;

struct closure {
  std::string name;
  std::shared_ptr<const parsed_function> source;  ///< null for one that the compiler knows by its name
  scope captured;
};

inline meaning computed(syntax code) { return {.code = std::move(code)}; }
meaning known(const octave_value& value, bool is_literal);
meaning part_of(const meaning& whole, const std::string& key, const octave_value& value);
bool holds_numbers(const octave_value& value);
bool is_colon(const meaning& given);

/// Copies it, with each piece of code in it replaced. That is how a meaning gets into another function.
meaning with_code(const meaning& given, const std::function<syntax(const syntax&)>& replace);
/// Gives the code that yields a number or a character. One that is no literal gets a slot.
syntax code_of(unit& all, const meaning& number);
/// Gives the code that loads an element of a known matrix. The place counts from zero, in Octave's order.
syntax element_of(unit& all, const meaning& matrix, syntax place);
/// One element of a buffer of that value's, as a kernel holds it.
syntax loaded(const std::string& buffer, syntax place, const octave_value& of);

/// `function` is what Octave would call for the name. Null if there is none.
std::shared_ptr<const closure> closure_of(const std::string& name, const octave_value& function, scope captured = {});
/// Null for what cannot be called.
std::shared_ptr<const closure> closure_of(const meaning& handle);

}  // namespace ferry::ocl::arrayfun
