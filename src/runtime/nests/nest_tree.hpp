#pragma once

// A copy of a nest's statements that a schedule can rewrite.

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "module/nest.hpp"

namespace ferry::runtime::nests {

using module::none;
using module::statement;
using module::statement_kind;

inline constexpr int root = module::nest::root;

/// Whether it may run where its guard is false.
inline bool is_speculable(const statement& at) {
  return at.kind != statement_kind::division && at.kind != statement_kind::access &&
         at.kind != statement_kind::failure && at.kind != statement_kind::loop && at.kind != statement_kind::barrier;
}

/// Whether its value is a function of its operands alone.
inline bool is_pure(const statement& at) { return at.kind <= statement_kind::either; }

inline std::size_t size_of(module::register_kind type) {
  return type == module::register_kind::u64 || type == module::register_kind::f64 ? 8 : 4;
}

inline bool has(std::span<const int> some, int wanted) { return std::ranges::find(some, wanted) != some.end(); }

/// Statements keep their numbers for good; one that is in no body has been removed. In a body, each statement follows
/// those that it uses, except that a carried value names its next one, and a loop what it tests after each trip.
class nest_tree {
 public:
  explicit nest_tree(const module::nest& nest);

  const statement& operator[](int number) const { return statements_[number]; }
  statement& operator[](int number) { return statements_[number]; }
  int size() const { return static_cast<int>(statements_.size()); }
  /// The loop whose body it is in.
  int parent(int number) const { return parents_[number]; }
  /// At any depth.
  bool is_inside(int number, int loop) const;
  const module::nest_access& access(int number) const { return nest_->accesses[statements_[number].number]; }
  bool is_counted(int loop) const { return nest_->loops[statements_[loop].number].is_counted; }
  bool has_effect(int number) const;
  bool has_loops(int outer) const { return !in_body(outer, statement_kind::loop).empty(); }
  const std::string& tables() const { return nest_->tables; }

  /// All that lies in a loop, at any depth and in order.
  std::vector<int> inside(int loop) const;
  std::vector<int> inside(int loop, statement_kind kind) const;
  /// Only those of its own body.
  std::vector<int> in_body(int loop, statement_kind kind) const;
  /// For each statement, whether these need it in order to run. They need themselves.
  std::vector<bool> needed_by(std::vector<int> pending) const;
  /// For each statement, whether it is needed to learn if a counted loop is entered, and its trips.
  std::vector<bool> needed_to_count(int loop) const;
  /// For each statement, whether it is one of these, or is in the loop and uses one, directly or not. The guard of a
  /// speculable statement does not count as a use.
  std::vector<bool> depending_on(std::span<const int> sources, int loop) const;

  /// A statement that is in no body yet.
  int make(statement made);
  int place_before(int number, int next);
  int place_after(int number, int previous);
  int place_first(int number, int loop);
  int place_last(int number, int loop);
  void remove(int number);
  void replace_uses(int old, int with);
  void remove_dead_code();

 private:
  int place(int number, int loop, int next);

  const module::nest* nest_;
  std::vector<statement> statements_;
  std::vector<int> parents_;
};

}  // namespace ferry::runtime::nests
