// All the functions of one translation. Their types depend on each other, so they are translated in rounds until
// nothing changes; only the last round's text and errors count.
#pragma once

#include <list>
#include <optional>
#include <set>

#include "transpile/text.hpp"
#include "transpile/typed/expressions.hpp"
#include "transpile/typed/operations.hpp"

namespace ferry::transpile::c {

using namespace typed;

enum class target : std::uint8_t { c99, opencl, loop };

/// A function for one set of parameter types, and one demand on its result.
struct instance {
  const definition* source;
  std::vector<type> parameters;
  demand of_result;
  typed::tree tree;
  std::string symbol;
  std::map<std::string, std::optional<type>> stored;  ///< what each list parameter must be able to hold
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
      : target(chosen),
        is_checked(checked),
        rule(!checked                 ? mixing::if_lossy
             : chosen == target::loop ? mixing::always
             : chosen == target::c99  ? mixing::not_in_lists
                                      : mixing::not_floats),
        slots(captured) {}

  /// Calls `round` until the types are settled.
  void settle(const std::function<void()>& round);
  /// Translates it, once in each round.
  instance& instantiate(const definition& source, const std::vector<type>& parameters, const demand& of_result = {});
  void note_change() { has_changed_ = true; }
  void note_library_call() { has_changed_ |= !std::exchange(calls_libraries, true); }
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
  const mixing rule;
  const std::vector<slot>& slots;
  std::set<std::string> reserved;  ///< names that no function may have
  std::set<std::string> symbols;   ///< those, and the names that functions have had in any round
  bool waits_for_group = false;    ///< so no work-item may leave a loop alone
  bool calls_libraries = false;
  bool is_native = false;  ///< it has a loop's numbers and root, but is C that runs once, on the host
  // These start afresh in each round.
  std::vector<check> checks;
  std::set<std::size_t> written_slots;
  std::vector<launch_site> sites;
  std::set<std::size_t> rooms;  ///< the checks that guard local arrays whose sizes only the call knows
  bool names_double = false;

 private:
  std::list<instance> instances_;
  int round_ = 0;
  bool has_changed_ = false;
  std::optional<translation_error> first_error_;
  std::vector<const instance*> finished_;
  std::set<std::string> taken_;
  std::set<std::string> headers_;
  std::vector<std::string> structs_;
  std::vector<std::string> helpers_;
  bool uses_double_ = false;
};

}  // namespace ferry::transpile::c
