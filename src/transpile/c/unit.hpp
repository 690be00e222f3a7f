// All the functions of one translation. Their types depend on each other, so they are translated in rounds until
// nothing changes; only the last round's text and errors count.
#pragma once

#include <list>
#include <optional>
#include <set>

#include "transpile/c/types.hpp"
#include "transpile/text.hpp"

namespace ferry::transpile::c {

enum class target : std::uint8_t { c99, opencl, loop };

struct variable {
  std::string name;  ///< in Python
  std::string symbol;
  c::type type;
  bool is_declared = false;  ///< so its type is fixed
  bool may_be_unset = false;
};

/// A function for one set of parameter types.
struct instance {
  const definition* source;
  std::vector<type> parameters;
  std::string symbol;
  std::list<variable> variables;
  std::optional<type> result;
  bool has_declared_result = false;
  std::set<std::string> written;  ///< its pointer and list parameters that it may write through
  bool has_effects = false;
  bool is_recursive = false;
  bool is_in_progress = false;
  int round = 0;
  std::string head;
  std::string body;
};

class unit {
 public:
  unit(c::target chosen, bool checked, const std::vector<slot>& captured)
      : target(chosen), is_checked(checked), slots(captured) {}

  /// Calls `round` until the types are settled.
  void settle(const std::function<void()>& round);
  /// Translates it, once in each round.
  instance& instantiate(const definition& source, const std::vector<type>& parameters);
  void note_change() { has_changed_ = true; }
  void note_error(const translation_error& error);

  std::string spell(const type& given);
  std::string declare(const type& given, const std::string& name);
  /// A function of <math.h>.
  std::string math(std::string_view name, dtype real);
  /// One of helpers.c.in.
  std::string helper(std::string_view name, dtype number);
  void include(std::string_view header);
  /// The parameter, and its name, that all functions pass on. Empty if there is none.
  std::string_view context(bool with_type) const;
  passed_type describe_passed(const type& given);

  /// The types, helpers and functions of the last round.
  std::string text(bool with_prototypes) const;

  const c::target target;
  const bool is_checked;
  const std::vector<slot>& slots;
  std::set<std::string> symbols;
  bool waits_for_group = false;  ///< so no work-item may leave a loop alone
  // These start afresh in each round.
  std::vector<check> checks;
  std::set<std::size_t> written_slots;
  bool names_double = false;

 private:
  std::list<instance> instances_;
  int round_ = 0;
  bool has_changed_ = false;
  std::optional<translation_error> first_error_;
  std::vector<const instance*> finished_;
  std::set<std::string> headers_;
  std::vector<std::string> structs_;
  std::vector<std::string> helpers_;
  bool uses_double_ = false;
};

}  // namespace ferry::transpile::c
