#pragma once

// One way to run a nest on a GPU: which items take which iterations and trips, and what they share.

#include <map>
#include <string>
#include <vector>

#include "runtime/nests/nest_facts.hpp"
#include "runtime/nests/nest_tree.hpp"

namespace ferry::runtime::nests {

using module::cache_line;

inline constexpr unsigned warp = 32;

/// A set of a schedule's dimensions, a bit for each.
using dimension_set = unsigned;

/// Items along a dimension take the values of an index's axis, or the trips of some loops. A group has `items` of them,
/// and each has `copies` positions: `run` neighbouring ones, and then as many again a group's width further on.
struct dimension {
  int axis = none;
  std::vector<int> loops;    ///< by their numbers; no two lie round each other
  bool is_lanes = false;     ///< its items are a team, which walks along the loops; the grid does not extend in it
  bool is_reversed = false;  ///< its positions count from the last trip
  unsigned items = 1;
  unsigned copies = 1;
  unsigned run = 1;

  unsigned tile() const { return items * copies; }
};

/// A load that the group makes together, into local memory, in the order that suits global memory.
struct stage {
  static constexpr int strip = -1;  ///< stands for a dimension: some consecutive trips of the load's loop

  int load = none;
  std::vector<int> sides;  ///< one or two dimensions; in local memory the first is the faster
  int fastest = 0;         ///< the side along which global memory is
};

/// A carried value that a comparison replaces by a better one, with those that are replaced along with it.
struct selection {
  int key = none;
  int comparison = none;
  bool keeps_if_true = false;
  std::vector<std::pair<int, bool>> conditions;  ///< and the value of each for which the key is replaced
  std::vector<int> followers;
};

/// A carried value whose steps may be taken in any order.
struct fold {
  int carried = none;
  int step = none;  ///< one of them
};

/// A loop whose trips the lanes of a team share.
struct team_loop {
  int loop = none;
  /// If set, the lanes only prepare the operands of the serial statements, and one item for each team runs those.
  bool is_in_order = false;
  std::vector<fold> folds;
  std::vector<selection> selections;
  std::vector<int> before;  ///< the statements that do not depend on carried values
  std::vector<int> serial;
  std::vector<int> after;  ///< in order only: those that use the carried values, and do not make them

  bool carries() const { return is_in_order || !folds.empty() || !selections.empty(); }
};

struct schedule {
  static constexpr std::size_t most_dimensions = 6;  ///< beside the lanes

  explicit schedule(nest_tree rewritten) : tree(std::move(rewritten)) {}

  nest_tree tree;
  std::vector<dimension> dimensions;
  std::vector<int> order;      ///< of the dimensions among a group's items, the fastest first
  std::vector<int> bounds;     ///< the terms that say that a position has an iteration or a trip
  std::map<int, int> leaders;  ///< the terms that say that a position is the first, and their dimensions

  std::vector<stage> stages;
  unsigned strip = 0;
  std::map<int, std::int64_t> private_copies;  ///< the bytes that a group keeps of each of these buffers
  unsigned most_groups = 0;                    ///< if set, each group takes many tiles
  int aligned_access = none;                   ///< the tiles of the fastest dimension start where its cache lines do

  std::vector<team_loop> team_loops;
  bool has_whole_strips = false;  ///< those loops are long enough to be worth code with no tests of their ends
  /// If set, an iteration in which this loop has more than `long_trips` waits, and then gets the whole group.
  int uneven_loop = none;
  unsigned long_trips = 0;

  std::map<int, std::uint64_t> constants;  ///< the scalars whose values are built in
  std::map<int, unsigned> unrolled_loops;  ///< and their trips
  /// Loads in those, which read the same elements on each trip of the loop round theirs, and so do it before that loop.
  std::vector<int> held_loads;
  bool has_flat_grid = false;  ///< a dimension has too many groups for a grid's second or third

  unsigned group() const;
  /// The dimensions in which a group has more than one position, and those in which an item has.
  dimension_set tiled() const;
  dimension_set copied() const;
  unsigned copies_in(dimension_set some) const;
  int lanes() const;
  const team_loop* team_loop_for(int loop) const;
  const stage* stage_for(int load) const;
  /// Whether a statement is an atomic update of a buffer of which each group has a private copy.
  bool goes_to_private_copy(int number) const;
  /// Whether all of a group's items must take the loop together.
  bool needs_whole_group(int loop) const;

  /// The positions of a dimension in this call.
  std::uint64_t size_of(int number, const nest_facts& facts) const;
  /// The bytes that an access moves by along a dimension. Zero also where data decides.
  std::int64_t stride_of(int access, int number, const nest_facts& facts) const;

  /// For each statement, the dimensions along which it may differ. The terms in `assumed` count as true.
  std::vector<dimension_set> variances(std::span<const int> assumed = {}) const;
  /// The bounds that an item can test for all its copies before it begins.
  std::vector<int> early_bounds() const;
  /// Whether a statement can be worked out for any position and trip from what the whole group has at its loop's start.
  bool is_computable_anywhere(int number, int loop, std::span<const dimension_set> variance) const;

  /// For FERRY_TRACE.
  std::string describe(const nest_facts& facts) const;
};

/// Whether an access may touch a byte that one in this loop does, at any depth. Both go by their statements.
bool may_meet_in(const nest_tree& tree, nest_facts& facts, int access, int loop);

}  // namespace ferry::runtime::nests
