// All the functions of one translation. Their types depend on each other, so they are lowered in rounds until nothing
// changes; only the last round's trees and errors count.
#pragma once

#include <list>
#include <optional>
#include <set>

#include "transpile/code/printer.hpp"
#include "transpile/typed/expressions.hpp"
#include "transpile/typed/operations.hpp"

namespace ferry::transpile::c {

using namespace code;
using namespace typed;

/// A function for one set of parameter types, and one demand on its result.
struct instance {
  const definition* source;
  std::vector<type> parameters;
  demand of_result;
  typed::tree tree;
  std::map<std::string, std::optional<type>> stored;  ///< what each list parameter must be able to hold
  std::optional<type> result;
  bool has_declared_result = false;
  std::set<std::string> written;  ///< its pointer and list parameters that it may write through
  bool has_effects = false;
  bool is_in_progress = false;
  int round = 0;
  procedure lowered;
};

class unit {
 public:
  unit(code::target chosen, bool checked, const std::vector<slot>& captured)
      : target(chosen),
        is_checked(checked),
        rule(!checked                ? mixing::if_lossy
             : is_like_loop(chosen)  ? mixing::always
             : chosen == target::c99 ? mixing::not_in_lists
                                     : mixing::not_floats),
        slots(captured),
        print(chosen, checked) {}

  /// Calls `round` until the types are settled.
  void settle(const std::function<void()>& round);
  /// Lowers it, once in each round.
  instance& instantiate(const definition& source, const std::vector<type>& parameters, const demand& of_result = {});
  void note_change() { has_changed_ = true; }
  void note_library_call() { has_changed_ |= !std::exchange(calls_libraries, true); }
  void note_error(const translation_error& error);

  /// The types, helpers and functions of the last round.
  std::string text(bool with_prototypes);

  const code::target target;
  const bool is_checked;
  const mixing rule;
  const std::vector<slot>& slots;
  std::set<std::string> reserved;  ///< names that no function may have
  std::set<std::string> symbols;   ///< those, and the names that functions have had in any round
  bool waits_for_group = false;    ///< so no work-item may leave a loop alone
  bool calls_libraries = false;

  // These start afresh in each round.
  std::vector<check> checks;
  std::set<std::size_t> written_slots;
  std::vector<launch_site> sites;
  std::set<std::size_t> rooms;  ///< the checks that guard local arrays whose sizes only the call knows
  printer print;

 private:
  std::list<instance> instances_;
  int round_ = 0;
  bool has_changed_ = false;
  std::optional<translation_error> first_error_;
  std::vector<const instance*> finished_;
  std::set<std::string> taken_;
};

}  // namespace ferry::transpile::c
