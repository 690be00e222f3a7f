// The state of one instance while a round lowers it. The headers beside this one have the jobs that work on it.
#pragma once

#include <algorithm>

#include <fmt/format.h>

#include "transpile/c/declarations.hpp"
#include "transpile/c/value.hpp"

namespace ferry::transpile::c {

/// A variable of C's.
struct variable {
  std::string name;  ///< in Python
  expr place;
  c::type type;
  bool may_be_unset = false;
};

struct function {
  function(unit& whole, instance& one) : all(whole), own(one), source(*one.source) {}

  template <class... Part>
  [[noreturn]] void refuse(const syntax& at, fmt::format_string<Part...> problem, Part&&... parts) const {
    throw translation_error(source, at, fmt::format(problem, std::forward<Part>(parts)...));
  }
  [[noreturn]] void refuse_syntax(const syntax& at) const;
  const char* target_name() const;
  bool is_loop() const { return is_like_loop(all.target); }
  bool is_native() const { return all.target == target::native; }
  bool is_local(const std::string& name) const;
  bool is_parameter(const std::string& name) const;
  bool is_never_assigned(const std::string& name) const;

  /// Declares a variable under a name that is still free. It may serve one of Python's, as its length or its flag.
  expr add_local(declaration wanted, const std::string& serves = "");
  value temporary(const type& wanted, const std::string& name = "t");
  expr add_check(const syntax& at, std::string exception, std::string message);
  void note_write(const value& place);
  void note_effects();

  void emit(stmt made);
  void evaluate(expr given) { emit({stmt_kind::evaluate, {std::move(given)}}); }
  /// Gives what `lower` emits, as the body of a statement.
  std::vector<stmt> nested(const std::function<void()>& lower);

  unit& all;
  instance& own;
  const definition& source;
  std::vector<stmt> out;              ///< the innermost body so far
  int depth = 1;                      ///< of that
  const syntax* statement = nullptr;  ///< that is being lowered
  std::list<variable> variables;
  std::map<std::string, expr> bound_flags;
  std::map<int, value> invariants;  ///< what each assignment of a fixed or a captured number was given
  std::set<std::string> symbols;
  std::map<std::string, expr> lengths;  ///< the variable beside each checked pointer; -1 in it for unknown
  std::vector<expr> parameters;
  std::vector<declaration> temporaries;
  std::vector<expr> break_flags;   ///< for each loop round this place; empty without an `else`
  std::set<const syntax*> inside;  ///< subscripts that are known to need no check
  /// While an index is tried before its loop, these stand for the counter. The loop may never compute that index, so an
  /// overflow only sets one of `overflow_flags`.
  std::map<std::string, value> substitutes;
  std::vector<expr> overflow_flags;
  const syntax* bare_return = nullptr;
  bool assumes_fit = false;  ///< in an index that is tested before its loop
  int effects = 0;           ///< how many have been met
};

}  // namespace ferry::transpile::c
