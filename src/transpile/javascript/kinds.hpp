// What is known of a JavaScript value. Where nothing is, a helper picks Python's meaning as the code runs.
#pragma once

#include <map>
#include <string>

#include "transpile/transpile.hpp"

namespace ferry::transpile::javascript {

/// A number may also be a boolean.
enum class kind : std::uint8_t { pending, boolean, number, text, unknown };

inline bool is_numeric(kind of) { return of == kind::boolean || of == kind::number; }

/// Whether it has a call or a `:=`, and so may change what another expression gives.
bool may_have_effects(const syntax& node);

class kinds {
 public:
  /// Of a function's own variables.
  kinds(const definition& source, const syntax& function);

  kind of(const syntax& expression) const;
  kind of_operation(const std::string& op, const syntax& left, const syntax& right) const;

 private:
  std::string builtin_called(const syntax& call) const;
  void find_numeric_parameters(const syntax& function);
  bool learn_from(const syntax& node);

  const definition& source_;
  std::map<std::string, kind> variables_;
};

}  // namespace ferry::transpile::javascript
