// The graph of pending work. What a node stands for never changes, though it may come to be stored.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <ferry/nd/elementwise.hpp>

#include "array/graph_lock.hpp"
#include "array/value_range.hpp"
#include "runtime/memory/storage.hpp"

namespace ferry::nd {

using node_ptr = std::shared_ptr<node>;

enum class node_kind : std::uint8_t {
  stored,    ///< in `memory`, at `places`
  places,    ///< each element is its own place in `places`
  constant,  ///< `value`
  gathered,  ///< in `memory`, at the places that the operand gives
  computed,  ///< `op`
  cast,
  chosen,
  unknown,  ///< one element of a formula, which is read by a translator and never computed
};

/// What a kernel spends on an expression.
struct expense {
  int steps = 1;
  int words = 0;  ///< of parameters
};

/// An expression of at most so many steps is computed again rather than stored, if it is larger than what it reads.
inline constexpr int most_steps_to_repeat = 6;

struct node {
  dtype type;
  nd::shape shape;
  std::optional<ferry::device> home;  ///< a plain number has none
  graph_ptr graph;                    ///< nor has it one of these
  // The members above never change, and may be read without a lock.
  node_kind kind;
  std::vector<node_ptr> operands;
  operation op{};
  std::shared_ptr<runtime::kept_contents> memory;
  layout places;
  scalar value = false;
  expense at_most;                  ///< an upper bound, since a shared operand counts at each use
  std::int64_t largest_source = 0;  ///< at least the elements of any storage that it reads
  bool is_column_major = false;
  bool is_fleeting = false;           ///< it reads memory that may change without notice, so it must not be kept
  mutable bool was_computed = false;  ///< some kernel has computed it without storing it
  node_ptr nonzero_places;            ///< of a mask that is not large, once they have been found
  bool has_unknowns = false;          ///< so no part of it may be stored, however large it grows
  value_range range;

  /// A plain number has no device, so it must not be asked.
  const ferry::device& device() const { return *home; }  // NOLINT(bugprone-unchecked-optional-access)
  std::int64_t size() const { return count_of(shape); }
  /// The order in which it is best stored.
  layout dense_layout() const { return is_column_major ? column_major(shape) : row_major(shape); }
  /// Takes the place of a pending node, for all that hold it.
  void become(node&& stored);
};

node_ptr constant_node(const scalar& value, shape sizes = {}, std::optional<device> home = {});
node_ptr places_node(const layout& places, const device& home);
node_ptr unknown_node(dtype type, shape sizes, const device& home);
node_ptr stored_node(std::shared_ptr<runtime::kept_contents> memory, dtype type, layout places);
/// The storage as it is now. `owner` keeps it alive.
node_ptr snapshot_node(runtime::storage& memory, dtype type, layout places, std::shared_ptr<void> owner);
/// Allocates a stored node, whose elements are not yet set.
node_ptr fresh_node(dtype type, layout dense, const device& home);
/// Broadcasts the operands, and stores some of them if one kernel could not take them all.
node_ptr pending_node(std::string_view function, node_kind kind, dtype type, std::vector<node_ptr> operands);
node_ptr gathered_node(const node& stored, node_ptr places);
node_ptr converted(node_ptr x, dtype type);

/// Throws argument_error if they are on different devices.
std::optional<device> common_home(std::string_view function, const std::vector<node_ptr>& all);
void check_home(std::string_view function, const node_ptr& x, const device& wanted);
/// A plain number gets the default device.
node_ptr with_home(operand x);
inline array to_array(node_ptr x) { return array(operand(std::move(x))); }

// assign.cpp

/// Makes the nodes stored, with as few kernels as can be.
void store(std::vector<node_ptr> all);
/// Stores it if a kernel is about to compute it a second time, unless that costs less than the memory's traffic.
void keep_if_recomputed(const node_ptr& x);
inline node_ptr stored(node_ptr x) {
  if (x->kind != node_kind::stored) store({x});
  return x;
}
/// Computes the node into a new storage with that layout.
node_ptr copy_of(node_ptr x, layout dense);
/// The value has the storage's type and device, and broadcasts to the places.
void write(runtime::storage& to, const layout& places, node_ptr value);

}  // namespace ferry::nd
