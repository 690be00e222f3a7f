// A function's syntax tree, with the types of its variables for one set of parameter types.
//
// Each assignment has its own type, and a read has the join of those that it can see. Types only grow: whoever walks
// the tree reports what each assignment is given, and walks again until no report has changed anything.
#pragma once

#include "transpile/typed/demands.hpp"
#include "transpile/typed/joins.hpp"

namespace ferry::transpile::typed {

/// Which mixed types a target does without.
enum class mixing : std::uint8_t {
  always,
  not_in_lists,  ///< which C may see through a pointer
  not_floats,    ///< nor in lists, nor where float32 has all the values, since a device may lack double
  if_lossy,      ///< not in lists, and only where no one type has all the values, so that the code reads well
};

/// The join, as far as the target wants it.
std::optional<type> join(const type& a, const type& b, mixing rule);
/// Adds to a type that earlier walks found. Nothing if no type holds both.
std::optional<type> grown(const std::optional<type>& known, const type& given, mixing rule);

class tree {
 public:
  /// Each name in `pinned` has one type throughout.
  tree(const syntax& function, const std::vector<type>& parameters, std::set<std::string> pinned, mixing rule);

  const flow& variables() const { return flow_; }
  bool is_pinned(const std::string& name) const { return pinned_.contains(name); }
  /// Whether anything was learnt since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }

  /// False if no type holds this and what the assignment's web holds already.
  bool assign(int assignment, const type& given);
  /// From now on the name has this type, whatever is assigned to it.
  void declare(const std::string& name, const type& declared);
  const type* declared(const std::string& name) const;
  /// What the place of an assignment must hold. Nothing while no assignment of its web has a type.
  std::optional<type> stored(const std::string& name, int assignment) const;
  /// The join of what a read can see, if that is one type of number; else what its place holds.
  std::optional<type> seen_by(const syntax& name) const;
  /// The join of all that the name holds anywhere.
  std::optional<type> of_name(const std::string& name) const;

  /// Says what the node's user keeps of it.
  void cut(const syntax& node, const demand& kept);
  /// Works out the demands from the cuts so far.
  void find_demands(const demand& of_result);
  demand demand_of(const syntax& node) const { return demands_.of(node); }

 private:
  const syntax& function_;
  std::set<std::string> pinned_;
  mixing rule_;
  flow flow_;
  std::map<int, type> of_assignments_;
  std::map<int, type> of_webs_;
  std::map<std::string, type> declared_;
  std::map<int, demand> cuts_;
  demands demands_;
  bool has_changed_ = false;
};

}  // namespace ferry::transpile::typed
