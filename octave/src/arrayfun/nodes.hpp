// Builds the nodes of the translator's syntax tree. Every number in it has one of NumPy's firm types.
#pragma once

#include <ferry/nd/scalar.hpp>

#include "transpile/syntax.hpp"

namespace ferry::ocl::arrayfun {

using transpile::syntax;
using statements = std::vector<syntax>;

namespace make {

/// A node with no fields but the ones given, each a name and then one node or a list of them.
template <class... Rest>
syntax node(std::string kind, Rest... fields) {
  syntax made{.kind = std::move(kind)};
  const auto add = [&]<class Field>(Field field) {
    if constexpr (std::is_same_v<Field, const char*>) {
      made.fields.emplace_back(field, statements());
    } else if constexpr (std::is_same_v<Field, syntax>) {
      made.fields.back().second.push_back(std::move(field));
    } else {
      made.fields.back().second = std::move(field);
    }
  };
  (add(std::move(fields)), ...);
  return made;
}

syntax word(transpile::literal value);
syntax literal(transpile::literal value);
syntax number(const nd::scalar& value);
syntax name(const std::string& id);
syntax target(const std::string& id);
syntax call(const std::string& function, statements arguments);
/// Of a function that the translator knows, such as `sqrt`.
syntax numpy(std::string_view function, statements arguments);
syntax primitive(const char* function, statements arguments);
/// With no check, as a device casts.
syntax cast(syntax given, dtype type);
/// Arithmetic on places, which cannot overflow.
syntax unchecked(syntax left, const char* op, syntax right);
syntax element(syntax buffer, syntax place);
syntax choice(syntax test, syntax if_true, syntax if_false);
syntax negation(syntax test);

syntax assign(syntax to, syntax given);
syntax evaluate(syntax given);
syntax branch(syntax test, statements if_true, statements if_false = {});
/// `identifier` is Octave's, or `own_failure`.
syntax raise(const std::string& identifier, const std::string& message);
syntax give(syntax result);
syntax function(const std::vector<std::string>& parameters, statements body);

}  // namespace make

/// Marks an error that `error ()` raised with no identifier. Any other that has none is told with its place.
inline constexpr const char* plain_error = "error";
inline constexpr const char* own_failure = "failure";
/// Marks a value that only a widened kernel gets right. See write_operation().
inline constexpr const char* needs_widening = "ocl:needs-widening";

/// Gives the line to each node that has none yet.
void set_line(syntax& root, int line);

}  // namespace ferry::ocl::arrayfun
